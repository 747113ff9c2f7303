"""What to test: matrix files, their cells, and selectors over cells."""
