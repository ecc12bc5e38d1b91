"""The table of behaviours: what each does when it starts, and at a tick.

At a tick, contacts are found beforehand by `sensing`, and the steering behaviours are blended by `steering`.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.reactive.bounds import tick_outside
from shoal.kernels.reactive.chase import start_aim, start_chase, tick_chases
from shoal.kernels.reactive.confinement import start_confine, tick_steering_clear
from shoal.kernels.reactive.contacts import start_touch
from shoal.kernels.reactive.courses import silence_rivals
from shoal.kernels.reactive.facing import start_turning, tick_travel_facing, tick_turning
from shoal.kernels.reactive.records import (
    AIM,
    CHASE,
    CONFINE,
    FACE_TRAVEL,
    FLOCK,
    OUTSIDE,
    SPRING,
    STEER_CLEAR,
    TOUCH,
    TRAIL,
    TURN,
    WANDER,
)
from shoal.kernels.reactive.springs import start_spring, tick_springs
from shoal.kernels.reactive.steering import start_steering
from shoal.kernels.reactive.trails import start_riding, tick_riders
from shoal.kernels.storage.records import Pool
from shoal.kernels.world import Cursor


@kernel
def start_behaviour(c: Cursor, behaviour: int, fiber: int) -> None:
    """The cursor's entity has just begun a track with a behaviour, for the fiber at some offset.

    It is on one thread.
    """
    if behaviour in (TRAIL, FACE_TRAVEL, TURN):
        silence_rivals(c, fiber)
    if behaviour == AIM:
        start_aim(c, fiber)
    elif behaviour == CHASE:
        start_chase(c, fiber)
    elif behaviour == CONFINE:
        start_confine(c, fiber)
    elif behaviour == SPRING:
        start_spring(c, fiber)
    elif behaviour == TRAIL:
        start_riding(c, fiber)
    elif behaviour == TURN:
        start_turning(c, fiber)
    elif FLOCK <= behaviour <= WANDER:
        start_steering(c, fiber)
    elif behaviour == TOUCH:
        start_touch(c, fiber)


@inline
def tick_pool(c: Cursor, pool: Pool) -> None:
    """Decide for a pool of the cursor's chunk, which has no holes and is on a running clock. It is on any thread."""
    if pool.behaviour == CHASE:
        tick_chases(c, pool)
    elif pool.behaviour == OUTSIDE:
        tick_outside(c, pool)
    elif pool.behaviour == SPRING:
        tick_springs(c, pool)
    elif pool.behaviour == TRAIL:
        tick_riders(c, pool)
    elif pool.behaviour == STEER_CLEAR:
        tick_steering_clear(c, pool)
    elif pool.behaviour == FACE_TRAVEL:
        tick_travel_facing(c, pool)
    elif pool.behaviour == TURN:
        tick_turning(c, pool)
