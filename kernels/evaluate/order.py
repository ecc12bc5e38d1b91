"""The order in which a channel's tracks are added up.

A float32 sum of three terms or more depends on their order. The order of pools and of their slots depends on where the
frames have fallen and on whether the world has been saved and loaded, and the state at a tick must not.
"""

from shoal.kernels.evaluate.stores import fall_back
from shoal.kernels.evaluate.sums import sums_of
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import Pool
from shoal.kernels.storage.runs import tracks_on
from shoal.kernels.world import Cursor

_MET = 1 << 28
"""For a moment, among the flags in `Sums`: the row has a track in the pool that is being looked through."""


@inline
def _goes_before(a: Pool, b: Pool) -> bool:
    return (a.key, a.clock, a.traits) < (b.key, b.clock, b.traits)


@kernel
def _fall_back_on_repeats(c: Cursor, pool: Pool) -> None:
    """Scalar evaluation takes an entity's tracks in its own order. It decides where two of them share a pool."""
    marks = sums_of(c).flags
    for slot in range(pool.count):
        row = track_at(pool, slot)[0].row
        if marks[row] & _MET:
            c.row = c.chunk.first + row
            if tracks_on(c, pool.channel)[0] > 2:
                fall_back(c, row, pool.channel)
        marks[row] |= _MET
    for slot in range(pool.count):
        marks[track_at(pool, slot)[0].row] &= ~_MET


@kernel
def list_pools(c: Cursor, channel: int, are_summed: bool) -> None:
    """Fill the cursor's `order` with the chunk's pools on a channel. They have no holes."""
    pools, order = c.chunk.pools, c.evaluate.order
    order.count = 0
    for index in range(pools.count):
        if pools[index].count and pools[index].channel == channel:
            place = push(order)
            while are_summed and place and _goes_before(pools[index], pools[order[place - 1]]):
                order[place], place = order[place - 1], place - 1
            order[place] = index
            if are_summed and c.state.ticks.is_seeing and not pools[index].in_order:
                _fall_back_on_repeats(c, pools[index])
