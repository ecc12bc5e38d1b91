"""Commands on runs. Each takes ids, passes over the dead, and gives the number of events."""

from shoal.kernels.access import COARSE
from shoal.kernels.errands import end_errand, run_errand
from shoal.kernels.following import locate_their_leaders, show_follower
from shoal.kernels.frame import sweep
from shoal.kernels.interpreter import advance, finish_playing, tidy, touch_all
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, at, f64, i64
from shoal.kernels.layout import (
    ANGLE,
    FACE,
    IDLE,
    IN_FOCUS,
    OWN_RULER,
    PAUSED,
    POSITION,
    REWINDING,
    SEEKING,
    SETTLED,
    STARTING,
    TIE,
    WIDE_PLANES,
    WORLD_CLOCK,
    ZERO_SPEED,
    Cursor,
    Instruction,
    Kind,
    Run,
)
from shoal.kernels.leaves import select_scratch, shape
from shoal.kernels.math.elementary import INF, NAN, greater
from shoal.kernels.pasts import forget_all
from shoal.kernels.pools import (
    fibers_of,
    first_fiber,
    next_fiber,
    operand,
    program_of,
    run_at,
    run_of,
    select_leaf,
    survey,
    visit,
)
from shoal.kernels.probes import facing, probe, put, travel_direction
from shoal.kernels.riders import unblock
from shoal.kernels.rides import is_riding, leader_of, list_rider, note_move
from shoal.kernels.rows import NO_ROW, row_of
from shoal.kernels.rulers import measure
from shoal.kernels.runs import drop_run, let_go, retime, time_of, undo

STOP, PAUSE, RESUME, SET_SPEED, SEEK, GET_TIME, GET_SPEED, GET_DONE = range(8)
ANY_BATCH = 0


@entry
def start(
    c: Cursor, batch: int, count: int, members: int, times: Array[f64], stride: int, purpose: int, ids: Array[i64]
) -> int:
    """Start a batch's program, each entity so many seconds in. Entity i is member i mod `members`.

    The caller has counted one use of the batch for this call, which it gives back.
    """
    errand = c.errand
    errand.batch, errand.members, errand.times, errand.stride, errand.purpose = batch, members, times, stride, purpose
    locate_their_leaders(c, ids, count)
    run_errand(c, STARTING, ids, count)
    end_errand(c)
    c.state.load += count
    let_go(c, batch)
    return sweep(c, False)


@inline
def _halted(run: Run) -> int:
    return run.clock if run.clock < WORLD_CLOCK else 0


@kernel
def _stop(c: Cursor, offset: int) -> None:
    """Drop a run. Where that leaves a column at rest, it rests on exactly what was shown."""
    before, row = c.dirty, c.row
    c.dirty = 0
    drop_run(c, offset)
    stopped = c.dirty if not (c.fault or leader_of(c, row)) else 0
    c.dirty |= before
    c.fault = 0
    while stopped:
        target = top_bit(stopped)
        stopped ^= 1 << target
        for index in range(2 * target, 2 * target + (0 if survey(c, target) else 2)):
            column = c.store.columns[index]
            if (
                column.values
                and abs(column.values[row]) < COARSE
                and abs(column.bases[row] - column.values[row]) < 0.02
            ):
                column.bases[row] = column.values[row]


@inline
def _reweigh(c: Cursor) -> None:
    """Turn an entity after one of its several paths has changed pace, leaving its position as shown."""
    paths = survey(c, POSITION)
    if paths & FACE and paths >> 32 > 1 and not leader_of(c, c.row):
        probe(c, POSITION)
        travel = travel_direction(c)
        if travel == travel:
            put(c.store.columns[2 * ANGLE], c.row, facing(c, travel))


@kernel
def _seek(c: Cursor, offset: int, time: float) -> None:
    run = run_at(c, offset)
    now = time_of(c, run)
    c.purpose = REWINDING if time < now - TIE else SEEKING
    if c.purpose == REWINDING:
        undo(c, offset)
        c.fault = 0
    elif time <= now or fibers_of(run).pc == IDLE:
        return
    retime(c, run, time, run.speed, _halted(run))
    c.only, c.pinned = offset, NAN
    advance(c)
    touch_all(c)


@entry
def control(c: Cursor, op: int, serial: int, ids: Array[i64], count: int, values: Array[f64], stride: int) -> int:
    """Act on, or ask about, each entity's run from one batch. Answers replace `values` where it has one."""
    if op in (STOP, SEEK):
        locate_their_leaders(c, ids, count)
    for i in range(count):
        row, value = row_of(c, ids[i]), values[i * stride]
        if row == NO_ROW:
            continue
        visit(c, row)
        offset = c.store.heads[row]
        while offset:
            run = run_at(c, offset)
            after = run.next
            if serial == ANY_BATCH or c.store.batches[run.batch].serial == serial:
                if op == GET_TIME:
                    values[i] = greater(time_of(c, run), 0.0)
                elif op == GET_SPEED:
                    values[i] = 0.0 if _halted(run) & ZERO_SPEED else run.speed
                elif op == GET_DONE:
                    values[i] = fibers_of(run).pc == IDLE
                elif op == STOP:
                    _stop(c, offset)
                elif op == SEEK:
                    _seek(c, offset, value)
                    break
                else:
                    time, speed = time_of(c, run), run.speed
                    if op == SET_SPEED:
                        halted = _halted(run) & PAUSED | (ZERO_SPEED if value < 1e-12 else 0)
                        speed = 1.0 if value < 1e-12 else value
                    else:
                        halted = _halted(run) & ZERO_SPEED | (PAUSED if op == PAUSE else 0)
                    retime(c, run, time, speed, halted)
                    _reweigh(c)
            offset = after
        if op < GET_TIME:
            tidy(c, True)
            note_move(c, row)
    return sweep(c, False)


@entry
def focus(c: Cursor, entity: int, ago: float) -> bool:
    """Show a waiting entity as it was at its Call's moment. False if it has been removed since."""
    row = row_of(c, entity)
    if row == NO_ROW:
        return False
    c.state.focus, c.store.phases[row] = ago, IN_FOCUS
    visit(c, row)
    touch_all(c)
    tidy(c, True)
    if leader_of(c, row):
        show_follower(c, row)
    return True


@entry
def resume(c: Cursor, ids: Array[i64], count: int) -> int:
    """After a callback: play entities on to their next Call or the step's end."""
    for i in range(count):
        row = row_of(c, ids[i])
        if row != NO_ROW:
            phase, c.store.phases[row] = c.store.phases[row], SETTLED
            if is_riding(c, row):
                if phase == IN_FOCUS:
                    c.state.rides[row].crossed = c.state.focus
                list_rider(c, c.state.riders, row)
                unblock(c, row)
            else:
                visit(c, row)
                advance(c)
                finish_playing(c)
    return sweep(c, False)


@entry
def add_clocks(c: Cursor, count: int) -> None:
    """Have at least `count` clocks. New ones run at the world's rate."""
    clocks = c.state.clocks
    while clocks.count < count:
        resize(clocks, clocks.count + 1)
        clock = clocks[clocks.count - 1]
        clock.rate = clock.next_rate = clock.speed = clocks.count > WORLD_CLOCK


@entry
def relink(c: Cursor) -> None:
    """Point pools and leaves at this process's kinds and tables, after unpickling."""
    forget_all(c)
    for index in range(c.state.chunks.count + 1):
        c.chunk = c.state.chunks[index] if index < c.state.chunks.count else c.state.spare
        pools = c.chunk.pools
        for i in range(pools.count):
            pools[i].kind, pools[i].padded = c.waits, 0
            if pools[i].count == pools[i].gaps:  # nothing may look at its tiles until `pool_for` has given it a kind
                pools[i].earliest = INF
    for row in range(c.state.top):
        visit(c, row)
        fiber = first_fiber(c)
        while fiber:
            if fiber.pool >= 0 and c.chunk.pools[fiber.pool].target != c.waits.target:
                run = run_of(fiber)
                instruction = at(Instruction, program_of(c, run), fiber.pc)
                kind = at(Kind, instruction.key, 0)
                c.chunk.pools[fiber.pool].kind = kind
                select_leaf(c, fiber)
                for i in range(kind.addresses):
                    c.job.wide[(WIDE_PLANES + i) * WIDTH] = operand(instruction, i, run.member)
                for plane in range(kind.extras, kind.wides):
                    if plane != kind.ruler or not kind.flags & OWN_RULER:
                        place = kind.operands + plane - kind.extras
                        c.job.wide[plane * WIDTH] = operand(instruction, place, run.member)
            fiber = next_fiber(c, fiber)


@entry
def measure_lengths(c: Cursor, instruction: Instruction, count: int, uniform: bool, lengths: Array[f64]) -> None:
    """Each member's length of a relative LEAF. The last one's marks are left in `c.marks`."""
    for member in range(count):
        select_scratch(c, at(Kind, instruction.key, 0))
        shape(c, instruction, member, 0.0, 0.0)
        lengths[member] = c.job.pace if uniform else measure(c)
