"""Decisions drawn from results."""
