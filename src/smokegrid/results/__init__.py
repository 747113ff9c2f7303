"""The results format, and the reading, writing and joining of results."""
