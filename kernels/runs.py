"""The life of a run: its record, its pace, and the ends that stop it or its entity."""

from shoal.kernels.bases import bases_of, multiply, registers, shift, sums
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import tally, top_bit
from shoal.kernels.jit.structs import Array, at, doubles, i64, longs
from shoal.kernels.layout import (
    ANGLE,
    FACE,
    IDLE,
    LOOPING,
    NO_TARGET,
    NOT_FINITE,
    PEEKING,
    POSITION,
    RATE,
    READY,
    RELEASED,
    REMOVED,
    SCALE,
    START,
    VISIBLE,
    Cursor,
    Fiber,
    Instruction,
    Run,
)
from shoal.kernels.leaves import free_ruler, interrupt
from shoal.kernels.math.elementary import NAN
from shoal.kernels.pools import (
    claim,
    copy_slot,
    fibers_of,
    first_fiber,
    give_up,
    make_hole,
    moment,
    next_fiber,
    offset_of,
    program_of,
    reading,
    record,
    run_at,
    run_of,
    schedule,
    select_leaf,
)
from shoal.kernels.probes import probe, put
from shoal.kernels.storage.heap import allocate, free


@inline
def uses(c: Cursor, batch: int) -> Array[i64]:
    """The count of a batch's runs."""
    return longs(c.store.batches[batch], 0)


@kernel
def let_go(c: Cursor, batch: int) -> None:
    """Drop one use of a batch, and tell Python when it was the last."""
    if tally(uses(c, batch), -1) == 1:
        record(c, RELEASED, batch, 0)


@kernel
def append_run(c: Cursor, batch: int) -> Run:
    """A zeroed record, linked in as the entity's newest run. Pointers to the chunk's runs go stale."""
    offset = allocate(c.chunk.runs, c.store.batches[batch].size)
    last = c.store.heads[c.row]
    if last:
        while run_at(c, last).next:
            last = run_at(c, last).next
        run_at(c, last).next = offset
    else:
        c.store.heads[c.row] = offset
    tally(uses(c, batch), 1)
    run = run_at(c, offset)
    run.batch = batch
    return run


@inline
def reset(c: Cursor, run: Run) -> None:
    """Put a run that is in no pool at the start of its program."""
    program = program_of(c, run)
    run.fibers = program.fibers
    for index in range(program.fibers):
        fiber = fibers_of(run)[index]
        fiber.index, fiber.pc, fiber.pool, fiber.time = index, IDLE if index else START, READY, 0.0
        if program.quiet:
            doubles(run, program.quiet)[index] = 0.0
    if program.factors:
        doubles(run, program.factors)[0] = doubles(run, program.factors)[1] = 1.0


@inline
def set_off(c: Cursor, run: Run, member: int, time: float) -> None:
    """Ready a new run, which at the cursor's moment is so many seconds in."""
    run.member, run.speed, run.clock = member, 1.0, c.store.batches[run.batch].clock
    run.origin = reading(c, run.clock, c.ago) - time
    reset(c, run)


@kernel
def drop_run(c: Cursor, offset: int) -> None:
    """Stop a run where it is and free it."""
    interrupt(c, offset)
    run = run_at(c, offset)
    before = c.store.heads[c.row]
    if before == offset:
        c.store.heads[c.row] = run.next
    else:
        while run_at(c, before).next != offset:
            before = run_at(c, before).next
        run_at(c, before).next = run.next
    batch = run.batch
    free(c.chunk.runs, offset, c.store.batches[batch].size)
    let_go(c, batch)


@kernel
def drop_runs(c: Cursor) -> None:
    """Stop and free all the entity's runs."""
    while c.store.heads[c.row]:
        drop_run(c, c.store.heads[c.row])
    c.fault = 0


@inline
def halt_as_shown(c: Cursor, remembered: bool) -> None:
    """Take an entity that is going, and whose values are up to date, out of its pools, with no need of probes.

    If it is to be `remembered`, its bases are left where it is shown.
    """
    fiber, seen = first_fiber(c), 0
    while fiber:
        if fiber.pool >= 0:
            kind = c.chunk.pools[fiber.pool].kind
            c.chunk.overlaps[kind.target] -= kind.target != NO_TARGET and seen >> kind.target & 1
            seen |= 1 << kind.target
            columns = 0 if not (remembered and kind.curve) else 3 if kind.flags & FACE else 2
            for index in range(2 * kind.target, 2 * kind.target + columns):
                column = c.store.columns[index]
                if column.values:
                    column.bases[c.row] = column.values[c.row]
            free_ruler(c, fiber)
            give_up(c, fiber)
        fiber = next_fiber(c, fiber)


@inline
def vanish(c: Cursor) -> None:
    """Show the row of an entity that has no runs as free."""
    columns, row = c.store.columns, c.row
    c.store.ids[row] = c.dirty = 0
    put(columns[2 * POSITION], row, NAN)
    put(columns[2 * POSITION + 1], row, NAN)
    if columns[2 * VISIBLE].values:
        put(columns[2 * VISIBLE], row, 0.0)


@kernel
def kill(c: Cursor) -> None:
    """Remove the entity. Its bases keep where it was until its row is swept."""
    if not (c.state.rides.count and c.state.rides[c.row].leads):
        c.pinned = moment(c)  # nobody will ask for its heading
    else:
        c.state.rides[c.row].gone = c.ago
    drop_runs(c)
    if c.purpose != PEEKING:
        event = record(c, REMOVED, 0, 0)
        event.x, event.y = bases_of(c, POSITION)
    vanish(c)


@kernel
def contain_fault(c: Cursor) -> None:
    """Stop the run whose curve gave no finite point, leaving the entity where it was last shown."""
    fiber, columns = at(Fiber, c.chunk.runs.bytes.data, c.fault), c.store.columns
    run = run_of(fiber)
    if c.purpose != PEEKING:
        record(c, NOT_FINITE, run.batch, fiber.pc)
    x, y = columns[0].values[c.row], columns[1].values[c.row]
    if c.state.rides.count and c.state.rides[c.row].leader:
        x, y = c.state.rides[c.row].own_x, c.state.rides[c.row].own_y
    drop_run(c, offset_of(c, run))
    c.fault = 0
    probe(c, POSITION)
    columns[0].bases[c.row], columns[1].bases[c.row] = x - c.x, y - c.y
    c.dirty |= 1 << POSITION | 1 << ANGLE


@inline
def time_of(c: Cursor, run: Run) -> float:
    """How far a run has played at the cursor's moment."""
    first = fibers_of(run)
    return first.time if first.pc == IDLE else (reading(c, run.clock, c.ago) - run.origin) * run.speed


@kernel
def retime(c: Cursor, run: Run, time: float, speed: float, halted: int) -> None:
    """Have a run be at `time` now and go on at `speed`, or stand still if it is `halted`."""
    gain = speed / run.speed
    run.clock = halted or c.store.batches[run.batch].clock
    run.origin, run.speed = reading(c, run.clock, c.ago) - time / speed, speed
    for index in range(run.fibers):
        fiber = fibers_of(run)[index]
        if fiber.pool >= 0:
            if c.chunk.pools[fiber.pool].clock != run.clock:
                pool, slot = fiber.pool, fiber.slot
                claim(c, fiber, c.chunk.pools[pool].kind)
                copy_slot(c.chunk.pools[fiber.pool], fiber.slot, c.chunk.pools[pool], slot)
                make_hole(c.chunk.pools[pool], slot)
            select_leaf(c, fiber)
            c.job.wide[RATE] *= gain
            schedule(c, fiber)


@kernel
def undo(c: Cursor, offset: int) -> None:
    """Take back all that a run has done, and put it at its start."""
    run = run_at(c, offset)
    program = program_of(c, run)
    for index in range(run.fibers):
        fiber = fibers_of(run)[index]
        if fiber.pool >= 0 and c.chunk.pools[fiber.pool].kind.flags & LOOPING:
            instruction = at(Instruction, program, fiber.pc)
            if instruction.register >= 0:
                registers(c, run, instruction)[0] = 0.0
    interrupt(c, offset)
    targets = program.targets
    while targets:
        target = top_bit(targets)
        targets ^= 1 << target
        added = sums(c, run, target)
        for taken in range(2 if program.silenced else 1):
            shift(c, run, target, -added[2 * taken], -added[2 * taken + 1], taken == 1)
            added[2 * taken] = added[2 * taken + 1] = 0.0
    if program.targets >> SCALE & 1:
        factors = doubles(run, program.factors)
        multiply(c, run, 1.0 / factors[0] if factors[0] else 1.0, 1.0 / factors[1] if factors[1] else 1.0)
    reset(c, run)
