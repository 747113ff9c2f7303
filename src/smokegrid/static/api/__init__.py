"""Reading what a package offers from its files. The entry point is ``reader.ApiReader``."""
