"""When two capsules that travel straight first meet."""

import math

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import as_single
from shoal.kernels.limits import TIE
from shoal.kernels.math.elementary import NAN, length, lesser
from shoal.kernels.reactive.records import Sweep
from shoal.kernels.reactive.targets import first_approach
from shoal.kernels.spatial.shapes import Capsule, capsule_of, gap_between
from shoal.kernels.storage.records import OTHER
from shoal.kernels.storage.rows import word_of
from shoal.kernels.world import Cursor


@inline
def _side_crossing(x: float, y: float, wx: float, wy: float, half_x: float, half_y: float, radius: float) -> float:
    """The share of a travel w at which a point enters a straight side of a capsule at the origin; or NaN."""
    size, aside, closing = length(half_x, half_y), x * half_y - y * half_x, wy * half_x - wx * half_y
    share = (aside - math.copysign(radius * size, aside)) / closing if aside * closing > 0.0 else NAN
    along = (x + wx * share) * half_x + (y + wy * share) * half_y
    return share if 0.0 <= share <= 1.0 and abs(along) <= size * size else NAN


@kernel
def _first_contact(a: Capsule, b: Capsule, wx: float, wy: float) -> float:
    """The share of its travel w at which one capsule first meets another that is still; NaN if it never does.

    The one's centre must enter a rounded parallelogram, whose outline is four corners and four sides.
    """
    gap = gap_between(a, b)
    if gap <= 0.0 or gap > 1.001 * (abs(wx) + abs(wy)):
        return 0.0 if gap <= 0.0 else NAN
    x, y, radius, share = a.x - b.x, a.y - b.y, a.radius + b.radius, NAN
    corner_x, corner_y = a.half_x + b.half_x, a.half_y + b.half_y
    half_x, half_y, next_x, next_y = -a.half_x, -a.half_y, -b.half_x, -b.half_y
    for _ in range(4):
        share = lesser(share, first_approach(x - corner_x, y - corner_y, wx, wy, radius, 0.0))
        corner_x, corner_y = corner_x + half_x, corner_y + half_y
        share = lesser(share, _side_crossing(x - corner_x, y - corner_y, wx, wy, half_x, half_y, radius))
        corner_x, corner_y = corner_x + half_x, corner_y + half_y
        half_x, half_y, next_x, next_y = next_x, next_y, -half_x, -half_y
    return share


@kernel
def _is_backing_off(a: Capsule, b: Capsule, wx: float, wy: float) -> bool:
    """Whether one capsule only grazes another, as a contact leaves it, and a travel w takes it away."""
    travel, gap = length(wx, wy), gap_between(a, b)
    slack = 1e-4 * (a.radius + b.radius) + 3e-7 * (abs(a.x) + abs(a.y) + travel)
    if not (abs(gap) <= slack < 0.25 * (a.radius + b.radius) and travel > 0.0):
        return False
    share = slack / travel
    moved = Capsule(a.x + wx * share, a.y + wy * share, a.half_x, a.half_y, a.radius)
    return bool(gap_between(moved, b) > gap + 1e-3 * slack)


@inline
def _from_moment(sweep: Sweep, since: float, until: float) -> tuple[float, float, float, float, float]:
    """The start and the travel of what is left of a sweep from some moment on, and the share of it that is over."""
    over = lesser((since - sweep.since) / (until - sweep.since), 1.0) if since > sweep.since + TIE else 0.0
    return sweep.x + over * sweep.dx, sweep.y + over * sweep.dy, (1.0 - over) * sweep.dx, (1.0 - over) * sweep.dy, over


@kernel
def share_at_impact(c: Cursor, own: Sweep, other: Sweep, best: float) -> float:
    """How far along its sweep one row first touches another, with the shapes that they show.

    Both sweeps end at the cursor's moment. It is NaN if they do not touch, and may be if that is after a best share.
    """
    x, y, dx, dy, unborn = _from_moment(own, other.since, c.moment)
    other_x, other_y, other_dx, other_dy, _ = _from_moment(other, own.since, c.moment)
    wx, wy = dx - other_dx, dy - other_dy
    soonest = first_approach(x - other_x, y - other_y, wx, wy, 1.0001 * (own.radius + other.radius), 0.0)
    if own.row == other.row or not as_single(unborn + (1.0 - unborn) * soonest) <= best:
        return NAN
    a, b = capsule_of(c, own.row), capsule_of(c, other.row)
    a, b = Capsule(x, y, a.half_x, a.half_y, a.radius), Capsule(other_x, other_y, b.half_x, b.half_y, b.radius)
    if c.store.ids[other.row] == word_of(c, OTHER, own.row) and _is_backing_off(a, b, wx, wy):
        return NAN
    return unborn + (1.0 - unborn) * _first_contact(a, b, wx, wy)
