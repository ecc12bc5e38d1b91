"""Placing a great many followers after a step, a chunk at a time, so that threads can share them.

Leaders go first, on one thread. `State.leaders` is only a hint: `following.place_rest` sees to whoever is missed.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import warm
from shoal.kernels.jit.structs import address
from shoal.kernels.layout import CHUNK, Cursor, Ride
from shoal.kernels.poses import locate, show_pose

_RIDE_SIZE = Ride.layout.size


@inline
def list_leaders(c: Cursor) -> None:
    """Note who now has followers."""
    rides, leaders, followers = c.state.rides, c.state.leaders, c.state.followers
    resize(leaders, 0)
    for i in range(followers.count):
        row = rides[followers[i]].leader - 1
        if not rides[row].wanted:
            resize(leaders, leaders.count + 1)
            leaders[leaders.count - 1], rides[row].wanted = row, 1
    for i in range(leaders.count):
        rides[leaders[i]].wanted = 0


@inline
def locate_leaders(c: Cursor) -> None:
    """Find the present poses of those who were last known to lead."""
    state = c.state
    for i in range(state.leaders.count):
        row = state.leaders[i]
        if row < state.top and c.store.ids[row] and state.rides[row].leads:
            locate(c, row, 0.0)


@kernel
def place_escorts(c: Cursor) -> None:
    """Place the chunk's followers whose leaders have been located. `c.load` counts those whose have not."""
    state, chunk, placed = c.state, c.chunk, 0
    for row in range(chunk.first, chunk.first + CHUNK if chunk.first + CHUNK < state.top else state.top):
        ride = state.rides[row]
        for line in range(0, _RIDE_SIZE, 64):
            warm(address(ride) + 4 * _RIDE_SIZE + line)
        if ride.leader and c.store.ids[row]:
            known = ride.stamp == state.stamp
            if known or (state.rides[ride.leader - 1].stamp == state.stamp and not (ride.leads or c.store.phases[row])):
                show_pose(c, row, locate(c, row, 0.0))
                placed += 1
            else:
                c.load += not c.store.phases[row]
    chunk.followers = placed
