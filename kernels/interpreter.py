"""Plays one entity's programs from boundary to boundary, in order of time."""

from shoal.kernels.bases import anchor, bases_of
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at, doubles
from shoal.kernels.layout import (
    AGAIN,
    ANGLE,
    CALL,
    CALLED,
    EMIT,
    EMITTED,
    END,
    FACE,
    FORK,
    IDLE,
    JOIN,
    JOINING,
    JOINING_LATE,
    LEAF,
    LOOP,
    LOOPING,
    NO_TARGET,
    PEEKING,
    POSITION,
    REACHED,
    READY,
    REMOVE,
    REWINDING,
    RUNAWAY,
    STEPPING,
    TIE,
    WAIT,
    WAITING,
    Cursor,
    Fiber,
    Instruction,
    Kind,
)
from shoal.kernels.leaves import begin, finish, time_limit
from shoal.kernels.loops import enter_loop, go_round
from shoal.kernels.math.elementary import INF, greater
from shoal.kernels.pools import (
    count_of,
    due_of,
    duration_of,
    fibers_of,
    first_fiber,
    next_fiber,
    offset_of,
    park,
    program_of,
    reading,
    record,
    run_of,
    survey,
)
from shoal.kernels.probes import probe, settle
from shoal.kernels.runs import contain_fault, drop_run, drop_runs, kill

MOST_PASSES = 10_000_000
"""Loop passes that one entity may play one by one in a step. An Emit counts as three more."""


@inline
def _next_due(c: Cursor) -> tuple[Fiber, int]:
    """The fiber to play next, if any, and how many are due. The cursor moves to its moment.

    At one moment, leaves end before anything starts, older runs and earlier branches go first, and
    Remove goes last.
    """
    chosen, earliest, late, count = at(Fiber, 0, 0), -INF, 0.0, 0
    fiber = first_fiber(c)
    while fiber:
        run = run_of(fiber)
        if fiber.pc != IDLE and fiber.pool != JOINING:
            clock, due = c.state.clocks[run.clock], due_of(run, fiber.time)
            if c.only:
                behind = reading(c, run.clock, c.ago) - due
                ripe = offset_of(c, run) == c.only and behind * greater(run.speed, 1.0) >= -REACHED
            else:
                behind = clock.now - due if clock.rate == 1.0 else (clock.now - due) / clock.rate
                ripe = clock.rate > 0.0 and due <= reading(c, run.clock, c.until) + REACHED
            if ripe:
                count += 1
                rank = behind + 3.0 * TIE if fiber.pool >= 0 else behind
                if fiber.pool < 0 and at(Instruction, program_of(c, run), fiber.pc).op == REMOVE:
                    rank -= 3.0 * TIE
                if rank > earliest + TIE or not chosen:
                    chosen, earliest, late = fiber, rank, behind
        fiber = next_fiber(c, fiber)
    if chosen:
        if c.only:
            c.behind = late
        else:
            c.ago = late
    return chosen, count


@inline
def _is_left_for_a_step(c: Cursor, fiber: Fiber) -> bool:
    """Whether a replay has reached a Call or Emit that is not in its past."""
    if c.purpose == JOINING_LATE:
        return c.behind <= REACHED
    return c.purpose == REWINDING and time_limit(c, run_of(fiber)) <= REACHED


@kernel
def _play(c: Cursor, fiber: Fiber, alone: bool) -> bool:
    """Carry out a ready fiber's instructions until it has to wait. False if the entity must too."""
    run = run_of(fiber)
    program, fibers, first_pc = program_of(c, run), fibers_of(run), fiber.pc
    while fiber.pool == READY and c.budget > 0:
        instruction = at(Instruction, program, fiber.pc)
        op, after = instruction.op, fiber.pc + instruction.size
        if op == LEAF:
            if not (at(Kind, instruction.key, 0).flags & LOOPING and count_of(instruction, run.member) == 0.0):
                begin(c, fiber, instruction)
                continue
        elif op == AGAIN:
            if go_round(c, fiber, instruction):
                break
            continue
        elif op == WAIT:
            seconds = duration_of(instruction, run.member)
            if seconds > 0.0:
                fiber.time += seconds
                park(c, fiber)
        elif op == LOOP:
            enter_loop(c, fiber, instruction)
            continue
        elif op == FORK:
            child = fibers[instruction.register]
            child.pc, child.time, after, alone = after, fiber.time, instruction.jump, False
            if program.quiet:
                doubles(run, program.quiet)[child.index] = doubles(run, program.quiet)[fiber.index]
        elif op == JOIN:
            for index in range(instruction.register, instruction.jump):
                if fibers[index].pc != IDLE:
                    fiber.pool, after = JOINING, fiber.pc
                    break
        elif op == END:
            fiber.pc = IDLE
            if fiber.index:
                parent = fibers[instruction.register]
                if parent.pool == JOINING:
                    parent.pool, parent.time = READY, greater(parent.time, fiber.time)
            elif not c.store.batches[run.batch].held:
                drop_run(c, offset_of(c, run))
            break
        elif op == REMOVE:
            if not alone and fiber.pc != first_pc:
                break
            if c.purpose <= JOINING_LATE:
                kill(c)
                return False
        elif c.purpose != STEPPING:
            if _is_left_for_a_step(c, fiber):
                return False
        elif op == CALL:
            record(c, CALLED, run.batch, instruction.jump)
            c.store.phases[c.row], fiber.pc = WAITING, after
            return False
        elif op == EMIT:
            probe(c, POSITION)
            x, y = bases_of(c, POSITION)
            event = record(c, EMITTED, run.batch, instruction.key)
            event.x, event.y = x + c.x, y + c.y
            c.budget -= 3
        fiber.pc = after
    return True


@kernel
def tidy(c: Cursor, wanted: bool) -> None:
    """Finish with an entity: every fiber into a pool, and values up to date.

    Unless all are `wanted` now, targets that have a running leaf are left to the passes.
    """
    while True:
        if c.fault:
            contain_fault(c)
        running = 0
        fiber = first_fiber(c)
        while fiber:
            if fiber.pool == READY and fiber.pc != IDLE:
                park(c, fiber)
            elif fiber.pool >= 0:
                pool = c.chunk.pools[fiber.pool]
                if not wanted and c.state.clocks[pool.clock].rate > 0.0:
                    running |= 1 << pool.target | (1 << ANGLE if pool.kind.flags & FACE else 0)
            fiber = next_fiber(c, fiber)
        anchor(c, c.dirty)
        if c.dirty & ~running:
            settle(c, c.dirty & ~running)
        if not c.fault:
            c.dirty = 0
            return


@kernel
def touch_all(c: Cursor) -> None:
    """Mark every target that the entity has a leaf on as out of date."""
    fiber = first_fiber(c)
    while fiber:
        if fiber.pool >= 0:
            c.dirty |= 1 << c.chunk.pools[fiber.pool].target
        fiber = next_fiber(c, fiber)
    c.dirty &= ~(1 << NO_TARGET)


@kernel
def finish_playing(c: Cursor) -> None:
    """`tidy` an entity that the passes will not see again in this step."""
    if c.store.phases[c.row] != WAITING:
        touch_all(c)
    tidy(c, c.store.phases[c.row] != WAITING)


@inline
def full_budget(c: Cursor) -> int:
    """How many passes an entity may play. Once one has run away, the others are likely to."""
    return 10_000 if c.state.runaway else MOST_PASSES


@kernel
def play_on(c: Cursor) -> bool:
    """`advance` with what is left of `c.budget`. True if it has stopped short, at a moment that is not `c.located`."""
    while True:
        if c.fault:
            contain_fault(c)
        fiber, count = _next_due(c)
        if not fiber:
            if not c.only:
                c.ago = c.until
            break
        if abs(c.ago - c.located) > TIE and survey(c, POSITION) & FACE:
            return True
        c.played += 1
        if fiber.pool >= 0:
            finish(c, fiber, count == 1)
            if count > 1 or c.fault:
                continue
        if not _play(c, fiber, count == 1):
            break
        if c.budget <= 0:
            if c.purpose != PEEKING:
                record(c, RUNAWAY, 0, 0)
                c.state.runaway = 1
            drop_runs(c)
    c.only = 0
    return False


@inline
def advance(c: Cursor) -> None:
    """Play the entity up to `c.until`, or to its next Call; or replay `c.only` up to the present."""
    c.budget = full_budget(c)
    play_on(c)
