"""The factory that turns a curve's formulas into its kernel."""

import inspect
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from shoal.kernels.evaluate.records import DIFFERENCES, MIXED, NARROW, POINT, SHAPE, Block
from shoal.kernels.evaluate.tiles import by_tile, narrow_planes, sense_of, tiles
from shoal.kernels.jit.compiler import Compiled, include
from shoal.kernels.jit.simd import (
    DOUBLE,
    SINGLE,
    WIDTH,
    Lanes,
    Real,
    alike,
    constant,
    joined,
    mode,
    tracing,
    transposed,
)
from shoal.kernels.jit.structs import WORD
from shoal.kernels.jit.tracing import Ref, either, one_of, traced
from shoal.kernels.math.elementary import clamp, fixed, fraction, index
from shoal.kernels.storage.records import MANY_TURNS, TRACK_PLANES, WIDE_PLANES

Pair = tuple[Real, Real]
PIECE_SIZE = 192
STEP = 2.0**-22
"""The step in progress of a one-sided difference. Differences are always taken in float64."""
_HALF_STEP = 2.0**-30
"""That of a central one: so small that either of its points will do for the position."""


class Fields(SimpleNamespace):
    """What a track keeps of its curve, by name."""


@dataclass
class Shape:
    """What `Curve.shape` works out when a track starts."""

    fields: Fields
    pace: Real = None
    """The rough size of the tangent; the exact length if the curve is `uniform`. Sampled if not given."""
    goal: Pair | None = None
    """Where an absolute track ends. If not given, the curve's last point, taken from `home`."""
    home: Pair | None = None
    """The world point that the curve's (0, 0) stands for. If not given, the entity."""
    pieces: Real = 1.0
    """How many equal parts to measure it in. Corners fall between them."""


class Curve:
    """A shape, as formulas in progress u. Subclass it, and `register` the class for a kernel.

    Formulas use operators and NumPy's ufuncs, and do not branch; see `jit.simd`.
    """

    narrow: ClassVar[tuple[str, ...]] = ()
    """Fields kept as float32."""
    turns: ClassVar[tuple[str, ...]] = ()
    """Frequencies for `elementary.wave`. They are kept as float64 too, as a long phase magnifies rounding."""
    wide: ClassVar[tuple[str, ...]] = ()
    """Fields kept as float64. A curve that has any is always given progress as float64."""
    addresses: ClassVar[int] = 0
    """How many of the first operands are addresses that are kept in the first wide fields."""
    periodic: ClassVar[bool] = False
    """Whether overshoot carries on along the formula, not along the end tangent."""
    uniform: ClassVar[bool] = False
    """Whether its speed is constant already."""
    smooth: ClassVar[bool] = True
    """Whether it has no corners and its formula holds a little outside [0, 1]."""
    steers: ClassVar[bool] = True
    """Whether anything asks for its tangent."""
    tangent: ClassVar[Any] = None
    """tangent(u, fields): the derivative of `point`, if known."""
    code: ClassVar[Compiled]

    shape: ClassVar[Callable[..., Shape]]
    """shape(start, *operands). `start.x` and `.y` are the entity's place if absolute, else 0."""
    point: ClassVar[Any]
    """point(u, fields), as an offset that is (0, 0) at u = 0."""

    @classmethod
    def operand_count(cls) -> int:
        """How many numbers `shape` takes."""
        return len(inspect.signature(cls.shape).parameters) - 1


def _keep(curve: type[Curve], fields: Fields, track: Any, wide: Any) -> None:
    for plane, name in enumerate(curve.narrow + curve.turns, TRACK_PLANES):
        narrow_planes(track)[plane * WIDTH] = getattr(fields, name)
    for plane, name in enumerate(curve.wide + curve.turns, WIDE_PLANES):
        wide[plane * WIDTH] = getattr(fields, name)


def _fields(curve: type[Curve], track: Any, wide: Any, op: int) -> Fields:
    fields = {}
    for plane, name in enumerate(curve.narrow + curve.turns, TRACK_PLANES):
        fields[name] = narrow_planes(track)[plane * WIDTH].to(SINGLE if mode().single else DOUBLE)
    for plane, name in enumerate(curve.wide + curve.turns * (op != NARROW), WIDE_PLANES):
        lanes = [wide.shifted(width=1)[plane * WIDTH + lane] for lane in range(wide.width)]
        narrow = fields.get(name)
        is_address = plane - WIDE_PLANES < curve.addresses
        fields[name] = joined(lanes) if is_address else wide[plane * WIDTH]  # addresses are used lane by lane
        fields[name].narrow = narrow if mode().single else None
    return Fields(**fields)


def _evaluate(curve: type[Curve], u: Real, fields: Fields, exact: bool, outward: Real) -> list[Real]:
    """Point and tangent. Differences are central where that is safe, else outgoing until the end."""
    if exact and curve.tangent:
        return [*curve.point(u, fields), *curve.tangent(u, fields)]
    if curve.smooth:
        half = STEP if u.width == 1 else _HALF_STEP  # a leader's rate of turn needs the less noisy one
        (x0, y0), (x1, y1) = curve.point(u - half, fields), curve.point(u + half, fields)
        dx, dy = (change if u.width == 1 else change.to(SINGLE) for change in (x1 - x0, y1 - y0))
        x, y = curve.point(u, fields) if u.width == 1 else (x0, y0)
        return [x, y, dx * (0.5 / half), dy * (0.5 / half)]
    step = np.where(abs(u + (outward * STEP - 0.5)) > 0.5, -outward * STEP, outward * STEP)
    (x0, y0), (x1, y1) = curve.point(u, fields), curve.point(u + step, fields)
    scale = step * (1 / STEP**2)
    return [x0, y0, (x1 - x0) * scale, (y1 - y0) * scale]


def _extended(curve: type[Curve], u: Real, fields: Fields, exact: bool, outward: Real, eased: bool) -> list[Real]:
    """`_evaluate` at any progress, which an ease may have taken outside [0, 1]."""
    if not curve.steers:
        return [*curve.point(u, fields), 0.0, 0.0]
    if curve.periodic or not eased:
        return _evaluate(curve, u, fields, exact, outward)
    inside = clamp(u, 0.0, 1.0)
    x, y, vx, vy = _evaluate(curve, inside, fields, exact, outward)
    beyond = u - inside
    return [np.where(beyond == 0, x, x + vx * beyond), np.where(beyond == 0, y, y + vy * beyond), vx, vy]


def _shape(curve: type[Curve], block: Any) -> None:
    """Fill in a track's fields, and work out whatever its `Shape` leaves out."""
    start = Fields(
        x=block.start.x, y=block.start.y, vx=block.start.vx, vy=block.start.vy, member=block.start.member.to(DOUBLE)
    )
    shape = curve.shape(start, *(block.start.operands[i] for i in range(curve.operand_count())))
    _keep(curve, shape.fields, block.track, block.wide)
    last, home, outline = curve.point(constant(1), shape.fields), shape.home or (start.x, start.y), block.outline
    if shape.pace is None:
        points = [(0.0, 0.0), *(curve.point(constant(u), shape.fields) for u in (0.37, 0.71)), last]
        chords = [abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in itertools.pairwise(points)]
        shape.pace = sum(np.fmax(chord, 1e-20) for chord in chords)
    outline.home_x, outline.home_y = home
    outline.goal_x, outline.goal_y = shape.goal or (home[0] + last[0], home[1] + last[1])
    outline.last_x, outline.last_y = (shape.goal[0] - home[0], shape.goal[1] - home[1]) if shape.goal else last
    outline.pace, outline.pieces = shape.pace, shape.pieces


def _point(curve: type[Curve], block: Any) -> None:
    fields, point = _fields(curve, block.track, block.wide, POINT), block.point
    by_differences = (block.finite != 0) & ((block.kind.flags & MANY_TURNS) == 0)
    for finite in either(by_differences) if curve.tangent and curve.steers else [True]:
        point.x, point.y, point.vx, point.vy = _extended(curve, point.u, fields, not finite, sense_of(block), True)


def _whole_block(curve: type[Curve], block: Any, op: int, eased: bool) -> None:
    outputs = by_tile(block.xs, block.ys, block.vxs, block.vys)
    (progress,), outward = by_tile(block.narrow_u if op == NARROW else block.u), sense_of(block)
    with tracing(single=op != DIFFERENCES, exact=False):
        for lane, track, wide in tiles(block, prefetches=True):
            fields = _fields(curve, track, wide, op)
            results = _extended(curve, progress[lane], fields, op != DIFFERENCES, outward, eased)
            for output, result in zip(outputs, results if curve.steers else results[:2], strict=False):
                output[lane] = result


def _serve(curve: type[Curve], block: Any) -> None:
    """Branch to the code for the block's op. An op that the curve does not have falls to the last."""
    ops = [*[NARROW] * (not curve.wide), SHAPE, POINT, *[DIFFERENCES] * curve.steers]
    ops += [] if curve.steers and not curve.tangent else [MIXED]
    for op in one_of(block.op, {op: op for op in ops}):
        if op == SHAPE:
            _shape(curve, block)
        elif op == POINT:
            _point(curve, block)
        else:
            for eased in [False] if curve.periodic or op == NARROW else either(block.kind.warp_count):
                _whole_block(curve, block, op, eased)


def build(curve: type[Curve], source: str | None) -> Compiled:
    """A curve's kernel, not yet loaded. It serves a `Block`."""

    @traced
    def serve(block: Block) -> None:
        _serve(curve, block)

    def code(block: Block) -> None:
        serve(block)

    code.__qualname__ = curve.__name__
    curve.code = Compiled(code, source)
    return curve.code


def register(curve: type[Curve]) -> type[Curve]:
    """Have a built-in curve compiled and cached with the other kernels, so never in mid-game."""
    include(build(curve, curve.__module__))
    return curve


def like(value: Real, model: Real) -> Real:
    """`value` in the precision of `model`: how a formula narrows u before doing much with it alone."""
    return alike(value, model)[0]


def cubics_at(table: Real, place: Real) -> list[Lanes]:
    """Four cubics from a table whose address is the bits of `table`, at a place counted in pieces.

    A piece is four float64 coefficients of 1, four of t, and so on, then the same sixteen as float32.
    """
    if mode().single:
        place = fixed(place)
        piece, t, offset, layout = index(place), fraction(place), 128, Block.layout.fields["xs"].layout
    else:
        piece = np.floor(place)
        t, offset, layout = place - piece, 0, Block.layout.fields["u"].layout
    results = []
    for start, number, share in zip(table.split(), piece.split(), t.split(), strict=True):
        powers = Ref.to(start.bits(WORD), layout).shifted(number.to(WORD) * PIECE_SIZE + offset, width=4)
        results.append(((powers[12] * share + powers[8]) * share + powers[4]) * share + powers[0])
    return transposed(results)
