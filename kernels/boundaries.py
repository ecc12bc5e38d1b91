"""The first half of a chunk's step: finding the leaves and waits that are due, and playing their entities on."""

from shoal.kernels.interpreter import advance, tidy
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import warm
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, i32, ints
from shoal.kernels.layout import (
    CHUNK,
    DUE,
    REACHED,
    WAITING,
    Cursor,
    Leaf,
    Pool,
)
from shoal.kernels.math.elementary import INF, lesser
from shoal.kernels.pools import leaf_at, visit
from shoal.kernels.ranks import cross_in_ranks
from shoal.kernels.rides import is_riding, list_rider
from shoal.kernels.warming import STAGES, warm_entity, warm_owner

_CROWD = 32
"""So many leaves of one pool that are due at once are worth trying in ranks."""
_LEAD = 2
"""How many entities are played between one stage of fetching an entity and the next."""


@inline
def _find_due_tiles(c: Cursor, pool: Pool, now: float, listed: int) -> int:
    """Put in `c.tiles`, after so many others, a pool's tiles that may have a leaf due. Gives the new total."""
    soonest, count, found = pool.soonest.data, pool.soonest.count, listed
    if c.tiles.count <= listed + count:
        resize(c.tiles, listed + count + 1)
    tiles = c.tiles.data
    for tile in range(count):  # without branches, which would be mispredicted
        tiles[found] = tile
        found += soonest[tile] <= now
    if found == listed:
        earliest = INF
        for tile in range(count):
            earliest = lesser(earliest, soonest[tile])
        pool.earliest = earliest
    for i in range(listed, found):
        leaf, wide = leaf_at(pool, WIDTH * tiles[i])
        for place in (address(leaf), address(leaf) + 56, address(wide) + 8 * DUE, address(wide) + 8 * DUE + 56):
            warm(place)
    pool.due_tiles = found - listed
    return found


@inline
def _list_due(c: Cursor, pool: Pool, now: float, tiles: Array[i32]) -> int:
    """Put after `c.listed` the slots of the due leaves in some of a pool's tiles, and give their count."""
    rows, soonest, count = c.rows, pool.soonest.data, pool.count
    if rows.count <= c.listed + WIDTH * pool.due_tiles:
        resize(rows, c.listed + WIDTH * pool.due_tiles + 1)
    listed, slots = c.listed, rows.data
    for i in range(pool.due_tiles):
        first = WIDTH * tiles[i]
        if first < count:  # a pool that had only holes may have been given to another kind since
            (leaf, wide), rest = leaf_at(pool, first), INF
            for lane in range(WIDTH):
                slots[listed] = first + lane
                listed += (wide[DUE + lane] <= now) & (first + lane < count) & (at(Leaf, leaf, 4 * lane).fiber != 0)
                rest = lesser(rest, wide[DUE + lane] if wide[DUE + lane] > now else INF)
            soonest[tiles[i]] = rest
    return listed - c.listed


@kernel
def cross_boundaries(c: Cursor) -> int:
    """Play every entity of the chunk that has a leaf or a wait due. Gives how many were.

    Riders are only listed, for `riders.play_riders`.
    """
    pools, chunk, found = c.chunk.pools, c.chunk, 0
    c.listed = load = seen = 0
    for index in range(pools.count):
        warm(address(pools[index].soonest.data))
    for index in range(pools.count):
        pool, clock = pools[index], c.state.clocks[pools[index].clock]
        pool.due_tiles = 0
        if pool.earliest <= clock.now + REACHED and clock.rate > 0.0:
            found = _find_due_tiles(c, pool, clock.now + REACHED, found)
    for index in range(pools.count if found else 0):
        pool = pools[index]
        if pool.due_tiles:
            count = _list_due(c, pool, c.state.clocks[pool.clock].now + REACHED, ints(c.tiles.data, 4 * seen))
            slots, load, seen = ints(c.rows.data, 4 * c.listed), load + count, seen + pool.due_tiles
            if count >= _CROWD:
                count = cross_in_ranks(c, index, slots, count)
            else:
                for i in range(count):
                    leaf = leaf_at(pool, slots[i])[0]
                    slots[i] = leaf.row
                    warm_owner(c, leaf)
                warm(address(pool.holes.data))
                warm(address(leaf_at(pool, pool.count - 1)[0]))  # it is likely to be moved into a hole
            c.listed += count
    sparse = c.listed < CHUNK // 4  # then each entity's data is out of the cache, and worth fetching ahead
    for i in range(-STAGES * _LEAD if sparse else 0, c.listed):
        for stage in range(STAGES if sparse else 0):
            ahead = i + _LEAD * (STAGES - stage)
            if 0 <= ahead < c.listed:
                warm_entity(c, chunk.first + c.rows[ahead], stage)
        row = chunk.first + c.rows[i] if i >= 0 else -1
        if row >= 0 and c.store.phases[row] != WAITING and c.store.heads[row]:
            if is_riding(c, row):
                list_rider(c, chunk.riders, row)
                c.state.rides[row].crossed = INF
            else:
                visit(c, row)
                advance(c)
                tidy(c, False)
    return load
