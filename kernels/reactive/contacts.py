"""Touching: sweeping each waiting entity, and what it waits for, from one tick to the next.

Both travel straight, with the shapes that they have at the end. A race that is about to end by itself between ticks
first comes to a *last sweep*, an INSTANT track of the same behaviour, which sweeps its run's waits up to that moment.
A Remove has a last sweep too.
"""

import numpy as np

from shoal.kernels.evaluate.stores import TileRows
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import as_single, bits_of, copy, low_bit
from shoal.kernels.jit.simd import WIDTH, as_bits
from shoal.kernels.jit.structs import address, at, longs
from shoal.kernels.jit.tracing import prefetch, traced
from shoal.kernels.limits import TIE
from shoal.kernels.math.elementary import INF, NAN, greater
from shoal.kernels.reactive.impacts import share_at_impact
from shoal.kernels.reactive.indexes import (
    RANGES,
    SWEEPS,
    box_of,
    build_tree,
    find_index,
    has_index,
    indexes_of,
    keep_in_range,
    list_members,
    open_index,
)
from shoal.kernels.reactive.reactions import log_verdict, parameters_of, put_back, travel_since_tick
from shoal.kernels.reactive.records import PLANE, TOUCH, Index, Sweep, Touch
from shoal.kernels.reactive.sifting import add_swept_circle, sweep_if_few
from shoal.kernels.spatial.shapes import bounding_radii, bounding_radius
from shoal.kernels.spatial.tree import EXHAUSTED, begin_sweep, bounds_of, next_candidate, precedes
from shoal.kernels.storage.pools import lanes_from, pad, parameters_in, track_at
from shoal.kernels.storage.records import BEFORE, INSTANT, NO_ROW, OTHER, SEEN, Pool, Track
from shoal.kernels.storage.rows import move_to, row_of
from shoal.kernels.storage.runs import fiber_at, fibers_of, offset_of, pool_of, run_of
from shoal.kernels.storage.seats import schedule
from shoal.kernels.storage.sight import born_at, seen_at, seen_before, seen_since
from shoal.kernels.timeline.ordering import catch_up, note_played, show_entity
from shoal.kernels.timeline.programs import track_op_of
from shoal.kernels.timeline.records import STEPPING, Playhead
from shoal.kernels.timeline.shaping import extra_of
from shoal.kernels.world import Cursor

_IDS, _SINCE = map(list(Touch.layout.fields).index, ("ids", "since"))
_PLAYHEAD_SIZE = Playhead.layout.size
_FEW_LAST_SWEEPS = 8
"""Looking through the members for so many costs about as much as sorting them."""


@kernel
def _index_for(c: Cursor, fiber: int) -> Index:
    """`open_index` for the wait of the fiber at some offset; null if it is for one entity or none."""
    key, op = at(Touch, parameters_of(c, fiber), 0).key, track_op_of(c, fiber_at(c, fiber))
    if not has_index(key):
        return at(Index, 0, 0)
    index = open_index(c, key)
    index.ids = longs(bits_of(extra_of(op, op.kind.parameters + _IDS, 0)), 0)
    return index


@kernel
def _find_sweep(c: Cursor, row: int, sweep: Sweep, is_last: bool) -> None:
    """A row's travel up to this tick; or for a last sweep, from the latest tick to what it shows."""
    seen, before, columns = seen_at(c, row), seen_before(c, row), c.store.columns
    x, y, to_x, to_y, since = before.x, before.y, seen.x, seen.y, seen_since(c, row)
    if is_last:
        x, y, to_x, to_y = seen.x, seen.y, columns[0].values[row], columns[1].values[row]
        since = greater(c.state.ticks.latest, born_at(c, row))
    sweep.row, sweep.since, sweep.radius = row, since, bounding_radius(c.store, row)
    sweep.x, sweep.y, sweep.dx, sweep.dy = x, y, to_x - x, to_y - y


@inline
def _find_own_sweep(c: Cursor, row: int, touch: Touch, is_last: bool) -> Sweep:
    """A waiting row's travel, which begins no sooner than its wait."""
    own = c.reactive.sweep
    _find_sweep(c, row, own, is_last)
    if touch.since > own.since + TIE:
        own.x, own.y, own.since = own.x + touch.offset_x, own.y + touch.offset_y, touch.since
        own.dx, own.dy = own.dx - touch.offset_x, own.dy - touch.offset_y
    return own


@traced
def _lanes_with_key(touch: Touch, key: int, ahead: int) -> int:
    """A bit for each wait of a tile that has some key. Those so many bytes `ahead` are fetched meanwhile."""
    (tile,) = by_tile(touch)
    prefetch(tile.shifted(ahead))
    return as_bits(tile.key == key)  # type: ignore[return-value]


@inline
def _touch_in(pool: Pool, slot: int) -> Touch:
    return at(Touch, parameters_in(pool, slot), 0)


@kernel
def expect_sweeps(c: Cursor, pool: Pool) -> None:
    """On one thread: open the indexes that a pool's waits will search, and list those in a crowd's. It has no holes."""
    crowd, key = at(Index, 0, 0), 0
    for first in range(0, pool.count, WIDTH):
        if not crowd and _lanes_with_key(_touch_in(pool, first), key, 16 * pool.kind.stride) == (1 << WIDTH) - 1:
            continue
        for slot in range(first, min(first + WIDTH, pool.count)):
            track, touch = track_at(pool, slot)[0], _touch_in(pool, slot)
            if touch.key != key:
                key, crowd = touch.key, _index_for(c, track.fiber) if has_index(touch.key) else at(Index, 0, 0)
                if crowd and not (crowd.sweepers.count or crowd.built >> SWEEPS & 1):
                    sweep_if_few(c, crowd)
                if crowd and crowd.built >> SWEEPS & 1:
                    crowd = at(Index, 0, 0)
            if crowd:
                own = _find_own_sweep(c, c.chunk.first + track.row, touch, False)
                add_swept_circle(crowd.sweepers, own.row, own.x, own.y, own.dx, own.dy, own.radius)


@kernel
def _show_now(c: Cursor, row: int) -> bool:
    """Between ticks: show another entity as it is at the cursor's moment. False if it is gone by then."""
    own_row, moment = c.row, c.moment
    copy(address(c.reactive.playhead), address(c.playhead), _PLAYHEAD_SIZE)
    is_alive = row != own_row and c.store.ids[row] != 0 and catch_up(c, row, moment)
    if is_alive:
        note_played(c)
        show_entity(c)
    copy(address(c.playhead), address(c.reactive.playhead), _PLAYHEAD_SIZE)
    move_to(c, own_row)
    c.moment = moment
    return is_alive


@kernel
def _first_touched(c: Cursor, own: Sweep, index: Index, entity: int, is_last: bool) -> tuple[int, float]:
    """Which of an index's members, or else whether one entity, a sweep touches first, and how far along; or 0."""
    search, other, best, share = c.spatial.search, c.reactive.other_sweep, 0, NAN
    if index:
        begin_sweep(search, index.trees[RANGES if is_last else SWEEPS].nodes, own.x, own.y, own.dx, own.dy, own.radius)
    row = next_candidate(search) if index else row_of(c, entity)
    while row != (EXHAUSTED if index else NO_ROW):
        if not is_last or _show_now(c, row):
            _find_sweep(c, row, other, is_last)
            found = share_at_impact(c, own, other, search.rank if index else 1.0)
            if precedes(as_single(found), c.store.ids[row], search.rank if index else INF, search.oldest):
                best, share, search.rank, search.oldest = c.store.ids[row], found, found, c.store.ids[row]
        row = next_candidate(search) if index else NO_ROW
    return best, share


@kernel
def _bounds_of_target(c: Cursor, index: Index, entity: int) -> tuple[float, float, float, float]:
    """A rectangle round all that a wait's target has covered since the tick before."""
    if index:
        return bounds_of(index.trees[SWEEPS].nodes)
    row = row_of(c, entity)
    return (INF, INF, -INF, -INF) if row == NO_ROW else box_of(c, row, SWEEPS)


@traced
def _lanes_near(
    c: Cursor, track: Track, touch: Touch, ahead: int, left: float, bottom: float, right: float, top: float
) -> int:
    """A bit for each wait of a tile whose entity may have met a rectangle since the tick before."""
    track, touch = by_tile(track, touch)
    prefetch(track.shifted(ahead))
    prefetch(touch.shifted(ahead + PLANE * _SINCE))
    rows, first = TileRows.apart(track), c.chunk.first
    (x, y), (old_x, old_y) = (rows.get_points(c.store.words[word].values.shifted(8 * first)) for word in (SEEN, BEFORE))
    radius = bounding_radii(c.store, lambda values: rows.get(values.shifted(4 * first)), WIDTH)
    gap = np.fmax(np.fmax(left - x, x - right), np.fmax(bottom - y, y - top))
    reach = 1.001 * (radius + abs(x - old_x) + abs(y - old_y)) + 1e-6 * (abs(x) + abs(y))
    return as_bits((gap <= reach) | (touch.since > c.state.ticks.previous))  # type: ignore[return-value]


@inline
def _sweep(c: Cursor, track: Track, touch: Touch, index: Index) -> None:
    c.row = c.chunk.first + track.row
    if not (index and index.sweepers.count) or indexes_of(c).may_touch[c.row]:
        own = _find_own_sweep(c, c.row, touch, False)
        other, share = _first_touched(c, own, index, touch.key, False)
        if other:
            moment = own.since + share * greater(c.moment - own.since, 0.0)
            log_verdict(c, track.fiber, moment, own.x + share * own.dx, own.y + share * own.dy, other)


@kernel
def tick_touches(c: Cursor, pool: Pool) -> None:
    """End the wait of each entity that has touched its target since the tick before."""
    index, key, left, bottom, right, top, ahead = at(Index, 0, 0), 0, INF, INF, -INF, -INF, 6 * pool.kind.stride
    pad(pool)
    for first in range(0, pool.count, WIDTH):
        track, touch, unseen = track_at(pool, first)[0], _touch_in(pool, first), lanes_from(pool, first)
        while unseen:
            if _touch_in(pool, first + low_bit(unseen)).key != key:
                key = _touch_in(pool, first + low_bit(unseen)).key
                index = find_index(c, key) if has_index(key) else at(Index, 0, 0)
                if index and not index.built >> SWEEPS & 1:  # none of its sweepers is anywhere
                    index = at(Index, 0, 0)
                left, bottom, right, top = _bounds_of_target(c, index, key)
            lanes = _lanes_with_key(touch, key, ahead) & unseen
            unseen ^= lanes
            if lanes & lanes - 1:  # for one alone it would not pay
                lanes &= _lanes_near(c, track, touch, ahead, left, bottom, right, top)
            while lanes:
                slot, lanes = first + low_bit(lanes), lanes & lanes - 1
                _sweep(c, track_at(pool, slot)[0], _touch_in(pool, slot), index)


@inline
def _index_of_ranges(c: Cursor, fiber: int, own: Sweep) -> Index:
    """`_index_for` a last sweep. Until it has been searched often, its tree has only the members that are near."""
    index = _index_for(c, fiber)
    if index and index.ranges_searched <= _FEW_LAST_SWEEPS:
        rows, is_whole = list_members(c, index), index.ranges_searched == _FEW_LAST_SWEEPS
        if not is_whole:
            keep_in_range(c, rows, own)
        build_tree(c, index, RANGES, rows, is_whole)
        index.ranges_searched += 1
    return index


@kernel
def _sweep_last(c: Cursor, offset: int, newest: float) -> bool:
    """Sweep up to now the waits in a fiber's run that began by some moment. End the first touched, if there is one."""
    if not c.moment > c.state.ticks.latest + TIE:
        return False
    first, earliest, x, y, touched, ended = offset_of(c, fibers_of(run_of(fiber_at(c, offset)))), INF, 0.0, 0.0, 0, 0
    for place in range(run_of(fiber_at(c, offset)).fibers):
        fiber = fiber_at(c, first)[place]
        if fiber.pool >= 0 and pool_of(c, fiber).behaviour == TOUCH and fiber.time == INF:
            wait, touch = offset_of(c, fiber), _touch_in(pool_of(c, fiber), fiber.slot)
            if touch.since > newest:
                continue
            note_played(c)
            show_entity(c)
            key, own = touch.key, _find_own_sweep(c, c.row, touch, True)
            other, share = _first_touched(c, own, _index_of_ranges(c, wait, own), key, True)
            moment = own.since + share * (c.moment - own.since)
            if other and moment < earliest:
                earliest, x, y, touched, ended = moment, own.x + share * own.dx, own.y + share * own.dy, other, wait
    if touched:
        put_back(c, x, y)
        c.store.words[OTHER].values[c.row], fiber_at(c, ended).time = touched, fiber_at(c, offset).time
        schedule(c, fiber_at(c, ended))
    return touched != 0


@inline
def touches_on_leaving(c: Cursor, fiber: int) -> bool:
    """A last sweep for a fiber that has come to a Remove. True if a wait has ended, which is to be played first."""
    return c.state.ticks.is_ticking != 0 and c.playhead.mode == STEPPING and _sweep_last(c, fiber, c.moment - TIE)


@kernel
def start_touch(c: Cursor, fiber: int) -> None:
    if not pool_of(c, fiber_at(c, fiber)).kind.flags & INSTANT:
        pose, touch = world_pose(c), at(Touch, parameters_of(c, fiber), 0)
        touch.ids, touch.since, (touch.offset_x, touch.offset_y) = 0, c.moment, travel_since_tick(c, pose.x, pose.y)
    else:
        _sweep_last(c, fiber, INF)
