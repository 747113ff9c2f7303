"""What each cell installs: indexes, interpreters and uv's resolution."""
