"""A follower's frame: the map from its own values to the world's that its leader's pose gives."""

from shoal.kernels.hierarchy.records import SIZE, TURN, Follower, Pose
from shoal.kernels.jit.compiler import inline


@inline
def rotated(x: float, y: float, sin: float, cos: float) -> tuple[float, float]:
    """A vector turned clockwise."""
    return x * cos + y * sin, y * cos - x * sin


@inline
def turn_of(follower: Follower, leader: Pose) -> float:
    """How many degrees the leader adds to a follower's angle."""
    return leader.angle - follower.rest_angle if follower.inherits & TURN else 0.0


@inline
def growth_of(follower: Follower, leader: Pose) -> tuple[float, float]:
    """What the leader multiplies a follower's scale by."""
    if follower.inherits & SIZE:
        return leader.scale_x / follower.rest_scale_x, leader.scale_y / follower.rest_scale_y
    return 1.0, 1.0


@inline
def _axes_of(follower: Follower, leader: Pose) -> tuple[float, float, float, float]:
    """The world vectors that a follower's own (1, 0) and (0, 1) stand for."""
    across, up = growth_of(follower, leader)
    if not follower.inherits & TURN:
        return across, 0.0, 0.0, up
    sin, cos = follower.rest_sin, follower.rest_cos
    if not follower.inherits & SIZE:
        x, y = rotated(cos, sin, leader.sin, leader.cos)
        return x, y, -y, x
    xx, xy = rotated(cos * across, sin * up, leader.sin, leader.cos)
    yx, yy = rotated(-sin * across, cos * up, leader.sin, leader.cos)
    return xx, xy, yx, yy


@inline
def to_world(
    follower: Follower, leader: Pose, x: float, y: float, vx: float, vy: float
) -> tuple[float, float, float, float]:
    """A follower's own offset and velocity, as a position and a velocity in the world."""
    xx, xy, yx, yy = _axes_of(follower, leader)
    x, y, vx, vy = x * xx + y * yx, x * xy + y * yy, vx * xx + vy * yx, vx * xy + vy * yy
    if follower.inherits & TURN:
        vx, vy = vx + leader.spin * y, vy - leader.spin * x
    return x + leader.x, y + leader.y, vx + leader.vx, vy + leader.vy


@inline
def to_world_axes(follower: Follower, leader: Pose, x: float, y: float) -> tuple[float, float]:
    """The vector in the world that one of a follower's own stands for."""
    xx, xy, yx, yy = _axes_of(follower, leader)
    return x * xx + y * yx, x * xy + y * yy


@inline
def to_own_axes(follower: Follower, leader: Pose, x: float, y: float) -> tuple[float, float]:
    """The inverse of `to_world_axes`. A leader of no size is taken at its size at rest."""
    across, up = growth_of(follower, leader)
    if follower.inherits & TURN:
        x, y = rotated(x, y, -leader.sin, leader.cos)
    x, y = x / across if abs(across) > 1e-15 else x, y / up if abs(up) > 1e-15 else y
    return rotated(x, y, follower.rest_sin, follower.rest_cos) if follower.inherits & TURN else (x, y)


@inline
def to_local(follower: Follower, leader: Pose, x: float, y: float) -> tuple[float, float]:
    """The offset at which a follower is at a point in the world."""
    return to_own_axes(follower, leader, x - leader.x, y - leader.y)
