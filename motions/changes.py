"""Motions that are not paths: turning, scaling, fading, tinting, jumping, blinking and shaking."""

from typing import Any

import numpy as np

from shoal.kernels.evaluate.curves import Curve, Fields, Pair, Shape, register
from shoal.kernels.jit.simd import Real
from shoal.kernels.math.elementary import cycle, sincos, wave
from shoal.kernels.storage import records
from shoal.motions.compile import plans
from shoal.motions.compile.lines import Ramp
from shoal.motions.compile.plans import Plan, Track, turn_flags
from shoal.motions.motion import Motion
from shoal.motions.paths.path import MOST_TURNS
from shoal.motions.traits import Traits
from shoal.motions.values import checks
from shoal.motions.values.checks import ColorLike, Number, NumberLike, Point, PointLike
from shoal.motions.values.spelling import quoted


class Change(Motion):
    """A motion of one or more channels, each along a curve."""

    _absolute = False
    _curve: type[Curve] = Ramp
    _flags = 0

    def __init__(self, d: NumberLike, tracks: dict[int | str, tuple[Number, ...]], **arguments: Any) -> None:
        duration = checks.number("the duration d", d, 0)
        self._keep(duration, d=duration, **arguments)
        self._tracks = tracks
        if self._absolute or len(tracks) > 1:
            name = type(self).__name__ if self._absolute and records.VISIBLE not in tracks else ""
            count, placed = len(tracks), self._absolute and records.POSITION in tracks
            self._traits = Traits(count, count, count, takes=self._absolute, placed=placed, one_way=name)

    def _track(self, channel: int | str, operands: tuple[Number, ...]) -> Track:
        flags = self._flags | records.ABSOLUTE * self._absolute
        return Track(self._curve, channel, flags, self._duration, self._duration, operands, memory=object())

    def _plan(self) -> Plan:
        return plans.fork([self._track(*item) for item in self._tracks.items()])


class RotateBy(Change):
    """Turn clockwise by some degrees."""

    def __init__(self, d: NumberLike, degrees: NumberLike) -> None:
        checked = checks.number("degrees", degrees)
        super().__init__(d, {records.ANGLE: (checked, 0.0)}, degrees=checked)


@register
class ShortTurn(Ramp):
    @staticmethod
    def shape(start: Fields, x: Real, y: Real) -> Shape:
        whole_turns = 360 * np.rint((x - start.x) / 360)
        shape = Ramp.shape(Fields(x=start.x + whole_turns, y=start.y), x, y)
        shape.home = (start.x + whole_turns, start.y)
        return shape


class RotateTo(Change):
    """Turn to an angle: the short way round, or, if not `shortest`, through every degree between."""

    _absolute = True

    def __init__(self, d: NumberLike, degrees: NumberLike, shortest: bool = True) -> None:
        checked, shortest = checks.number("degrees", degrees), checks.flag("shortest", shortest)
        self._curve, self._flags = (ShortTurn, records.SHORTEST) if shortest else (Ramp, 0)
        super().__init__(d, {records.ANGLE: (checked, 0.0)}, degrees=checked, shortest=shortest)


def _scales(name: str, x: NumberLike | PointLike, y: NumberLike | None) -> tuple[Point, dict[str, Any]]:
    """A value for each axis, and the arguments as they print."""
    if y is None and checks.is_pair(x):
        both = checks.point(name, x)
        return both, {name: both}
    across = checks.number(name, x)
    up = None if y is None else checks.number("y", y)
    return Point(across, across if up is None else up), {name: across, "y": up}


@register
class FactorCurve(Curve):
    """A factor that goes linearly from one pair to another.

    Each end keeps its own digits, however far apart they are.
    """

    narrow = ("first_x", "first_y", "last_x", "last_y")
    periodic, steers = True, False

    @staticmethod
    def shape(start: Fields, first_x: Real, first_y: Real, last_x: Real, last_y: Real) -> Shape:
        return Shape(Fields(first_x=first_x, first_y=first_y, last_x=last_x, last_y=last_y), 0.0)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        return p.first_x * (1 - u) + p.last_x * u, p.first_y * (1 - u) + p.last_y * u


class ScaleBy(Change):
    """Multiply the scale by a factor that goes linearly from 1. `y`, or a tuple (x, y), scales the axes apart."""

    _curve = FactorCurve
    _flags = records.MULTIPLIES

    def __init__(self, d: NumberLike, factor: NumberLike | PointLike, y: NumberLike | None = None) -> None:
        factors, arguments = _scales("factor", factor, y)
        # The base takes the whole factor at the start, so 0 is kept as something that can be divided by.
        self._factor = Point(*(checks.frozen(np.where(abs(k) < 1e-20, 1e-20, k)) for k in factors))
        super().__init__(d, {records.SCALE: (1 / self._factor.x, 1 / self._factor.y, 1.0, 1.0)}, **arguments)

    def _track(self, channel: int | str, operands: tuple[Number, ...]) -> Track:
        return super()._track(channel, operands)._replace(factor=self._factor)


class ScaleTo(Change):
    """Change the scale to a value. `y`, or a tuple or vector (x, y), scales the axes apart."""

    _absolute = True

    def __init__(self, d: NumberLike, scale: NumberLike | PointLike, y: NumberLike | None = None) -> None:
        scales, arguments = _scales("scale", scale, y)
        super().__init__(d, {records.SCALE: scales}, **arguments)


class FadeTo(Change):
    """Change alpha to a value from 0 (clear) to 255 (solid)."""

    _absolute = True

    def __init__(self, d: NumberLike, alpha: NumberLike) -> None:
        checked = checks.number("alpha", alpha, 0, 255)
        super().__init__(d, {records.ALPHA: (checked, 0.0)}, alpha=checked)


class FadeIn(Change):
    """Change alpha from what it is to 255."""

    _absolute = True

    def __init__(self, d: NumberLike) -> None:
        super().__init__(d, {records.ALPHA: (255.0, 0.0)})


class FadeOut(Change):
    """Change alpha from what it is to 0."""

    _absolute = True

    def __init__(self, d: NumberLike) -> None:
        super().__init__(d, {records.ALPHA: (0.0, 0.0)})


class TintBy(Change):
    """Add (red, green, blue), each from -255 to 255, to the colour."""

    def __init__(self, d: NumberLike, color: ColorLike) -> None:
        red, green, blue = checked = checks.color("color", color, 0 if self._absolute else -255)
        super().__init__(d, {records.RED_GREEN: (red, green), records.BLUE: (blue, 0.0)}, color=checked)


class TintTo(TintBy):
    """Change the colour to (red, green, blue), each from 0 to 255, or to "#rrggbb". A colour's alpha is ignored."""

    _absolute = True


_NOT_TWEENED = {
    "color": "use TintTo or TintBy, or tween red, green or blue",
    "position": "use MoveTo or MoveBy, or tween x or y",
}
_FREE_MOTION = "velocity", "vx", "vy", "acceleration", "ax", "ay", "drag", "world_velocity"
NEVER_NEGATIVE = "radius", "length", "drag"
"""The columns that refuse a value below 0. Others that have a range are clamped to it."""


def refuse_free_motion(motion: str, column: str) -> None:
    """No track can change the terms of free motion."""
    if column in _FREE_MOTION:
        raise ValueError(
            f"{motion} cannot change {column!r}; free motion changes speed through acceleration and drag, "
            "so set those on the group, or ease a path"
        )


class Tween(Change):
    """Change one column, built in or added, `to` a value or `by` an amount."""

    def __init__(self, d: NumberLike, column: str, to: NumberLike | None = None, by: NumberLike | None = None) -> None:
        if not isinstance(column, str):
            raise TypeError(f"column must be a column's name, not {quoted(column)}")
        refuse_free_motion("Tween", column)
        if column in _NOT_TWEENED:
            raise ValueError(f"Tween cannot change {column!r}; {_NOT_TWEENED[column]}")
        if (to is None) == (by is None):
            raise ValueError("Tween needs exactly one of to= and by=")
        self._absolute = by is None
        name, given = ("to", to) if by is None else ("by", by)
        checked = checks.number(name, given, 0 if by is None and column in NEVER_NEGATIVE else -checks.BIGGEST)
        super().__init__(d, {column: (checked, 0.0)}, column=column, **{name: checked})
        retraced = self._absolute or column in plans.ON_SCALE
        self._traits = self._traits._replace(columns=frozenset([column]), takes=retraced)


@register
class JumpCurve(Curve):
    narrow, turns = ("x", "y", "height"), ("jumps",)
    periodic, steers = True, False

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, height: Real, jumps: Real) -> Shape:
        return Shape(Fields(x=x - start.x, y=y - start.y, height=height, jumps=jumps), 0.0, goal=(x, y))

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        share = abs(cycle(p.jumps, u))
        return p.x * u, p.y * u + 4 * p.height * share * (1 - share)


class JumpBy(Change):
    """Hop to an offset, in `jumps` parabolas of some height."""

    _curve = JumpCurve

    def __init__(self, d: NumberLike, by: PointLike, height: NumberLike, jumps: NumberLike = 1) -> None:
        name = "to" if self._absolute else "by"
        end, top = checks.point(name, by), checks.number("height", height)
        count = checks.whole("jumps", jumps, MOST_TURNS)
        self._flags = turn_flags(count)
        super().__init__(d, {records.POSITION: (*end, top, count)}, **{name: end}, height=top, jumps=count)


class JumpTo(JumpBy):
    """Hop to a world point, in `jumps` parabolas of some height."""

    _absolute = True

    def __init__(self, d: NumberLike, to: PointLike, height: NumberLike, jumps: NumberLike = 1) -> None:
        super().__init__(d, to, height, jumps)


@register
class BlinkCurve(Curve):
    """A factor on visibility."""

    wide = ("times",)
    periodic, steers = True, False

    @staticmethod
    def shape(start: Fields, times: Real) -> Shape:
        return Shape(Fields(times=times), 0.0)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        share = p.times * u - np.floor(p.times * u)
        return np.where(share >= 0.5, 0.0, 1.0), 1.0


class Blink(Change):
    """Vanish and reappear some number of times. Each blink starts shown; afterwards the entity is as it was."""

    _curve = BlinkCurve
    _flags = records.MULTIPLIES | records.NUDGED

    def __init__(self, d: NumberLike, times: NumberLike) -> None:
        count = checks.whole("times", times, MOST_TURNS)
        super().__init__(d, {records.VISIBLE: (count,)}, times=count)


@register
class ShakeCurve(Curve):
    """A dying swing whose direction moves on by the golden angle each time."""

    narrow, turns = ("x", "y", "phase"), ("shakes", "veer")
    periodic, steers = True, False

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, shakes: Real, seed: Real) -> Shape:
        phase = start.member * 0.6180339887 + seed * 0.7548776662
        return Shape(Fields(x=x, y=y, shakes=shakes, veer=0.3819660113 * shakes, phase=phase - np.floor(phase)), 0.0)

    @staticmethod
    def point(u: Real, p: Fields) -> Pair:
        swing = wave(p.shakes, u)[0] * (1 - u)
        sin, cos = sincos(p.phase + cycle(p.veer, u))
        return p.x * swing * cos, p.y * swing * sin


class Shake(Change):
    """Tremble by up to `amplitude`, dying away to rest where it began. A tuple (x, y) limits the axes apart.

    Each member shakes its own way, and `seed` picks another set of ways.
    """

    _curve = ShakeCurve

    def __init__(
        self, d: NumberLike, amplitude: NumberLike | PointLike, shakes: NumberLike = 10, seed: NumberLike = 0
    ) -> None:
        reach, arguments = _scales("amplitude", amplitude, None)
        rest = {"shakes": checks.number("shakes", shakes, 0, MOST_TURNS), "seed": checks.whole("seed", seed, 2**32)}
        self._flags = turn_flags(rest["shakes"])
        super().__init__(d, {records.POSITION: (*reach, *rest.values())}, amplitude=arguments["amplitude"], **rest)
