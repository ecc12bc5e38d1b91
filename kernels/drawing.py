"""The second half of a chunk's step: which pools go through the passes, and in what role."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import Vec
from shoal.kernels.layout import (
    ANGLE,
    CHUNK,
    FACE,
    MULTIPLIES,
    NO_TARGET,
    POSITION,
    RUNNING,
    SUM_ROWS,
    Cursor,
    Pool,
)
from shoal.kernels.passes import GIVES, SUMS, TAKES, block_size, draw_pool, mark_changed, place_doubts
from shoal.kernels.pools import close_holes
from shoal.kernels.stacks import stack_height
from shoal.kernels.sums import store_sums, tells_followers


@inline
def _pool_after(pools: Vec[Pool], index: int) -> Pool:
    """The pool that is likely to be drawn after another. Targets are drawn from the highest down."""
    target, best, nearest = pools[index].target, index, -1
    for other in range(pools.count if pools.count < 64 else 0):
        theirs = pools[other].target
        if pools[other].count and nearest < theirs < target + (other > index):
            best, nearest = other, theirs
    return pools[best]


@inline
def _draw_stack(c: Cursor, target: int, height: int, count: int, faces: int) -> None:
    pools, size = c.chunk.pools, block_size(c)
    for start in range(0, count, size):
        level = 0
        for index in range(pools.count):
            pool = pools[index]
            if pool.count and pool.target == target:
                level += 1
                role = faces | TAKES * (level > 1) | GIVES * (level < height)
                draw_pool(c, pool, pool, start, start + size if start + size < count else count, role)


@kernel
def _draw_target(c: Cursor, target: int, summing: bool, faces: int, rotating: bool) -> int:
    """Bring a target's values up to date. If anything is `rotating`, even a frozen path faces, to override it."""
    height = stack_height(c, target) if summing and not tells_followers(c, target) else 0
    pools, shown, load = c.chunk.pools, False, 0
    c.sum_plane = 4 * SUM_ROWS
    for index in range(pools.count):
        pool = pools[index]
        if pool.count and pool.target == target:
            moves = c.state.clocks[pool.clock].rate > 0.0 or (pool.kind.flags & FACE != 0 and rotating)
            if (moves or summing) and not height:
                role = SUMS | faces | RUNNING * moves if summing else 0
                draw_pool(c, pool, _pool_after(pools, index), 0, pool.count, role)
            if moves:
                mark_changed(c, pool)
            shown, load = shown or moves, load + pool.count * (moves or summing)
    if height and shown:
        _draw_stack(c, target, height, load // height, faces)
    elif summing and not height:
        store_sums(c, target, CHUNK if c.state.top - c.chunk.first > CHUNK else c.state.top - c.chunk.first)
    return load


@kernel
def draw_chunk(c: Cursor) -> int:
    """Bring the values of every running leaf's target up to date. Gives how many leaves that took."""
    chunk, clocks, pools = c.chunk, c.state.clocks, c.chunk.pools
    running = multiplied = faces = load = 0
    for index in range(pools.count):
        pool = pools[index]
        if pool.gaps:
            close_holes(c, pool)
        if pool.count and pool.target != NO_TARGET:
            running |= (clocks[pool.clock].rate > 0.0) << pool.target
            multiplied |= (pool.kind.flags & MULTIPLIES != 0) << pool.target
            faces |= pool.kind.flags & FACE
    rotating = running >> ANGLE & 1
    running |= rotating << POSITION
    while running:
        target = top_bit(running)
        running ^= 1 << target
        summing = chunk.overlaps[target] > 0 or multiplied >> target & 1 != 0 or tells_followers(c, target)
        load += _draw_target(c, target, summing, faces if target == POSITION else 0, rotating != 0)
    place_doubts(c)
    return load
