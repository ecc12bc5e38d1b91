"""Making and freeing runs, and each entity's two lists of them: those that are playing, and those that are retired."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.intrinsics import tally
from shoal.kernels.jit.structs import at, longs
from shoal.kernels.limits import CapacityError
from shoal.kernels.storage.heap import allocate, free
from shoal.kernels.storage.records import EVERY_MEMBER, Chunk, Retired, Run
from shoal.kernels.storage.runs import fibers_of, run_at
from shoal.kernels.storage.seats import release_slot
from shoal.kernels.world import Cursor

RETIRED_SIZE = Retired.layout.size
_FULL_HEAP = (1 << 31) - (1 << 26)


@inline
def count_use(c: Cursor, batch: int, count: int) -> None:
    """Count so many more runs of a batch."""
    tally(longs(c.store.batches[batch], 0), count)


@kernel
def release_batch(c: Cursor, batch: int) -> None:
    """Count one run fewer, and tell Python when it was the batch's last."""
    if tally(longs(c.store.batches[batch], 0), -1) == 1:
        index = push(c.log.released)
        c.log.released[index] = batch


@inline
def new_run(c: Cursor, batch: int) -> int:
    """The offset of a zeroed run that is in no list. Pointers to the chunk's runs go stale.

    The caller counts it with `count_use`.
    """
    if c.chunk.runs.bytes.count > _FULL_HEAP:
        raise CapacityError("the motions of 4,096 neighbouring entities need more than 2 GiB")
    offset = allocate(c.chunk.runs, c.store.batches[batch].run_size)
    run_at(c, offset).batch = batch
    return offset


@inline
def free_run(c: Cursor, offset: int) -> None:
    """Free a run that is in no list and no pool."""
    batch = run_at(c, offset).batch
    free(c.chunk.runs, offset, c.store.batches[batch].run_size)
    release_batch(c, batch)


@inline
def link_run(c: Cursor, offset: int) -> None:
    """Put a run among the entity's, which are in the order in which they were started."""
    run, before, after = run_at(c, offset), 0, c.store.heads[c.row]
    while after and c.store.batches[run_at(c, after).batch].serial <= c.store.batches[run.batch].serial:
        before, after = after, run_at(c, after).next
    run.next = after
    if before:
        run_at(c, before).next = offset
    else:
        c.store.heads[c.row] = offset


@inline
def _log_end(c: Cursor, run: Run) -> None:
    """Tell Python that a run is leaving the entity's list, if it is watched."""
    batch = c.store.batches[run.batch]
    if batch.watched and batch.watched in (EVERY_MEMBER, c.store.ids[c.row]):
        index = push(c.log.ended)
        c.log.ended[index].serial, c.log.ended[index].entity = batch.serial, c.store.ids[c.row]


@inline
def unlink_run(c: Cursor, offset: int) -> None:
    """Take a run out of the entity's list."""
    _log_end(c, run_at(c, offset))
    before = c.store.heads[c.row]
    if before == offset:
        c.store.heads[c.row] = run_at(c, offset).next
        return
    while run_at(c, before).next != offset:
        before = run_at(c, before).next
    run_at(c, before).next = run_at(c, offset).next


@inline
def retired_at(c: Cursor, offset: int) -> Retired:
    return at(Retired, c.chunk.runs.bytes.data, offset)


@inline
def newest_retired(chunk: Chunk, row: int) -> int:
    """The offset of a row's newest `Retired`, or 0."""
    return chunk.retired[row - chunk.first] if row - chunk.first < chunk.retired.count else 0


@inline
def link_retired(c: Cursor, newer: int, offset: int) -> None:
    """Have a `Retired`, or 0, come next after a `newer` one; or first, if that is 0."""
    if newer:
        retired_at(c, newer).older = offset
        return
    if c.chunk.retired.count <= c.row - c.chunk.first:
        resize(c.chunk.retired, c.row - c.chunk.first + 1)
    c.chunk.retired[c.row - c.chunk.first] = offset


@kernel
def discard_runs(c: Cursor) -> None:
    """Free all the runs of an entity that is going, without caring where that leaves it."""
    while c.store.heads[c.row]:
        offset = c.store.heads[c.row]
        run = run_at(c, offset)
        for index in range(run.fibers):
            if fibers_of(run)[index].pool >= 0:
                release_slot(c, fibers_of(run)[index])
        _log_end(c, run)
        c.store.heads[c.row] = run.next
        free_run(c, offset)
    while newest_retired(c.chunk, c.row):
        offset = newest_retired(c.chunk, c.row)
        link_retired(c, 0, retired_at(c, offset).older)
        free_run(c, retired_at(c, offset).run)
        free(c.chunk.runs, offset, RETIRED_SIZE)
