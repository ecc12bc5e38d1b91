"""Noting where an entity points as an oriented motion begins."""

from shoal.kernels.dynamics.free import forward_of, local_values
from shoal.kernels.hierarchy.frames import turn_of
from shoal.kernels.hierarchy.poses import frame_of, world_pose
from shoal.kernels.hierarchy.records import Pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.limits import REACHED
from shoal.kernels.math.elementary import turned
from shoal.kernels.storage.records import ANGLE, FACE, POSITION, Fiber
from shoal.kernels.storage.runs import run_of, tracks_on
from shoal.kernels.timeline.bytecode import OrientOp, Recall
from shoal.kernels.timeline.programs import program_of
from shoal.kernels.timeline.records import REWINDING
from shoal.kernels.world import Cursor


@inline
def pointing_of(c: Cursor, pose: Pose, is_aimed: int) -> float:
    """Where the entity with some `world_pose` points. An angle that it has just been given counts, even if it faces."""
    if is_aimed and tracks_on(c, POSITION)[1] & FACE:
        follower, leader = frame_of(c)
        return local_values(c, ANGLE)[0] + (turn_of(follower, leader) if follower else 0.0) + forward_of(c)
    return pose.angle + forward_of(c)


@kernel
def orient(c: Cursor, fiber: Fiber, op: OrientOp) -> None:
    """A follower's tracks are along its leader's axes, so its direction is too. A backward seek keeps what it found."""
    recall = at(Recall, run_of(fiber), program_of(c, run_of(fiber)).memory + op.memory)
    if not (c.playhead.mode == REWINDING and recall.has_begun and abs(recall.began - fiber.time) <= REACHED):
        pointing = pointing_of(c, world_pose(c), op.is_aimed)
        follower, leader = frame_of(c)
        recall.start[0], recall.start[1] = turned(
            0.0, 1.0, pointing - turn_of(follower, leader) if follower else pointing
        )
        recall.began, recall.has_begun = fiber.time, 1
