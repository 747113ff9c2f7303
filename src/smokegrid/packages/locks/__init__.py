"""Readers of the locks of uv, Poetry, PDM and Pipenv, pylock.toml and pinned requirements."""
