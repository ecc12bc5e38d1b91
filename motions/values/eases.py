"""Eases as motions use them: by name, as CSS curves, or as users' functions."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.kernels.layout import FIRST_PENNER, TABLE
from shoal.kernels.math.easing import PENNER, ease
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats
from shoal.motions.values.spelling import quoted, unknown_name
from shoal.motions.values.tables import fit_pieces, linear_ruler

EASES: tuple[str, ...] = ("linear", *PENNER)
"""The names that `Motion.eased` takes."""

Stage = tuple[int, tuple[object, ...]]
"""A stage of a time warp: its code in `kernels.layout`, and its operands."""

_GRID = np.linspace(0, 1, 8193)
_NEAR_END = 2.0 ** -np.arange(13, 21)
"""Extra knots, so that a table's slope is right at its ends, where a last heading is kept."""


@dataclass(frozen=True, eq=False, repr=False)
class Ease:
    """A map of [0, 1] that starts at 0 and ends at 1. Call it with a number or an array."""

    text: str
    stages: tuple[Stage, ...]
    function: Callable[[Floats], Any]

    def __call__(self, x: checks.NumberLike) -> Floats:
        return np.asarray(self.function(np.asarray(x, float)))

    def __repr__(self) -> str:
        return self.text

    def crossings(self, levels: Floats, last: bool) -> Floats:
        """When the ease first reaches each level, or rises past it for good. The ends are its own."""
        values = self(_GRID)
        envelope = np.minimum.accumulate(values[::-1])[::-1] if last else np.maximum.accumulate(values)
        index = np.clip(np.searchsorted(envelope, levels), 1, len(_GRID) - 1)
        low, high = _GRID[index - 1], _GRID[index]
        for _ in range(42):
            middle = (low + high) / 2
            reached = self(middle) >= levels
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        return np.where(levels <= 0, 0.0, np.where(levels >= 1, 1.0, high))


def _penner(name: str, x: Floats) -> Floats:
    return np.asarray(ease(*PENNER[name], x))


def _tabled(text: str, knots: Floats, values: Floats) -> Ease:
    stage = (TABLE, (linear_ruler(knots, values),))
    return Ease(text, (stage,), functools.partial(np.interp, xp=knots, fp=values))


_NAMED = {"linear": Ease("'linear'", (), np.asarray)} | {
    name: Ease(repr(name), ((FIRST_PENNER + index, ()),), functools.partial(_penner, name))
    for index, name in enumerate(PENNER)
}


@functools.lru_cache(maxsize=64)
def _css_curve(*handles: float) -> Ease:
    s = np.union1d(np.linspace(0, 1, 4097), [_NEAR_END, 1 - _NEAR_END])
    x, y = (3 * s * (1 - s) * ((1 - s) * a + s * b) + s**3 for a, b in (handles[::2], handles[1::2]))
    knots, kept = np.unique(x, return_index=True)
    return _tabled(f"cubic_bezier({', '.join(f'{h:.15g}' for h in handles)})", knots, y[kept])


def cubic_bezier(x1: float, y1: float, x2: float, y2: float) -> Ease:
    """CSS's `cubic-bezier()` ease. x1 and x2 are from 0 to 1; y1 and y2 may overshoot."""
    named = {"x1": (x1, 0, 1), "y1": (y1, -1e3, 1e3), "x2": (x2, 0, 1), "y2": (y2, -1e3, 1e3)}
    return _css_curve(*(checks.scalar(name, *given) for name, given in named.items()))


def _sampled(function: Callable[[float], float]) -> Ease:
    name = getattr(function, "__name__", repr(function))

    def evaluate(xs: Floats) -> Floats:
        what = f"the result of ease {name}"
        values = checks.floats(what, [function(x) for x in xs.tolist()], "a number")
        if values.ndim != 1 or not abs(values).max() <= 1e3:
            raise ValueError(f"{what} must be one finite number, no larger than 1000, all the way from 0 to 1")
        return values[:, None]

    start, end = evaluate(np.array([0.0, 1.0]))[:, 0]
    if abs(start) > 2e-3 or abs(end - 1) > 2e-3:
        raise ValueError(f"ease {name} must give 0 at 0 and 1 at 1, not {start:g} and {end:g}")
    knots, lines = fit_pieces(evaluate, 1, lambda _: np.array(1e-7))
    values = np.concatenate([[0.0], lines[1:, 0, 0], [1.0]])
    if abs(start) + abs(end - 1) < 1e-12:
        extra = np.concatenate([_NEAR_END, 1 - _NEAR_END])
        knots, kept = np.unique(np.concatenate([knots, extra]), return_index=True)
        values = np.concatenate([values, evaluate(extra)[:, 0]])[kept]
    return _tabled(name, knots, values)


def as_ease(given: object) -> Ease:
    """The ease that a name or a function stands for."""
    if isinstance(given, Ease):
        return given
    if isinstance(given, str):
        if given not in _NAMED:
            raise ValueError(unknown_name("ease", given, EASES))
        return _NAMED[given]
    if not callable(given):
        raise TypeError(f"ease must be a name such as 'quad_in', or a function, not {quoted(given)}")
    return _sampled(given)
