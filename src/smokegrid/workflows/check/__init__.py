"""``check``: what is broken in a project or an environment, and what fixes it."""
