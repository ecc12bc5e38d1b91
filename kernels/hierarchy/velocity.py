"""An entity's velocity in the world, from paths, free motion and leaders together."""

from shoal.kernels.dynamics.free import free_clock, free_velocity
from shoal.kernels.dynamics.walls import travel_between, walls_of
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.storage.records import FOLLOWS, FREE, POSITION
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.runs import tracks_on
from shoal.kernels.world import Cursor

_INSTANT = 2.0**-19
"""The time over which a velocity is measured."""


@kernel
def velocity_in_world(c: Cursor) -> tuple[float, float]:
    """How fast the cursor's entity is moving. That is not its pose's velocity, which weighs paths for facing."""
    if not (has_flag(c, FOLLOWS) or (c.store.heads[c.row] and tracks_on(c, POSITION)[0])):
        if not has_flag(c, FREE):
            return 0.0, 0.0
        (vx, vy), rate = free_velocity(c), c.state.clocks[free_clock(c)].rate
        return vx * rate, vy * rate
    now, pose = c.moment, world_pose(c)
    x, y, vx, vy, step = pose.x, pose.y, 0.0, 0.0, now + _INSTANT - now
    for steps, weight in ((1.0, 2.0), (2.0, -0.5)):  # a one-sided difference of second order
        c.moment = now + steps * step
        pose = world_pose(c)
        dx, dy = travel_between(walls_of(c), x, y, pose.x, pose.y)
        vx, vy = vx + weight * dx, vy + weight * dy
    c.moment, c.fault = now, 0
    return (vx / step, vy / step) if step else (pose.vx, pose.vy)
