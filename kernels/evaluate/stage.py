"""Which of a chunk's pools go through the SIMD stages, and which of them have to be summed."""

from shoal.kernels.evaluate.order import list_pools
from shoal.kernels.evaluate.pipeline import evaluate_pool
from shoal.kernels.evaluate.sums import store_sums
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import Vec
from shoal.kernels.storage.columns import mark_changed
from shoal.kernels.storage.pools import close_holes, track_at
from shoal.kernels.storage.records import ANGLE, FACE, LOCAL, MULTIPLIES, NO_CHANNEL, POSITION, Pool
from shoal.kernels.storage.rows import rows_in_chunk
from shoal.kernels.storage.seats import set_bias, update_biases
from shoal.kernels.world import Cursor


@inline
def mark_channel(c: Cursor, channel: int) -> None:
    """Tell renderers that a channel's columns have been written."""
    mark_changed(c.store.columns[2 * channel])
    mark_changed(c.store.columns[2 * channel + 1])


@inline
def _pool_after(pools: Vec[Pool], index: int) -> Pool:
    """The pool that is likely to be evaluated after another. Channels go from the highest down."""
    channel, best, nearest = pools[index].channel, index, -1
    if pools.count < 64:
        for other in range(pools.count):
            theirs = pools[other].channel
            if pools[other].count and nearest < theirs < channel + (other > index):
                best, nearest = other, theirs
    return pools[best]


@kernel
def _refresh_biases(c: Cursor) -> None:
    """Have the chunk's tracks copy the bases of POSITION again."""
    chunk = c.chunk
    chunk.stale_biases = 0
    if chunk.overlaps[POSITION]:
        for row in range(chunk.first, chunk.first + rows_in_chunk(c)):
            c.row = row
            update_biases(c, 1 << POSITION)
        return
    xs, ys = c.store.columns[0].bases, c.store.columns[1].bases
    for index in range(chunk.pools.count):
        pool = chunk.pools[index]
        if pool.channel == POSITION:
            pool.padded = 0
            for slot in range(pool.count):
                track = track_at(pool, slot)[0]
                set_bias(c, track, POSITION, xs[chunk.first + track.row], ys[chunk.first + track.row])


@kernel
def _evaluate_channel(c: Cursor, channel: int, sums_all: bool, faces: bool, rotating: bool) -> int:
    """Gives the tracks that it took. If anything is `rotating`, even a frozen path faces, to override that."""
    pools, order, load = c.chunk.pools, c.evaluate.order, 0
    list_pools(c, channel, sums_all)
    for i in range(order.count):
        pool = pools[order[i]]
        moves = c.state.clocks[pool.clock].rate > 0.0 or (rotating and pool.kind.flags & FACE != 0)
        summing = sums_all or (channel == POSITION and pool.traits & LOCAL != 0)
        if moves or summing:
            evaluate_pool(c, pool, _pool_after(pools, order[i]), summing, faces, moves)
            load += pool.count
        if moves:
            mark_channel(c, channel)
            if pool.kind.flags & FACE:
                mark_channel(c, ANGLE)
    return load


@kernel
def evaluate_chunk(c: Cursor) -> tuple[int, bool]:
    """Bring the values of every running track's channel up to the world's time.

    Gives how many tracks that took, and whether positions have been left in the sums, to be added to and then stored.
    """
    chunk, clocks, pools = c.chunk, c.state.clocks, c.chunk.pools
    running = multiplied = flags = load = c.evaluate.has_angle_tracks = 0
    for index in range(pools.count):
        pool = pools[index]
        if pool.hole_count:
            close_holes(chunk, pool)
        if pool.count and pool.channel != NO_CHANNEL:
            running |= (clocks[pool.clock].rate > 0.0) << pool.channel
            multiplied |= (pool.kind.flags & MULTIPLIES != 0) << pool.channel
            flags |= pool.kind.flags
            c.evaluate.has_angle_tracks |= pool.channel == ANGLE
    if chunk.stale_biases:
        _refresh_biases(c)
    rotating = running >> ANGLE & 1 != 0
    moves = running >> POSITION & 1 != 0 or rotating or chunk.free_movers != 0 or chunk.followers != 0
    running &= ~(1 << POSITION)
    while running:
        channel = top_bit(running)
        running ^= 1 << channel
        summing = chunk.overlaps[channel] > 0 or multiplied >> channel & 1 != 0
        load += _evaluate_channel(c, channel, summing, False, False)
        if summing:
            store_sums(c, channel)
    if moves:
        load += _evaluate_channel(c, POSITION, chunk.overlaps[POSITION] > 0, flags & FACE != 0, rotating)
    return load, moves and (chunk.overlaps[POSITION] > 0 or chunk.followers > 0)
