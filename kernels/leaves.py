"""Starting and ending leaves.

A leaf adds its whole travel to the base when it starts and then shows how far it still has to go.
So ending one changes no number, nothing accumulates from frame to frame, and ends are exact.
"""

from shoal.kernels.bases import bases_of, is_silenced, multiply, rebase, registers, shift, stretch, sums
from shoal.kernels.coasting import count_passes, may_coast
from shoal.kernels.headings import has_been_facing, keep_heading
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import invoke
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, floats, longs
from shoal.kernels.layout import (
    ABSOLUTE,
    ANGLE,
    BY_LENGTH,
    CHECKED,
    COASTS,
    FACE,
    GAINS,
    IDLE,
    JOINING,
    LARGEST,
    LOOPING,
    MULTIPLIES,
    NO_TARGET,
    OVERLAPS,
    OWN_RULER,
    PATH,
    POSITION,
    RATE,
    REACHED,
    READY,
    RECALLS,
    REVERSED,
    REWINDING,
    SCALE,
    SHAPE,
    VISIBLE,
    Cursor,
    Fiber,
    Instruction,
    Kind,
    Leaf,
    Run,
)
from shoal.kernels.math.elementary import INF, NAN, floor, greater, length, lesser
from shoal.kernels.pools import (
    claim,
    count_of,
    due_of,
    duration_of,
    fibers_of,
    first_fiber,
    give_up,
    is_only,
    moment,
    next_fiber,
    operand,
    park,
    program_of,
    reading,
    run_at,
    run_of,
    schedule,
    select_leaf,
    survey,
    target_of,
)
from shoal.kernels.probes import lane_shift, leaf_offset, mapped, probe, shown
from shoal.kernels.rulers import Ruler, measure, ruler_size, write_ruler
from shoal.kernels.storage.heap import allocate, free

_OVERTAKEN = -1.0
"""In a To-motion's last register: another took over from it, so a yoyo has nothing to retrace."""
OPEN_LAPS, _CLOSED_LAPS = 16.0, 4096.0
"""Passes that a looping leaf plays at a time. An open one multiplies its float32 travel by the count."""


@inline
def laps_at_a_time(dx: float, dy: float) -> float:
    """How many passes a looping leaf with some travel plays before it is begun again."""
    return OPEN_LAPS if dx != 0.0 or dy != 0.0 else _CLOSED_LAPS


@inline
def free_ruler(c: Cursor, fiber: Fiber) -> None:
    """Give back the ruler of a fiber's leaf, if it has one of its own."""
    kind = c.chunk.pools[fiber.pool].kind
    if kind.flags & OWN_RULER:
        select_leaf(c, fiber)
        ruler = -longs(c.job.wide, 0)[kind.ruler * WIDTH]
        free(c.chunk.rulers, ruler, at(Ruler, c.chunk.rulers.bytes.data, ruler).size)


@kernel
def vacate(c: Cursor, fiber: Fiber, early: bool) -> None:
    """Take a fiber out of its pool. If it is `early`, the entity keeps only what has been played."""
    kind, run = c.chunk.pools[fiber.pool].kind, run_of(fiber)
    target = kind.target
    if target != NO_TARGET:
        found = survey(c, target)
        if found & FACE and kind.flags & PATH:
            keep_heading(c, run)
        if early or kind.flags & CHECKED:
            x, y = leaf_offset(c, fiber)
            if not kind.flags & MULTIPLIES:
                shift(c, run, target, x, y, kind.flags & ABSOLUTE != 0)
            elif target == SCALE:
                multiply(c, run, 1.0 + x, 1.0 + y)
        free_ruler(c, fiber)
        c.chunk.overlaps[target] -= found >> 32 > 1
        c.dirty |= 1 << target
    give_up(c, fiber)


@kernel
def _silence(c: Cursor, newer: Run, kind: Kind) -> None:
    """Silence the To-motions of older runs on a target for good, and those the same run has going."""
    target, fiber = kind.target, first_fiber(c)
    while fiber:
        run = run_of(fiber)
        program, older = program_of(c, run), address(run) != address(newer)
        if (
            target_of(c, fiber) == target
            and c.chunk.pools[fiber.pool].kind.flags & ABSOLUTE
            and (older or not kind.flags & c.chunk.pools[fiber.pool].kind.flags & OVERLAPS)
        ):
            vacate(c, fiber, True)
            overtaken = at(Instruction, program, fiber.pc)
            registers(c, run, overtaken)[2] = _OVERTAKEN
            fiber.pc += overtaken.size
            park(c, fiber)
        if fiber.index == run.fibers - 1:
            if not older:
                break
            if program.silenced and program.targets >> target & 1:
                longs(run, program.silenced)[0] |= 1 << target
                added = sums(c, run, target)
                added[2] = added[3] = 0.0
        fiber = next_fiber(c, fiber)


@inline
def select_scratch(c: Cursor, kind: Kind) -> None:
    """Have the next `shape` write to a leaf that is in no pool."""
    job = c.job
    job.kind, job.leaf, job.wide, job.first = kind, at(Leaf, c.narrow, 0), c.wide, 0


@kernel
def shape(c: Cursor, instruction: Instruction, member: int, x: float, y: float) -> tuple[float, float]:
    """Fill the selected leaf in, for an entity at (x, y), and give the travel of one pass."""
    job = c.job
    kind, leaf, wide = job.kind, job.leaf, job.wide
    for i in range(kind.operands):
        job.operands[i] = operand(instruction, i, member)
    for plane in range(kind.extras, kind.wides):
        wide[plane * WIDTH] = operand(instruction, kind.operands + plane - kind.extras, member)
    matrix = doubles(wide, 8 * WIDTH * kind.matrix)
    if kind.matrix and kind.flags & ABSOLUTE:
        a, b, g, d = matrix[0], matrix[WIDTH], matrix[2 * WIDTH], matrix[3 * WIDTH]
        x, y = x - matrix[4 * WIDTH], y - matrix[5 * WIDTH]
        x, y = (d * x - b * y) / (a * d - b * g), (a * y - g * x) / (a * d - b * g)
    job.op, job.member, job.x, job.y = SHAPE, member, x, y
    invoke(kind.curve, job)
    first_x, first_y, last_x, last_y = 0.0, 0.0, job.x, job.y
    leaf.pace = lesser(job.pace, LARGEST)
    if kind.lane:
        first_x, first_y = lane_shift(job, 0.0)
        dx, dy = lane_shift(job, 1.0)
        last_x, last_y, job.goal_x, job.goal_y = last_x + dx, last_y + dy, job.goal_x + dx, job.goal_y + dy
    if kind.matrix:
        first_x, first_y = mapped(first_x, first_y, wide, kind.matrix)
        last_x, last_y = mapped(last_x, last_y, wide, kind.matrix)
        x, y = mapped(job.goal_x, job.goal_y, wide, kind.matrix)
        job.goal_x, job.goal_y = x + matrix[4 * WIDTH], y + matrix[5 * WIDTH]
        leaf.pace *= length(length(matrix[0], matrix[WIDTH]), length(matrix[2 * WIDTH], matrix[3 * WIDTH]))
    if not abs(first_x) + abs(first_y) + abs(last_x) + abs(last_y) < LARGEST:
        # A user's path may fail on the way; until it does, it plays as though it would come back.
        if not abs(first_x) + abs(first_y) < LARGEST:
            first_x = first_y = 0.0
        job.goal_x, job.goal_y = job.home_x + first_x, job.home_y + first_y
        last_x, last_y = first_x, first_y
    if kind.flags & REVERSED:
        first_x, first_y, last_x, last_y = last_x, last_y, first_x, first_y
    leaf.end_x, leaf.end_y = last_x, last_y
    return last_x - first_x, last_y - first_y


@inline
def time_limit(c: Cursor, run: Run) -> float:
    """The run's time when the interpreter will stop."""
    return (reading(c, run.clock, c.ago if c.only else c.until) - run.origin) * run.speed


@kernel
def horizon(c: Cursor, fiber: Fiber) -> float:
    """The time up to which a fiber may play ahead, because no other will look at the entity."""
    run = run_of(fiber)
    limit, clock = time_limit(c, run), c.state.clocks[run.clock]
    other = first_fiber(c)
    while other:
        theirs = run_of(other)
        if address(other) != address(fiber) and other.pc != IDLE and other.pool != JOINING:
            quiet = program_of(c, theirs).quiet
            time = greater(other.time, doubles(theirs, quiet)[other.index]) if quiet else other.time
            their_clock = c.state.clocks[theirs.clock]
            if address(theirs) == address(run):
                limit = lesser(limit, time)
            elif not c.only and their_clock.rate > 0.0:
                ago = (their_clock.now - due_of(theirs, time)) / their_clock.rate
                limit = lesser(limit, (clock.now - clock.rate * ago - run.origin) * run.speed)
        other = next_fiber(c, other)
    return limit


@kernel
def _read_start(c: Cursor, fiber: Fiber, instruction: Instruction, silenced: bool) -> Array[f64]:
    """A To-motion's registers: the start it read, and one more than its time then.

    The cursor is left with the offset and factor that other leaves put on the target.
    """
    run, kind = run_of(fiber), at(Kind, instruction.key, 0)
    kept, target = registers(c, run, instruction), kind.target
    if kind.flags & RECALLS:
        return kept
    if not silenced and target != VISIBLE:  # a Hide must not cancel the Show that is meant to follow it
        _silence(c, run, kind)
    if target == ANGLE and not silenced and has_been_facing(c, run):
        keep_heading(c, run)
    probe(c, target)
    if abs(c.factor_x * c.factor_y) < 1e-30 or target != SCALE:
        c.factor_x = c.factor_y = 1.0
    if c.purpose == REWINDING and abs(kept[2] - 1.0 - fiber.time) <= REACHED:
        # A backward seek plays the run again, and must take the course that was taken before.
        x, y = bases_of(c, target)
        c.x, c.y = kept[0] / c.factor_x - x, kept[1] / c.factor_y - y
    else:
        columns = c.store.columns[2 * target]
        kept[0] = shown(columns, c.row, c.x, c.factor_x)
        kept[1] = shown(columns[1], c.row, c.y, c.factor_y) if columns[1].bases else 0.0
        kept[2] = 1.0 + fiber.time
    return kept


@inline
def _gain(c: Cursor, run: Run, instruction: Instruction) -> Array[f64]:
    """What ScaleBys have multiplied the travel of a yoyo's ScaleTo by, which its way back must match."""
    return doubles(run, program_of(c, run).factors + 16 * int(instruction.count))


@kernel
def begin(c: Cursor, fiber: Fiber, instruction: Instruction) -> None:
    """Start a LEAF. The fiber is left in a pool, or ready to go on if the leaf took no time."""
    run, kind, job = run_of(fiber), at(Kind, instruction.key, 0), c.job
    flags, target, member = kind.flags, kind.target, run.member
    seconds, silenced, x, y = duration_of(instruction, member), False, 0.0, 0.0
    if flags & ABSOLUTE:
        silenced = is_silenced(c, run, target)
        start = _read_start(c, fiber, instruction, silenced)
        x, y = start[0], start[1]
        silenced |= flags & RECALLS != 0 and start[2] == _OVERTAKEN
    others_x, others_y, factor_x, factor_y = c.x, c.y, c.factor_x, c.factor_y
    if kind.factor:
        first = kind.operands + kind.factor - kind.extras
        multiply(c, run, operand(instruction, first, member), operand(instruction, first + 1, member))
    shows = not silenced and (seconds > 0.0 or flags & (FACE | CHECKED) != 0)
    if shows:
        if not is_only(c, run):
            c.chunk.overlaps[target] += survey(c, target) != 0
        claim(c, fiber, kind)
    else:
        select_scratch(c, kind)
    dx, dy = shape(c, instruction, member, x, y)
    leaf, wide, goal_x, goal_y, size = job.leaf, job.wide, job.goal_x, job.goal_y, job.pace
    if flags & OWN_RULER:
        size = measure(c)
        if shows:
            ruler = allocate(c.chunk.rulers, ruler_size(c.marks.count, False))
            write_ruler(at(Ruler, c.chunk.rulers.bytes.data, ruler), c.marks[0], c.marks.count, False)
            longs(wide, 0)[kind.ruler * WIDTH] = -ruler
    if flags & BY_LENGTH:
        seconds *= size
    passes = 1.0
    if flags & LOOPING:
        passes = laps_at_a_time(dx, dy)
        if seconds == 0.0 or time_limit(c, run) - fiber.time >= passes * seconds:
            passes += floor(greater(horizon(c, fiber) - fiber.time, 0.0) / seconds) if seconds > 0.0 else INF
        count = count_of(instruction, member)
        if count < INF:
            played = registers(c, run, instruction)
            passes = lesser(passes, count - played[0])
            played[0] = 0.0 if played[0] + passes == count else played[0] + passes
        floats(leaf, 0)[kind.travel * WIDTH], floats(leaf, 0)[(kind.travel + 1) * WIDTH] = dx, dy
    elif flags & COASTS and shows and dx == 0.0 and dy == 0.0 and may_coast(c, target):
        passes = _CLOSED_LAPS
        count_passes(c, fiber, instruction, passes - 1.0)
    if silenced or flags & MULTIPLIES:
        pass
    elif flags & (ABSOLUTE | RECALLS) == ABSOLUTE:
        if target == SCALE:
            stretch(leaf, 1.0 / factor_x, 1.0 / factor_y)
            if flags & GAINS:
                gain = _gain(c, run, instruction)
                gain[0], gain[1] = 1.0 / factor_x, 1.0 / factor_y
        rebase(c, run, target, goal_x / factor_x - others_x, goal_y / factor_y - others_y, True)
    elif target == SCALE:
        gain = _gain(c, run, instruction)
        stretch(leaf, gain[0], gain[1])
        shift(c, run, target, gain[0] * dx, gain[1] * dy, True)
    else:
        shift(c, run, target, passes * dx, passes * dy, flags & ABSOLUTE != 0)
    fiber.time += passes * seconds
    if shows:
        wide[RATE] = run.speed / greater(seconds, 1e-9)
        schedule(c, fiber)
        c.dirty |= 1 << target
        if target == POSITION:
            c.pinned = NAN
    else:
        fiber.pc += instruction.size
        if seconds > 0.0:
            park(c, fiber)


@inline
def finish(c: Cursor, fiber: Fiber, alone: bool) -> None:
    """End a fiber's leaf or wait on time. It is `alone` if no other fiber of the entity is due."""
    kind, run = c.chunk.pools[fiber.pool].kind, run_of(fiber)
    if not kind.curve:
        give_up(c, fiber)
        return
    instruction = at(Instruction, program_of(c, run), fiber.pc)
    needs_heading = kind.flags & FACE and not (alone and instruction.jump)
    if needs_heading or kind.flags & (CHECKED | OWN_RULER) or not is_only(c, run):
        if alone and instruction.jump:
            c.pinned = moment(c)
        vacate(c, fiber, False)
    else:
        c.dirty |= 1 << kind.target
        give_up(c, fiber)
    more = kind.flags & LOOPING and (
        count_of(instruction, run.member) == INF or registers(c, run, instruction)[0] > 0.0
    )
    if not (more or c.fault):
        fiber.pc += instruction.size


@kernel
def interrupt(c: Cursor, offset: int) -> None:
    """Stop every fiber of a run where it is."""
    run = run_at(c, offset)
    for index in range(run.fibers):
        fiber = fibers_of(run)[index]
        if fiber.pool >= 0:
            vacate(c, fiber, True)
        fiber.pc, fiber.pool = IDLE, READY
