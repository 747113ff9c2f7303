"""Finding what the user's code takes from a package."""
