"""Where riders are in the world, and how they move, at any moment of a step."""

import math

from shoal.kernels.bases import bases_of
from shoal.kernels.copies import stop_looking
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.structs import address
from shoal.kernels.layout import ANGLE, FACE, POSITION, WAITING, Cursor, Pose, Ride
from shoal.kernels.math.elementary import NAN, TAU, direction, turned, wrapped
from shoal.kernels.pasts import leader_at, look_at, past_at
from shoal.kernels.pools import visit
from shoal.kernels.probes import CUSP, facing, probe, put, travel_direction
from shoal.kernels.rides import carried, turn_of
from shoal.kernels.stores import sureness

_INSTANT = 1e-6
"""The time over which a leader's rate of turn is measured."""
_JUMP = 0.1
"""A turn of so many degrees in that time is a corner, and no rate."""


@kernel
def _find_pose(c: Cursor, ride: Ride, leader: int, instant: int, drawn: bool) -> bool:
    """Work out the pose of the cursor's entity, whose `leader`'s, if it has one, is known.

    Its own motion comes from the passes if it is `drawn`. False if that leaves no sure heading.
    """
    pose, moves = ride.poses[instant], drawn or c.store.heads[c.row] != 0
    x, y, vx, vy, pace, faces = ride.own_x, ride.own_y, ride.own_vx, ride.own_vy, ride.own_pace, ride.own_flags & FACE
    pose.angle = bases_of(c, ANGLE)[0]
    if moves and not (drawn and faces):
        probe(c, ANGLE)
        pose.angle += c.x
    if not drawn:
        (x, y), vx, vy, pace, faces = bases_of(c, POSITION), 0.0, 0.0, 0.0, 0
        if moves:
            probe(c, POSITION)
            x, y, vx, vy, pace, faces = x + c.x, y + c.y, c.vx, c.vy, c.pace, c.flags & FACE
            if c.fault:
                x, y, vx, vy, faces = ride.own_x, ride.own_y, 0.0, 0.0, 0
        if instant == 0 and c.row != c.store.capacity:
            ride.own_x, ride.own_y = x, y
    turn = 0.0
    if leader:
        turn = turn_of(ride, c.state.rides[leader - 1], instant)
        x, y, vx, vy = carried(ride, c.state.rides[leader - 1], instant, x, y, vx, vy)
    pose.x, pose.y, pose.vx, pose.vy = x, y, vx, vy
    pose.angle += turn
    if faces:
        if drawn and not sureness(abs(vx) + abs(vy), pace) > 0.0:
            return False
        if not abs(vx) + abs(vy) > CUSP * pace:
            travel = travel_direction(c) + turn
        else:  # a leader's rate of turn is a difference of these, and needs all their digits
            travel = math.atan2(-vy, vx) * (360.0 / TAU) if ride.leads else direction(vx, vy)
        if travel == travel:
            pose.angle = facing(c, travel)
    if ride.leads:
        pose.sin, pose.cos = turned(0.0, 1.0, pose.angle)
    return True


@kernel
def locate(c: Cursor, row: int, ago: float) -> Pose:
    """A row's pose at a moment, found from the head of its chain down.

    Poses are reused until the moment or `state.stamp` changes. A negative `ago` looks ahead.
    """
    if ago != c.state.posed:
        c.state.stamp, c.state.posed = c.state.stamp + 1, ago
    rides, stamp, place, below = c.state.rides, c.state.stamp, row, -1
    while place >= 0 and rides[place].stamp != stamp:
        ride = rides[place]
        ride.stamp, ride.below, below, place = stamp, below, place, leader_at(c, ride, ago) - 1
    ahead = ago < -1e-6 or c.state.foreseen != 0
    while below >= 0:
        place, ride = below, rides[below]
        below, leader = ride.below, leader_at(c, ride, ago)
        copied = ahead or c.store.phases[place] == WAITING or address(past_at(c, ride, ago)) != 0
        if copied:
            look_at(c, place, ago, NAN)
        else:
            visit(c, place)
        c.ago = ago
        drawn = ride.drawn == c.state.drawing != 0 and ago == 0.0 and not (copied or ride.leads)
        if not _find_pose(c, ride, leader, 0, drawn):
            _find_pose(c, ride, leader, 0, False)
        if ride.leads:
            c.ago = ago - _INSTANT
            _find_pose(c, ride, leader, 1, False)
            turn = wrapped(ride.poses[1].angle - ride.poses.angle)
            ride.spin = turn * (TAU / 360.0 / _INSTANT) if abs(turn) < _JUMP else 0.0
        if copied:
            stop_looking(c)
    return rides[row].poses


@kernel
def show_pose(c: Cursor, row: int, pose: Pose) -> None:
    """Put a follower's pose in its columns."""
    columns = c.store.columns
    if abs(pose.x) + abs(pose.y) < 1e38:
        put(columns[0], row, pose.x)
        put(columns[1], row, pose.y)
    put(columns[2 * ANGLE], row, pose.angle)
