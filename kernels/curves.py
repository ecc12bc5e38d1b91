"""The factory that turns a curve's formulas into its kernel."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from shoal.kernels.compiler import Compiled, pending
from shoal.kernels.lanes import (
    DOUBLE,
    WIDTH,
    WORD,
    Lanes,
    Real,
    Ref,
    alike,
    constant,
    either,
    joined,
    repeat,
    traced,
    tracing,
)
from shoal.kernels.layout import LEAF_PLANES, POINT, POSITIONS, REVERSED, SHAPE, Job
from shoal.kernels.maths import clamp

Pair = tuple[Real, Real]
STEP = 2.0**-22
"""The finite-difference step, in progress. Differences are always taken in float64."""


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
    wide: ClassVar[tuple[str, ...]] = ()
    """Fields kept as float64: a frequency, whose rounding a long phase would magnify, or an address."""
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
    tangent: ClassVar[Callable[[Real, Any], Pair] | None] = None
    """The derivative of `point`, if known."""
    code: ClassVar[Compiled]

    shape: ClassVar[Callable[..., Shape]]
    """shape(start, *operands). `start.x` and `.y` are the entity's place if absolute, else 0."""
    point: ClassVar[Callable[[Real, Any], Pair]]
    """point(u, fields), as an offset."""

    @classmethod
    def operand_count(cls) -> int:
        """How many numbers `shape` takes."""
        return len(inspect.signature(cls.shape).parameters) - 1


def tiles(job: Any) -> Iterator[tuple[Real, Any, Any]]:
    """Loop over a block: each tile's first lane in the scratch arrays, and its narrow and wide planes."""
    leaf, wide, stride = job.leaf, job.wide, job.kind.stride
    for index in repeat(((job.count + (WIDTH - 1)).to(DOUBLE) * (1 / WIDTH)).to(stride.element)):
        offset = index * stride
        yield index * WIDTH, leaf.shifted(offset, width=WIDTH), wide.shifted(offset, width=WIDTH)


def narrow_planes(leaf: Any) -> Any:
    """A leaf's float32 planes as an array, in which plane p starts at p * WIDTH."""
    return leaf.shifted(layout=leaf.layout.fields["pace"].layout)


def _planes(curve: type[Curve], leaf: Any, wide: Any) -> Iterator[tuple[str, Any, int]]:
    for planes, first, names in ((narrow_planes(leaf), LEAF_PLANES, curve.narrow), (wide, 1, curve.wide)):
        for plane, name in enumerate(names, first):
            yield name, planes, plane * WIDTH


def _fields(curve: type[Curve], leaf: Any, wide: Any, single: bool) -> Fields:
    loaded = {name: planes[index] for name, planes, index in _planes(curve, leaf, wide)}
    return Fields(**{name: value if single else value.to(DOUBLE) for name, value in loaded.items()})


def _evaluate(curve: type[Curve], u: Real, fields: Fields, exact: bool, outward: Real) -> list[Real]:
    """Point and tangent. Differences are central where that is safe, else outgoing until the end."""
    if exact and curve.tangent:
        return [*curve.point(u, fields), *curve.tangent(u, fields)]
    if curve.smooth:
        (x0, y0), (x1, y1) = curve.point(u - STEP, fields), curve.point(u + STEP, fields)
        return [(x0 + x1) * 0.5, (y0 + y1) * 0.5, (x1 - x0) * (0.5 / STEP), (y1 - y0) * (0.5 / STEP)]
    ahead = u + outward * STEP
    sign = np.where((ahead < 0) | (ahead > 1), -outward, outward)
    (x0, y0), (x1, y1) = curve.point(u, fields), curve.point(u + sign * STEP, fields)
    return [x0, y0, (x1 - x0) * (sign * (1 / STEP)), (y1 - y0) * (sign * (1 / STEP))]


def _extended(
    curve: type[Curve], u: Real, fields: Fields, exact: bool, outward: Real, eased: bool
) -> list[Real]:
    """`_evaluate` at any progress, which an ease may have taken outside [0, 1]."""
    if not curve.steers:
        return [*curve.point(u, fields), 0.0, 0.0]
    if curve.periodic or not eased:
        return _evaluate(curve, u, fields, exact, outward)
    inside = clamp(u, 0.0, 1.0)
    x, y, vx, vy = _evaluate(curve, inside, fields, exact, outward)
    beyond = u - inside
    return [np.where(beyond == 0, x, x + vx * beyond), np.where(beyond == 0, y, y + vy * beyond), vx, vy]


def _outward(job: Any) -> Real:
    return np.where(job.kind.flags & REVERSED, -1.0, 1.0)


def _shape(curve: type[Curve], job: Any) -> None:
    start = Fields(x=job.x, y=job.y, member=job.member.to(DOUBLE))
    shape = curve.shape(start, *(job.operands[i] for i in range(curve.operand_count())))
    for name, planes, index in _planes(curve, job.leaf, job.wide):
        planes[index] = getattr(shape.fields, name)
    first, last = (curve.point(constant(u), shape.fields) for u in (0, 1))
    if shape.pace is None:
        marks = [first, *(curve.point(constant(u), shape.fields) for u in (0.37, 0.71)), last]
        chords = [abs(a[0] - b[0]) + abs(a[1] - b[1]) for a, b in zip(marks, marks[1:], strict=False)]
        shape.pace = sum(np.fmax(chord, 1e-20) for chord in chords)
    home = shape.home or (start.x, start.y)
    job.home_x, job.home_y = home
    job.first_x, job.first_y = first
    job.x, job.y = (shape.goal[0] - home[0], shape.goal[1] - home[1]) if shape.goal else last
    job.goal_x, job.goal_y = shape.goal or (home[0] + last[0], home[1] + last[1])
    job.pace, job.pieces = shape.pace, shape.pieces


def _point(curve: type[Curve], job: Any) -> None:
    fields = _fields(curve, job.leaf, job.wide, single=False)
    for finite in either(job.finite) if curve.tangent else [True]:
        job.x, job.y, job.vx, job.vy = _extended(curve, job.at, fields, not finite, _outward(job), eased=True)


def _block(curve: type[Curve], job: Any, exact: bool, eased: bool) -> None:
    single = (exact and curve.tangent is not None) or not curve.steers
    outputs = [array.shifted(width=WIDTH) for array in (job.xs, job.ys, job.vxs, job.vys)]
    progress, outward = job.u.shifted(width=WIDTH), _outward(job)
    with tracing(single=single and bool(curve.narrow), exact=False):
        for lane, leaf, wide in tiles(job):
            results = _extended(
                curve, progress[lane], _fields(curve, leaf, wide, single), exact, outward, eased
            )
            for output, result in zip(outputs, results, strict=True):
                output[lane] = result


def _serve(curve: type[Curve], job: Any) -> None:
    for single_leaf in either(job.op <= POINT):
        if single_leaf:
            for starting in either(job.op == SHAPE):
                (_shape if starting else _point)(curve, job)
            continue
        for exact in either((job.op == POSITIONS) | (job.finite == 0)) if curve.tangent else [False]:
            for eased in either(job.kind.stage_count) if exact and not curve.periodic else [True]:
                _block(curve, job, exact, eased)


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
    pending.append(build(curve, Path(inspect.getfile(curve)).read_text(encoding="utf-8")))
    return curve


def like(value: Real, model: Real) -> Lanes:
    """`value` in the precision of `model`: how a formula narrows u before arithmetic on it alone."""
    return alike(value, model)[0]


def cubics_at(address: Real, t: Real) -> list[Lanes]:
    """Four cubics at t, from float64 coefficients at each lane's address: four of 1, four of t, and so on."""
    results = []
    for place, share in zip(address.to(WORD).split(), alike(t, address)[0].split(), strict=True):
        powers = Ref.to(place, Job.layout.fields["u"].layout).shifted(width=4)
        results.append((((powers[12] * share + powers[8]) * share + powers[4]) * share + powers[0]).split())
    return [joined(list(lanes)) for lanes in zip(*results, strict=True)]
