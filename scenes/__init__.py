"""Waves of entities described in TOML files."""
