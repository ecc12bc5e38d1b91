"""Beginning a leaf for many entities side by side.

The interpreter takes one entity at a time. A *rank* is a block of entities that do nothing else and are about
to begin the same PLAIN leaf, so none of its care is needed, and their leaves are shaped a tile at a time.
"""

from shoal.kernels.bases import bases_of, is_silenced, move_bases, registers, sums_offset
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import copy, invoke, tally, touch, warm
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, i32
from shoal.kernels.layout import (
    ABSOLUTE,
    AGAIN,
    BLOCK,
    CHECKED,
    CHUNK_BITS,
    COASTS,
    DUE,
    FACE,
    LEAF,
    LOOP,
    LOOPING,
    MULTIPLIES,
    OWN_RULER,
    PLAIN,
    RATE,
    REACHED,
    SHAPES,
    START,
    Cursor,
    Errand,
    Fiber,
    Instruction,
    Job,
    Kind,
    Program,
    Run,
)
from shoal.kernels.leaves import OPEN_LAPS, laps_at_a_time
from shoal.kernels.loops import enter_loop, go_round
from shoal.kernels.math.elementary import INF, clamp, greater, lesser
from shoal.kernels.operands import numbers_behind
from shoal.kernels.passes import draw_pool, mark_changed, place_doubts
from shoal.kernels.pools import (
    DURATION,
    copy_slot,
    due_of,
    duration_of,
    fibers_of,
    give_up,
    is_only,
    leaf_at,
    note_row,
    offset_of,
    park,
    pool_for,
    program_of,
    reading,
    reserve_slots,
    run_at,
    run_of,
    set_count,
    slot_in_order,
    table_of,
    take_hole,
    visit,
)
from shoal.kernels.rides import is_riding
from shoal.kernels.rows import row_of
from shoal.kernels.runs import set_off, uses
from shoal.kernels.storage.heap import allocate, take_block

LEAST = 4
"""Fewer entities than this are quicker by the interpreter."""


@inline
def _plain_leaf(program: Program, pc: int) -> Instruction:
    """The PLAIN leaf that every member comes to from an instruction, at once or past a loop's edge; or null."""
    instruction = at(Instruction, program, pc)
    if instruction.op == LOOP and instruction.count >= 1.0:
        instruction = at(Instruction, instruction, instruction.size)
    elif instruction.op == AGAIN and instruction.count == INF and not instruction.duration < 0.0:
        instruction = at(Instruction, program, instruction.jump)
    flags = at(Kind, instruction.key, 0).flags if instruction.op == LEAF else 0
    return instruction if flags & PLAIN and (instruction.count == INF or not flags & LOOPING) else at(Instruction, 0, 0)


@inline
def _fits(instruction: Instruction, member: int, late: float) -> bool:
    """Whether a leaf takes time, and will still be running when it is so many seconds in."""
    seconds = duration_of(instruction, member)
    passes = OPEN_LAPS if at(Kind, instruction.key, 0).flags & LOOPING else 1.0
    return seconds > 0.0 and passes * seconds > late


@inline
def _enlist(c: Cursor, run: Run, place: int) -> None:
    """Give the cursor's entity a place in the rank, and take its ready fiber past any loop's edge."""
    fiber = fibers_of(run)
    instruction = at(Instruction, program_of(c, run), fiber.pc)
    if instruction.op == LOOP:
        enter_loop(c, fiber, instruction)
    elif instruction.op == AGAIN:
        go_round(c, fiber, instruction)
    c.rank_rows[place], c.rank_runs[place], c.job.members[place] = c.row, offset_of(c, run), run.member


@inline
def _member(c: Cursor, place: int) -> tuple[Run, Fiber]:
    """Point the cursor at an entity of the rank, and give its run and fiber."""
    c.row, run = c.rank_rows[place], run_at(c, c.rank_runs[place])
    return run, fibers_of(run)


@kernel
def _gather(job: Job, instruction: Instruction, index: int, values: Array[f64]) -> None:
    """Each member's value of an operand."""
    count, value, stride = job.count, instruction.operands[index], instruction.stride
    if value == value:
        for place in range(count):
            values[place] = value
    else:
        numbers = numbers_behind(instruction.operands, index)
        for place in range(count):
            values[place] = numbers[job.members[place] * stride]


@kernel
def _shape(c: Cursor, instruction: Instruction, count: int) -> None:
    """Fill `c.rank` with the rank's leaves, and add their travel to the bases."""
    kind, rank, job = at(Kind, instruction.key, 0), c.rank, c.job
    target, absolute, columns = kind.target, kind.flags & ABSOLUTE != 0, c.store.columns[2 * kind.target]
    rank.kind, rank.target, rank.clock = kind, target, _member(c, 0)[0].clock
    rank.soonest.count = 0  # so that the tiles are sized for this kind
    set_count(rank, count)
    job.op, job.kind, job.count = SHAPES, kind, count
    for index in range(kind.operands):
        _gather(job, instruction, index, doubles(job.operands, 8 * BLOCK * index))
    for place in range(count):
        job.u[place] = job.later[place] = 0.0
    for place in range(count if absolute else 0):
        run, fiber = _member(c, place)
        kept, (x, y) = registers(c, run, instruction), bases_of(c, target)
        job.u[place] = kept[0] = clamp(x, columns.low, columns.high)
        job.later[place] = kept[1] = clamp(y, columns.low, columns.high)
        kept[2] = 1.0 + fiber.time
    job.leaf, job.wide = leaf_at(rank, 0)
    invoke(kind.curve, job)
    _gather(job, instruction, DURATION, job.beyond)
    looping, table, stride = kind.flags & LOOPING != 0, table_of(instruction), 8 * instruction.stride
    program = program_of(c, _member(c, 0)[0])
    xs, ys, undoing, ahead = columns.bases, columns[1].bases, sums_offset(program, target), BLOCK * program.size
    for place in range(count):
        (run, fiber), (leaf, wide), row = _member(c, place), leaf_at(rank, place), c.rank_rows[place]
        for line in (0, 64):  # the next rank's entities are likely to be those that follow
            warm(address(run) + ahead + line)
            warm(table + stride * (job.members[place] + BLOCK) + line)
        warm(address(xs) + 8 * (row + BLOCK))
        warm(address(ys) + 8 * (row + BLOCK))
        x, y, seconds = job.u[place], job.later[place], job.beyond[place]
        passes = laps_at_a_time(x, y) if looping else 1.0
        if not absolute:
            x, y = xs[row] + passes * x, (ys[row] if ys else 0.0) + passes * y
        x, y = move_bases(xs, ys, row, doubles(run, undoing + 16 * absolute), x, y)
        leaf.row, leaf.fiber = row - c.chunk.first, offset_of(c, fiber)
        leaf.anchor_x, leaf.anchor_y = x - leaf.end_x, y - leaf.end_y
        fiber.time += passes * seconds
        wide[RATE], wide[DUE] = run.speed / greater(seconds, 1e-9), due_of(run, fiber.time)
    for plane in range(kind.extras, kind.wides):
        _gather(job, instruction, kind.operands + plane - kind.extras, job.beyond)
        for place in range(count):
            leaf_at(rank, place)[1][plane * WIDTH] = job.beyond[place]


@kernel
def _seat(c: Cursor, expected: int, source: int) -> None:
    """Copy `c.rank` into its pool, which is about to get `expected` leaves. They may come from a `source` pool."""
    rank, index = c.rank, pool_for(c, c.rank.kind, c.rank.clock)
    pool = c.chunk.pools[index]
    count, refills = pool.count, pool.gaps
    if rank.count > refills:
        reserve_slots(pool, count + expected - refills)
        set_count(pool, count + rank.count - refills)
    for first in range(0, rank.count, WIDTH):
        last = first + WIDTH if first + WIDTH < rank.count else rank.count
        soonest, start, in_place = INF, 0, 0
        for place in range(first, last):
            fiber, (leaf, wide) = _member(c, place)[1], leaf_at(rank, place)
            wanted = fiber.slot if index == source else slot_in_order(pool, leaf.row)
            slot = take_hole(pool, wanted if wanted < count else -1) if place < refills else count + place - refills
            fiber.pool, fiber.slot, leaf_at(pool, slot)[0].fiber = index, slot, leaf.fiber
            note_row(pool, slot, leaf.row, count + place == 0)
            start = slot & -WIDTH if place == first else start
            soonest, in_place = lesser(soonest, wide[DUE]), in_place + (slot - start == place - first)
        if in_place == WIDTH:
            copy(address(leaf_at(pool, start)[0]), address(leaf_at(rank, first)[0]), rank.kind.stride)
            pool.soonest[start >> 3] = soonest
        else:
            for place in range(first, last):
                copy_slot(pool, _member(c, place)[1].slot, rank, place)
        pool.earliest = lesser(pool.earliest, soonest)
    pool.padded = 0


@inline
def _successor(c: Cursor, fiber: Fiber, kind: Kind) -> tuple[int, Instruction]:
    """Where a fiber goes on from when its leaf or wait ends, and the leaf that a rank could then begin."""
    program = program_of(c, run_of(fiber))
    ending, pc = at(Instruction, program, fiber.pc), fiber.pc
    if kind.curve and not kind.flags & LOOPING:
        pc += ending.size
    leaf = _plain_leaf(program, pc)
    keeps_heading = kind.flags & (FACE | LOOPING) == FACE and not ending.jump
    if leaf and kind.curve and (keeps_heading or kind.flags & COASTS or at(Kind, leaf.key, 0).target != kind.target):
        return pc, at(Instruction, 0, 0)
    return pc, leaf


@kernel
def cross_in_ranks(c: Cursor, index: int, slots: Array[i32], count: int) -> int:
    """Take the due leaves in some rising slots of a pool on to their next. Gives how many are left over.

    The rows of those, which need the interpreter, replace the first slots.
    """
    pools, kind, now = c.chunk.pools, c.chunk.pools[index].kind, c.state.clocks[c.chunk.pools[index].clock].now
    batch, pc, after, takes, size, left, instruction = -1, 0, 0, 0, 0, 0, at(Instruction, 0, 0)
    visit(c, c.chunk.first)
    for i in range(count):
        leaf, wide = leaf_at(pools[index], slots[i])
        fiber, row = at(Fiber, c.chunk.runs.bytes.data, leaf.fiber), c.chunk.first + leaf.row
        run = run_of(fiber)
        warm(address(leaf) + 4 * kind.stride)
        warm(address(wide) + 4 * kind.stride + 8 * DUE)
        if size == BLOCK or run.batch != batch or fiber.pc != pc:
            if size:
                _shape(c, instruction, size)
                _seat(c, size + (count - i if size == BLOCK else 0), index)
            batch, pc, size = run.batch, fiber.pc, 0
            (after, instruction), takes = _successor(c, fiber, kind), program_of(c, run).silenced
        c.row = row
        if (
            instruction
            and not kind.flags & (CHECKED | OWN_RULER | MULTIPLIES)
            and is_only(c, run)
            and not is_riding(c, row)
            and _fits(instruction, run.member, (now + 2 * REACHED - wide[DUE]) * run.speed)
            and not (takes and is_silenced(c, run, at(Kind, instruction.key, 0).target))
        ):
            give_up(c, fiber)
            fiber.pc = after
            _enlist(c, run, size)
            size += 1
        else:
            slots[left] = leaf.row
            left += 1
    if size:
        _shape(c, instruction, size)
        _seat(c, size, index)
    return left


@kernel
def _show(c: Cursor, instruction: Instruction, count: int, expected: int) -> None:
    """Begin a rank's leaves between steps, and bring their values up to date."""
    pool = c.chunk.pools[pool_for(c, at(Kind, instruction.key, 0), _member(c, 0)[0].clock)]
    for i in range(pool.holes.count - 1, pool.holes.count - 1 - count if pool.holes.count > count else -1, -1):
        touch(address(leaf_at(pool, pool.holes[i])[0]) + 4 * WIDTH)
    _shape(c, instruction, count)
    _seat(c, expected, -1)
    rank = c.rank
    for place in range(count):
        note_row(rank, place, c.rank_rows[place] - c.chunk.first, place == 0)
    draw_pool(c, rank, rank, 0, count, 0)
    mark_changed(c, rank)
    place_doubts(c)


@inline
def member_of(errand: Errand, index: int) -> int:
    """Which member of its batch one of an errand's entities is."""
    return index if index < errand.members else index % errand.members


@kernel
def start_in_ranks(c: Cursor, errand: Errand, first: int, count: int) -> int:
    """Start as many of an errand's `order`, from `first` up to `count`, as are in one chunk and need no interpreter.

    Gives the place of the first that is left.
    """
    batch, ids, order, times, stride = errand.batch, errand.ids, errand.order.data, errand.times, errand.stride
    program = c.store.batches[batch].program
    instruction = _plain_leaf(program, START)
    if program.fibers > 1 or not instruction:
        return first
    chunk, last = row_of(c, ids[order[first]]) >> CHUNK_BITS, first
    while last < count and chunk >= 0:
        index = order[last]
        row = row_of(c, ids[index])
        if row >> CHUNK_BITS != chunk or c.store.heads[row] or c.store.phases[row] or is_riding(c, row):
            break
        if not _fits(instruction, member_of(errand, index), times[index * stride] + 2 * REACHED):
            break
        last += 1
    if last - first < LEAST:
        return first
    visit(c, chunk << CHUNK_BITS)
    c.ago = 0.0
    heap, size, now = c.chunk.runs, 0, reading(c, c.store.batches[batch].clock, 0.0)
    reserve(heap.bytes, heap.bytes.count + 8 + (last - first) * program.size)
    for i in range(first, last):
        row, member, time = row_of(c, ids[order[i]]), member_of(errand, order[i]), times[order[i] * stride]
        if c.store.heads[row]:  # it is in the group twice
            last = i
            break
        if size and time >= -REACHED:  # a copy of the rank's first
            c.store.heads[row] = offset = take_block(heap, program.size)
            run = run_at(c, offset)
            copy(address(run), address(run_at(c, c.rank_runs[0])), program.size)
            run.member, run.origin = member, now - time
            c.rank_rows[size], c.rank_runs[size], c.job.members[size] = row, offset, member
            size += 1
        else:
            c.row = row
            c.store.heads[row] = allocate(heap, program.size)
            run = run_at(c, c.store.heads[row])
            run.batch = batch
            set_off(c, run, member, time)
            if time < -REACHED:
                park(c, fibers_of(run))
            else:
                _enlist(c, run, 0)
                size = 1
        if size == BLOCK:
            _show(c, instruction, size, size + last - 1 - i)
            size = 0
    if size:
        _show(c, instruction, size, size)
    tally(uses(c, batch), last - first)
    return last
