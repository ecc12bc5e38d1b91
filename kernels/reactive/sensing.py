"""The first half of a tick: all that looks at other entities' shapes, or needs them sorted by place.

Nothing here changes an entity, so contacts are found before any behaviour has turned one.
"""

from shoal.kernels.jit.compiler import address_of, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.structs import at
from shoal.kernels.reactive.contacts import expect_sweeps, tick_touches
from shoal.kernels.reactive.flocking import add_up_flocks
from shoal.kernels.reactive.indexes import present_version
from shoal.kernels.reactive.nearest import expect_searches
from shoal.kernels.reactive.records import FLOCK, TOUCH, Targeted
from shoal.kernels.reactive.sifting import prepare_sweeps
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.storage.pools import close_holes, parameters_in
from shoal.kernels.storage.records import SEARCHES, Pool
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor


@inline
def _is_running(c: Cursor, pool: Pool) -> bool:
    return pool.count > pool.hole_count and c.state.clocks[pool.clock].rate > 0.0


@inline
def _expect_searches_by(c: Cursor, pool: Pool) -> None:
    first, tag = 0, at(Targeted, parameters_in(pool, 0), 0).target_tag
    for slot in range(1, pool.count + 1):
        following = at(Targeted, parameters_in(pool, slot), 0).target_tag if slot < pool.count else 0
        if following != tag:
            expect_searches(c, tag - 1, slot - first)
            first, tag = slot, following


@inline
def _sift_crowds(c: Cursor) -> None:
    for marks in (c.reactive.indexes.may_touch, c.reactive.indexes.may_be_touched):
        marks.count = 0
        resize(marks, c.state.rows.top)
    for indexes in (c.reactive.indexes.tags, c.reactive.indexes.groups):
        for i in range(indexes.count):
            if indexes[i].sweepers.count and indexes[i].version == present_version(c):
                prepare_sweeps(c, indexes[i])


@kernel
def _sweep_chunk(c: Cursor) -> None:
    pools = c.chunk.pools
    visit(c, c.chunk.first, c.state.time)
    for index in range(pools.count):
        if pools[index].behaviour == TOUCH and _is_running(c, pools[index]):
            tick_touches(c, pools[index])


@kernel
def sense(c: Cursor) -> None:
    """Build the indexes that the behaviours will search, add up flocks, and log contacts. It is for the calling thread.

    Afterwards no running behaviour's pool has holes.
    """
    has_flocks = has_waits = False
    for index in range(c.state.chunks.count):
        c.chunk = c.state.chunks[index]
        for i in range(c.chunk.pools.count):
            pool = c.chunk.pools[i]
            if pool.behaviour and _is_running(c, pool):
                if pool.hole_count:
                    close_holes(c.chunk, pool)
                if pool.behaviour == TOUCH:
                    expect_sweeps(c, pool)
                    has_waits = True
                elif pool.behaviour == FLOCK:
                    has_flocks = True
                elif pool.kind.flags & SEARCHES:
                    _expect_searches_by(c, pool)
    if has_flocks:
        add_up_flocks(c)
    if has_waits:
        _sift_crowds(c)
        for_each_chunk(c, address_of(_sweep_chunk))
