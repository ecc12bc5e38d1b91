"""What all behaviours share: their parameters, their entity's pointing and velocity, and their ends."""

from shoal.kernels.dynamics.free import (
    less_forward,
    local_values,
    restart_free_motion,
    set_pair,
    update_free_flag,
)
from shoal.kernels.hierarchy.frames import rotated, turn_of
from shoal.kernels.hierarchy.nodes import follower_of, leader_in
from shoal.kernels.hierarchy.records import TURN
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import address
from shoal.kernels.math.elementary import direction
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import ANGLE, IN_HIERARCHY, VELOCITY, Pool
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import tracks_on, update_biases
from shoal.kernels.world import Cursor


@inline
def parameters_in(pool: Pool, slot: int) -> int:
    """The address of a track's parameters, to be seen as its behaviour's record."""
    return address(track_at(pool, slot)[1]) + 8 * WIDTH * pool.kind.parameters


@inline
def _note_steering(c: Cursor) -> None:
    """Workers may not change the hierarchy's version, so a tick does that afterwards."""
    if has_flag(c, IN_HIERARCHY):
        c.state.hierarchy.stale = 1


@kernel
def set_velocity(c: Cursor, vx: float, vy: float) -> None:
    """Give the cursor's entity a free velocity along the world's axes. The pose of its leader must be known."""
    follower = follower_of(c, c.row)
    if follower and follower.inherits & TURN:
        leader = leader_in(c, follower.leader).poses
        vx, vy = rotated(vx, vy, -leader.sin, leader.cos)
        vx, vy = rotated(vx, vy, follower.rest_sin, follower.rest_cos)
    restart_free_motion(c)
    set_pair(c, VELOCITY, vx, vy)
    update_free_flag(c)
    _note_steering(c)


@kernel
def point_along(c: Cursor, dx: float, dy: float) -> None:
    """Have the art of the cursor's entity point along a vector in the world. The pose of its leader must be known."""
    angle, follower, column = less_forward(c, direction(dx, dy)), follower_of(c, c.row), c.store.columns[2 * ANGLE]
    own = angle - turn_of(follower, leader_in(c, follower.leader).poses) if follower else angle
    if not c.reactive.angles_rest and tracks_on(c, ANGLE)[0]:
        column.bases[c.row] += own - local_values(c, ANGLE)[0]
        update_biases(c, 1 << ANGLE)
    else:
        column.bases[c.row] = own
    show(c, 2 * ANGLE, angle)
    _note_steering(c)


@inline
def log_verdict(c: Cursor, fiber: int, moment: float, x: float, y: float, other: int) -> None:
    """At a tick: have the reaction of the cursor's entity that has a fiber at some offset end; see `events.Verdict`."""
    index = push(c.log.verdicts)
    verdict = c.log.verdicts[index]
    verdict.row, verdict.fiber, verdict.moment, verdict.x, verdict.y, verdict.other = c.row, fiber, moment, x, y, other
