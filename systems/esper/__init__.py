"""Keeping a `World` in step with one of esper's worlds."""
