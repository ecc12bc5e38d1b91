"""Starting a batch's program on entities."""

from shoal.kernels.commands.entities import must_go_alone
from shoal.kernels.commands.present import conclude, enter, enter_shown, in_callback
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.jit.containers import fit
from shoal.kernels.jit.structs import Array, address, at, f64, i64
from shoal.kernels.scheduler.jobs import for_each_entity
from shoal.kernels.storage.records import CHUNK, ORDERED, UNSHOWN, Chunk
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import count_use, release_batch
from shoal.kernels.timeline.bytecode import Program
from shoal.kernels.timeline.interpreter import advance
from shoal.kernels.timeline.records import Starting
from shoal.kernels.timeline.runs import add_run
from shoal.kernels.world import Cursor

_LEAST_PUT_OFF = 4
"""The values of so many entities are not worked out until they are read, or until the next step does it anyway."""


@inline
def _trim(chunk: Chunk) -> None:
    """Let go of a chunk's room to grow."""
    fit(chunk.runs.bytes, chunk.runs.bytes.count)
    for i in range(chunk.pools.count):
        pool = chunk.pools[i]
        fit(pool.soonest, pool.soonest.count)
        fit(pool.tiles, pool.tiles.count)


@kernel
def _start_part(c: Cursor) -> None:
    job, first, last = c.worker.job, c.worker.part.first, c.worker.part.last
    starting, missed = at(Starting, job.arguments, 0), 0
    count_use(c, starting.batch, last - first)
    for i in range(first, last):
        index = job.order[i]
        if not (enter_shown(c, job.ids[index]) if starting.shows else enter(c, job.ids[index])):
            missed += 1
            continue
        member = index if index < starting.members else index % starting.members
        c.replayed = add_run(c, starting.batch, member, starting.times[index * starting.stride])
        c.playhead.mode = starting.mode
        advance(c, starting.shows != 0)
        if not starting.shows and c.store.ids[c.row] and not has_flag(c, UNSHOWN):
            c.store.flags[c.row] |= UNSHOWN
            c.chunk.unshown += 1
    count_use(c, starting.batch, -missed)
    if last - first - missed >= CHUNK >> 3:
        _trim(c.chunk)


@entry
def start(
    c: Cursor, batch: int, count: int, members: int, times: Array[f64], stride: int, mode: int, ids: Array[i64]
) -> bool:
    """Start a batch's program, each entity so many seconds in. Entity i is member i mod `members`.

    The caller has counted one use of the batch for this call, which it gives back.
    """
    starting, alone, state = c.timeline.starting, must_go_alone(c, ids, count), c.state
    starting.batch, starting.members, starting.times, starting.stride, starting.mode = (
        batch,
        members,
        times,
        stride,
        mode,
    )
    starting.shows = count < _LEAST_PUT_OFF or in_callback(c) or at(Program, c.store.batches[batch].program, 0).may_fail
    state.rows.has_unshown |= not starting.shows
    state.timeline.has_ordered |= c.store.batches[batch].traits & ORDERED
    for_each_entity(c, address_of(_start_part), address(starting), ids, count, alone)
    state.load += count
    release_batch(c, batch)
    return conclude(c)
