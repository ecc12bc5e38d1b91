"""Showing followers where their leaders have carried them."""

from shoal.kernels.dynamics.free import free_velocity, local_values
from shoal.kernels.evaluate.records import PRESENT, RUNNING
from shoal.kernels.evaluate.stage import mark_channel
from shoal.kernels.evaluate.sums import sums_of
from shoal.kernels.hierarchy.frames import to_world, turn_of
from shoal.kernels.hierarchy.nodes import follower_of, leader_in, node_of
from shoal.kernels.hierarchy.poses import PLACE, find_looks, leader_pose, world_pose
from shoal.kernels.hierarchy.records import LOOKS, OPACITY, SIZE, VISIBILITY, Pose
from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.storage.columns import displayed, show
from shoal.kernels.storage.records import (
    ALPHA,
    ANGLE,
    FOLLOWS,
    FREE,
    IN_HIERARCHY,
    LEADS,
    NO_ROW,
    POSITION,
    SCALE,
    VELOCITY,
    VISIBLE,
)
from shoal.kernels.storage.rows import has_flag, next_flagged, rows_in_chunk
from shoal.kernels.world import Cursor

_INHERITABLE = PLACE | 1 << SCALE | 1 << ALPHA | 1 << VISIBLE


@inline
def carried_channels(c: Cursor) -> int:
    """A bit for each channel on which the cursor's entity shows something other than its own values."""
    follower = follower_of(c, c.row)
    if not follower:
        return 0
    inherits = follower.inherits
    return (
        PLACE
        | (1 << SCALE if inherits & SIZE else 0)
        | (1 << ALPHA if inherits & OPACITY else 0)
        | (1 << VISIBLE if inherits & VISIBILITY else 0)
    )


@inline
def world_value(c: Cursor, pose: Pose, index: int) -> float:
    """The value in any column of the cursor's entity, which has some `world_pose`."""
    channel = index >> 1
    if channel <= ANGLE:
        return (pose.x, pose.y, pose.angle)[index]
    if carried_channels(c) >> channel & 1:
        return (
            (pose.scale_x, pose.scale_y)[index & 1]
            if channel == SCALE
            else pose.alpha
            if channel == ALPHA
            else pose.visible
        )
    if channel == VELOCITY and has_flag(c, FREE):
        return free_velocity(c)[index & 1]
    return local_values(c, channel)[index & 1]


@inline
def note_change(c: Cursor, channels: int) -> None:
    """The cursor's entity has changed course on some channels, so that followers may be shown in the wrong place."""
    if channels & _INHERITABLE and has_flag(c, IN_HIERARCHY):
        c.state.hierarchy.stale = 1
        c.state.hierarchy.version += has_flag(c, LEADS)


@inline
def _show_looks(c: Cursor, pose: Pose, inherits: int) -> None:
    if inherits & SIZE:
        show(c, 2 * SCALE, pose.scale_x)
        show(c, 2 * SCALE + 1, pose.scale_y)
    if inherits & OPACITY:
        show(c, 2 * ALPHA, pose.alpha)
    if inherits & VISIBILITY:
        show(c, 2 * VISIBLE, pose.visible)


@kernel
def show_follower(c: Cursor) -> None:
    """Show the cursor's entity, a follower, as it is in the world."""
    pose = world_pose(c)
    if abs(pose.x) + abs(pose.y) < 1e38:
        show(c, 0, pose.x)
        show(c, 1, pose.y)
    show(c, 2 * ANGLE, pose.angle)
    _show_looks(c, pose, follower_of(c, c.row).inherits)


@kernel
def find_leader_poses(c: Cursor) -> None:
    """Have every leader's pose at the world's time ready, so that threads can share the followers."""
    tree, c.moment = c.state.hierarchy, c.state.time
    for slot in range(1, tree.leaders.count):
        if tree.leaders[slot].row != NO_ROW:
            leader_pose(c, slot)


@inline
def _show_angle_and_looks(c: Cursor, rotating: bool) -> None:
    """For each of the chunk's followers: its angle, if tracks may be `rotating` it, and the looks that it inherits."""
    c.moment, c.replayed = c.state.time, 0
    row = next_flagged(c, c.chunk.first, FOLLOWS)
    while row != NO_ROW:
        follower, c.row = follower_of(c, row), row
        leader = leader_in(c, follower.leader).poses
        if rotating:
            show(c, 2 * ANGLE, local_values(c, ANGLE)[0] + turn_of(follower, leader))
        if follower.inherits & LOOKS:
            find_looks(c, c.hierarchy.pose, follower, leader)
            _show_looks(c, c.hierarchy.pose, follower.inherits)
        row = next_flagged(c, row + 1, FOLLOWS)


@kernel
def carry_followers(c: Cursor) -> int:
    """Turn the offsets that the chunk's followers have in the sums into world positions. Gives its load."""
    sums, chunk, columns, rotating = sums_of(c), c.chunk, c.store.columns, False
    for index in range(chunk.pools.count):
        rotating |= chunk.pools[index].channel == ANGLE and chunk.pools[index].count != 0
    xs, ys, angles, shown_angles = (
        columns[0].bases,
        columns[1].bases,
        columns[2 * ANGLE].bases,
        columns[2 * ANGLE].values,
    )
    first, flags, nodes = chunk.first, c.store.flags, node_of(c, 0)  # LLVM would load these again after every store
    followers, leaders = c.state.hierarchy.followers.data, c.state.hierarchy.leaders.data
    for place in range(rows_in_chunk(c)):
        row = first + place
        if not flags[row] & FOLLOWS:
            continue
        follower = followers[nodes[row].follower]
        check(leader_in(c, follower.leader).moment == c.state.time, "leaders are found before their followers")
        leader = leaders[follower.leader].poses
        angle = angles[row] + turn_of(follower, leader)
        x, y = (sums.x[place], sums.y[place]) if sums.flags[place] else (xs[row], ys[row])
        x, y, vx, vy = to_world(follower, leader, x, y, sums.vx[place], sums.vy[place])
        sums.x[place], sums.y[place], sums.vx[place], sums.vy[place] = x, y, vx, vy
        sums.flags[place] |= PRESENT | RUNNING
        shown_angles[row] = displayed(c, ANGLE, angle)
    if rotating or c.state.hierarchy.inherited & LOOKS:
        _show_angle_and_looks(c, rotating)
    mark_channel(c, POSITION)
    mark_channel(c, ANGLE)
    return 3 * chunk.followers
