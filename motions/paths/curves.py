"""The built-in paths that have a closed form. Each block is one curve: its formulas, then its motion."""

from typing import Any, Unpack

import numpy as np

from shoal.kernels.evaluate.curves import Curve, Fields, Pair, Shape, like, register
from shoal.kernels.jit.simd import Real
from shoal.kernels.math.elementary import TAU, sincos, turned, wave
from shoal.motions.compile import plans
from shoal.motions.compile.lines import Line
from shoal.motions.paths.path import MOST_TURNS, Path, PathOptions
from shoal.motions.values import checks
from shoal.motions.values.checks import Number, NumberLike, Point, PointLike


def _turns(name: str, value: NumberLike) -> Number:
    return checks.number(name, value, -MOST_TURNS, MOST_TURNS)


def _quarters(turns: Real) -> Real:
    return np.ceil(4 * abs(turns))


class MoveBy(Path):
    """A straight line by an offset."""

    def __init__(self, d: NumberLike | None, by: PointLike, **options: Unpack[PathOptions]) -> None:
        super().__init__(d, {"by": checks.point("by", by)}, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        self._curve, self._operands = Line, arguments["by"]


class MoveTo(Path):
    """A straight line to a world point."""

    def __init__(self, d: NumberLike | None, to: PointLike, **options: Unpack[PathOptions]) -> None:
        super().__init__(d, {"to": checks.point("to", to)}, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        self._curve, self._operands, self._absolute = Line, arguments["to"], True


@register
class CircleCurve(Curve):
    narrow, turns = ("x", "y"), ("turns",)
    periodic = uniform = True

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, share: Real, turns: Real) -> Shape:
        center = Fields(x=(x - start.x) * share, y=(y - start.y) * share, turns=turns)
        return Shape(center, pace=TAU * abs(turns) * np.hypot(center.x, center.y))

    @staticmethod
    def point(u: Real, center: Fields) -> Pair:
        sin, vers = wave(center.turns, u)
        return center.x * vers + center.y * sin, center.y * vers - center.x * sin

    @staticmethod
    def tangent(u: Real, center: Fields) -> Pair:
        x, y = CircleCurve.point(u, center)
        rate = TAU * like(center.turns, x)
        return rate * (center.y - y), rate * (x - center.x)


class Circle(Path):
    """Round `center`, or through the `opposite` point, starting at the entity.

    `turns` run anticlockwise, and may be negative or fractional.
    """

    def __init__(
        self,
        d: NumberLike | None,
        center: PointLike | None = None,
        turns: NumberLike = 1,
        *,
        opposite: PointLike | None = None,
        **options: Unpack[PathOptions],
    ) -> None:
        if (center is None) == (opposite is None):
            raise ValueError("Circle needs exactly one of center= and opposite=")
        name, given = ("center", center) if opposite is None else ("opposite", opposite)
        super().__init__(d, {name: checks.point(name, given), "turns": _turns("turns", turns)}, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        point, share = (arguments["center"], 1.0) if "center" in arguments else (arguments["opposite"], 0.5)
        self._turns = arguments["turns"]
        self._curve, self._operands = CircleCurve, (*point, share, self._turns)
        if self._absolute:
            self._outcome = plans.RETURNS if checks.is_whole(self._turns) else plans.DEPENDS


@register
class EllipseCurve(Curve):
    """Kept as two conjugate radii: to the starting point, and to the point a quarter turn on."""

    narrow, turns = ("ax", "ay", "bx", "by"), ("turns",)
    periodic = True

    @staticmethod
    def shape(start: Fields, a: Real, b: Real, turns: Real, phase: Real, tilt: Real, x: Real, y: Real) -> Shape:
        sin, cos = sincos(phase)
        (ax, ay), (bx, by) = turned(a * cos, b * sin, tilt), turned(-a * sin, b * cos, tilt)
        pace = TAU * abs(turns) * np.fmax(abs(a), abs(b))
        fields = Fields(ax=ax, ay=ay, bx=bx, by=by, turns=turns)
        return Shape(fields, pace, home=(x + ax, y + ay), pieces=_quarters(turns))

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        sin, vers = wave(p.turns, u)
        return p.bx * sin - p.ax * vers, p.by * sin - p.ay * vers

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        sin, vers = wave(p.turns, u)
        rate, cos = TAU * like(p.turns, vers), 1 - vers
        return rate * (p.bx * cos - p.ax * sin), rate * (p.by * cos - p.ay * sin)


class Ellipse(Path):
    """Round an ellipse with `radii` (a, b), from `phase` turns past +x, tilted clockwise by `tilt` degrees.

    It starts at the entity, unless `center` is given: then the entity is put on the ellipse round that point.
    """

    def __init__(
        self,
        d: NumberLike | None,
        radii: PointLike,
        turns: NumberLike = 1,
        phase: NumberLike = 0,
        tilt: NumberLike = 0,
        center: PointLike | None = None,
        **options: Unpack[PathOptions],
    ) -> None:
        arguments = {
            "radii": checks.point("radii", radii),
            "turns": _turns("turns", turns),
            "phase": checks.number("phase", phase),
            "tilt": checks.number("tilt", tilt),
            "center": None if center is None else checks.point("center", center),
        }
        super().__init__(d, arguments, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        radii, self._turns, phase, tilt, center = arguments.values()
        self._curve, self._operands = (EllipseCurve, (*radii, self._turns, phase, tilt, *(center or (0.0, 0.0))))
        self._absolute, self._anchored = self._absolute and center is not None, True
        if center and not self._absolute:
            self._entry = Point(*EllipseCurve.shape(Fields(), *self._operands).home or ())


@register
class SineCurve(Curve):
    narrow, turns = ("x", "y", "side_x", "side_y"), ("waves",)
    periodic = True

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, amplitude: Real, waves: Real) -> Shape:
        dx, dy = x - start.x, y - start.y
        reach = np.hypot(dx, dy)
        side_x = np.where(reach > 0, -dy / reach, 0.0) * amplitude
        side_y = np.where(reach > 0, dx / reach, 1.0) * amplitude
        sway = sincos(waves)[0]
        return Shape(
            Fields(x=dx, y=dy, side_x=side_x, side_y=side_y, waves=waves),
            pace=reach + TAU * abs(waves * amplitude),
            goal=(x + side_x * sway, y + side_y * sway),
            pieces=_quarters(waves),
        )

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        sin, _ = wave(p.waves, u)
        return p.x * u + p.side_x * sin, p.y * u + p.side_y * sin

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        _, vers = wave(p.waves, u)
        sway = TAU * like(p.waves, vers) * (1 - vers)
        return p.x + p.side_x * sway, p.y + p.side_y * sway


class Sine(Path):
    """Along `by`, swaying first to the left (or up, if `by` is zero) by `amplitude`, `waves` times."""

    def __init__(
        self,
        d: NumberLike | None,
        by: PointLike,
        amplitude: NumberLike,
        waves: NumberLike = 1,
        **options: Unpack[PathOptions],
    ) -> None:
        arguments = {
            "by": checks.point("by", by),
            "amplitude": checks.number("amplitude", amplitude),
            "waves": _turns("waves", waves),
        }
        super().__init__(d, arguments, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        by, amplitude, self._turns = arguments.values()
        self._curve, self._operands = SineCurve, (*by, amplitude, self._turns)
        if self._absolute and not checks.is_whole(2 * self._turns):
            self._outcome = plans.DEPENDS


@register
class CycloidCurve(Curve):
    """(rim_x, rim_y) is from the wheel's hub to the point on its rim, at the start."""

    narrow, turns = ("x", "y", "rim_x", "rim_y"), ("rolls",)
    periodic = True

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, radius: Real, rolls: Real, phase: Real, rolling: Real) -> Shape:
        x = x + rolling * TAU * radius * rolls
        (sin, cos), (last_sin, last_cos) = (sincos(phase), sincos(phase - np.rint(phase) + (rolls - np.rint(rolls))))
        closed = rolls == np.rint(rolls)
        return Shape(
            Fields(x=x - start.x, y=y - start.y, rim_x=-radius * sin, rim_y=-radius * cos, rolls=rolls),
            pace=np.hypot(x - start.x, y - start.y) + TAU * abs(radius * rolls),
            goal=(
                np.where(closed, x, x + radius * (sin - last_sin)),
                np.where(closed, y, y + radius * (cos - last_cos)),
            ),
            pieces=_quarters(rolls),
        )

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        sin, vers = wave(p.rolls, u)
        return p.x * u - p.rim_x * vers + p.rim_y * sin, p.y * u - p.rim_y * vers - p.rim_x * sin

    @staticmethod
    def tangent(u: Real, p: Fields) -> Pair:
        sin, vers = wave(p.rolls, u)
        rate, cos = TAU * like(p.rolls, vers), 1 - vers
        return p.x + rate * (p.rim_y * cos - p.rim_x * sin), p.y - rate * (p.rim_y * sin + p.rim_x * cos)


class Cycloid(Path):
    """A point on the rim of a wheel that rolls right, starting `phase` turns from the bottom.

    `by` is how far the hub goes instead, which gives a trochoid: loops if it is shorter, waves if longer.
    """

    def __init__(
        self,
        d: NumberLike | None,
        radius: NumberLike,
        rolls: NumberLike = 1,
        phase: NumberLike = 0,
        by: PointLike | None = None,
        **options: Unpack[PathOptions],
    ) -> None:
        arguments = {
            "radius": checks.number("radius", radius),
            "rolls": _turns("rolls", rolls),
            "phase": checks.number("phase", phase),
            "by": None if by is None else checks.point("by", by),
        }
        super().__init__(d, arguments, **options)

    def _build(self, arguments: dict[str, Any]) -> None:
        radius, self._turns, phase, by = arguments.values()
        self._curve = CycloidCurve
        self._operands = (*(by or (0.0, 0.0)), radius, self._turns, phase, float(by is None))
        self._absolute = self._absolute and by is not None
