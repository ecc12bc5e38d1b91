"""A Spring after an entity. Until the next tick, its target is taken to go on as it went since the last."""

from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.reactive.courses import begin_again, progress_rate, reshape
from shoal.kernels.reactive.reactions import along_own_axes, parameters_of
from shoal.kernels.reactive.records import Spring, Targeted
from shoal.kernels.reactive.targets import Sight, target_at_start, target_at_tick
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import Pool
from shoal.kernels.storage.runs import fiber_at
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.world import Cursor


@kernel
def _pull(c: Cursor, offset: int, x: float, y: float, target: Sight) -> None:
    """If the target is gone, the spring settles where that was last seen."""
    fiber, spring, operands = fiber_at(c, offset), at(Spring, parameters_of(c, offset), 0), c.block.start.operands
    if target.entity:
        spring.anchor_x, spring.anchor_y = target.x, target.y
    begin_again(c, fiber)
    rate = progress_rate(c, fiber)
    operands[0], operands[1] = along_own_axes(c, spring.anchor_x - x, spring.anchor_y - y)
    operands[2], operands[3] = spring.frequency, spring.damping
    operands[4], operands[5] = along_own_axes(c, target.vx / rate, target.vy / rate) if rate else (0.0, 0.0)
    reshape(c)


@kernel
def start_spring(c: Cursor, fiber: int) -> None:
    pose, spring = world_pose(c), at(Spring, parameters_of(c, fiber), 0)
    x, y = spring.anchor_x, spring.anchor_y = pose.x, pose.y
    _pull(c, fiber, x, y, target_at_start(c, at(Targeted, spring, 0), x, y))


@kernel
def tick_springs(c: Cursor, pool: Pool) -> None:
    for slot in range(pool.count):
        track = track_at(pool, slot)[0]
        c.row = c.chunk.first + track.row
        x, y = seen_at(c, c.row).x, seen_at(c, c.row).y
        _pull(c, track.fiber, x, y, target_at_tick(c, at(Targeted, parameters_in(pool, slot), 0), x, y))
