"""Judging each use against two releases."""
