"""Copying an entity with its motions in flight: for clones, and for looking into the future."""

from shoal.kernels.compiler import kernel
from shoal.kernels.interpreter import advance, tidy, touch_all
from shoal.kernels.intrinsics import copy, top_bit
from shoal.kernels.lanes import WIDTH
from shoal.kernels.layout import CHUNK_BITS, NO_TARGET, OWN_RULER, PEEKING, READY, Chunk, Cursor, Run
from shoal.kernels.maths import NAN
from shoal.kernels.memory import address, at, longs
from shoal.kernels.pools import claim, copy_slot, fibers_of, offset_of, schedule, survey, visit
from shoal.kernels.probes import put
from shoal.kernels.rulers import Ruler
from shoal.kernels.runs import append_run, drop_runs
from shoal.kernels.vectors import allocate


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


@kernel
def copy_entity(c: Cursor, source: int) -> None:
    """Give the cursor's empty row the columns and runs of another."""
    for index in range(2 * top_bit(c.store.targets) + 2):
        column = c.store.columns[index]
        if column.values:
            column.bases[c.row] = column.bases[source]
            put(column, c.row, column.values[source])
    copy_runs(c, c.state.chunks[source >> CHUNK_BITS], c.store.heads[source])


@kernel
def stop_looking(c: Cursor) -> None:
    """Empty the spare row."""
    visit(c, c.store.capacity)
    c.pinned = 0.0
    drop_runs(c)
    c.store.ids[c.row] = 0


@kernel
def look_ahead(c: Cursor, row: int, seconds: float) -> None:
    """Leave the cursor on a copy of an entity, `seconds` past the step's end, having fired nothing.

    Call `stop_looking` afterwards. If the entity would be removed by then, its position is NaN.
    """
    spare = c.store.capacity
    c.state.spare.first = spare
    c.store.ids[spare] = -1
    visit(c, spare)
    copy_entity(c, row)
    c.purpose, c.until = PEEKING, -seconds
    advance(c)
    touch_all(c)
    tidy(c, True)
    if not c.store.ids[spare]:
        c.store.columns[0].bases[spare] = c.store.columns[1].bases[spare] = NAN
