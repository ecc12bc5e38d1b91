"""The speed that a spring keeps from what it takes over."""

from shoal.kernels.dynamics.free import free_clock, restart_free_motion, set_pair, update_free_flag
from shoal.kernels.evaluate.scalar import sum_tracks
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.records import ACCELERATION, FREE, POSITION, VELOCITY
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.world import Cursor

_INSTANT = 1e-6


@kernel
def velocity_of_tracks(c: Cursor, channel: int) -> tuple[float, float]:
    """How fast the entity's tracks move a channel, in the world's time. Only paths know, so it is a difference."""
    now, moment = sum_tracks(c, channel), c.moment
    c.moment = moment + _INSTANT * max(1.0, 1e-6 * moment)
    later, seconds = sum_tracks(c, channel), c.moment - moment
    c.moment = moment
    return (later.x - now.x) / seconds, (later.y - now.y) / seconds


@kernel
def take_free_velocity(c: Cursor, channel: int, axes: int) -> tuple[float, float]:
    """Stop free motion along some axes of a channel, and give the velocity that it had in the world's time."""
    if channel != POSITION or not has_flag(c, FREE):
        return 0.0, 0.0
    restart_free_motion(c)
    (vx, vy), (ax, ay) = bases_of(c, VELOCITY), bases_of(c, ACCELERATION)
    set_pair(c, VELOCITY, 0.0 if axes & 1 else vx, 0.0 if axes & 2 else vy)
    set_pair(c, ACCELERATION, 0.0 if axes & 1 else ax, 0.0 if axes & 2 else ay)
    update_free_flag(c)
    rate = c.state.clocks[free_clock(c)].rate
    return vx * rate, vy * rate
