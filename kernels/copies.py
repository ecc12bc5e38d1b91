"""Copying an entity with its motions in flight: for clones, and for looking into the future."""

from shoal.kernels.interpreter import full_budget, play_on, tidy, touch_all
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import copy, top_bit, zero
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import address, at, longs
from shoal.kernels.layout import CHUNK_BITS, NO_TARGET, OWN_RULER, PEEKING, READY, Chunk, Cursor, Ride, Run
from shoal.kernels.math.elementary import NAN
from shoal.kernels.pools import claim, copy_slot, fibers_of, offset_of, schedule, survey, visit
from shoal.kernels.probes import put
from shoal.kernels.rulers import Ruler
from shoal.kernels.runs import append_run, drop_runs
from shoal.kernels.storage.heap import allocate

_RIDE_SIZE = Ride.layout.size


@kernel
def copy_runs(c: Cursor, chunk: Chunk, offset: int) -> None:
    """Give the cursor's entity, which has no runs, a copy of those that start at an offset in a chunk."""
    store = c.store
    while offset:
        run = append_run(c, at(Run, chunk.runs.bytes.data, offset).batch)
        old = at(Run, chunk.runs.bytes.data, offset)
        copy(address(run), address(old), store.batches[old.batch].program.size)
        run.next, offset = 0, old.next
        for index in range(run.fibers):
            if fibers_of(run)[index].pool >= 0:
                fibers_of(run)[index].pool = READY
        for index in range(run.fibers):
            fiber, original = fibers_of(run)[index], fibers_of(old)[index]
            if original.pool >= 0:
                kind = chunk.pools[original.pool].kind
                if kind.target != NO_TARGET:
                    c.chunk.overlaps[kind.target] += survey(c, kind.target) != 0
                claim(c, fiber, kind)
                copy_slot(c.chunk.pools[fiber.pool], fiber.slot, chunk.pools[original.pool], original.slot)
                c.job.leaf.row, c.job.leaf.fiber = c.row - c.chunk.first, offset_of(c, fiber)
                schedule(c, fiber)
                if kind.flags & OWN_RULER:
                    old_ruler = -longs(c.job.wide, 0)[kind.ruler * WIDTH]
                    size = at(Ruler, chunk.rulers.bytes.data, old_ruler).size
                    ruler = allocate(c.chunk.rulers, size)
                    copy(address(c.chunk.rulers.bytes.data) + ruler, address(chunk.rulers.bytes.data) + old_ruler, size)
                    longs(c.job.wide, 0)[kind.ruler * WIDTH] = -ruler


@inline
def _copy_columns(c: Cursor, source: int) -> None:
    for index in range(2 * top_bit(c.store.targets) + 2):
        column = c.store.columns[index]
        if column.values:
            column.bases[c.row] = column.bases[source]
            put(column, c.row, column.values[source])


@inline
def copy_own_runs(c: Cursor, source: int) -> None:
    """`copy_runs` from another row."""
    copy_runs(c, c.state.chunks[source >> CHUNK_BITS], c.store.heads[source])


@kernel
def copy_entity(c: Cursor, source: int) -> None:
    """Give the cursor's empty row the columns and runs of another."""
    _copy_columns(c, source)
    copy_own_runs(c, source)


@kernel
def start_looking(c: Cursor, row: int) -> None:
    """Leave the cursor on the spare row, with all that an entity has but its runs. Call `stop_looking` afterwards."""
    state, spare = c.state, c.store.capacity
    state.spare.first, c.store.ids[spare] = spare, -1
    if state.rides.count:
        copy(address(state.rides[spare]), address(state.rides[row]), _RIDE_SIZE)
    visit(c, spare)
    _copy_columns(c, row)


@kernel
def play_copy(c: Cursor, ago: float, located: float) -> bool:
    """`play_on` the spare row to a moment, firing nothing. If it is removed, its id is 0 and `c.ago` says when."""
    c.purpose, c.until, c.located, c.budget = PEEKING, ago, located, full_budget(c)
    stopped = play_on(c)
    touch_all(c)
    tidy(c, True)
    return stopped


@kernel
def stop_looking(c: Cursor) -> None:
    """Empty the spare row."""
    visit(c, c.store.capacity)
    c.pinned = 0.0
    drop_runs(c)
    c.store.ids[c.row] = 0
    if c.state.rides.count:
        zero(address(c.state.rides[c.row]), _RIDE_SIZE)


@kernel
def look_ahead(c: Cursor, row: int, seconds: float) -> None:
    """Leave the cursor on a copy of an entity, `seconds` past the step's end. Call `stop_looking` afterwards."""
    start_looking(c, row)
    copy_own_runs(c, row)
    play_copy(c, -seconds, NAN)
