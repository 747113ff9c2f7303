"""Readers of uv.lock, pylock.toml and pinned requirements files."""
