"""Formations: `(n, 2)` arrays of offsets to add to a group's starting point.

`angle` is the way the formation heads, in degrees clockwise from +x like an entity's angle.
"""

import math

import numpy as np
from numpy.typing import NDArray

from shoal.motions.values.checks import NumberLike, integer, scalar

__all__ = ["grid", "line", "ring", "school", "wedge"]

Offsets = NDArray[np.float64]

_MOST_ASPECT = 100


def line(n: int, spacing: NumberLike = 30, angle: NumberLike = 0) -> Offsets:
    """Single file: the first member at the origin and the others `spacing` apart behind it."""
    return _headed(-scalar("spacing", spacing) * _members(n) + 0j, angle)


def ring(n: int, radius: NumberLike = 100, phase: NumberLike = 0) -> Offsets:
    """Evenly round the origin, anticlockwise, the first member `phase` turns from +x."""
    members = _members(n)
    turns = scalar("phase", phase) + members / max(len(members), 1)
    return _headed(scalar("radius", radius) * np.exp(1j * math.tau * turns), 0)


def grid(n: int, spacing: NumberLike = 30, columns: int | None = None, angle: NumberLike = 0) -> Offsets:
    """Rows of `columns` members, centred on the origin and filled from the top left. Square by default."""
    members = _members(n)
    n = len(members)
    wide = math.ceil(math.sqrt(n)) if columns is None else min(integer("columns", columns, least=1), n)
    row, column = np.divmod(members, max(wide, 1))
    cells = (column - (wide - 1) / 2) + 1j * (row.max(initial=0) / 2 - row)
    return _headed(scalar("spacing", spacing) * cells, angle)


def wedge(n: int, spacing: NumberLike = 30, spread: NumberLike = 60, angle: NumberLike = 0) -> Offsets:
    """A V, `spread` degrees wide, with the first member at its tip on the origin; then left, right, left."""
    members = _members(n)
    side = np.where(members % 2, 1, -1)
    arms = -np.exp(-1j * side * math.radians(scalar("spread", spread)) / 2)
    return _headed(scalar("spacing", spacing) * np.ceil(members / 2) * arms, angle)


def school(n: int, spacing: NumberLike = 20, aspect: NumberLike = 2, angle: NumberLike = 0, seed: int = 0) -> Offsets:
    """A loose, lopsided shoal centred on the origin, about `aspect` times as long as it is wide.

    Neighbours are about `spacing` apart. The first members are in the middle, and the same `seed` gives
    the same school.
    """
    n = integer("n", n)
    random = np.random.default_rng(integer("seed", seed))
    # Cut a lobed outline with a ragged edge from a honeycomb, then shake and bend it to hide the rows.
    stretch = math.sqrt(scalar("aspect", aspect, 1 / _MOST_ASPECT, _MOST_ASPECT))
    half_length, half_width = (math.ceil(0.8 * math.sqrt(n) * k) + 1 for k in (stretch, 1 / stretch))
    column, row = np.mgrid[-half_length : half_length + 1, -half_width : half_width + 1].reshape(2, -1)
    sites = column + row % 2 / 2 + 1j * math.sqrt(0.75) * row
    disc = sites.real / stretch + 1j * sites.imag * stretch
    phases = random.uniform(0, math.tau, 4)
    outline = 1 + 0.1 * np.cos(3 * np.angle(disc) + phases[0]) + 0.06 * np.cos(5 * np.angle(disc) + phases[1])
    places = sites[np.argsort(np.abs(disc) / outline * random.uniform(0.88, 1.12, len(sites)))[:n]]
    places += 0.33 * np.sqrt(random.random(n)) * np.exp(1j * math.tau * random.random(n))
    places += 0.6 * np.sin(places.imag / 2 + phases[2]) + 0.6j * np.sin(places.real / 2.5 + phases[3])
    places *= 1.35  # shaking brought the nearest neighbours closer
    return _headed(scalar("spacing", spacing) * (places - places.sum() / max(n, 1)), angle)


def _headed(places: NDArray[np.inexact], angle: NumberLike) -> Offsets:
    turned = places * np.exp(-1j * math.radians(scalar("angle", angle)))
    return np.column_stack([turned.real, turned.imag])


def _members(n: int) -> NDArray[np.float64]:
    return np.arange(integer("n", n), dtype=np.float64)
