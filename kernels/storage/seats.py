"""Giving fibers slots in pools, and telling those when the tracks are due and which bases they carry."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import at
from shoal.kernels.math.lookup import Table
from shoal.kernels.storage.columns import bases_of, displayed
from shoal.kernels.storage.heap import allocate, free
from shoal.kernels.storage.pools import Seat, copy_slot, make_hole, pool_for, seat_at, set_due, take_slot, track_at
from shoal.kernels.storage.records import (
    FOLLOWS,
    FREE,
    IN_HIERARCHY,
    LOCAL,
    ORDERED,
    OWN_TABLE,
    POSITION,
    READY,
    Fiber,
    Kind,
    OwnTable,
    Pool,
    Run,
    Track,
)
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import (
    channel_of,
    first_fiber,
    is_alone,
    is_shared,
    next_fiber,
    offset_of,
    pool_of,
    run_at,
    run_of,
)
from shoal.kernels.world import Cursor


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
def own_table_at(pool: Pool, slot: int) -> OwnTable:
    return at(OwnTable, track_at(pool, slot)[1], 8 * WIDTH * pool.kind.table)


@inline
def new_own_table(c: Cursor, fiber: Fiber, size: int) -> Table:
    """Room for a lookup table that a fiber's track has to itself."""
    offset, own = allocate(c.chunk.tables, size), own_table_at(pool_of(c, fiber), fiber.slot)
    own.offset, own.knot = offset, 0
    return at(Table, c.chunk.tables.bytes.data, offset)


@inline
def release_slot(c: Cursor, fiber: Fiber) -> None:
    """Take a fiber out of its pool, and leave it ready."""
    pool, tables = pool_of(c, fiber), c.chunk.tables
    if pool.kind.flags & OWN_TABLE:
        offset = own_table_at(pool, fiber.slot).offset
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
