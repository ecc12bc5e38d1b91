"""Doing a task on every chunk, or on each of some entities.

A task is a kernel that takes a cursor on one chunk, and changes nothing outside it. What it logs is gathered in the
order of the chunks, so results do not depend on the threads.
"""

from shoal.kernels.events.log import gather_log, is_empty
from shoal.kernels.jit.compiler import inline, kernel, rethrow
from shoal.kernels.jit.containers import fit, resize
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.scheduler.records import WATCHING, Job
from shoal.kernels.scheduler.workers import do_parts, pool_of_workers
from shoal.kernels.storage.records import CHUNK_BITS, ROW_MASK
from shoal.kernels.storage.rows import row_of
from shoal.kernels.world import Cursor

LEAST_SHARED = 6_000
"""Below this many running tracks a step is never shared between threads."""
MANY = 4_000
"""A command on so many entities is worth waking helpers for."""
_LEAST_SORTED = 64
"""A command on fewer is neither sorted by chunk nor shared with helpers that are awake already."""


@inline
def for_each_chunk(c: Cursor, task: int) -> None:
    """Do a task on every chunk. The work that it counts in `Worker.load` is left there."""
    job, state, c.worker.load = c.worker.job, c.state, 0
    job.task, job.every_chunk = task, 1
    failure = do_parts(c, state.chunks.count, state.chunks.count > 1 and state.load >= LEAST_SHARED)
    for index in range(state.chunks.count):
        if not is_empty(state.chunks[index].log):
            gather_log(state.log, state.chunks[index].log)
    if failure:
        rethrow(failure)


@inline
def _chunk_of(c: Cursor, entity: int) -> int:
    """The only chunk that an entity can be in; -1 if there is none."""
    row = row_of(c, entity) if c.state.rows.moved.count else entity & ROW_MASK
    return row >> CHUNK_BITS if row < c.state.rows.top else -1


@kernel
def _sort_by_chunk(c: Cursor, job: Job, count: int) -> None:
    """Fill in a job's `order`, and a part for each chunk that it has entities in: a counting sort."""
    job.parts.count = 0
    resize(job.parts, c.state.chunks.count)
    parts, ids, order, total, kept = job.parts, job.ids, job.order.data, 0, 0
    for placing in (False, True):
        current, last = -1, 0  # a part's `last`, kept in a register while its entities come one after another
        for i in range(count + 1):
            chunk = _chunk_of(c, ids[i]) if i < count else -1
            if chunk != current:
                if current >= 0:
                    parts[current].last = last
                current, last = chunk, parts[chunk].last if chunk >= 0 else 0
            if placing and chunk >= 0:
                order[last] = i
            last += 1
        if not placing:
            for chunk in range(parts.count):
                part, size = parts[chunk], parts[chunk].last
                part.first = part.last = total
                total += size
    for chunk in range(parts.count):
        if parts[chunk].last > parts[chunk].first:
            parts[kept].chunk, parts[kept].first, parts[kept].last = chunk, parts[chunk].first, parts[chunk].last
            kept += 1
    parts.count = kept


@kernel
def for_each_entity(c: Cursor, task: int, arguments: int, ids: Array[i64], count: int, alone: bool) -> None:
    """Do a task on some entities, living or not. The task finds them through its worker's `part` of the job's `order`.

    If it is `alone`, or there are few, it is given all of them at once, and so may change anything.
    """
    job, part = c.worker.job, c.worker.part
    job.task, job.arguments, job.every_chunk, job.ids = task, arguments, 0, ids
    if job.order.count < count:
        resize(job.order, count)
    if alone or count < _LEAST_SORTED or 8 * count < c.state.chunks.count:
        for i in range(count):
            job.order[i] = i
        part.first, part.last = 0, count
        invoke(task, c)
    else:
        _sort_by_chunk(c, job, count)
        shared = job.parts.count > 1 and (count >= MANY or pool_of_workers(c).counters[WATCHING] > 0)
        failure = do_parts(c, job.parts.count, shared)
        for index in range(job.parts.count):
            gather_log(c.state.log, c.state.chunks[job.parts[index].chunk].log)
        if failure:
            rethrow(failure)
    if count >= MANY:
        fit(job.order, 0)
