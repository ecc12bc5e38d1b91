"""Starting a batch's program on entities."""

from shoal.kernels.commands.entities import must_go_alone
from shoal.kernels.commands.present import conclude, enter, enter_shown, in_callback
from shoal.kernels.commands.ranks import can_join, first_track, member_of, start_rank
from shoal.kernels.commands.reacting import start_reactions
from shoal.kernels.dynamics.free import local_values
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.jit.containers import fit, reserve
from shoal.kernels.jit.structs import Array, address, at, f64, i64
from shoal.kernels.limits import REACHED
from shoal.kernels.scheduler.jobs import for_each_entity
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.entities import copy_row
from shoal.kernels.storage.pools import reserve_slots
from shoal.kernels.storage.records import CHUNK, FREE, ORDERED, POSITION, REACTIVE, UNSHOWN, Chunk, Run
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.run_copies import copy_run
from shoal.kernels.storage.run_lists import count_use, release_batch
from shoal.kernels.storage.runs import fibers_of, first_fiber, next_fiber, pool_of, run_at, run_of
from shoal.kernels.storage.seats import schedule
from shoal.kernels.timeline.bytecode import Program
from shoal.kernels.timeline.interpreter import advance, advance_alone
from shoal.kernels.timeline.records import SAMPLING, Starting
from shoal.kernels.timeline.runs import add_run, note_jump_from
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


@inline
def _make_room(c: Cursor, batch: int, count: int) -> None:
    """Have room for so many more entities like the cursor's, so that the chunk's arrays are moved only once."""
    reserve(c.chunk.runs.bytes, c.chunk.runs.bytes.count + count * c.store.batches[batch].run_size)
    fiber = first_fiber(c)
    while fiber:
        if fiber.pool >= 0 and run_of(fiber).batch == batch:
            reserve_slots(pool_of(c, fiber), count)
        fiber = next_fiber(c, fiber)


@inline
def _is_steady(run: Run, time: float) -> bool:
    """Whether a run at its usual speed will be short of its next boundary when it is so many seconds in."""
    for index in range(run.fibers):
        if fibers_of(run)[index].pool >= 0 and fibers_of(run)[index].time <= time + 2 * REACHED:
            return False
    return True


@inline
def _copy_earlier_sample(c: Cursor, starting: Starting, index: int) -> bool:
    """Make a sample from the member's one before, if no boundary is between them. Then nothing has to be played."""
    row, time = c.row - starting.members, starting.times[index]
    if row < c.chunk.first or has_flag(c, FREE) or time < starting.times[index - starting.members]:
        return False
    head = c.store.heads[row]
    if head and not _is_steady(run_at(c, head), time):
        return False
    copy_row(c, c, row, UNSHOWN)
    if head:
        run = copy_run(c, c.chunk, head)
        run.epoch = reading(c, run.clock) - time
        for fiber in range(run.fibers):
            if fibers_of(run)[fiber].pool >= 0:
                schedule(c, fibers_of(run)[fiber])
    return True


@inline
def _start_one(c: Cursor, starting: Starting, index: int) -> None:
    x, y = local_values(c, POSITION) if c.state.ticks.is_ticking else (0.0, 0.0)
    c.replayed = add_run(c, starting.batch, member_of(starting, index), starting.times[index * starting.stride])
    c.playhead.mode = starting.mode
    if starting.shows or not advance_alone(c, run_at(c, c.replayed)):
        advance(c, starting.shows != 0)
    note_jump_from(c, x, y)
    if not starting.shows and c.store.ids[c.row] and not has_flag(c, UNSHOWN):
        c.store.flags[c.row] |= UNSHOWN
        c.chunk.unshown += 1


@kernel
def _start_part(c: Cursor) -> None:
    job, first, last = c.worker.job, c.worker.part.first, c.worker.part.last
    starting, missed, i = at(Starting, job.arguments, 0), 0, first
    op = first_track(c, at(Program, c.store.batches[starting.batch].program, 0))
    is_large = CHUNK >> 3 <= last - first <= CHUNK
    count_use(c, starting.batch, last - first)
    while i < last:
        index = job.order[i]
        if not (enter_shown(c, job.ids[index]) if starting.shows else enter(c, job.ids[index])):
            missed += 1
        elif op and i > first and not starting.shows and can_join(c, starting, op, index):
            i += start_rank(c, starting, op, i, last) - 1
        elif starting.mode == SAMPLING and not starting.shows and _copy_earlier_sample(c, starting, index):
            missed += not c.store.heads[c.row]
        else:
            _start_one(c, starting, index)
            if i == first and is_large:
                _make_room(c, starting.batch, last - first - 1)
        i += 1
    count_use(c, starting.batch, -missed)
    if is_large and last - first > missed and starting.mode != SAMPLING:
        _trim(c.chunk)


@entry
def start(
    c: Cursor, batch: int, count: int, members: int, times: Array[f64], stride: int, mode: int, ids: Array[i64]
) -> bool:
    """Start a batch's program, each entity so many seconds in. Entity i is member i mod `members`.

    In the mode SAMPLING, the entities are all those of a new world, in order, and each has its own time.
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
    if c.store.batches[batch].traits & REACTIVE:
        state.ticks.ever = 1
        if not in_callback(c):
            start_reactions(c, count, ids)
    state.load += count
    release_batch(c, batch)
    return conclude(c)
