"""Finding the uses that a program makes of a package. The entry point is ``project.find_uses``."""
