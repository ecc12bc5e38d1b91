"""Sampling a user's ease function into a table of straight pieces, with its jumps kept sharp."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from shoal.motions.values import checks
from shoal.motions.values.checks import Floats
from shoal.motions.values.tables import fit_pieces

NEAR_ENDS = np.concatenate([2.0 ** -np.arange(13, 21), 1 - 2.0 ** -np.arange(13, 21)])
"""Extra knots, so that a table's slope is right at its ends, where a last heading is kept."""

_MOST_MISS = 0.02
"""How far a function may be from 0 at 0, and from 1 at 1."""
_BLEND = 1 / 32
"""The share of the time, at each end, over which such a miss is made up."""
_JUMP_MARGIN = 2.3e-7
"""How far a jump is moved aside, so that rounding cannot choose the side for a frame that falls on it.

It is more than the 1e-7 s within which a boundary counts as reached, for a motion of half a second or longer.
"""


def fit_ease(name: str, function: Callable[[float], float]) -> tuple[Floats, Floats]:
    """Knots from 0 to 1 and the values at them, which run from exactly 0 to exactly 1. A jump's knot comes twice."""

    def call(us: Floats) -> Floats:
        what = f"the result of ease {name}"
        values = checks.floats(what, [function(u) for u in us.tolist()], "a number")
        if values.ndim != 1 or not checks.is_within(values, -1e3, 1e3):
            raise ValueError(f"{what} must be one finite number, no larger than 1000, all the way from 0 to 1")
        return values

    start, end = call(np.array([0.0, 1.0]))
    if abs(start) > _MOST_MISS or abs(end - 1) > _MOST_MISS:
        raise ValueError(f"ease {name} must give 0 at 0 and 1 at 1, not {start:g} and {end:g}")

    def ease(us: Floats) -> Floats:
        values: Floats = call(us) - start * np.fmax(1 - us / _BLEND, 0) + (1 - end) * np.fmax(1 - (1 - us) / _BLEND, 0)
        return values

    knots = np.union1d(fit_pieces(lambda us: ease(us)[:, None], 1, lambda _: np.array(1e-7))[0], NEAR_ENDS)
    values = np.concatenate([[0.0], ease(knots[1:-1]), [1.0]])
    knots, values = _with_sharp_jumps(ease, knots, values)
    needed = np.concatenate([[True], (values[1:-1] != values[:-2]) | (values[1:-1] != values[2:]), [True]])
    return knots[needed], values[needed]


def _with_sharp_jumps(ease: Callable[[Floats], Floats], knots: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Make each narrow piece that holds a jump upright. On the jump itself the table has what the function gives."""
    rises = np.pad(abs(np.diff(values)), 1)
    jumps = np.flatnonzero((np.diff(knots) < 2.0**-22) & (rises[1:-1] > 1e-6 + 8 * np.fmax(rises[:-2], rises[2:])))
    if not len(jumps):
        return knots, values
    before, after = values[jumps], values[jumps + 1]
    early, late = np.fmax(knots[jumps] - _JUMP_MARGIN, 0), np.fmin(knots[jumps + 1] + _JUMP_MARGIN, 1)
    # A jump is meant to be at a round number, such as 3/10. There `floor` has already jumped, and `ceil` has not.
    meant = np.array([float(Fraction(u).limit_denominator(10_000)) for u in knots[jumps].tolist()])
    on_it = ease(meant)
    places = np.where((early <= meant) & (meant <= late) & (abs(on_it - before) < abs(on_it - after)), late, early)

    kept = np.searchsorted(early, knots, "right") == np.searchsorted(late, knots, "left")  # outside all margins
    kept[[0, -1]] = True
    knots = np.concatenate([knots[kept], places, places])
    order = np.argsort(knots, kind="stable")
    return knots[order], np.concatenate([values[kept], before, after])[order]
