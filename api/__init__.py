"""Shoal moves very many game entities along curves."""
