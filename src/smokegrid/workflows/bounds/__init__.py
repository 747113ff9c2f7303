"""``bounds``: finding the ranges of its dependencies with which a library works."""
