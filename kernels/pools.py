"""Finding an entity's runs, fibers and leaves, and giving leaves their slots."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import fit, reserve, resize
from shoal.kernels.jit.intrinsics import zero
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, ints
from shoal.kernels.layout import (
    CHUNK_BITS,
    DUE,
    FIBER_SIZE,
    IN_FOCUS,
    NO_TARGET,
    READY,
    RUN_SIZE,
    RUNNING,
    STEPPING,
    Chunk,
    Cursor,
    Event,
    Fiber,
    Instruction,
    Kind,
    Leaf,
    Pool,
    Program,
    Run,
)
from shoal.kernels.math.elementary import INF, NAN, lesser
from shoal.kernels.operands import numbers_behind

DURATION, COUNT = -2, -1
"""An instruction's first two operands, which lie before its array of the rest."""
_CHUNK_SIZE = Chunk.layout.size
_OPERANDS = Instruction.layout.fields["operands"].offset


@inline
def operand(instruction: Instruction, index: int, member: int) -> float:
    """One member's value of an instruction's operand."""
    value = instruction.operands[index]
    return value if value == value else numbers_behind(instruction.operands, index)[member * instruction.stride]


@inline
def duration_of(instruction: Instruction, member: int) -> float:
    return operand(instruction, DURATION, member)


@inline
def count_of(instruction: Instruction, member: int) -> float:
    return operand(instruction, COUNT, member)


@inline
def table_of(instruction: Instruction) -> int:
    """Where the first of an instruction's per-member operands is; 0 if it has none."""
    for index in range(DURATION, (instruction.size - _OPERANDS) >> 3):
        if instruction.operands[index] != instruction.operands[index]:
            return address(numbers_behind(instruction.operands, index))
    return 0


@inline
def add_chunks(c: Cursor) -> None:
    """Have a chunk for every row up to the top."""
    chunks = c.state.chunks
    while chunks.count << CHUNK_BITS < c.state.top:
        resize(chunks, chunks.count + 1)
        chunks[chunks.count - 1].first = (chunks.count - 1) << CHUNK_BITS


@kernel
def release_chunk(chunk: Chunk) -> None:
    """Free all that a chunk holds, and leave it as new."""
    for index in range(chunk.pools.count):
        fit(chunk.pools[index].tiles, 0)
        fit(chunk.pools[index].soonest, 0)
        fit(chunk.pools[index].holes, 0)
    fit(chunk.pools, 0)
    fit(chunk.runs.bytes, 0)
    fit(chunk.rulers.bytes, 0)
    fit(chunk.log.events, 0)
    fit(chunk.riders, 0)
    zero(address(chunk), _CHUNK_SIZE)


@kernel
def visit(c: Cursor, row: int) -> None:
    """Point the cursor at an entity, at that entity's present."""
    state = c.state
    c.chunk = state.spare if row == c.store.capacity else state.chunks[row >> CHUNK_BITS]
    c.row = row
    c.ago = state.focus if c.store.phases[row] == IN_FOCUS else 0.0
    c.until = 0.0
    c.purpose = STEPPING
    c.only = c.dirty = c.fault = c.played = 0
    c.pinned = c.located = NAN


@kernel
def record(c: Cursor, what: int, batch: int, key: int) -> Event:
    """Log an event for this entity and moment."""
    events = c.log.events
    resize(events, events.count + 1)
    event = events[events.count - 1]
    event.what, event.batch, event.key = what, batch, key
    event.entity, event.row, event.ago = c.store.ids[c.row], c.row, c.ago
    return event


@inline
def run_at(c: Cursor, offset: int) -> Run:
    return at(Run, c.chunk.runs.bytes.data, offset)


@inline
def offset_of(c: Cursor, record: object) -> int:
    """Where a run or a fiber lies in the chunk's heap."""
    return address(record) - address(c.chunk.runs.bytes.data)


@inline
def fibers_of(run: Run) -> Fiber:
    return at(Fiber, run, RUN_SIZE)


@inline
def run_of(fiber: Fiber) -> Run:
    return at(Run, fiber, -RUN_SIZE - fiber.index * FIBER_SIZE)


@inline
def program_of(c: Cursor, run: Run) -> Program:
    return c.store.batches[run.batch].program


@inline
def first_fiber(c: Cursor) -> Fiber:
    """The first fiber of the entity's oldest run; null if it has none."""
    head = c.store.heads[c.row]
    return at(Fiber, c.chunk.runs.bytes.data, head + RUN_SIZE) if head else at(Fiber, 0, 0)


@inline
def next_fiber(c: Cursor, fiber: Fiber) -> Fiber:
    """The entity's next fiber; null after the last."""
    run = at(Run, fiber, -RUN_SIZE - fiber.index * FIBER_SIZE)
    if fiber.index + 1 < run.fibers:
        return fiber[1]
    return at(Fiber, c.chunk.runs.bytes.data, run.next + RUN_SIZE) if run.next else at(Fiber, 0, 0)


@inline
def is_only(c: Cursor, run: Run) -> bool:
    """Whether a run's one fiber is all that the entity has."""
    return run.fibers == 1 and run.next == 0 and c.store.heads[c.row] == offset_of(c, run)


@inline
def moment(c: Cursor) -> float:
    """A number that stays the same while the interpreter is at one moment."""
    return c.ago + c.behind if c.only else c.ago


@inline
def target_of(c: Cursor, fiber: Fiber) -> int:
    """What a fiber is moving."""
    return c.chunk.pools[fiber.pool].target if fiber.pool >= 0 else NO_TARGET


@inline
def leaf_at(pool: Pool, slot: int) -> tuple[Leaf, Array[f64]]:
    """A slot's narrow planes, and its wide ones, of which plane p is item p * WIDTH."""
    kind, lane = pool.kind, slot & (WIDTH - 1)
    tile = address(pool.tiles.data) + (slot >> 3) * kind.stride
    return at(Leaf, tile, 4 * lane), doubles(tile, 4 * WIDTH * kind.narrows + 8 * lane)


@inline
def select_leaf(c: Cursor, fiber: Fiber) -> Pool:
    """Make a fiber's leaf the one that the cursor's job is about."""
    pool, job = c.chunk.pools[fiber.pool], c.job
    job.kind = pool.kind
    job.leaf, job.wide = leaf_at(pool, fiber.slot)
    job.first = fiber.slot & (WIDTH - 1)
    return pool


@inline
def due_of(run: Run, time: float) -> float:
    """The clock's reading when a run reaches a time."""
    return run.origin + (time if run.speed == 1.0 else time / run.speed)


@inline
def reading(c: Cursor, clock: int, ago: float) -> float:
    """A clock's reading at a moment."""
    found = c.state.clocks[clock]
    return found.now - found.rate * ago


@kernel
def survey(c: Cursor, target: int) -> int:
    """The flags of the entity's leaves on a target, together, with how many there are above bit 32."""
    found = 0
    fiber = first_fiber(c)
    while fiber:
        if target_of(c, fiber) == target:
            pool = c.chunk.pools[fiber.pool]
            found = (found + (1 << 32)) | pool.kind.flags
            if c.state.clocks[pool.clock].rate > 0.0:
                found |= RUNNING
        fiber = next_fiber(c, fiber)
    return found


@kernel
def copy_slot(pool: Pool, slot: int, source: Pool, source_slot: int) -> None:
    """Copy a leaf between pools of one kind."""
    leaf, wide = leaf_at(pool, slot)
    old_leaf, old_wide = leaf_at(source, source_slot)
    plane, end = 0, pool.kind.narrows * WIDTH
    while plane != end:
        ints(leaf, 0)[plane] = ints(old_leaf, 0)[plane]
        plane += WIDTH
    plane, end = 0, pool.kind.wides * WIDTH
    while plane != end:
        wide[plane] = old_wide[plane]
        plane += WIDTH
    pool.soonest[slot >> 3] = lesser(pool.soonest[slot >> 3], wide[DUE])


@inline
def set_count(pool: Pool, count: int) -> None:
    """Give a pool room for so many leaves."""
    before, tiles = pool.soonest.count, count + WIDTH - 1 >> 3
    if tiles != before:
        resize(pool.soonest, tiles)
        resize(pool.tiles, tiles * pool.kind.stride)
        for tile in range(before, tiles):
            pool.soonest[tile] = INF
    pool.count, pool.padded = count, 0


@inline
def reserve_slots(pool: Pool, count: int) -> None:
    """Have a pool grow to so many leaves without moving again."""
    tiles = count + WIDTH - 1 >> 3
    reserve(pool.soonest, tiles)
    reserve(pool.tiles, tiles * pool.kind.stride)


@kernel
def close_holes(c: Cursor, pool: Pool) -> None:
    """Fill a pool's holes with its last leaves."""
    count = pool.count
    for i in range(pool.holes.count if pool.gaps < count else 0):
        while not leaf_at(pool, count - 1)[0].fiber:
            count -= 1
        slot = pool.holes[i]
        if slot < count and not leaf_at(pool, slot)[0].fiber:
            count -= 1
            copy_slot(pool, slot, pool, count)
            at(Fiber, c.chunk.runs.bytes.data, leaf_at(pool, slot)[0].fiber).slot = slot
            pool.in_order = 0
    set_count(pool, pool.count - pool.gaps)
    resize(pool.holes, 0)
    pool.gaps = 0


@inline
def make_hole(pool: Pool, slot: int) -> None:
    """Give up a slot. It stays open until the next step, as another leaf often wants it."""
    holes, leaf_at(pool, slot)[0].fiber = pool.holes, 0
    if holes.count == holes.capacity:
        reserve(holes, holes.count + 4)
    holes.count += 1
    holes[holes.count - 1] = slot
    pool.gaps += 1


@inline
def give_up(c: Cursor, fiber: Fiber) -> None:
    """Take a fiber out of its pool."""
    make_hole(c.chunk.pools[fiber.pool], fiber.slot)
    fiber.pool = READY


@inline
def slot_in_order(pool: Pool, row: int) -> int:
    """The slot in which a row's leaf would keep a pool in order; negative if none."""
    return row - pool.first_row if pool.in_order else -1


@inline
def take_hole(pool: Pool, slot: int) -> int:
    """Take a slot if it is a hole, and else the newest hole, of which there must be one."""
    holes = pool.holes
    if not 0 <= slot < pool.count or holes[holes.count - 1] == slot:
        slot = holes[holes.count - 1]
        holes.count -= 1
    while leaf_at(pool, slot)[0].fiber:
        slot = holes[holes.count - 1]
        holes.count -= 1
    pool.gaps, pool.padded = pool.gaps - 1, 0
    if not pool.gaps:
        holes.count = 0
    return slot


@inline
def pool_for(c: Cursor, kind: Kind, clock: int) -> int:
    """The index of the chunk's pool for a kind and a clock. Pointers to its pools go stale."""
    pools = c.chunk.pools
    index, empty = 0, -1
    while index < pools.count:
        pool = pools[index]
        if pool.count != pool.gaps:
            if address(pool.kind) == address(kind) and pool.clock == clock:
                return index
        elif pool.key == kind.key and pool.clock == clock:
            pool.kind = kind
            return index
        else:
            empty = index
        index += 1
    if empty >= 0:
        index = empty
        close_holes(c, pools[index])
    elif index < 32767:
        resize(pools, index + 1)
    else:
        raise MemoryError("4,096 neighbouring entities run more than 32,767 kinds of motion at once")
    pool = pools[index]
    pool.kind, pool.key, pool.clock, pool.target, pool.earliest = kind, kind.key, clock, kind.target, INF
    return index


@inline
def note_row(pool: Pool, slot: int, row: int, only: bool) -> None:
    """Keep track of whether a pool is in order, as a slot gets a row: perhaps the `only` one so far."""
    if only:
        pool.first_row, pool.in_order = row, 1
    elif row != pool.first_row + slot:
        pool.in_order = 0


@kernel
def claim(c: Cursor, fiber: Fiber, kind: Kind) -> None:
    """Give a fiber a slot among leaves of a kind on its run's clock, and select it."""
    index = pool_for(c, kind, run_of(fiber).clock)
    pool = c.chunk.pools[index]
    if pool.gaps:
        fiber.slot = take_hole(pool, slot_in_order(pool, c.row - c.chunk.first))
    else:
        fiber.slot = pool.count
        set_count(pool, pool.count + 1)
    fiber.pool = index
    select_leaf(c, fiber)
    c.job.leaf.row, c.job.leaf.fiber = c.row - c.chunk.first, offset_of(c, fiber)
    note_row(pool, fiber.slot, c.job.leaf.row, pool.count == 1)


@inline
def schedule(c: Cursor, fiber: Fiber) -> None:
    """Tell a fiber's pool when it is due."""
    pool, due = c.chunk.pools[fiber.pool], due_of(run_of(fiber), fiber.time)
    leaf_at(pool, fiber.slot)[1][DUE] = due
    pool.soonest[fiber.slot >> 3] = lesser(pool.soonest[fiber.slot >> 3], due)
    pool.earliest = lesser(pool.earliest, due)
    pool.padded = 0


@kernel
def park(c: Cursor, fiber: Fiber) -> None:
    """Have a fiber wait, moving nothing, until its time."""
    claim(c, fiber, c.waits)
    schedule(c, fiber)
