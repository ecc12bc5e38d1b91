"""Copying runs and their tracks from one entity to another, in any chunk of any world."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import address, at
from shoal.kernels.math.lookup import Table
from shoal.kernels.storage.heap import allocate
from shoal.kernels.storage.pools import copy_slot
from shoal.kernels.storage.records import OWN_TABLE, POSITION, READY, Chunk, Fiber, Retired, Run
from shoal.kernels.storage.run_lists import (
    RETIRED_SIZE,
    count_use,
    link_retired,
    link_run,
    new_run,
    newest_retired,
    retired_at,
)
from shoal.kernels.storage.runs import fibers_of, offset_of, run_at, run_of
from shoal.kernels.storage.seats import claim_slot, new_own_table, own_table_at, update_biases
from shoal.kernels.world import Cursor


@inline
def _copy_record(c: Cursor, source: Chunk, old_offset: int) -> int:
    """The offset of an uncounted copy of a run. It is in no list, and its fibers that had slots are ready."""
    batch = at(Run, source.runs.bytes.data, old_offset).batch
    offset = new_run(c, batch)
    run = run_at(c, offset)
    copy(address(run), address(source.runs.bytes.data) + old_offset, c.store.batches[batch].run_size)
    for index in range(run.fibers):
        if fibers_of(run)[index].pool >= 0:
            fibers_of(run)[index].pool = READY
    return offset


@inline
def _copy_track(c: Cursor, fiber: Fiber, source: Chunk, original: Fiber) -> None:
    pool, slot, track, _ = claim_slot(c, run_of(fiber), fiber, source.pools[original.pool].kind)
    copy_slot(pool, slot, source.pools[original.pool], original.slot)
    track.row, track.fiber = c.row - c.chunk.first, offset_of(c, fiber)
    if pool.kind.flags & OWN_TABLE:
        old_offset = own_table_at(pool, fiber.slot).offset
        size = at(Table, source.tables.bytes.data, old_offset).size
        table = new_own_table(c, fiber, size)
        copy(address(table), address(source.tables.bytes.data) + old_offset, size)


@kernel
def copy_run(c: Cursor, source: Chunk, old_offset: int) -> Run:
    """Give the cursor's entity a copy of the run at an offset in a chunk. The caller counts it with `count_use`."""
    offset = _copy_record(c, source, old_offset)
    link_run(c, offset)
    run, old = run_at(c, offset), at(Run, source.runs.bytes.data, old_offset)
    for index in range(old.fibers):
        if fibers_of(old)[index].pool >= 0:
            _copy_track(c, fibers_of(run)[index], source, fibers_of(old)[index])
    return run


@kernel
def copy_runs(c: Cursor, source: Chunk, old_offset: int) -> None:
    """Give the cursor's entity, which has no runs, a copy of the list that starts at an offset in a chunk."""
    while old_offset:
        count_use(c, copy_run(c, source, old_offset).batch, 1)
        old_offset = at(Run, source.runs.bytes.data, old_offset).next
    update_biases(c, 1 << POSITION)  # the source's may have been stale


@kernel
def copy_retired(c: Cursor, source: Chunk, row: int) -> None:
    """Give the cursor's entity, which has no retired runs, a copy of those of a row in a chunk."""
    old_offset, newer = newest_retired(source, row), 0
    while old_offset:
        run = _copy_record(c, source, at(Retired, source.runs.bytes.data, old_offset).run)
        count_use(c, run_at(c, run).batch, 1)
        offset = allocate(c.chunk.runs, RETIRED_SIZE)
        retired = retired_at(c, offset)
        copy(address(retired), address(source.runs.bytes.data) + old_offset, RETIRED_SIZE)
        old_offset, retired.older, retired.run = retired.older, 0, run
        link_retired(c, newer, offset)
        newer = offset
