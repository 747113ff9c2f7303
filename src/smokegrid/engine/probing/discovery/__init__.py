"""Probes that are chosen from what is installed in a cell."""
