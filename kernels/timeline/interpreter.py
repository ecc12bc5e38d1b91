"""Plays one entity's programs from boundary to boundary, in order of time."""

from shoal.kernels.events.log import log_fault, log_recording, log_sighting
from shoal.kernels.events.records import RUNAWAY
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.stage import world_value
from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at, doubles
from shoal.kernels.limits import MOST_PASSES, REACHED, TIE
from shoal.kernels.math.elementary import INF, greater, lesser
from shoal.kernels.storage.clocks import moment_of, reading, reading_at
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import IDLE, INSTANT, JOINING, READY, UNSHOWN, Fiber, Run
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import (
    fibers_of,
    first_fiber,
    is_alone,
    next_fiber,
    no_fiber,
    offset_of,
    pool_of,
    run_of,
)
from shoal.kernels.storage.seats import due_of, park, set_bias
from shoal.kernels.timeline.bases import is_recalled, scale_units
from shoal.kernels.timeline.beginnings import begin_track
from shoal.kernels.timeline.bytecode import (
    AGAIN,
    CALL,
    CANCEL,
    EMIT,
    END,
    FIRE,
    FORK,
    JOIN,
    LOOP,
    ORIENT,
    REACT,
    REMOVE,
    RESET_GAIN,
    TRACK,
    WAIT,
    AgainOp,
    CancelOp,
    EmitOp,
    EndOp,
    ForkOp,
    Instruction,
    JoinOp,
    LoopOp,
    OrientOp,
    ResetGainOp,
    TrackOp,
    WaitOp,
)
from shoal.kernels.timeline.endings import finish, interrupt
from shoal.kernels.timeline.loops import enter_loop, go_round
from shoal.kernels.timeline.orientation import orient
from shoal.kernels.timeline.parting import remove_entity
from shoal.kernels.timeline.playhead import time_limit
from shoal.kernels.timeline.programs import gain_of, instruction_of, program_of, value_for
from shoal.kernels.timeline.records import JOINING_LATE, PREDICTING, REWINDING, STEPPING
from shoal.kernels.timeline.runs import contain_fault, drop_run, settle
from shoal.kernels.world import Cursor


@inline
def moment_due(c: Cursor, fiber: Fiber, until: float) -> float:
    """The moment of a fiber's next boundary, if that is reached by some other; else infinity."""
    run = run_of(fiber)
    clock, due = c.state.clocks[run.clock], due_of(run, fiber.time)
    if fiber.pc == IDLE or fiber.pool == JOINING or not clock.rate > 0.0:
        return INF
    moment = moment_of(clock, due)
    return lesser(moment, until + REACHED) if due <= reading_at(clock, until) + REACHED or moment <= until else INF


@inline
def _lag_of(c: Cursor, fiber: Fiber) -> float:
    """In a replay: how long ago on its clock a fiber's next boundary was; minus infinity if it is yet to come."""
    run = run_of(fiber)
    if fiber.pc == IDLE or fiber.pool == JOINING or offset_of(c, run) != c.replayed:
        return -INF
    lag = reading(c, run.clock) - due_of(run, fiber.time)
    return lag if lag * greater(run.speed, 1.0) >= -REACHED else -INF


@inline
def _when(c: Cursor, fiber: Fiber) -> float:
    """A fiber's `moment_due`; or in a replay, minus its lag."""
    return -_lag_of(c, fiber) if c.replayed else moment_due(c, fiber, c.playhead.until)


@inline
def _move_to_boundary(c: Cursor, when: float) -> None:
    if c.replayed:
        c.lag = -when
    else:
        c.moment = when


@inline
def _next_due(c: Cursor) -> tuple[Fiber, int]:
    """The fiber to play next, if any, and how many are due. The cursor moves to its boundary.

    At one instant, tracks end before anything begins, older runs and earlier branches go first, and Remove goes last.
    """
    fiber = first_fiber(c)
    chosen, best, boundary, count, until = no_fiber(), INF, 0.0, 0, c.playhead.until
    while fiber:
        when = _when(c, fiber)
        if when < INF:
            count += 1
            rank = when if c.replayed else when - until  # a small number, which has digits to spare for ties
            if fiber.pool >= 0:
                rank -= 3.0 * TIE
            elif instruction_of(c, fiber).op == REMOVE:
                rank += 3.0 * TIE
            if rank < best - TIE:
                chosen, best, boundary = fiber, rank, when
        fiber = next_fiber(c, fiber)
    if chosen:
        _move_to_boundary(c, boundary)
    return chosen, count


@kernel
def _emit(c: Cursor, op: EmitOp) -> None:
    pose = world_pose(c)
    log_sighting(c, c.log.emitted, op.tag, pose.x, pose.y, pose.angle)
    for i in range(op.column_count):
        log_recording(c, op.columns[i], world_value(c, pose, op.columns[i]))
    c.playhead.budget -= 3


@inline
def _is_left_for_a_step(c: Cursor, fiber: Fiber) -> bool:
    """Whether a replay has reached a Call, an Emit or a Fire that is not in its past."""
    if c.playhead.mode == JOINING_LATE:
        return c.lag <= REACHED
    return c.playhead.mode == REWINDING and time_limit(c, run_of(fiber)) <= REACHED


@kernel
def _cancel(c: Cursor, fiber: Fiber, op: CancelOp) -> None:
    run = run_of(fiber)
    parent, quiet = fibers_of(run)[op.parent], program_of(c, run).quiet
    interrupt(c, run, op.first, op.last)
    if fiber.index != op.parent:
        interrupt(c, run, op.parent, op.parent + 1)
        fiber.pc, parent.time = IDLE, fiber.time
        if quiet:
            doubles(run, quiet)[op.parent] = 0.0
    parent.pc = op.resume


@kernel
def _is_outrun(c: Cursor, fiber: Fiber) -> bool:
    """Whether a fiber is to be cancelled at this instant. It ends its pass, but begins no other."""
    run = run_of(fiber)
    for index in range(fiber.index + 1, run.fibers):
        waiter = fibers_of(run)[index]
        if waiter.pool == READY and waiter.pc != IDLE and instruction_of(c, waiter).op == CANCEL:
            op = at(CancelOp, instruction_of(c, waiter), 0)
            if op.last == index and (fiber.index == op.parent or fiber.index >= op.first):
                return True
    return False


@inline
def _execute(c: Cursor, run: Run, fiber: Fiber, only_one_due: bool) -> bool:
    """Carry out a ready fiber's instructions until it has to wait.

    False if it is at one that the interpreter cannot.
    """
    playhead, program, fibers, first_pc = c.playhead, program_of(c, run), fibers_of(run), fiber.pc
    while fiber.pool == READY and playhead.budget > 0:
        instruction = at(Instruction, program, fiber.pc)
        op, after = instruction.op, fiber.pc + instruction.size
        if op == TRACK:
            begin_track(c, run, fiber, at(TrackOp, instruction, 0))
            continue
        if op == AGAIN:
            if go_round(c, fiber, at(AgainOp, instruction, 0)):
                break
            if not only_one_due and fiber.pc != after and _is_outrun(c, fiber):
                fiber.pool = JOINING
            continue
        if op == LOOP:
            enter_loop(c, fiber, at(LoopOp, instruction, 0))
            continue
        if op == WAIT:
            seconds = value_for(instruction, at(WaitOp, instruction, 0).duration, run.member)
            if seconds > 0.0:
                fiber.time += seconds
                park(c, fiber)
        elif op == FORK:
            child = fibers[at(ForkOp, instruction, 0).fiber]
            child.pc, child.time, after, only_one_due = after, fiber.time, at(ForkOp, instruction, 0).resume, False
            if program.quiet:
                doubles(run, program.quiet)[child.index] = doubles(run, program.quiet)[fiber.index]
        elif op == JOIN:
            for index in range(at(JoinOp, instruction, 0).first, at(JoinOp, instruction, 0).last):
                if fibers[index].pc != IDLE:
                    fiber.pool, after = JOINING, fiber.pc
                    break
        elif op == END:
            fiber.pc, parent = IDLE, fibers[at(EndOp, instruction, 0).parent]
            if fiber.index == 0:
                playhead.has_spent_runs = 1
            elif parent.pool == JOINING:
                parent.pool, parent.time = READY, greater(parent.time, fiber.time)
            break
        elif op == RESET_GAIN:
            gain = gain_of(c, run, at(ResetGainOp, instruction, 0).gain)
            if not is_recalled(c, run, at(ResetGainOp, instruction, 0).gain):
                gain[0], gain[1] = scale_units(c)
        elif op == CANCEL:
            _cancel(c, fiber, at(CancelOp, instruction, 0))
            break
        elif op == ORIENT:
            orient(c, fiber, at(OrientOp, instruction, 0))
        elif op == REACT and playhead.mode == JOINING_LATE and c.lag > REACHED:
            if not at(TrackOp, instruction, 0).kind.flags & INSTANT:  # it cannot react in the past, so it begins now
                fiber.time, after = fiber.time + c.lag * run.speed, fiber.pc
                park(c, fiber)
        elif op == REACT:
            if playhead.mode != PREDICTING:
                return False
            if not at(TrackOp, instruction, 0).kind.flags & INSTANT:
                fiber.time = INF
                park(c, fiber)
        elif op == REMOVE:
            if not only_one_due and fiber.pc != first_pc:
                break
            if playhead.mode <= JOINING_LATE:
                return False
        elif playhead.mode != STEPPING:
            if _is_left_for_a_step(c, fiber):
                return False
        elif op == EMIT:
            _emit(c, at(EmitOp, instruction, 0))
        else:
            check(op in (CALL, FIRE), "an instruction has an unknown op")
            return False
        fiber.pc = after
    return True


@inline
def full_budget(c: Cursor) -> int:
    """How many loop passes an entity may play. Once one has run away, the others are likely to."""
    return 10_000 if c.state.timeline.has_runaway else MOST_PASSES


@kernel
def play(c: Cursor) -> Fiber:
    """Play the entity up to the playhead's `until`, or replay `c.replayed` up to the cursor's moment.

    It stops short at a Remove, a reaction, a Call or a Fire, and at an Emit that is not for now, and gives that fiber.
    Else it gives null.
    """
    while True:
        if c.fault:
            contain_fault(c)
        fiber, count = _next_due(c)
        if not fiber:
            c.moment = c.playhead.until
            break
        if fiber.pool >= 0:
            finish(c, fiber, count == 1)
            if count > 1 or c.fault:
                continue
        if not _execute(c, run_of(fiber), fiber, count == 1):
            break
        if c.playhead.budget <= 0:
            log_fault(c, 0, RUNAWAY)
            c.state.timeline.has_runaway = 1
            while c.store.heads[c.row]:
                drop_run(c, c.store.heads[c.row])
            c.fault = 0
    return fiber


@inline
def advance_alone(c: Cursor, run: Run) -> bool:
    """What `advance` comes to for most entities: the only fiber crosses a boundary, and begins a track that lasts.

    If it gives False, the entity is not of that sort, and `advance` must take it on from wherever it has got to.
    """
    fiber, clock = fibers_of(run), c.state.clocks[run.clock]
    due, now = due_of(run, fiber.time), reading_at(clock, c.playhead.until)
    if not (due <= now and is_alone(c, run) and fiber.pc != IDLE and clock.rate > 0.0) or has_flag(c, ~UNSHOWN):
        return False
    _move_to_boundary(c, due - now if c.replayed else lesser(moment_of(clock, due), c.playhead.until + REACHED))
    if fiber.pool >= 0:
        finish(c, fiber, True)
    c.playhead.budget = full_budget(c)
    if c.fault or not _execute(c, run, fiber, True) or c.fault or fiber.pool < 0 or c.playhead.has_spent_runs:
        return False
    pool = pool_of(c, fiber)
    if c.playhead.dirty != 1 << pool.channel or due_of(run, fiber.time) <= now + REACHED:
        return False
    x, y = bases_of(c, pool.channel)
    set_bias(c, track_at(pool, fiber.slot)[0], pool.channel, x, y)
    c.replayed, c.lag = 0, 0.0
    return True


@kernel
def advance(c: Cursor, shows_all: bool) -> None:
    """`play` the entity, remove it if that comes to a Remove, and else `settle` it. The rest is left for the queue."""
    c.playhead.budget = full_budget(c)
    fiber = play(c)
    if fiber and instruction_of(c, fiber).op == REMOVE:
        remove_entity(c, False)
    else:
        c.replayed, c.lag = 0, 0.0
        settle(c, shows_all)
