"""Checks of what a project's lock ships."""
