"""Immutable descriptions of motion, their checks and their flat form."""
