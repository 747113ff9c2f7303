"""Isolated environments that hold exactly a case's packages."""
