"""The life of a run: starting, retiming, undoing and stopping it; and leaving an entity in order afterwards."""

from shoal.kernels.dynamics.free import (
    fold_bases,
    local_sum,
    local_values,
    restart_free_motion,
    set_free_clock,
    set_pair,
    show_local,
    update_free_flag,
    usual_free_clock,
)
from shoal.kernels.events.log import log_fault
from shoal.kernels.hierarchy.frames import to_local
from shoal.kernels.hierarchy.jumps import note_own_jump
from shoal.kernels.hierarchy.poses import frame_of
from shoal.kernels.hierarchy.stage import carried_channels, note_change
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import at, doubles
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import (
    ANGLE,
    CONFINED,
    DRIVES,
    FACE,
    FREE,
    IDLE,
    OWN_CLOCK,
    OWN_CLOCKS,
    POSITION,
    RATE,
    READY,
    SCALE,
    VELOCITY,
    Run,
)
from shoal.kernels.storage.rows import has_flag, word_of
from shoal.kernels.storage.run_lists import free_run, link_run, new_run, unlink_run
from shoal.kernels.storage.runs import fiber_at, fibers_of, first_fiber, next_fiber, offset_of, pool_of, run_at, run_of
from shoal.kernels.storage.seats import park, reseat, schedule, update_biases
from shoal.kernels.timeline.bases import multiply, shift
from shoal.kernels.timeline.bytecode import START
from shoal.kernels.timeline.endings import interrupt
from shoal.kernels.timeline.programs import gain_of, program_of, totals_of
from shoal.kernels.timeline.retirement import is_finished, retire_spent_runs
from shoal.kernels.world import Cursor


@inline
def _rewind(c: Cursor, run: Run) -> None:
    """Put a run that is in no pool at the start of its program."""
    program = program_of(c, run)
    run.fibers = program.fibers
    for index in range(program.fibers):
        fiber = fibers_of(run)[index]
        fiber.index, fiber.pc, fiber.pool, fiber.time = index, IDLE if index else START, READY, 0.0
        if program.quiet:
            doubles(run, program.quiet)[index] = 0.0
    if program.factors:
        gain_of(c, run, 0)[0] = gain_of(c, run, 0)[1] = 1.0
    if program.start_scale:
        doubles(run, program.start_scale)[0], doubles(run, program.start_scale)[1] = bases_of(c, SCALE)


@inline
def clock_for(c: Cursor, batch: int) -> int:
    """The clock that the entity's run from a batch is on, unless it is halted."""
    clock = c.store.batches[batch].clock
    return word_of(c, OWN_CLOCK, c.row) if clock == OWN_CLOCKS else clock


@inline
def add_run(c: Cursor, batch: int, member: int, time: float) -> int:
    """The offset of a new run, which at the cursor's moment is so many seconds in.

    It is yet to be played or counted.
    """
    offset = new_run(c, batch)
    run = run_at(c, offset)
    run.member, run.speed, run.clock = member, 1.0, clock_for(c, batch)
    run.epoch = reading(c, run.clock) - time
    _rewind(c, run)
    link_run(c, offset)
    return offset


@kernel
def drop_run(c: Cursor, offset: int) -> None:
    """Stop a run where it is, and free it."""
    interrupt(c, run_at(c, offset), 0, run_at(c, offset).fibers)
    unlink_run(c, offset)
    free_run(c, offset)


@inline
def time_of(c: Cursor, run: Run) -> float:
    """How far a run has played at the cursor's moment."""
    return fibers_of(run).time if is_finished(run) else (reading(c, run.clock) - run.epoch) * run.speed


@kernel
def retime(c: Cursor, run: Run, time: float, speed: float, halt: int) -> None:
    """Have a run be at `time` now and go on at `speed`, or stand still if it has a reason to `halt`."""
    gain = speed / run.speed
    run.clock = halt or clock_for(c, run.batch)
    run.epoch, run.speed = reading(c, run.clock) - time / speed, speed
    for index in range(run.fibers):
        fiber = fibers_of(run)[index]
        if fiber.pool >= 0:
            reseat(c, fiber)
            track_at(pool_of(c, fiber), fiber.slot)[1][RATE] *= gain
            c.playhead.has_new_driver |= pool_of(c, fiber).kind.flags & DRIVES
            schedule(c, fiber)


@kernel
def undo(c: Cursor, run: Run) -> None:
    """Take back all that a run has done, and put it at its start."""
    program = program_of(c, run)
    interrupt(c, run, 0, run.fibers)
    channels = program.channels
    while channels:
        channel = top_bit(channels)
        channels ^= 1 << channel
        totals = totals_of(c, run, channel)
        for absolute in range(2 if program.silenced else 1):
            added = totals.absolute if absolute else totals.relative
            shift(c, run, channel, -added[0], -added[1], absolute == 1)
            added[0] = added[1] = 0.0
    if program.channels >> SCALE & 1:
        factors = gain_of(c, run, 0)
        multiply(c, at(Run, 0, 0), 1.0 / factors[0] if factors[0] else 1.0, 1.0 / factors[1] if factors[1] else 1.0)
        for axis in range(2):
            if program.start_scale and not 1e-7 < abs(factors[axis]) < 1e20:  # the sums have lost the old digits
                c.store.columns[2 * SCALE + axis].bases[c.row] = doubles(run, program.start_scale)[axis]
    _rewind(c, run)


@kernel
def put_at(c: Cursor, x: float, y: float) -> None:
    """Shift the entity's bases, so that it is now at a point in the world."""
    if has_flag(c, CONFINED):
        fold_bases(c)
    (follower, leader), own, columns = frame_of(c), local_sum(c, POSITION), c.store.columns
    if follower:
        x, y = to_local(follower, leader, x, y)
    columns[0].bases[c.row], columns[1].bases[c.row] = x - own.x, y - own.y
    c.playhead.dirty |= 1 << POSITION


@inline
def note_jump_from(c: Cursor, x: float, y: float) -> None:
    """A replay has taken the entity from some local position to its present one, in no time."""
    if c.state.ticks.is_ticking and c.store.ids[c.row]:
        now_x, now_y = local_values(c, POSITION)
        note_own_jump(c, now_x - x, now_y - y)
        c.fault = 0


@kernel
def contain_fault(c: Cursor) -> None:
    """Stop the run whose curve gave no finite point, leaving the entity where it was last shown."""
    fiber, columns = fiber_at(c, c.fault), c.store.columns
    log_fault(c, run_of(fiber).batch, fiber.pc)
    drop_run(c, offset_of(c, run_of(fiber)))
    c.fault = 0
    put_at(c, columns[0].values[c.row], columns[1].values[c.row])
    c.playhead.dirty |= 1 << ANGLE


@kernel
def _follow_driver(c: Cursor) -> None:
    """Put the entity's free motion on the clock of a track that DRIVES it. If none is left, it comes to rest."""
    clock, fiber, c.playhead.has_new_driver = -1, first_fiber(c), 0
    while fiber:
        if fiber.pool >= 0 and pool_of(c, fiber).kind.flags & DRIVES:
            clock = pool_of(c, fiber).clock if clock < 0 or not c.state.clocks[clock].rate else clock
        fiber = next_fiber(c, fiber)
    if clock < 0:
        restart_free_motion(c)
        set_pair(c, VELOCITY, 0.0, 0.0)
        update_free_flag(c)
    set_free_clock(c, usual_free_clock(c) if clock < 0 else clock)
    c.playhead.dirty |= 1 << POSITION


@kernel
def settle(c: Cursor, shows_all: bool) -> None:
    """Finish with an entity: retire its spent runs, put every ready fiber in a pool, and show its dirty channels.

    Unless it `shows_all`, those that move are left to the later stages. Those that a leader carries always are.
    """
    playhead = c.playhead
    while True:
        if c.fault:
            contain_fault(c)
        if playhead.has_spent_runs:
            retire_spent_runs(c)
        if playhead.has_new_driver:
            _follow_driver(c)
        moving = 1 << POSITION if has_flag(c, FREE) else 0
        fiber = first_fiber(c)
        while fiber:
            if fiber.pool >= 0:
                pool = pool_of(c, fiber)
                if c.state.clocks[pool.clock].rate > 0.0:
                    moving |= 1 << pool.channel | (1 << ANGLE if pool.kind.flags & FACE else 0)
            elif fiber.pool == READY and fiber.pc != IDLE:
                park(c, fiber)
            fiber = next_fiber(c, fiber)
        update_biases(c, playhead.dirty)
        note_change(c, playhead.dirty)
        shown = playhead.dirty & ~carried_channels(c) & ~(0 if shows_all else moving)
        if shown:
            show_local(c, shown)
        if not c.fault:
            playhead.dirty = 0
            return
