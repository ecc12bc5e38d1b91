"""Paths from users' own functions and formulas."""
