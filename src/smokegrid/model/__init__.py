"""The data that every layer shares: cases, results, causes and errors."""
