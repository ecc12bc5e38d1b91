"""Adding up leaves whose pools hold the same entities in the same slots, as a swarm's parallel motions do.

Such pools are a *stack*. They go through the passes a block at a time, each handing its totals to the next,
and the last stores them. That is about half the work of `sums`.
"""

from shoal.kernels.curves import tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.tracing import either, traced
from shoal.kernels.layout import MULTIPLIES, Cursor, Job, Pool
from shoal.kernels.pools import leaf_at
from shoal.kernels.stores import by_tile, offsets


@inline
def _have_same_rows(one: Pool, other: Pool) -> bool:
    if one.count != other.count or (one.in_order and other.in_order):
        return one.count == other.count and one.first_row == other.first_row
    slot = 0
    while slot < one.count and leaf_at(one, slot)[0].row == leaf_at(other, slot)[0].row:
        slot += 1
    return slot == one.count


@kernel
def stack_height(c: Cursor, target: int) -> int:
    """How many pools the chunk has on a target, if they are a stack that holds all its leaves there; else 0."""
    pools, bottom, height = c.chunk.pools, 0, 0
    for index in range(pools.count):
        if pools[index].count and pools[index].target == target:
            if pools[index].kind.flags & MULTIPLIES or (height and not _have_same_rows(pools[bottom], pools[index])):
                return 0
            bottom, height = bottom if height else index, height + 1
    return height if c.chunk.overlaps[target] == (height - 1) * pools[bottom].count else 0


@traced
def take_totals(job: Job, faces: bool) -> None:
    """Add the totals so far to a block's results. Its tangents become velocities."""
    xs, ys, vxs, vys, weights = by_tile(job.xs, job.ys, job.vxs, job.vys, job.weights)
    x, y, vx, vy, pace = by_tile(job.carried_x, job.carried_y, job.carried_vx, job.carried_vy, job.carried_pace)
    for facing in either(faces):
        for lane, leaf, _ in tiles(job):
            xs[lane], ys[lane] = xs[lane] + x[lane], ys[lane] + y[lane]
            if facing:
                weight = weights[lane]
                vxs[lane], vys[lane] = vxs[lane] * weight + vx[lane], vys[lane] * weight + vy[lane]
                pace[lane] += leaf.pace * weight


@traced
def give_totals(job: Job, faces: bool, lowest: bool) -> None:
    """Hand a block's results to the next pool. Unless it is the `lowest`, it has taken the totals below."""
    vxs, vys, weights = by_tile(job.vxs, job.vys, job.weights)
    x, y, vx, vy, pace = by_tile(job.carried_x, job.carried_y, job.carried_vx, job.carried_vy, job.carried_pace)
    for weighs in either(faces & lowest):
        for lane, leaf, _, own_x, own_y in offsets(job):
            x[lane], y[lane] = own_x + leaf.anchor_x, own_y + leaf.anchor_y
            weight = weights[lane] if weighs else 1.0
            vx[lane], vy[lane] = vxs[lane] * weight, vys[lane] * weight
            if weighs:
                pace[lane] = leaf.pace * weight


@traced
def stand_still(job: Job) -> None:
    """Give no velocity to a block of leaves that are not paths."""
    arrays = by_tile(job.vxs, job.vys, job.weights)
    for lane, _, _ in tiles(job):
        for array in arrays:
            array[lane] = 0.0
