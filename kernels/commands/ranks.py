"""Starting a motion on many idle entities.

A *rank* is some of them that are in one chunk and on one clock. Until their first track begins, their runs differ only
in the member and the epoch. So one is made, the rest are copied from it, and a second loop begins the tracks.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import address, at
from shoal.kernels.limits import REACHED
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.heap import take_block
from shoal.kernels.storage.records import CHUNK_BITS, UNSHOWN
from shoal.kernels.storage.rows import row_of
from shoal.kernels.storage.run_lists import newest_retired
from shoal.kernels.storage.runs import fibers_of, run_at
from shoal.kernels.storage.seats import due_of, pool_in
from shoal.kernels.timeline.beginnings import begin_plain_track, is_plain
from shoal.kernels.timeline.bytecode import LOOP, START, TRACK, LoopOp, Program, TrackOp
from shoal.kernels.timeline.interpreter import advance
from shoal.kernels.timeline.loops import enter_loop
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.programs import value_for
from shoal.kernels.timeline.records import RANK_SIZE, Starting
from shoal.kernels.timeline.runs import add_run, clock_for
from shoal.kernels.world import Cursor


@inline
def first_track(c: Cursor, program: Program) -> TrackOp:
    """The plain track that every member of a program with one fiber begins first; null if there is none."""
    loop = at(LoopOp, program, START)
    op = at(TrackOp, loop, loop.size if loop.op == LOOP and loop.count > 0.0 else 0)
    return op if program.fibers == 1 and op.op == TRACK and is_plain(c, op) else at(TrackOp, 0, 0)


@inline
def member_of(starting: Starting, index: int) -> int:
    return index if index < starting.members else index % starting.members


@inline
def can_join(c: Cursor, starting: Starting, op: TrackOp, index: int) -> bool:
    """Whether the cursor's entity is idle, and is to start part way through its first track at the latest."""
    member, time, row = member_of(starting, index), starting.times[index * starting.stride], c.row
    if c.store.heads[row] or c.store.flags[row] & ~UNSHOWN or newest_retired(c.chunk, row):
        return False
    if time and c.state.ticks.is_ticking:  # they would have to be told of the jump
        return False
    return 0.0 <= time < value_for(op, op.duration, member) * value_for(op, op.count, member)


@inline
def _first_run(c: Cursor, starting: Starting, op: TrackOp) -> int:
    """Give the cursor's entity a run that is at its first track."""
    offset, loop = add_run(c, starting.batch, 0, 0.0), at(LoopOp, c.store.batches[starting.batch].program, START)
    if address(loop) != address(op):
        enter_loop(c, fibers_of(run_at(c, offset)), loop)
    return offset


@inline
def _gather(c: Cursor, starting: Starting, op: TrackOp, first: int, last: int) -> int:
    """Give runs to a job's entities, from the cursor's on, for as long as they can join one rank. Gives how many."""
    job, batch, count, model = c.worker.job, starting.batch, 0, 0
    size, clock = c.store.batches[batch].run_size, clock_for(c, batch)
    now, chunk = reading(c, clock), c.row >> CHUNK_BITS
    for i in range(first, min(last, first + RANK_SIZE)):
        index = job.order[i]
        c.row = row_of(c, job.ids[index])
        if not (c.row >> CHUNK_BITS == chunk and can_join(c, starting, op, index) and clock_for(c, batch) == clock):
            break
        if model:
            c.store.heads[c.row] = offset = take_block(c.chunk.runs, size)
            copy(address(run_at(c, offset)), address(run_at(c, model)), size)
        else:
            model = offset = _first_run(c, starting, op)
        run = run_at(c, offset)
        run.member, run.epoch = member_of(starting, index), now - starting.times[index * starting.stride]
        c.chunk.unshown += not c.store.flags[c.row]
        c.store.flags[c.row], c.timeline.rank[count], count = UNSHOWN, c.row, count + 1
    return count


@kernel
def start_rank(c: Cursor, starting: Starting, op: TrackOp, first: int, last: int) -> int:
    """Start a rank of a job's entities, and give how many. The first is the cursor's, which `can_join`."""
    row, moment, rank, left = c.row, c.moment, c.timeline.rank, 0
    count, c.row = _gather(c, starting, op, first, last), row
    run = run_at(c, c.store.heads[row])
    pool, now = pool_in(c, run, op.kind), reading(c, run.clock)
    for i in range(count):
        c.row = rank[left] = rank[i]
        c.replayed = c.store.heads[c.row]
        run = run_at(c, c.replayed)
        begin_plain_track(c, run, op, pool)
        left += due_of(run, fibers_of(run).time) <= now + REACHED
    for i in range(left):  # which are within a hair of a boundary
        visit(c, rank[i], moment)
        c.replayed, c.playhead.mode = c.store.heads[c.row], starting.mode
        advance(c, False)
    return count
