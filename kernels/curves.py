"""The factory that turns a curve's formulas into its kernel."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from shoal.kernels.jit.compiler import Compiled, pending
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
from shoal.kernels.jit.structs import ANYTHING, WORD
from shoal.kernels.jit.tracing import Ref, either, one_of, prefetch, repeat, traced
from shoal.kernels.layout import (
    ABSOLUTE,
    BLOCK,
    DIFFERENCES,
    LARGEST,
    LEAF_PLANES,
    MANY_TURNS,
    MAX_PLAIN_OPERANDS,
    MIXED,
    POINT,
    QUICK,
    REVERSED,
    SHAPE,
    SHAPES,
    WIDE_PLANES,
    Job,
)
from shoal.kernels.math.elementary import clamp, fixed, fraction, index

Pair = tuple[Real, Real]
PIECE_SIZE = 192
STEP = 2.0**-22
"""The step in progress of a one-sided difference. Differences are always taken in float64."""
_HALF_STEP = 2.0**-30
"""That of a central one: so small that either of its points will do for the position."""


class Fields(SimpleNamespace):
    """What a leaf keeps of its curve, by name."""


@dataclass
class Shape:
    """What `Curve.shape` works out when a leaf starts."""

    fields: Fields
    pace: Real = None
    """The rough size of the tangent; the exact length if the curve is `uniform`. Sampled if not given."""
    goal: Pair | None = None
    """Where an absolute leaf ends. If not given, the curve's last point, taken from `home`."""
    home: Pair | None = None
    """The world point that the curve's (0, 0) stands for. If not given, the entity."""
    pieces: Real = 1.0
    """How many equal parts to measure it in. Corners fall between them."""


class Curve:
    """A shape, as formulas in progress u. Subclass it, and `register` the class for a kernel.

    Formulas use operators and NumPy's ufuncs, and do not branch; see `lanes`.
    """

    narrow: ClassVar[tuple[str, ...]] = ()
    """Fields kept as float32."""
    turns: ClassVar[tuple[str, ...]] = ()
    """Frequencies for `maths.wave`. They are kept as float64 too, as a long phase magnifies rounding."""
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
    is_plain: ClassVar[bool] = False
    """Whether its kernel does SHAPES. `register` sets this."""

    shape: ClassVar[Callable[..., Shape]]
    """shape(start, *operands). `start.x` and `.y` are the entity's place if absolute, else 0."""
    point: ClassVar[Any]
    """point(u, fields), as an offset that is (0, 0) at u = 0."""

    @classmethod
    def operand_count(cls) -> int:
        """How many numbers `shape` takes."""
        return len(inspect.signature(cls.shape).parameters) - 1


def tiles(job: Any, fetch: bool = False) -> Iterator[tuple[Real, Any, Any]]:
    """Loop over a block: each tile's first lane in the scratch arrays, and its narrow and wide planes.

    Three passes `fetch` a third of the next block each, so that it arrives while they are busy with arithmetic.
    """
    leaf, wide, stride, cold, step = job.leaf, job.wide, job.kind.stride, job.cold, job.cold_step
    count = job.count + (WIDTH - 1) >> 3
    if fetch:
        job.cold = cold + step * count
    for tile in repeat(count):
        for line in range(3 * fetch):
            prefetch(Ref.to(cold + tile * step + 64 * line, ANYTHING), keep=False)
        offset = tile * stride
        yield tile * WIDTH, leaf.shifted(offset, width=WIDTH), wide.shifted(offset, width=WIDTH)


def narrow_planes(leaf: Any) -> Any:
    """A leaf's float32 planes as an array, in which plane p starts at p * WIDTH."""
    return leaf.shifted(layout=leaf.layout.fields["pace"].layout)


def _keep(curve: type[Curve], fields: Fields, leaf: Any, wide: Any) -> None:
    for plane, name in enumerate(curve.narrow + curve.turns, LEAF_PLANES):
        narrow_planes(leaf)[plane * WIDTH] = getattr(fields, name)
    for plane, name in enumerate(curve.wide + curve.turns, WIDE_PLANES):
        wide[plane * WIDTH] = getattr(fields, name)


def _fields(curve: type[Curve], leaf: Any, wide: Any, way: int) -> Fields:
    fields = {}
    for plane, name in enumerate(curve.narrow + curve.turns, LEAF_PLANES):
        fields[name] = narrow_planes(leaf)[plane * WIDTH].to(SINGLE if mode().single else DOUBLE)
    for plane, name in enumerate(curve.wide + curve.turns * (way != QUICK), WIDE_PLANES):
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


def sense_of(job: Any) -> Real:
    """-1 for a reversed leaf, and else 1."""
    return np.where(job.kind.flags & REVERSED, -1.0, 1.0)


def _shape(curve: type[Curve], start: Fields, operands: list[Real], leaf: Any, wide: Any) -> tuple[Shape, Pair]:
    """Fill in a leaf's fields. Gives its Shape with nothing left out, and its last point."""
    shape = curve.shape(start, *operands)
    _keep(curve, shape.fields, leaf, wide)
    last = curve.point(constant(1), shape.fields)
    if shape.pace is None:
        marks = [(0.0, 0.0), *(curve.point(constant(u), shape.fields) for u in (0.37, 0.71)), last]
        chords = [abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in itertools.pairwise(marks)]
        shape.pace = sum(np.fmax(chord, 1e-20) for chord in chords)
    home = shape.home = shape.home or (start.x, start.y)
    if shape.goal:
        return shape, (shape.goal[0] - home[0], shape.goal[1] - home[1])
    shape.goal = home[0] + last[0], home[1] + last[1]
    return shape, last


def _shape_one(curve: type[Curve], job: Any) -> None:
    start = Fields(x=job.x, y=job.y, member=job.member.to(DOUBLE))
    operands = [job.operands[i] for i in range(curve.operand_count())]
    shape: Any
    shape, (job.x, job.y) = _shape(curve, start, operands, job.leaf, job.wide)
    (job.home_x, job.home_y), (job.goal_x, job.goal_y) = shape.home, shape.goal
    job.pace, job.pieces = shape.pace, shape.pieces


def _shape_block(curve: type[Curve], job: Any) -> None:
    xs, ys, members, operands = (array.shifted(width=WIDTH) for array in (job.u, job.later, job.members, job.operands))
    absolute = job.kind.flags & ABSOLUTE
    for lane, leaf, wide in tiles(job):
        start = Fields(x=xs[lane], y=ys[lane], member=members[lane].to(DOUBLE))
        shape: Any
        shape, last = _shape(
            curve, start, [operands[i * BLOCK + lane] for i in range(curve.operand_count())], leaf, wide
        )
        (leaf.end_x, leaf.end_y), leaf.pace = last, np.fmin(shape.pace, LARGEST)
        xs[lane], ys[lane] = (np.where(absolute, *ends) for ends in zip(shape.goal, last, strict=True))


def _point(curve: type[Curve], job: Any) -> None:
    fields = _fields(curve, job.leaf, job.wide, POINT)
    for finite in either((job.finite != 0) & ((job.kind.flags & MANY_TURNS) == 0)) if curve.tangent else [True]:
        job.x, job.y, job.vx, job.vy = _extended(curve, job.at, fields, not finite, sense_of(job), eased=True)


def _block(curve: type[Curve], job: Any, way: int, eased: bool) -> None:
    outputs = [array.shifted(width=WIDTH) for array in (job.xs, job.ys, job.vxs, job.vys)]
    progress, outward = (job.narrow_u if way == QUICK else job.u).shifted(width=WIDTH), sense_of(job)
    with tracing(single=way != DIFFERENCES, exact=False):
        for lane, leaf, wide in tiles(job, fetch=True):
            fields = _fields(curve, leaf, wide, way)
            results = _extended(curve, progress[lane], fields, way != DIFFERENCES, outward, eased)
            for output, result in zip(outputs, results if curve.steers else results[:2], strict=False):
                output[lane] = result


_WAYS = {SHAPE: _shape_one, SHAPES: _shape_block, POINT: _point}


def _serve(curve: type[Curve], job: Any) -> None:
    ways = [*[QUICK] * (not curve.wide), SHAPE, POINT, *[SHAPES] * curve.is_plain, *[DIFFERENCES] * curve.steers]
    ways += [] if curve.steers and not curve.tangent else [MIXED]
    for way in one_of(job.op, {way: way for way in ways}):
        if way in _WAYS:
            _WAYS[way](curve, job)
        else:
            for eased in [False] if curve.periodic or way == QUICK else either(job.kind.stage_count):
                _block(curve, job, way, eased)


def build(curve: type[Curve], source: str | None) -> Compiled:
    """A curve's kernel, not yet loaded. It serves a `Job`."""

    @traced
    def serve(job: Job) -> None:
        _serve(curve, job)

    def code(job: Job) -> None:
        serve(job)

    code.__qualname__ = curve.__name__
    curve.code = Compiled(code, source)
    return curve.code


def register(curve: type[Curve]) -> type[Curve]:
    """Have a built-in curve compiled and cached with the other kernels, so never in mid-game."""
    curve.is_plain = curve.operand_count() <= MAX_PLAIN_OPERANDS
    pending.append(build(curve, curve.__module__))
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
        piece, t, offset, layout = index(place), fraction(place), 128, Job.layout.fields["xs"].layout
    else:
        piece = np.floor(place)
        t, offset, layout = place - piece, 0, Job.layout.fields["u"].layout
    results = []
    for start, number, share in zip(table.split(), piece.split(), t.split(), strict=True):
        powers = Ref.to(start.bits(WORD), layout).shifted(number.to(WORD) * PIECE_SIZE + offset, width=4)
        results.append(((powers[12] * share + powers[8]) * share + powers[4]) * share + powers[0])
    return transposed(results)
