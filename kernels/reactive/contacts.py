"""Touching: sweeping each waiting entity, and what it waits for, from one tick to the next.

Both travel straight, with the shapes that they have at the tick.
"""

import math

from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import as_single, bits_of
from shoal.kernels.jit.structs import at, longs
from shoal.kernels.limits import TIE
from shoal.kernels.math.elementary import NAN, greater, length, lesser
from shoal.kernels.reactive.indexes import add_index_of_group, find_index_of_group, index_of_tag, indexes_of
from shoal.kernels.reactive.reactions import log_verdict, parameters_of
from shoal.kernels.reactive.records import Index, Sweep, Touch
from shoal.kernels.reactive.sifting import add_swept_circle
from shoal.kernels.reactive.targets import first_approach
from shoal.kernels.spatial.shapes import Capsule, bounding_radius, capsule_of, gap_between
from shoal.kernels.spatial.tree import EXHAUSTED, NOBODY, begin_sweep, next_candidate, precedes
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import NO_ROW, Pool
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.runs import fiber_at
from shoal.kernels.storage.sight import seen_at, seen_before, seen_since
from shoal.kernels.timeline.programs import track_op_of
from shoal.kernels.timeline.shaping import extra_of
from shoal.kernels.world import Cursor

_MEMBERS = list(Touch.layout.fields).index("members")


@kernel
def start_touch(c: Cursor, fiber: int) -> None:
    pose, seen = world_pose(c), seen_at(c, c.row)
    touch = at(Touch, parameters_of(c, fiber), 0)
    touch.members, touch.since, touch.offset_x, touch.offset_y = 0, c.moment, pose.x - seen.x, pose.y - seen.y


@inline
def _sweep_of(c: Cursor, row: int, sweep: Sweep) -> None:
    before, seen = seen_before(c, row), seen_at(c, row)
    sweep.x, sweep.y, sweep.dx, sweep.dy = before.x, before.y, seen.x - before.x, seen.y - before.y
    sweep.since, sweep.radius = seen_since(c, row), bounding_radius(c.store, row)


@inline
def _own_sweep(c: Cursor, row: int, touch: Touch) -> Sweep:
    """The travel of a row since the tick before, or since its wait began."""
    own = c.reactive.sweep
    _sweep_of(c, row, own)
    if touch.since > own.since + TIE:
        own.x, own.y, own.since = own.x + touch.offset_x, own.y + touch.offset_y, touch.since
        own.dx, own.dy = own.dx - touch.offset_x, own.dy - touch.offset_y
    return own


@kernel
def expect_sweeps(c: Cursor, pool: Pool) -> None:
    """On one thread: list a pool's waits in the indexes that they will search. It has no holes."""
    index, tag, group = at(Index, 0, 0), 0, 0
    for slot in range(pool.count):
        touch = at(Touch, parameters_in(pool, slot), 0)
        if touch.target_tag != tag or touch.group != group:
            tag, group = touch.target_tag, touch.group
            index = index_of_tag(c, tag - 1) if tag else find_index_of_group(c, group)
            if group and not index:
                op = track_op_of(c, fiber_at(c, track_at(pool, slot)[0].fiber))
                index = add_index_of_group(c, group, longs(bits_of(extra_of(op, op.kind.parameters + _MEMBERS, 0)), 0))
        if index:
            row = c.chunk.first + track_at(pool, slot)[0].row
            own = _own_sweep(c, row, touch)
            add_swept_circle(index.sweepers, row, own.x, own.y, own.dx, own.dy, own.radius)


@inline
def _side_crossing(x: float, y: float, wx: float, wy: float, half_x: float, half_y: float, radius: float) -> float:
    """The share of a travel w at which a point enters a straight side of a capsule at the origin; or NaN."""
    size, aside, closing = length(half_x, half_y), x * half_y - y * half_x, wy * half_x - wx * half_y
    share = (aside - math.copysign(radius * size, aside)) / closing if aside * closing > 0.0 else NAN
    along = (x + wx * share) * half_x + (y + wy * share) * half_y
    return share if 0.0 <= share <= 1.0 and abs(along) <= size * size else NAN


@kernel
def first_contact(a: Capsule, b: Capsule, wx: float, wy: float) -> float:
    """The share of its travel w at which one capsule first meets another that is still; NaN if it never does.

    The one's centre must enter a rounded parallelogram, whose outline is four corners and four sides.
    """
    if gap_between(a, b) <= 0.0:
        return 0.0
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


@inline
def _shorten(sweep: Sweep, since: float, until: float) -> float:
    """Have a sweep begin no sooner than some moment. Gives the share of it that is left out."""
    if since <= sweep.since + TIE:
        return 0.0
    share: float = lesser((since - sweep.since) / (until - sweep.since), 1.0)
    sweep.x, sweep.y, sweep.since = sweep.x + share * sweep.dx, sweep.y + share * sweep.dy, since
    sweep.dx, sweep.dy = (1.0 - share) * sweep.dx, (1.0 - share) * sweep.dy
    return share


@kernel
def _share_at_contact(c: Cursor, row: int, best: float) -> float:
    """How far along `Scratch.sweep` the cursor's entity first touches a row; NaN if not by the best share so far."""
    own, other = c.reactive.sweep, c.reactive.other_sweep
    _sweep_of(c, row, other)
    _shorten(other, own.since, c.moment)
    unborn = lesser((other.since - own.since) / (c.moment - own.since), 1.0) if other.since > own.since + TIE else 0.0
    x, y = own.x + unborn * own.dx, own.y + unborn * own.dy
    wx, wy = (1.0 - unborn) * own.dx - other.dx, (1.0 - unborn) * own.dy - other.dy
    soonest = first_approach(x - other.x, y - other.y, wx, wy, 1.0001 * (own.radius + other.radius), 0.0)
    if row == c.row or not as_single(unborn + (1.0 - unborn) * soonest) <= best:
        return NAN
    a, b = capsule_of(c, c.row), capsule_of(c, row)
    a, b = Capsule(x, y, a.half_x, a.half_y, a.radius), Capsule(other.x, other.y, b.half_x, b.half_y, b.radius)
    return unborn + (1.0 - unborn) * first_contact(a, b, wx, wy)


@kernel
def _sweep(c: Cursor, touch: Touch, fiber: int, index: Index) -> None:
    """Log the first contact of the cursor's entity with the members of an index, or else with its one target."""
    own, search, share, other = _own_sweep(c, c.row, touch), c.spatial.search, NAN, touch.target
    if index:
        begin_sweep(search, index.sweeps, own.x, own.y, own.dx, own.dy, own.radius)
        row = next_candidate(search)
        while row != EXHAUSTED:
            found = _share_at_contact(c, row, search.rank)
            if precedes(as_single(found), c.store.ids[row], search.rank, search.oldest):
                share, search.rank, search.oldest = found, found, c.store.ids[row]
            row = next_candidate(search)
        other = search.oldest
    elif row_of(c, other) != NO_ROW:
        share = _share_at_contact(c, row_of(c, other), 1.0)
    if share == share and other != NOBODY:
        moment = own.since + share * greater(c.moment - own.since, 0.0)
        log_verdict(c, fiber, moment, own.x + share * own.dx, own.y + share * own.dy, other)


@kernel
def tick_touches(c: Cursor, pool: Pool) -> None:
    """End the wait of each entity that has touched its target since the tick before."""
    index, tag, group = at(Index, 0, 0), 0, 0
    for slot in range(pool.count):
        track, touch = track_at(pool, slot)[0], at(Touch, parameters_in(pool, slot), 0)
        if touch.target_tag != tag or touch.group != group:
            tag, group = touch.target_tag, touch.group
            index = indexes_of(c).tags[tag - 1] if tag else find_index_of_group(c, group)
        c.row = c.chunk.first + track.row
        if not index or indexes_of(c).may_touch[c.row]:
            _sweep(c, touch, track.fiber, index)
