"""The table of behaviours: what each does when it starts, and at a tick."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.reactive.bounds import tick_outside
from shoal.kernels.reactive.chase import start_aim, start_chase, tick_chases
from shoal.kernels.reactive.records import AIM, CHASE, OUTSIDE
from shoal.kernels.storage.records import Pool
from shoal.kernels.world import Cursor


@kernel
def start_behaviour(c: Cursor, behaviour: int, fiber: int) -> None:
    """The cursor's entity has just begun a track with a behaviour, for the fiber at some offset.

    It is on one thread.
    """
    if behaviour == AIM:
        start_aim(c, fiber)
    elif behaviour == CHASE:
        start_chase(c, fiber)


@inline
def tick_pool(c: Cursor, pool: Pool) -> None:
    """Decide for a pool of the cursor's chunk, which has no holes and is on a running clock. It is on any thread."""
    if pool.behaviour == CHASE:
        tick_chases(c, pool)
    elif pool.behaviour == OUTSIDE:
        tick_outside(c, pool)
