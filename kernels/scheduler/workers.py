"""How threads claim the parts of a job."""

from shoal.kernels.jit.compiler import guarded, inline, kernel, parallel_entry
from shoal.kernels.jit.intrinsics import atomic_add, atomic_get, atomic_set, drop_gil, invoke, take_gil
from shoal.kernels.jit.structs import Array, at, i64, longs
from shoal.kernels.scheduler.records import FAILURE, LAST, LOAD, PATIENCE, UNCLAIMED, UNFINISHED, WATCHING, WorkerPool
from shoal.kernels.world import Cursor


@inline
def _counter(pool: WorkerPool, which: int) -> Array[i64]:
    return longs(pool.counters, 8 * which)


@inline
def pool_of_workers(c: Cursor) -> WorkerPool:
    return at(WorkerPool, c.worker.pool, 0)


@inline
def owner_of(c: Cursor) -> Cursor:
    """The world's own cursor, whose scratch space holds what it has prepared for all threads."""
    return at(Cursor, pool_of_workers(c).owner, 0)


@guarded
def _do_part(c: Cursor, index: int) -> None:
    job, part = c.worker.job, c.worker.part
    if not job.every_chunk:
        index, part.first, part.last = job.parts[index].chunk, job.parts[index].first, job.parts[index].last
    c.chunk = c.state.chunks[index]
    c.log = c.chunk.log
    invoke(job.task, c)


@parallel_entry
def assist(c: Cursor, pool: WorkerPool) -> None:
    """Do parts from the last down, until the pool's PATIENCE of looks have found none.

    The calling thread works from the first up, so each core keeps its chunks in its own cache. A helper that comes
    late touches nothing but `pool`.
    """
    atomic_add(_counter(pool, WATCHING), 1)
    patience = pool.counters[PATIENCE]
    while patience:
        patience -= 1
        if atomic_get(_counter(pool, UNCLAIMED)) > 0 and atomic_add(_counter(pool, UNCLAIMED), -1) > 0:
            owner = at(Cursor, pool.owner, 0)
            c.state, c.store, c.waits, c.worker.job, c.worker.load = owner.state, owner.store, owner.waits, pool.job, 0
            c.block.finite, c.worker.pool = c.state.finite, owner.worker.pool
            failure = _do_part(c, atomic_add(_counter(pool, LAST), -1))
            if failure:
                atomic_set(_counter(pool, FAILURE), failure)
            atomic_add(_counter(pool, LOAD), c.worker.load)
            atomic_add(_counter(pool, UNFINISHED), -1)
            patience = pool.counters[PATIENCE]
    atomic_add(_counter(pool, WATCHING), -1)


@kernel
def do_parts(c: Cursor, count: int, shared: bool) -> int:
    """Do all parts of the cursor's job, even if one fails. Gives that failure, if any, for `rethrow`.

    The caller holds the GIL. It is let go if the job is `shared`, as helpers need it to wake up.
    """
    pool, index, failure = pool_of_workers(c), 0, 0
    if shared:
        thread = drop_gil()
        pool.counters[UNFINISHED], pool.counters[LAST] = count, count - 1
        pool.counters[LOAD] = pool.counters[FAILURE] = 0
        atomic_set(_counter(pool, UNCLAIMED), count)
        while atomic_add(_counter(pool, UNCLAIMED), -1) > 0:
            failure = _do_part(c, index) or failure
            index += 1
        while atomic_get(_counter(pool, UNFINISHED)) > index:
            pass
        c.worker.load += pool.counters[LOAD]
        failure = failure or pool.counters[FAILURE]
        take_gil(thread)
    else:
        for index in range(count):
            failure = _do_part(c, index) or failure
    c.log = c.state.log
    return failure
