"""Finding an entity's runs and their fibers, and what those are moving."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import address, at
from shoal.kernels.storage.records import FIBER_SIZE, FREE, NO_CHANNEL, POSITION, RUN_SIZE, Fiber, Pool, Run
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.world import Cursor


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
