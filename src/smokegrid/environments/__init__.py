"""Isolated environments that hold exactly a cell's packages."""
