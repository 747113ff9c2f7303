"""Where packages come from: uv, indexes, wheels, locks and interpreters."""
