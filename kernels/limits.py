"""The tolerances and bounds that the rules of motion state."""

REACHED = 1e-7
"""A boundary this many seconds away counts as reached."""
TIE = 1e-9
"""Moments so close are one instant: each clock rounds in its own way."""
BIGGEST = 1e15
"""No number that is given may be larger than this in size."""
LARGEST = 1e30
"""No column grows past this, so none overflows float32."""
MOST_ENTITIES = 50_000_000
"""In one world."""
MOST_PASSES = 10_000_000
"""Loop passes that one entity may play one by one in a step. An Emit counts as three more."""
MOST_CONTACTS = 20_000_000
"""Pairs that one call of `touching` may give."""
MOST_CANDIDATES = 100_000_000
"""Tests of near pairs that one call of `touching` may make."""


class CapacityError(MemoryError):
    """A chunk has no room for another motion. Unlike a failed allocation, this leaves the world sound."""
