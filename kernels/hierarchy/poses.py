"""Where an entity is in the world, and how it moves, at the cursor's moment.

The entity and its leaders must have been played up to that moment, and no further. A leader's pose is kept until the
moment or the hierarchy's version changes, so the poses of a whole tree cost one evaluation for each entity.

A leader is *rigid* while it follows another and does not move by itself. A run of rigid leaders is folded into one
`Link`, so a pose at a new moment costs one evaluation for each leader above it that moves.
"""

import math

from shoal.kernels.dynamics.free import less_forward, local_heading, local_sum, local_values
from shoal.kernels.dynamics.walls import fold, walls_of
from shoal.kernels.evaluate.scalar import Sum, has_direction
from shoal.kernels.hierarchy.frames import growth_of, rotated, to_world, turn_of
from shoal.kernels.hierarchy.nodes import follower_of, leader_above, leader_in, pop_chain, push_chain
from shoal.kernels.hierarchy.records import LOOKS, OPACITY, TURN, VISIBILITY, Follower, Leader, Pose
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import NAN, TAU, turned, wrapped
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.records import ALPHA, ANGLE, CONFINED, FACE, POSITION, SCALE, VISIBLE
from shoal.kernels.storage.rows import has_flag, move_to
from shoal.kernels.storage.runs import moved_channels
from shoal.kernels.world import Cursor

PLACE = 1 << POSITION | 1 << ANGLE
"""The channels that every leader changes for its followers."""
_INSTANT = 1e-6
"""The time over which a leader's rate of turn is measured."""
_CORNER = 0.1
"""A turn of so many degrees in that time is a corner, and no rate."""


@inline
def _world_heading(c: Cursor, own: Sum, vx: float, vy: float, turn: float) -> float:
    """The angle at which an entity with some velocity in the world faces; NaN if it has no direction."""
    if has_direction(vx, vy, own.pace):
        return less_forward(c, math.atan2(-vy, vx) * (360.0 / TAU))
    return less_forward(c, local_heading(c, own) + turn)


@kernel
def find_looks(c: Cursor, pose: Pose, follower: Follower, leader: Pose) -> None:
    """Fill in the scale, alpha and visibility of the cursor's entity, which may be a `follower` of a `leader`."""
    pose.scale_x, pose.scale_y = local_values(c, SCALE)
    pose.alpha, pose.visible = local_values(c, ALPHA)[0], local_values(c, VISIBLE)[0]
    if follower:
        across, up = growth_of(follower, leader)
        pose.scale_x, pose.scale_y = pose.scale_x * across, pose.scale_y * up
        if follower.inherits & OPACITY:
            pose.alpha *= leader.alpha / 255.0
        if follower.inherits & VISIBILITY:
            pose.visible *= leader.visible


@kernel
def _find_pose(c: Cursor, pose: Pose, follower: Follower, leader: Pose) -> None:
    """Fill in the place and velocity of the cursor's entity. If its path has failed, it stays where it was shown."""
    own, (x, y), turn = local_sum(c, POSITION), bases_of(c, POSITION), 0.0
    x, y, vx, vy = x + own.x, y + own.y, own.vx, own.vy
    if follower:
        (x, y, vx, vy), turn = to_world(follower, leader, x, y, vx, vy), turn_of(follower, leader)
        if has_flag(c, CONFINED):
            (x, _, across), (y, _, up) = fold(walls_of(c), 0, x, 0.0, 0.0), fold(walls_of(c), 1, y, 0.0, 0.0)
            vx, vy = vx * across, vy * up
    if c.fault:
        x, y = c.store.columns[0].values[c.row], c.store.columns[1].values[c.row]
    angle = _world_heading(c, own, vx, vy, turn) if own.flags & FACE else NAN
    pose.x, pose.y, pose.vx, pose.vy = x, y, vx, vy
    pose.angle = angle if angle == angle else local_values(c, ANGLE)[0] + turn


@inline
def _fold_link(c: Cursor, leader: Leader) -> None:
    """Work out the link of the cursor's entity, a leader whose own leader has an up-to-date one."""
    link, follower = leader.link, follower_of(c, c.row)
    link.root, leader.link_version = 0, c.state.hierarchy.version
    if not follower or follower.inherits & LOOKS or moved_channels(c) & PLACE or has_flag(c, CONFINED):
        return
    above, (x, y), angle = leader_in(c, follower.leader).link, bases_of(c, POSITION), bases_of(c, ANGLE)[0]
    link.root, link.turning_x, link.turning_y, link.fixed_x, link.fixed_y = follower.leader, 0.0, 0.0, 0.0, 0.0
    turn, link.turns = -follower.rest_angle, follower.inherits & TURN
    if above.root:
        link.root, link.turning_x, link.turning_y = above.root, above.turning_x, above.turning_y
        link.fixed_x, link.fixed_y, turn, link.turns = (
            above.fixed_x,
            above.fixed_y,
            turn + above.angle,
            link.turns and above.turns,
        )
    if follower.inherits & TURN:
        (x, y), angle = turned(x, y, turn), angle + turn
    if link.turns:
        link.turning_x, link.turning_y = link.turning_x + x, link.turning_y + y
    else:
        link.fixed_x, link.fixed_y = link.fixed_x + x, link.fixed_y + y
    link.angle = angle


@inline
def _follow_link(leader: Leader, pose: Pose, root: Pose) -> None:
    link = leader.link
    x, y = rotated(link.turning_x, link.turning_y, root.sin, root.cos)
    pose.x, pose.y = root.x + x + link.fixed_x, root.y + y + link.fixed_y
    pose.vx, pose.vy = root.vx + root.spin * y, root.vy - root.spin * x
    pose.angle = link.angle + root.angle if link.turns else link.angle


@kernel
def _find_leader_poses(c: Cursor, leader: Leader, moment: float) -> None:
    """Those of the leader above it, or of its link's root, must be known."""
    move_to(c, leader.row)
    follower, later = follower_of(c, c.row), moment + _INSTANT
    above = leader_in(c, leader.link.root or leader_above(c, c.row)).poses
    for instant in (1, 0):
        pose, c.moment, c.fault = leader.poses[instant], later if instant else moment, 0
        if leader.link.root:
            _follow_link(leader, pose, above[instant])
        else:
            _find_pose(c, pose, follower, above[instant])
        pose.sin, pose.cos = turned(0.0, 1.0, pose.angle)
    if c.state.hierarchy.inherited & LOOKS:
        find_looks(c, leader.poses, follower, above)
    now, soon = leader.poses[0], leader.poses[1]
    turn = wrapped(soon.angle - now.angle)
    now.spin = soon.spin = turn * (TAU / 360.0) / (later - moment) if abs(turn) < _CORNER and later > moment else 0.0
    soon.scale_x, soon.scale_y = now.scale_x, now.scale_y
    leader.moment, leader.pose_version = moment, c.state.hierarchy.version


@inline
def _is_known(c: Cursor, leader: Leader) -> bool:
    return leader.pose_version == c.state.hierarchy.version and leader.moment == c.moment


@kernel
def leader_pose(c: Cursor, slot: int) -> Pose:
    """The pose of the leader in a slot, at the cursor's moment. The cursor is left as it was."""
    if _is_known(c, leader_in(c, slot)):
        return leader_in(c, slot).poses
    row, chunk, moment, replayed, fault = c.row, c.chunk, c.moment, c.replayed, c.fault
    c.replayed, above = 0, slot
    while above and leader_in(c, above).link_version != c.state.hierarchy.version:
        push_chain(c, above)
        above = leader_above(c, leader_in(c, above).row)
    while c.hierarchy.chain.count:
        leader = leader_in(c, pop_chain(c))
        move_to(c, leader.row)
        _fold_link(c, leader)
    above = slot
    while above and not _is_known(c, leader_in(c, above)):
        push_chain(c, above)
        above = leader_in(c, above).link.root or leader_above(c, leader_in(c, above).row)
    while c.hierarchy.chain.count:
        _find_leader_poses(c, leader_in(c, pop_chain(c)), moment)
    c.row, c.chunk, c.moment, c.replayed, c.fault = row, chunk, moment, replayed, fault
    return leader_in(c, slot).poses


@inline
def frame_of(c: Cursor) -> tuple[Follower, Pose]:
    """The cursor's entity as a follower, and its leader's pose; both null if it follows nobody."""
    follower = follower_of(c, c.row)
    return follower, leader_pose(c, follower.leader) if follower else at(Pose, 0, 0)


@kernel
def world_pose(c: Cursor) -> Pose:
    """The pose of the cursor's entity. It holds until the next call."""
    (follower, leader), pose = frame_of(c), c.hierarchy.pose
    _find_pose(c, pose, follower, leader)
    if c.state.hierarchy.inherited & LOOKS:
        find_looks(c, pose, follower, leader)
    return pose


@kernel
def own_heading(c: Cursor) -> float:
    """The angle at which the entity faces, less any turn that its leader adds; NaN if it has no direction."""
    (follower, leader), own = frame_of(c), local_sum(c, POSITION)
    if not follower:
        return less_forward(c, local_heading(c, own))
    (x, y), turn = bases_of(c, POSITION), turn_of(follower, leader)
    _, _, vx, vy = to_world(follower, leader, x + own.x, y + own.y, own.vx, own.vy)
    return _world_heading(c, own, vx, vy, turn) - turn
