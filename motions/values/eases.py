"""Eases as motions use them: by name, as CSS curves, or as users' functions."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shoal.kernels.math.easing import PENNER, ease
from shoal.kernels.storage.records import FIRST_PENNER, TABLE
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats
from shoal.motions.values.ease_fitting import NEAR_ENDS, fit_ease
from shoal.motions.values.ease_names import CSS_KEYWORDS, own_name
from shoal.motions.values.spelling import quoted
from shoal.motions.values.tables import linear_table

Warp = tuple[int, tuple[object, ...]]
"""A warp of progress: its code in `kernels.storage.records`, and its operands."""

_GRID = np.linspace(0, 1, 8193)


@dataclass(frozen=True, eq=False, repr=False)
class Ease:
    """A map of [0, 1] that starts at 0 and ends at 1. Call it with a number or an array."""

    text: str
    warps: tuple[Warp, ...]
    function: Callable[[Floats], Any]
    handles: tuple[float, ...] = ()  # of a CSS curve

    def __call__(self, x: checks.NumberLike) -> Floats:
        return np.asarray(self.function(np.asarray(x, float)))

    def __repr__(self) -> str:
        return self.text

    def crossings(self, levels: Floats, last: bool) -> Floats:
        """When the ease first reaches each level, or rises past it for good. The ends are its own."""
        values, wanted = self(_GRID), levels - 1e-12  # a step that rests on a level has reached it, despite rounding
        envelope = np.minimum.accumulate(values[::-1])[::-1] if last else np.maximum.accumulate(values)
        index = np.clip(np.searchsorted(envelope, wanted), 1, len(_GRID) - 1)
        low, high = _GRID[index - 1], _GRID[index]
        for _ in range(42):
            middle = (low + high) / 2
            reached = self(middle) >= wanted
            low, high = np.where(reached, low, middle), np.where(reached, middle, high)
        # Where the ease jumps past a level, a track ends before the jump and the next begins after it.
        moments = np.fmax(low - 1e-13, 0.0) if last else high
        return np.where(levels <= 0, 0.0, np.where(levels >= 1, 1.0, moments))


def _penner(name: str, x: Floats) -> Floats:
    return np.asarray(ease(*PENNER[name], x))


def _tabled(text: str, knots: Floats, values: Floats, handles: tuple[float, ...] = ()) -> Ease:
    warp = (TABLE, (linear_table(knots, values),))
    return Ease(text, (warp,), functools.partial(np.interp, xp=knots, fp=values), handles)


_NAMED = {"linear": Ease("'linear'", (), np.asarray)} | {
    name: Ease(repr(name), ((FIRST_PENNER + index, ()),), functools.partial(_penner, name))
    for index, name in enumerate(PENNER)
}


@functools.lru_cache(maxsize=64)
def _css_curve(*handles: float) -> Ease:
    s = np.union1d(np.linspace(0, 1, 4097), NEAR_ENDS)
    x, y = (3 * s * (1 - s) * ((1 - s) * a + s * b) + s**3 for a, b in (handles[::2], handles[1::2]))
    knots, kept = np.unique(x, return_index=True)
    return _tabled(f"cubic_bezier({', '.join(f'{h:.15g}' for h in handles)})", knots, y[kept], handles)


def cubic_bezier(x1: float, y1: float, x2: float, y2: float) -> Ease:
    """CSS's `cubic-bezier()` ease. x1 and x2 are from 0 to 1; y1 and y2 may overshoot."""
    named = {"x1": (x1, 0, 1), "y1": (y1, -1e3, 1e3), "x2": (x2, 0, 1), "y2": (y2, -1e3, 1e3)}
    return _css_curve(*(checks.scalar(name, *given) for name, given in named.items()))


def as_ease(given: object) -> Ease:
    """The ease that a name or a function stands for."""
    if isinstance(given, Ease):
        return given
    if isinstance(given, str):
        return _css_curve(*CSS_KEYWORDS[given]) if given in CSS_KEYWORDS else _NAMED[own_name(given)]
    if not callable(given):
        raise TypeError(f"ease must be a name such as 'quad_in', or a function, not {quoted(given)}")
    name = getattr(given, "__name__", repr(given))
    return _tabled(name, *fit_ease(name, given))


def parts_of(given: Ease) -> tuple[Any, ...]:
    """An ease as data: its name; a CSS curve's four numbers; or a function's name and the table fitted to it."""
    table = getattr(given.function, "keywords", None)
    return given.handles or ((given.text, table["xp"], table["fp"]) if table else (given.text.strip("'"),))


def from_parts(*parts: Any) -> Ease:
    """The ease that `parts_of` gave some data for."""
    if len(parts) != 3:
        return cubic_bezier(*parts) if len(parts) == 4 else as_ease(str(*parts))
    knots, values = checks.numbers("an ease's knots", parts[1]), checks.numbers("an ease's values", parts[2])
    is_sound = knots.shape == values.shape and checks.is_within(values) and (np.diff(knots) >= 0).all()
    if not (is_sound and knots[0] == 0 and knots[-1] == 1):
        raise ValueError("an ease's table does not run from 0 to 1")
    return _tabled(str(parts[0]), knots, values)
