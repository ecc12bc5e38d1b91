"""An entity's runs and their fibers: finding them, giving them slots in pools, and copying them."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.intrinsics import copy, tally
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import address, at, longs
from shoal.kernels.limits import CapacityError
from shoal.kernels.math.lookup import Table
from shoal.kernels.storage.columns import bases_of, displayed
from shoal.kernels.storage.heap import allocate, free
from shoal.kernels.storage.pools import Seat, copy_slot, make_hole, pool_for, seat_at, set_due, take_slot, track_at
from shoal.kernels.storage.records import (
    EVERY_MEMBER,
    FIBER_SIZE,
    FOLLOWS,
    FREE,
    IN_HIERARCHY,
    LOCAL,
    NO_CHANNEL,
    ORDERED,
    OWN_TABLE,
    POSITION,
    READY,
    RUN_SIZE,
    Chunk,
    Fiber,
    Kind,
    OwnTable,
    Pool,
    Retired,
    Run,
    Track,
)
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.world import Cursor

RETIRED_SIZE = Retired.layout.size
_FULL_HEAP = (1 << 31) - (1 << 26)


@inline
def run_at(c: Cursor, offset: int) -> Run:
    return at(Run, c.chunk.runs.bytes.data, offset)


@inline
def fiber_at(c: Cursor, offset: int) -> Fiber:
    return at(Fiber, c.chunk.runs.bytes.data, offset)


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
def no_fiber() -> Fiber:
    return at(Fiber, 0, 0)


@inline
def first_fiber(c: Cursor) -> Fiber:
    """The first fiber of the entity's oldest run; null if it has none."""
    head = c.store.heads[c.row]
    return fiber_at(c, head + RUN_SIZE) if head else no_fiber()


@inline
def next_fiber(c: Cursor, fiber: Fiber) -> Fiber:
    """The entity's next fiber; null after the last."""
    run = run_of(fiber)
    if fiber.index + 1 < run.fibers:
        return fiber[1]
    return fiber_at(c, run.next + RUN_SIZE) if run.next else no_fiber()


@inline
def is_alone(c: Cursor, run: Run) -> bool:
    """Whether a run's one fiber is all that the entity has."""
    return run.fibers == 1 and run.next == 0 and c.store.heads[c.row] == offset_of(c, run)


@inline
def pool_of(c: Cursor, fiber: Fiber) -> Pool:
    return c.chunk.pools[fiber.pool]


@inline
def channel_of(c: Cursor, fiber: Fiber) -> int:
    """What a fiber is moving."""
    return pool_of(c, fiber).channel if fiber.pool >= 0 else NO_CHANNEL


@inline
def behaviour_of(c: Cursor, fiber: Fiber) -> int:
    """That of a fiber's track; 0 if it has none."""
    return pool_of(c, fiber).behaviour if fiber.pool >= 0 else 0


@kernel
def tracks_on(c: Cursor, channel: int) -> tuple[int, int]:
    """How many tracks the entity has on a channel, and all their flags."""
    count = flags = 0
    fiber = first_fiber(c)
    while fiber:
        if channel_of(c, fiber) == channel:
            count += 1
            flags |= pool_of(c, fiber).kind.flags
        fiber = next_fiber(c, fiber)
    return count, flags


@kernel
def moved_channels(c: Cursor) -> int:
    """A bit for each channel on which the entity has a track or free motion."""
    channels = 1 << POSITION if has_flag(c, FREE) else 0
    fiber = first_fiber(c)
    while fiber:
        channels |= 1 << channel_of(c, fiber)
        fiber = next_fiber(c, fiber)
    return channels & ~(1 << NO_CHANNEL)


@inline
def is_shared(c: Cursor, run: Run, channel: int) -> bool:
    """Whether something else moves a channel, asked while one of a run's fibers is in no pool."""
    if channel == NO_CHANNEL:
        return False
    if channel == POSITION and has_flag(c, FREE):
        return True
    return not is_alone(c, run) and tracks_on(c, channel)[0] != 0


@kernel
def _has_watched_run(c: Cursor) -> bool:
    offset = c.store.heads[c.row]
    while offset and not c.store.batches[run_at(c, offset).batch].watched:
        offset = run_at(c, offset).next
    return offset != 0


@inline
def pool_in(c: Cursor, run: Run, kind: Kind) -> int:
    """The index of the pool for some kind of track in one of the entity's runs. Pointers to pools go stale.

    A run that shares its entity with a watched one is ORDERED too, since its Remove would end that.
    """
    flags, traits = c.store.flags[c.row], c.store.batches[run.batch].traits
    is_ordered = flags & IN_HIERARCHY != 0 or (
        c.state.timeline.has_ordered != 0 and not is_alone(c, run) and _has_watched_run(c)
    )
    traits |= (ORDERED if is_ordered else 0) | (LOCAL if flags & FOLLOWS else 0)
    return pool_for(c.chunk, kind, run.clock, traits)


@inline
def seat_fiber(c: Cursor, fiber: Fiber, pool: int) -> Seat:
    """Give a fiber a slot in the pool with some index."""
    seat = take_slot(c.chunk.pools[pool], c.row - c.chunk.first, offset_of(c, fiber))
    fiber.pool, fiber.slot = pool, seat.slot
    return seat


@inline
def claim_slot(c: Cursor, run: Run, fiber: Fiber, kind: Kind) -> Seat:
    """Give one of a run's ready fibers a slot among the tracks of a kind on its clock."""
    pool = pool_in(c, run, kind)
    if is_shared(c, run, kind.channel):
        c.chunk.overlaps[kind.channel] += 1
    return seat_fiber(c, fiber, pool)


@inline
def _own_table(pool: Pool, slot: int) -> OwnTable:
    return at(OwnTable, track_at(pool, slot)[1], 8 * WIDTH * pool.kind.table)


@inline
def new_own_table(c: Cursor, fiber: Fiber, size: int) -> Table:
    """Room for a lookup table that a fiber's track has to itself."""
    offset, own = allocate(c.chunk.tables, size), _own_table(pool_of(c, fiber), fiber.slot)
    own.offset, own.knot = offset, 0
    return at(Table, c.chunk.tables.bytes.data, offset)


@inline
def release_slot(c: Cursor, fiber: Fiber) -> None:
    """Take a fiber out of its pool, and leave it ready."""
    pool, tables = pool_of(c, fiber), c.chunk.tables
    if pool.kind.flags & OWN_TABLE:
        offset = _own_table(pool, fiber.slot).offset
        free(tables, offset, at(Table, tables.bytes.data, offset).size)
    make_hole(pool, fiber.slot)
    fiber.pool = READY
    if is_shared(c, run_of(fiber), pool.channel):
        c.chunk.overlaps[pool.channel] -= 1


@kernel
def reseat(c: Cursor, fiber: Fiber) -> None:
    """Move a fiber's track to the pool for its run's present clock and its entity's present traits."""
    chunk, run, old, old_slot = c.chunk, run_of(fiber), fiber.pool, fiber.slot
    index = pool_in(c, run, chunk.pools[old].kind)
    if index != old:
        copy_slot(chunk.pools[index], seat_fiber(c, fiber, index).slot, chunk.pools[old], old_slot)
        make_hole(chunk.pools[old], old_slot)


@kernel
def reseat_all(c: Cursor) -> None:
    """`reseat` all the entity's fibers, as it has entered or left the hierarchy."""
    fiber = first_fiber(c)
    while fiber:
        if fiber.pool >= 0:
            reseat(c, fiber)
        fiber = next_fiber(c, fiber)


@inline
def due_of(run: Run, time: float) -> float:
    """Its clock's reading when a run reaches a time."""
    return run.epoch + (time if run.speed == 1.0 else time / run.speed)


@inline
def schedule(c: Cursor, fiber: Fiber) -> None:
    """Tell a fiber's pool when it is due."""
    set_due(seat_at(pool_of(c, fiber), fiber.slot), due_of(run_of(fiber), fiber.time))


@kernel
def park(c: Cursor, fiber: Fiber) -> None:
    """Have a ready fiber wait, moving nothing, until its time."""
    run = run_of(fiber)
    set_due(claim_slot(c, run, fiber, c.waits), due_of(run, fiber.time))


@inline
def set_bias(c: Cursor, track: Track, channel: int, x: float, y: float) -> None:
    """Have a track carry some bases."""
    track.bias_x, track.bias_y = displayed(c, channel, x - track.end_x), y - track.end_y


@kernel
def update_biases(c: Cursor, channels: int) -> None:
    """Tell the entity's tracks on some channels where the bases now are.

    Free motion carries the bases of POSITION, if there is any. Otherwise the first track on each channel does.
    """
    carried = 1 << POSITION if has_flag(c, FREE) else 0
    fiber = first_fiber(c)
    while fiber:
        if channels >> channel_of(c, fiber) & 1:
            pool = pool_of(c, fiber)
            x, y = (0.0, 0.0) if carried >> pool.channel & 1 else bases_of(c, pool.channel)
            set_bias(c, track_at(pool, fiber.slot)[0], pool.channel, x, y)
            pool.padded = 0
            carried |= 1 << pool.channel
        fiber = next_fiber(c, fiber)


@inline
def count_use(c: Cursor, batch: int, count: int) -> None:
    """Count so many more runs of a batch."""
    tally(longs(c.store.batches[batch], 0), count)


@kernel
def release_batch(c: Cursor, batch: int) -> None:
    """Count one run fewer, and tell Python when it was the batch's last."""
    if tally(longs(c.store.batches[batch], 0), -1) == 1:
        index = push(c.log.released)
        c.log.released[index] = batch


@inline
def new_run(c: Cursor, batch: int) -> int:
    """The offset of a zeroed run that is in no list. Pointers to the chunk's runs go stale.

    The caller counts it with `count_use`.
    """
    if c.chunk.runs.bytes.count > _FULL_HEAP:
        raise CapacityError("the motions of 4,096 neighbouring entities need more than 2 GiB")
    offset = allocate(c.chunk.runs, c.store.batches[batch].run_size)
    run_at(c, offset).batch = batch
    return offset


@inline
def free_run(c: Cursor, offset: int) -> None:
    """Free a run that is in no list and no pool."""
    batch = run_at(c, offset).batch
    free(c.chunk.runs, offset, c.store.batches[batch].run_size)
    release_batch(c, batch)


@inline
def link_run(c: Cursor, offset: int) -> None:
    """Put a run among the entity's, which are in the order in which they were started."""
    run, before, after = run_at(c, offset), 0, c.store.heads[c.row]
    while after and c.store.batches[run_at(c, after).batch].serial <= c.store.batches[run.batch].serial:
        before, after = after, run_at(c, after).next
    run.next = after
    if before:
        run_at(c, before).next = offset
    else:
        c.store.heads[c.row] = offset


@inline
def _log_end(c: Cursor, run: Run) -> None:
    """Tell Python that a run is leaving the entity's list, if it is watched."""
    batch = c.store.batches[run.batch]
    if batch.watched and batch.watched in (EVERY_MEMBER, c.store.ids[c.row]):
        index = push(c.log.ended)
        c.log.ended[index] = batch.serial


@inline
def unlink_run(c: Cursor, offset: int) -> None:
    """Take a run out of the entity's list."""
    _log_end(c, run_at(c, offset))
    before = c.store.heads[c.row]
    if before == offset:
        c.store.heads[c.row] = run_at(c, offset).next
        return
    while run_at(c, before).next != offset:
        before = run_at(c, before).next
    run_at(c, before).next = run_at(c, offset).next


@inline
def retired_at(c: Cursor, offset: int) -> Retired:
    return at(Retired, c.chunk.runs.bytes.data, offset)


@inline
def newest_retired(chunk: Chunk, row: int) -> int:
    """The offset of a row's newest `Retired`, or 0."""
    return chunk.retired[row - chunk.first] if row - chunk.first < chunk.retired.count else 0


@inline
def link_retired(c: Cursor, newer: int, offset: int) -> None:
    """Have a `Retired`, or 0, come next after a `newer` one; or first, if that is 0."""
    if newer:
        retired_at(c, newer).older = offset
        return
    if c.chunk.retired.count <= c.row - c.chunk.first:
        resize(c.chunk.retired, c.row - c.chunk.first + 1)
    c.chunk.retired[c.row - c.chunk.first] = offset


@kernel
def discard_runs(c: Cursor) -> None:
    """Free all the runs of an entity that is going, without caring where that leaves it."""
    while c.store.heads[c.row]:
        offset = c.store.heads[c.row]
        run = run_at(c, offset)
        for index in range(run.fibers):
            if fibers_of(run)[index].pool >= 0:
                release_slot(c, fibers_of(run)[index])
        _log_end(c, run)
        c.store.heads[c.row] = run.next
        free_run(c, offset)
    while newest_retired(c.chunk, c.row):
        offset = newest_retired(c.chunk, c.row)
        link_retired(c, 0, retired_at(c, offset).older)
        free_run(c, retired_at(c, offset).run)
        free(c.chunk.runs, offset, RETIRED_SIZE)


@inline
def _copy_record(c: Cursor, source: Chunk, old_offset: int) -> int:
    """The offset of an uncounted copy of a run. It is in no list, and its fibers that had slots are ready."""
    batch = at(Run, source.runs.bytes.data, old_offset).batch
    offset = new_run(c, batch)
    run = run_at(c, offset)
    copy(address(run), address(source.runs.bytes.data) + old_offset, c.store.batches[batch].run_size)
    for index in range(run.fibers):
        if fibers_of(run)[index].pool >= 0:
            fibers_of(run)[index].pool = READY
    return offset


@inline
def _copy_track(c: Cursor, fiber: Fiber, source: Chunk, original: Fiber) -> None:
    pool, slot, track, _ = claim_slot(c, run_of(fiber), fiber, source.pools[original.pool].kind)
    copy_slot(pool, slot, source.pools[original.pool], original.slot)
    track.row, track.fiber = c.row - c.chunk.first, offset_of(c, fiber)
    if pool.kind.flags & OWN_TABLE:
        old_offset = _own_table(pool, fiber.slot).offset
        size = at(Table, source.tables.bytes.data, old_offset).size
        table = new_own_table(c, fiber, size)
        copy(address(table), address(source.tables.bytes.data) + old_offset, size)


@kernel
def copy_run(c: Cursor, source: Chunk, old_offset: int) -> Run:
    """Give the cursor's entity a copy of the run at an offset in a chunk. The caller counts it with `count_use`."""
    offset = _copy_record(c, source, old_offset)
    link_run(c, offset)
    run, old = run_at(c, offset), at(Run, source.runs.bytes.data, old_offset)
    for index in range(old.fibers):
        if fibers_of(old)[index].pool >= 0:
            _copy_track(c, fibers_of(run)[index], source, fibers_of(old)[index])
    return run


@kernel
def copy_runs(c: Cursor, source: Chunk, old_offset: int) -> None:
    """Give the cursor's entity, which has no runs, a copy of the list that starts at an offset in a chunk."""
    while old_offset:
        count_use(c, copy_run(c, source, old_offset).batch, 1)
        old_offset = at(Run, source.runs.bytes.data, old_offset).next
    update_biases(c, 1 << POSITION)  # the source's may have been stale


@kernel
def copy_retired(c: Cursor, source: Chunk, row: int) -> None:
    """Give the cursor's entity, which has no retired runs, a copy of those of a row in a chunk."""
    old_offset, newer = newest_retired(source, row), 0
    while old_offset:
        run = _copy_record(c, source, at(Retired, source.runs.bytes.data, old_offset).run)
        count_use(c, run_at(c, run).batch, 1)
        offset = allocate(c.chunk.runs, RETIRED_SIZE)
        retired = retired_at(c, offset)
        copy(address(retired), address(source.runs.bytes.data) + old_offset, RETIRED_SIZE)
        old_offset, retired.older, retired.run = retired.older, 0, run
        link_retired(c, newer, offset)
        newer = offset
