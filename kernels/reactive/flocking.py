"""Adding up each flocking entity's neighbours, at a tick.

Flocks are taken one at a time. The mates are sorted by age and then into a `spatial.grid`, so every sum is taken in an
order that depends on nothing but the state at the tick. Members are taken in bands of like radius, so that one who sees
far does not set the cells of the rest.
"""

import numpy as np

from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.jit.compiler import address_of, inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import prefetch_address, top_bit, zero
from shoal.kernels.jit.simd import INDEX, SINGLE, WIDTH, constant, totals
from shoal.kernels.jit.structs import WORD, Array, Vec, address, at, f32, floats
from shoal.kernels.jit.tracing import Variable, repeat, traced
from shoal.kernels.math.elementary import greater
from shoal.kernels.reactive.records import FLOCK, MOST_IN_A_PASS, Flock, Flocks, Neighbours, Seen, Surroundings
from shoal.kernels.reactive.targets import sight_of
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.scheduler.workers import owner_of
from shoal.kernels.spatial.grid import bucket_of, fill_grid, stretch_at
from shoal.kernels.spatial.records import Circle, Entry, Grid
from shoal.kernels.spatial.shapes import find_tagged_rows, has_tag
from shoal.kernels.spatial.sorting import sort_entries
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import CHUNK, ROW_BITS, ROW_MASK
from shoal.kernels.world import Cursor

_ENOUGH = 64.0
"""A sample is complete once its weight passes this. No neighbour weighs more than 1."""
_BAND = 2.0
"""The ratio of the largest radius in a band to the smallest."""
_NOWHERE = 1e38
_SOFTNESS = 1e-3
"""It is added to the square of a mate's distance, in radii, so that the push of one on the same spot is finite."""
_AHEAD = 8
"""How many members' data is on its way into the cache."""
_LOAD = 60
"""One member's sums cost about as much as evaluating this many tracks."""
_NEIGHBOURS_SIZE = Neighbours.layout.size


@inline
def flocks_of(c: Cursor) -> Flocks:
    return owner_of(c).reactive.flocks


@traced
def _gather(flocks: Flocks, near: Surroundings, skip: int, shift: int) -> None:
    """Copy a vector of mates in every 2**shift slots, from `skip` slots into each stretch, and pad the last."""
    sources = by_tile(flocks.grid.xs.data, flocks.grid.ys.data, flocks.vxs.data, flocks.vys.data)
    copies, count = by_tile(near.xs, near.ys, near.vxs, near.vys), Variable(constant(0, WORD))
    for row in repeat(constant(3, INDEX)):
        first, end = near.stretches[2 * row] + skip, near.stretches[2 * row + 1]
        for i in repeat(end - first + (1 << shift) - 1 >> shift):
            slot = first + (i << shift)
            for copy, source in zip(copies, sources, strict=True):
                copy[count.get()] = source[slot]
            count.set(count.get() + np.where(end - slot < WIDTH, end - slot, WIDTH))
    near.count = count.get()
    for copy, padding in zip(copies, (_NOWHERE, 0, 0, 0), strict=True):
        copy[count.get()] = padding


@traced
def _add_mates(near: Surroundings, own: Circle, sums: Array[f32]) -> None:
    """Add to a member's `Neighbours`."""
    xs, ys, vxs, vys = by_tile(near.xs, near.ys, near.vxs, near.vys)
    x, y, scale = own.x, own.y, 1 / (own.radius * own.radius)
    running = [Variable(constant(0, SINGLE).spread(WIDTH)) for _ in Neighbours.layout.fields]
    for i in repeat(near.count + (WIDTH - 1) >> 3):
        slot = WIDTH * i
        dx, dy = xs[slot] - x, ys[slot] - y
        weight = np.fmax(1 - (dx * dx + dy * dy) * scale, 0.0)
        squared = weight * weight
        push = squared * squared / (1 + _SOFTNESS - weight)
        terms = weight, weight * dx, weight * dy, weight * vxs[slot], weight * vys[slot], push * dx, push * dy
        for total, term in zip(running, (*terms, push * push), strict=True):
            total.set(total.get() + term)
    sums.shifted(width=WIDTH)[0] += totals([total.get() for total in running])


@inline
def _find_stretches(grid: Grid, near: Surroundings, bucket: int) -> int:
    """Gives how many passes the mates round a bucket take, as a power of two."""
    count = 0
    for row in range(3):
        near.stretches[2 * row], near.stretches[2 * row + 1] = start, end = stretch_at(grid, bucket, row - 1)
        count += end - start
    return top_bit(2 * (count // MOST_IN_A_PASS) + 1)


@kernel
def _add_up(c: Cursor, first: int, last: int) -> None:
    """Find the `Neighbours` of some members of the band in hand. If they are the mates, in the grid's order."""
    flocks, near, velocities = flocks_of(c), c.reactive.surroundings, flocks_of(c).velocities.data
    grid, members, neighbours = flocks.grid, flocks.members.data, flocks.neighbours.data[flocks.first]
    gathered, spread = -1, 0
    for i in range(first, last):
        place = later = i
        if not flocks.has_tag:
            place, later = grid.keys.data[i], grid.keys.data[min(i + _AHEAD, last - 1)]
        prefetch_address(address(members[later]))
        prefetch_address(address(neighbours[later]))
        prefetch_address(address(velocities[later]))
        own, sums = members[place], neighbours[place]
        if not flocks.narrowest < own.radius <= flocks.widest:
            continue
        bucket = bucket_of(own.x, own.y, grid.density, grid.size)
        if bucket != gathered:
            spread = _find_stretches(grid, near, bucket)
        zero(address(sums), _NEIGHBOURS_SIZE)
        for turn in range(1 << spread):
            if spread or bucket != gathered:
                _gather(flocks, near, WIDTH * (place + turn & (1 << spread) - 1), spread + 3)
            gathered = bucket
            _add_mates(near, own, floats(sums, 0))
            if sums.weight > _ENOUGH:
                break
        itself, velocity = 1.0 if own.key >= 0 else 0.0, velocities[place]
        sums.vx, sums.vy = sums.vx - sums.weight * velocity.x, sums.vy - sums.weight * velocity.y
        sums.weight, sums.stacked = greater(sums.weight - itself, 0.0), sums.stacked * _SOFTNESS**2 - itself


@kernel
def _add_up_share(c: Cursor) -> None:
    """Each chunk stands for an equal share of the members."""
    count, index, chunks = flocks_of(c).members.count, c.chunk.first // CHUNK, c.state.chunks.count
    _add_up(c, count * index // chunks, count * (index + 1) // chunks)


@inline
def _age_key(c: Cursor, row: int) -> int:
    """Its high bits order entities by age, and its low ones are the row."""
    return c.store.ids[row] & ~ROW_MASK | row


@kernel
def _list_circles(c: Cursor, entries: Entry, count: int, circles: Vec[Circle], velocities: Vec[Seen]) -> None:
    """Note where some entities are seen, and how they move."""
    reserve(circles, count)
    reserve(velocities, count)
    circles.count = count
    for i in range(count):
        sight, circle, velocity = sight_of(c, entries[i].key & ROW_MASK), circles.data[i], velocities.data[i]
        circle.x, circle.y, circle.key, velocity.x, velocity.y = sight.x, sight.y, i, sight.vx, sight.vy


@inline
def _list_tagged_mates(c: Cursor, tag: int) -> None:
    flocks, rows = c.reactive.flocks, c.reactive.indexes.rows
    find_tagged_rows(c, tag, rows)
    reserve(flocks.tagged, rows.count)
    for i in range(rows.count):
        flocks.tagged.data[i].key = _age_key(c, rows[i])
    sort_entries(c.spatial.sorter, flocks.tagged.data[0], rows.count, ROW_BITS)
    _list_circles(c, flocks.tagged.data[0], rows.count, flocks.mates, flocks.mate_velocities)


@inline
def _add_up_band(c: Cursor) -> None:
    """Sort the mates into cells that suit the band in hand, and find its members' `Neighbours`."""
    flocks, grid, count = c.reactive.flocks, c.reactive.flocks.grid, c.reactive.flocks.members.count
    mates = flocks.mates if flocks.has_tag else flocks.members
    velocities = flocks.mate_velocities.data if flocks.has_tag else flocks.velocities.data
    fill_grid(grid, mates.data[0], mates.count, flocks.widest)
    slots = grid.starts.data[grid.size + 2]
    reserve(flocks.vxs, slots + WIDTH)
    reserve(flocks.vys, slots + WIDTH)
    vxs, vys, keys = flocks.vxs.data, flocks.vys.data, grid.keys.data
    for slot in range(slots):
        vxs[slot], vys[slot] = velocities[keys[slot]].x, velocities[keys[slot]].y
    c.state.load += _LOAD * count
    if count < CHUNK // 4:
        _add_up(c, 0, count)
    else:
        for_each_chunk(c, address_of(_add_up_share))


@kernel
def _add_up_flock(c: Cursor, first: int, count: int) -> None:
    """Find the `Neighbours` of a stretch of `Flocks.tracks` that have the same mates."""
    flocks, reach = c.reactive.flocks, 0.0
    tracks = flocks.tracks.data[first]
    tag = at(Flock, tracks.value, 0).target_tag
    flocks.first, flocks.has_tag = first, tag
    _list_circles(c, tracks, count, flocks.members, flocks.velocities)
    for i in range(count):
        flock = at(Flock, tracks[i].value, 0)
        flocks.members[i].radius, flock.place = flock.radius, first + i
        reach = greater(reach, flocks.members[i].radius)
        if tag and not has_tag(c, tag - 1, tracks[i].key & ROW_MASK):
            flocks.members[i].key = -1  # it is not among its own mates
    if tag:
        _list_tagged_mates(c, tag - 1)
    while reach > 0.0:
        flocks.widest, flocks.narrowest, reach = reach, reach / _BAND, 0.0
        _add_up_band(c)
        for i in range(count):
            radius = flocks.members[i].radius
            reach = greater(reach, radius if radius <= flocks.narrowest else 0.0)


@kernel
def add_up_flocks(c: Cursor) -> None:
    """Find the `Neighbours` of every Flock, and tell each its `place` among them. It is for the calling thread."""
    tracks, total, first = c.reactive.flocks.tracks, 0, 0
    for index in range(c.state.chunks.count):
        chunk = c.state.chunks[index]
        for i in range(chunk.pools.count):
            pool = chunk.pools[i]
            if pool.behaviour == FLOCK:
                reserve(tracks, total + pool.count)
                for slot in range(pool.count):
                    track, entry = track_at(pool, slot)[0], tracks.data[total]
                    entry.key, entry.value = _age_key(c, chunk.first + track.row), parameters_in(pool, slot)
                    total += track.fiber != 0
    reserve(c.reactive.flocks.neighbours, total)
    entries = tracks.data[0]
    sort_entries(c.spatial.sorter, entries, total, ROW_BITS)
    for i in range(total):
        flock = at(Flock, entries[i].value, 0)
        entries[i].key = (flock.target_tag or flock.flock) << ROW_BITS | entries[i].key & ROW_MASK
    sort_entries(c.spatial.sorter, entries, total, ROW_BITS)
    for i in range(1, total + 1):
        if i == total or (entries[i].key ^ entries[first].key) >> ROW_BITS:
            _add_up_flock(c, first, i - first)
            first = i
