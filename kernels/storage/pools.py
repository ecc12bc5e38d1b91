"""Pools: slots for tracks, in tiles that the SIMD stages can take whole.

A track that ends leaves a hole, which the next to begin takes. The holes left over are closed before evaluation.
"""

from typing import NamedTuple

from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, reserve, resize
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, ints, longs
from shoal.kernels.limits import CapacityError
from shoal.kernels.math.elementary import INF, lesser
from shoal.kernels.storage.records import DUE, Chunk, Fiber, Kind, Pool, Track

_MOST_POOLS = 32767


class Seat(NamedTuple):
    """Where a track is. Looking this up takes a long chain of loads, so whoever has it hands it on."""

    pool: Pool  # null if it is in none
    slot: int
    track: Track
    wide: Array[f64]


@inline
def track_at(pool: Pool, slot: int) -> tuple[Track, Array[f64]]:
    """A slot's narrow planes, and its wide ones, of which plane p is item p * WIDTH."""
    kind, lane = pool.kind, slot & (WIDTH - 1)
    tile = address(pool.tiles.data) + (slot >> 3) * kind.stride
    return at(Track, tile, 4 * lane), doubles(tile, 4 * WIDTH * kind.narrows + 8 * lane)


@inline
def parameters_in(pool: Pool, slot: int) -> int:
    """The address of a track's parameters, to be seen as its behaviour's record."""
    return address(track_at(pool, slot)[1]) + 8 * WIDTH * pool.kind.parameters


@inline
def lanes_from(pool: Pool, slot: int) -> int:
    """A bit for each lane in use of the tile that starts at a slot."""
    return (1 << min(pool.count - slot, WIDTH)) - 1


@inline
def is_hole(pool: Pool, slot: int) -> bool:
    return track_at(pool, slot)[0].fiber == 0


@inline
def seat_at(pool: Pool, slot: int) -> Seat:
    track, wide = track_at(pool, slot)
    return Seat(pool, slot, track, wide)


@inline
def set_due(seat: Seat, due: float) -> None:
    """Note the reading of its pool's clock at which a track ends."""
    pool, seat.wide[DUE] = seat.pool, due
    pool.soonest[seat.slot >> 3] = lesser(pool.soonest[seat.slot >> 3], due)
    pool.earliest = lesser(pool.earliest, due)
    pool.padded = 0


@inline
def copy_slot(pool: Pool, slot: int, source: Pool, source_slot: int) -> None:
    """Copy a track between pools of one kind."""
    track, wide = track_at(pool, slot)
    old_track, old_wide = track_at(source, source_slot)
    plane, end = 0, pool.kind.narrows * WIDTH
    while plane != end:  # LLVM would unroll a `for`, which is slower for so few
        ints(track, 0)[plane] = ints(old_track, 0)[plane]
        plane += WIDTH
    plane, end = 0, pool.kind.wides * WIDTH
    while plane != end:
        longs(wide, 0)[plane] = longs(old_wide, 0)[plane]  # as integers, since some planes hold those
        plane += WIDTH
    set_due(Seat(pool, slot, track, wide), wide[DUE])


@inline
def _set_count(pool: Pool, count: int) -> None:
    before, tiles = pool.soonest.count, count + WIDTH - 1 >> 3
    if tiles != before:
        resize(pool.soonest, tiles)
        resize(pool.tiles, tiles * pool.kind.stride)
        for tile in range(before, tiles):
            pool.soonest[tile] = INF
    pool.count, pool.padded = count, 0


@inline
def reserve_slots(pool: Pool, count: int) -> None:
    """Have room for so many more tracks, so that the pool is moved once at most."""
    tiles = pool.count - pool.hole_count + count + WIDTH - 1 >> 3
    reserve(pool.soonest, tiles)
    reserve(pool.tiles, tiles * pool.kind.stride)


@kernel
def close_holes(chunk: Chunk, pool: Pool) -> None:
    """Fill a pool's holes with its last tracks."""
    count, kept = pool.count, pool.count - pool.hole_count
    is_scanned = pool.hole_count > kept  # going through the slots in order is then quicker than through the holes
    if kept:
        for i in range(kept if is_scanned else pool.holes.count):
            while is_hole(pool, count - 1):
                count -= 1
            slot = i if is_scanned else pool.holes[i]
            if slot < count and is_hole(pool, slot):
                count -= 1
                copy_slot(pool, slot, pool, count)
                at(Fiber, chunk.runs.bytes.data, track_at(pool, slot)[0].fiber).slot = slot
                pool.in_order = 0
    _set_count(pool, kept)
    resize(pool.holes, 0)
    pool.hole_count = 0


@inline
def pad(pool: Pool) -> None:
    """Fill the spare lanes of the last tile with a real track, so that the SIMD stages need no masks."""
    if not pool.padded:
        for slot in range(pool.count, WIDTH * pool.soonest.count):
            copy_slot(pool, slot, pool, pool.count - 1)
        pool.padded = 1


@inline
def make_hole(pool: Pool, slot: int) -> None:
    """Give up a slot."""
    check(not is_hole(pool, slot), "a slot was given up twice")
    index = push(pool.holes)
    pool.holes[index], track_at(pool, slot)[0].fiber = slot, 0
    pool.hole_count += 1


@inline
def _take_hole(pool: Pool, wanted: int) -> int:
    """Take the `wanted` slot if it is a hole, and else the newest hole, of which there must be one."""
    holes, slot = pool.holes, wanted
    if not 0 <= slot < pool.count or holes[holes.count - 1] == slot:
        slot = holes[holes.count - 1]
        holes.count -= 1
    while not is_hole(pool, slot):
        slot = holes[holes.count - 1]
        holes.count -= 1
    pool.hole_count -= 1
    pool.padded = 0
    if not pool.hole_count:
        holes.count = 0
    return slot


@inline
def take_slot(pool: Pool, row: int, fiber: int) -> Seat:
    """A slot for the track of a fiber, at some offset, in some row of the chunk.

    It keeps the rows in order if it can.
    """
    if pool.hole_count:
        slot = _take_hole(pool, row - pool.first_row if pool.in_order else -1)
    else:
        slot = pool.count
        _set_count(pool, slot + 1)
    seat = seat_at(pool, slot)
    seat.track.row, seat.track.fiber = row, fiber
    if pool.count == 1:
        pool.first_row, pool.in_order = row, 1
    elif row != pool.first_row + slot:
        pool.in_order = 0
    return seat


@kernel
def _new_pool(chunk: Chunk, kind: Kind, clock: int, traits: int) -> int:
    pools, index = chunk.pools, 0
    while index < pools.count and pools[index].count != pools[index].hole_count:
        index += 1
    if index < pools.count:
        close_holes(chunk, pools[index])
    elif index < _MOST_POOLS:
        push(pools)
    else:
        raise CapacityError("4,096 neighbouring entities run more than 32,767 kinds of motion at once")
    pool = pools[index]
    pool.kind, pool.key, pool.channel, pool.earliest = kind, kind.key, kind.channel, INF
    pool.behaviour, pool.clock, pool.traits = kind.behaviour, clock, traits
    return index


@inline
def pool_for(chunk: Chunk, kind: Kind, clock: int, traits: int) -> int:
    """The index of a chunk's pool for a kind, a clock and some traits. Pointers to its pools go stale."""
    for index in range(chunk.pools.count):
        pool = chunk.pools[index]
        if pool.key == kind.key and pool.clock == clock and pool.traits == traits:
            if pool.count == pool.hole_count:
                pool.kind = kind
            if address(pool.kind) == address(kind):
                return index
    return _new_pool(chunk, kind, clock, traits)
