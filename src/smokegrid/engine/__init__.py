"""Evaluates cases: resolves, installs and probes each, and judges what it saw."""
