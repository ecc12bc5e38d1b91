"""The walls of a `Confine`: folding a position that has passed them back inside.

A fold depends only on where the entity would otherwise be, so it holds at any moment. Now and then it is made part of
the bases; see `free.fold_bases`.
"""

import math

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import clamp, floor, greater
from shoal.kernels.reactive.records import CONFINE, TRAIL, Walls
from shoal.kernels.storage.pools import parameters_in
from shoal.kernels.storage.records import POSITION
from shoal.kernels.storage.runs import behaviour_of, channel_of, first_fiber, next_fiber, offset_of, pool_of
from shoal.kernels.world import Cursor

_MOST_BOUNCES = 1000
"""In one fold. After so many the entity rests against the wall."""


@kernel
def walls_besides(c: Cursor, offset: int) -> Walls:
    """Those of the entity's newest Confine, other than that of the fiber at some offset; null if it has none."""
    walls, fiber = at(Walls, 0, 0), first_fiber(c)
    while fiber:
        if behaviour_of(c, fiber) == CONFINE and offset_of(c, fiber) != offset:
            walls = at(Walls, parameters_in(pool_of(c, fiber), fiber.slot), 0)
        fiber = next_fiber(c, fiber)
    return walls


@inline
def walls_of(c: Cursor) -> Walls:
    """Those that hold the entity; null if none do."""
    return walls_besides(c, 0)


@kernel
def is_on_a_path(c: Cursor) -> bool:
    """Whether the entity keeps to a course that is laid down. All of that is folded, so it is mirrored at a wall."""
    fiber = first_fiber(c)
    while fiber and not (channel_of(c, fiber) == POSITION and pool_of(c, fiber).behaviour in (0, TRAIL)):
        fiber = next_fiber(c, fiber)
    return bool(fiber)


@inline
def _sides(walls: Walls, axis: int) -> tuple[float, float]:
    return (walls.bottom, walls.top) if axis else (walls.left, walls.right)


@kernel
def brought_inside(walls: Walls, axis: int, x: float) -> float:
    """Where an entity that is put at a coordinate appears."""
    low, high = _sides(walls, axis)
    if walls.wraps and high > low and not low <= x <= high:
        x -= (high - low) * floor((x - low) / (high - low))
    return float(clamp(x, low, high))


@kernel
def travel_between(walls: Walls, x: float, y: float, to_x: float, to_y: float) -> tuple[float, float]:
    """The shortest way from one point to another, which may be through walls that wrap. The walls may be null."""
    dx, dy = to_x - x, to_y - y
    if walls and walls.wraps:
        width, height = greater(walls.right - walls.left, 1e-300), greater(walls.top - walls.bottom, 1e-300)
        dx, dy = dx - width * floor(dx / width + 0.5), dy - height * floor(dy / height + 0.5)
    return dx, dy


@kernel
def fold(walls: Walls, axis: int, x: float, v: float, a: float) -> tuple[float, float, float]:
    """A coordinate and its velocity, given what they would be with no walls and the acceleration.

    The third result is what the bounces have multiplied a steady velocity by.
    """
    (low, high), restitution, factor = _sides(walls, axis), walls.restitution, 1.0
    if walls.wraps or low <= x <= high:
        return brought_inside(walls, axis, x), v, factor
    if restitution == 1.0 and a == 0.0 and high > low:  # each trip there and back leaves it as it was
        trips = floor((greater(x - high, low - x)) / (2.0 * (high - low)))
        x -= math.copysign(2.0 * (high - low) * trips, x - high)
    for _ in range(_MOST_BOUNCES if high > low else 0):
        if low <= x <= high:
            return x, v, factor
        wall, side = (high, 1.0) if x > high else (low, -1.0)
        depth, speed, pull = (x - wall) * side, v * side, a * side
        if pull < 0.0 or (pull > 0.0 and speed > 0.0):
            impact = math.sqrt(greater(speed * speed - 2.0 * pull * depth, 0.0))
            t = 2.0 * depth / greater(speed + impact, 1e-300)  # since the impact
            if 2.0 * restitution * impact <= greater(1.0 - restitution, 1e-3) * pull * t:  # all its bounces are over
                break
            depth, speed = t * (0.5 * pull * t - restitution * impact), pull * t - restitution * impact
        else:
            depth, speed = -restitution * depth, -restitution * speed if speed > 0.0 else speed
        x, v, factor = wall + depth * side, speed * side + 0.0, -restitution * factor
    return float(clamp(x, low, high)), 0.0, 0.0
