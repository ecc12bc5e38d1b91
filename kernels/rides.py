"""Who follows whom. A follower's own columns are offsets from its leader. Both are *riders*."""

from shoal.kernels.jit.compiler import inline
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.structs import Vec, i32
from shoal.kernels.layout import IN_FOCUS, Cursor, Ride


@inline
def is_riding(c: Cursor, row: int) -> bool:
    """Whether an entity follows another, or has been followed."""
    return c.state.rides.count != 0 and (c.state.rides[row].leads or c.state.rides[row].leader) != 0


@inline
def leader_of(c: Cursor, row: int) -> int:
    """One more than the row of a row's leader; 0 if it has none."""
    return c.state.rides[row].leader if c.state.rides.count else 0


@inline
def is_orphan(c: Cursor, ride: Ride) -> bool:
    """Whether a follower's leader has been removed."""
    return ride.leader != 0 and c.store.ids[ride.leader - 1] == 0


@inline
def present(c: Cursor, row: int) -> float:
    """The moment at which commands find an entity."""
    return c.state.focus if c.store.phases[row] == IN_FOCUS else 0.0


@inline
def note_move(c: Cursor, row: int) -> None:
    """Have followers placed before the next read, if this entity leads or follows."""
    if c.state.followers.count and is_riding(c, row):
        c.state.stale = 1


@inline
def list_rider(c: Cursor, rows: Vec[i32], row: int) -> None:
    """Put a rider among some that `riders` is to play."""
    resize(rows, rows.count + 1)
    rows[rows.count - 1], c.state.rides[row].due, c.state.rides[row].blocked = row, 1, 0


@inline
def turn_of(ride: Ride, leader: Ride, instant: int) -> float:
    """How far a located leader turns its follower's axes."""
    return leader.poses[instant].angle - ride.rest if ride.turns else 0.0


@inline
def carried(
    ride: Ride, leader: Ride, instant: int, x: float, y: float, vx: float, vy: float
) -> tuple[float, float, float, float]:
    """A follower's own offset and velocity, as a position and velocity in the world. The leader must be located."""
    pose = leader.poses[instant]
    if ride.turns:
        sin = pose.sin * ride.rest_cos - pose.cos * ride.rest_sin
        cos = pose.cos * ride.rest_cos + pose.sin * ride.rest_sin
        x, y, vx, vy = x * cos + y * sin, y * cos - x * sin, vx * cos + vy * sin, vy * cos - vx * sin
        vx, vy = vx + leader.spin * y, vy - leader.spin * x
    return x + pose.x, y + pose.y, vx + pose.vx, vy + pose.vy
