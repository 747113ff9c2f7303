"""Installing and probing the part of each cell that the probes need."""
