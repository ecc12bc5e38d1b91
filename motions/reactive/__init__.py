"""Motions that depend on what happens: they decide when they start, and at each tick."""
