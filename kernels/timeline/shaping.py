"""Filling in a track from its instruction."""

from shoal.kernels.evaluate.geometry import lateral_shift, mapped
from shoal.kernels.evaluate.records import SHAPE
from shoal.kernels.evaluate.scalar import select
from shoal.kernels.hierarchy.frames import rotated
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.intrinsics import bits_of, invoke
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, at, doubles, f64, longs
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import length, lesser
from shoal.kernels.storage.pools import Seat
from shoal.kernels.storage.records import ABSOLUTE, MULTIPLIES, REVERSED, Kind, Pool, Track
from shoal.kernels.timeline.bytecode import Recall, TrackOp
from shoal.kernels.timeline.programs import value_for
from shoal.kernels.world import Cursor


@kernel
def loose_seat(c: Cursor, kind: Kind) -> Seat:
    """Room for a track that is in no pool."""
    tile = c.evaluate.loose_tile
    if tile.count < kind.stride:
        resize(tile, kind.stride)
    return Seat(at(Pool, 0, 0), 0, at(Track, tile.data, 0), doubles(tile.data, 4 * WIDTH * kind.narrows))


@inline
def extra_of(op: TrackOp, plane: int, member: int) -> float:
    """The operand that one of a track's extra planes holds."""
    return value_for(op, op.operands[op.kind.operands + plane - op.kind.extras], member)


@inline
def fill_extra(wide: Array[f64], op: TrackOp, plane: int, member: int) -> None:
    """Give one of a track's extra planes its operand: as an integer, since some are read as those."""
    longs(wide, 0)[plane * WIDTH] = bits_of(extra_of(op, plane, member))


@inline
def shape_track(
    c: Cursor, seat: Seat, op: TrackOp, member: int, x: float, y: float, orientation: Recall
) -> tuple[float, float, float, float]:
    """Fill in a track and select it, for an entity at (x, y). The orientation may be null.

    Gives the travel of one pass, and an absolute track's goal.
    """
    block = c.block
    kind, track, wide, start, outline = op.kind, seat.track, seat.wide, block.start, block.outline
    select(c, seat, kind)
    for i in range(kind.operands):
        start.operands[i] = value_for(op, op.operands[i], member)
    for plane in range(kind.extras, kind.wides):
        fill_extra(wide, op, plane, member)
    matrix = doubles(wide, 8 * WIDTH * kind.matrix)
    if orientation:
        for i in (0, WIDTH):
            sin, cos = orientation.start[0], orientation.start[1]
            matrix[i], matrix[i + 2 * WIDTH] = rotated(matrix[i], matrix[i + 2 * WIDTH], sin, cos)
    if kind.matrix and kind.flags & ABSOLUTE:
        a, b, g, d = matrix[0], matrix[WIDTH], matrix[2 * WIDTH], matrix[3 * WIDTH]
        x, y = x - matrix[4 * WIDTH], y - matrix[5 * WIDTH]
        x, y = (d * x - b * y) / (a * d - b * g), (a * y - g * x) / (a * d - b * g)
        vx, vy = start.vx, start.vy
        start.vx, start.vy = (d * vx - b * vy) / (a * d - b * g), (a * vy - g * vx) / (a * d - b * g)
    block.op, start.member, start.x, start.y = SHAPE, member, x, y
    invoke(kind.curve, block)
    first_x, first_y, last_x, last_y = 0.0, 0.0, outline.last_x, outline.last_y
    goal_x, goal_y, track.pace = outline.goal_x, outline.goal_y, lesser(outline.pace, LARGEST)
    if kind.flags & MULTIPLIES:
        last_x = last_y = 0.0
    if kind.lateral:
        first_x, first_y = lateral_shift(block, 0.0)
        dx, dy = lateral_shift(block, 1.0)
        last_x, last_y, goal_x, goal_y = last_x + dx, last_y + dy, goal_x + dx, goal_y + dy
    if not abs(first_x) + abs(first_y) + abs(last_x) + abs(last_y) < LARGEST:
        # A user's path may fail on the way. Until it does, it plays as though it would come back.
        if not abs(first_x) + abs(first_y) < LARGEST:
            first_x = first_y = 0.0
        last_x, last_y, goal_x, goal_y = first_x, first_y, outline.home_x + first_x, outline.home_y + first_y
    if kind.matrix:
        first_x, first_y = mapped(first_x, first_y, wide, kind.matrix)
        last_x, last_y = mapped(last_x, last_y, wide, kind.matrix)
        goal_x, goal_y = mapped(goal_x, goal_y, wide, kind.matrix)
        goal_x, goal_y = goal_x + matrix[4 * WIDTH], goal_y + matrix[5 * WIDTH]
        track.pace *= length(length(matrix[0], matrix[WIDTH]), length(matrix[2 * WIDTH], matrix[3 * WIDTH]))
    if kind.flags & REVERSED:
        first_x, first_y, last_x, last_y = last_x, last_y, first_x, first_y
    track.end_x, track.end_y = last_x, last_y
    return last_x - first_x, last_y - first_y, goal_x, goal_y
