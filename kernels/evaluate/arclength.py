"""Measuring a curve, for the lookup table that turns a share of its length into progress along it."""

from shoal.kernels.evaluate.curves import STEP
from shoal.kernels.evaluate.geometry import point_on_curve
from shoal.kernels.evaluate.records import Block
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.jit.structs import Vec
from shoal.kernels.math.elementary import clamp, length, lesser
from shoal.kernels.math.lookup import Knot
from shoal.kernels.storage.records import MARGINS

_SLACK = 1.5e-5
"""The error allowed in a position, as a share of the length."""
_MOST_KNOTS = 1 << 20
_MOST_MARGIN = 64
"""Pieces measured past each end."""


@kernel
def _speed(block: Block, u: float) -> float:
    point = point_on_curve(block, u)
    return float(clamp(length(point.vx, point.vy), 0.0, 1e30))


@inline
def _set_knot(knot: Knot, start: float, value: float, slope: float, bend: float) -> None:
    knot.start, knot.value, knot.slope, knot.bend = start, value, slope, bend


@kernel
def measure(block: Block, knots: Vec[Knot]) -> float:
    """The length of the track that has just been shaped. It fills `knots` for its table.

    Each piece is walked with a step that halves until five speeds lie near a level line.
    """
    pieces = int(clamp(block.outline.pieces, 1.0, _MOST_KNOTS))
    estimate = 0.0
    for piece in range(2 * pieces):
        estimate += _speed(block, (piece + 0.382) / (2 * pieces)) / (2 * pieces)
    margin = int(lesser(pieces, _MOST_MARGIN)) if block.kind.flags & MARGINS else 0
    total, before, size = 0.0, 0.0, 0.0
    knots.count = 0
    push(knots)
    for piece in range(-margin, pieces + margin):
        done, step = 0.0, 1.0
        while done < 1.0:
            u, span = (piece + done) / pieces, step / pieces
            inset = lesser(1.5 * STEP, 0.1 * span)  # keeps differences off the corners
            a = _speed(block, u + inset)
            vx, vy, point = block.point.vx, block.point.vy, block.point
            e = _speed(block, u + span - inset)
            turn = abs(vx * point.vy - vy * point.vx) / (a * e + 1e-300) + (vx * point.vx + vy * point.vy < 0.0)
            b, m, d = _speed(block, u + 0.25 * span), _speed(block, u + 0.5 * span), _speed(block, u + 0.75 * span)
            mean = (7.0 * (a + e) + 32.0 * (b + d) + 12.0 * m) / 90.0 + 1e-300
            gain = clamp((e - a + 4.0 * (d - b)) / (6.0 * mean), -1.0, 1.0)
            crooked = (abs(a + e - 2.0 * m) + abs(a - e - 2.0 * (b - d))) / 3.0 + abs(b + d - 2.0 * m)
            error = 0.06 * crooked / mean + 0.25 * gain * gain  # in position, as a share of this stretch
            rough = error * mean * span > _SLACK * estimate or error * (turn + 0.03) > 1.5e-3
            if rough and step > 1e-4 and mean > 1e-9 * estimate and knots.count < _MOST_KNOTS:
                step *= 0.5
                continue
            if mean * span > 1e-12 * estimate + 1e-200:
                index = push(knots)
                _set_knot(knots[index], total, u, (1.0 + gain) / mean, -gain / (mean * mean * span))
                total += mean * span
            done += step
            if done % (2.0 * step) == 0.0:
                step *= 2.0
        if piece < 0:
            before = total
        elif piece < pieces:
            size = total - before
    if size == 0.0:
        resize(knots, 1)
        _set_knot(knots[0], 1.0, 0.0, 1.0, 0.0)
        return 0.0
    last = push(knots)
    for side in range(2):
        u = side + (2 * side - 1) * margin / pieces
        speed = 0.0 if margin else _speed(block, u)  # with no end tangent to follow, the mean speed serves
        _set_knot(knots[side * last], side * total, u, 1.0 / (speed if speed > 1e-4 * size else size), 0.0)
    for i in range(knots.count):
        knot = knots[i]
        _set_knot(knot, 1.0 + (knot.start - before) / size, knot.value, knot.slope * size, knot.bend * size * size)
    return size
