"""This machine: its processes, files, cache folder and GPUs."""
