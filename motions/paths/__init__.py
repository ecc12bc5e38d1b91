"""The built-in paths and their curves."""
