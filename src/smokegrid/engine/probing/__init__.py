"""Running probes in a cell's interpreter, and reading what happened."""
