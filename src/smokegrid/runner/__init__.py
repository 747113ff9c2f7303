"""Drives cells from a matrix to results."""
