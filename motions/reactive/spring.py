"""`Spring`, and its curves."""

import math
from typing import Any, ClassVar

import numpy as np

from shoal.kernels.dynamics.drag import responses
from shoal.kernels.evaluate.curves import Curve, Fields, Pair, Shape, like, register
from shoal.kernels.jit.simd import Real
from shoal.kernels.math.elementary import TAU, wave
from shoal.kernels.reactive import records
from shoal.kernels.storage.records import (
    ABSOLUTE,
    ANGLE,
    BLUE,
    KEEPS_SPEED,
    MANY_TURNS,
    PATH,
    POSITION,
    RED_GREEN,
    SCALE,
    SEPARABLE,
)
from shoal.motions.changes import NEVER_NEGATIVE, refuse_free_motion
from shoal.motions.compile import plans
from shoal.motions.reactive.reaction import Reaction
from shoal.motions.reactive.targets import TargetLike, is_group, read_target
from shoal.motions.traits import Traits
from shoal.motions.values import checks
from shoal.motions.values.checks import ColorLike, Number, NumberLike
from shoal.motions.values.spelling import quoted

_DECAYS = 14.0
"""A spring to a fixed value ends when its swing has shrunk by e so many times. About 1e-5 of its travel is left."""
_MOST_BOUNCE = 0.99
_FLAGS = ABSOLUTE | KEEPS_SPEED | MANY_TURNS


def _slowest_decay(damping: Real) -> Real:
    """For a frequency of 1."""
    return np.fmin(damping, 1 / (damping + np.sqrt(np.fmax(damping * damping - 1, 0.0))))


@register
class Swing(Curve):
    """A damped oscillator, of frequency ω and a damping ratio ζ of at most 1.

    Its first speed is kept as a multiple of its travel, so that all of it can be stretched as a ramp can.
    """

    narrow: ClassVar[tuple[str, ...]] = ("x", "y", "kick_x", "kick_y", "decay", "stiffness", "swings", "per_radian")
    periodic = True

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, frequency: Real, damping: Real) -> Shape:
        dx, dy = (np.copysign(np.fmax(abs(way), 1e-9), way) for way in (x - start.x, y - start.y))
        radians = frequency * np.sqrt(np.fmax(1 - damping * damping, 1e-8))
        fields = Fields(x=dx, y=dy, kick_x=start.vx / dx, kick_y=start.vy / dy, decay=damping * frequency)
        fields.stiffness, fields.swings, fields.per_radian = frequency * frequency, radians / TAU, 1 / radians
        return Shape(fields, pace=1e-3 * (abs(dx) + abs(dy)) * frequency, goal=(x, y))

    @classmethod
    def modes(cls, u: Real, p: Fields) -> Pair:
        """The solutions e^-ζωu·cos(wu) and e^-ζωu·sin(wu)/w, where w is the damped frequency."""
        left, (sin, versine) = responses(p.decay, u)[0], wave(p.swings, u)
        return left - left * versine, left * sin * p.per_radian

    @classmethod
    def point(cls, u: Real, p: Fields) -> Pair:
        cos, sin = cls.modes(like(u, p.x), p)
        rest = 1 - cos - p.decay * sin
        return p.x * (rest + p.kick_x * sin), p.y * (rest + p.kick_y * sin)

    @classmethod
    def tangent(cls, u: Real, p: Fields) -> Pair:
        cos, sin = cls.modes(like(u, p.x), p)
        pulled, kept = p.stiffness * sin, cos - p.decay * sin
        return p.x * (pulled + p.kick_x * kept), p.y * (pulled + p.kick_y * kept)


@register
class Pursuit(Swing):
    """A spring of any damping, whose anchor may drift at a steady velocity. It then trails by 2ζ/ω times that."""

    narrow = (*Swing.narrow, "slowest", "spread", "drift_x", "drift_y")

    @staticmethod
    def shape(start: Fields, x: Real, y: Real, frequency: Real, damping: Real, vx: Real, vy: Real) -> Shape:  # type: ignore[override]
        lag, relative = 2 * damping / frequency, Fields(x=start.x, y=start.y, vx=start.vx - vx, vy=start.vy - vy)
        shape = Swing.shape(relative, x - lag * vx, y - lag * vy, frequency, damping)
        fields = shape.fields
        fields.slowest, fields.drift_x, fields.drift_y = frequency * _slowest_decay(damping), vx, vy
        fields.spread = 2 * (fields.decay - fields.slowest)
        return shape

    @classmethod
    def modes(cls, u: Real, p: Fields) -> Pair:
        """Past a damping of 1 these are cosh and sinh, in a form that does not cancel near 1."""
        left, (sin, versine) = responses(p.slowest, u)[0], wave(p.swings, u)
        faster, between, _ = responses(p.spread, u)
        is_over = p.spread > 0
        cos, sin = np.where(is_over, 0.5 + 0.5 * faster, 1 - versine), np.where(is_over, between, sin * p.per_radian)
        return left * cos, left * sin

    @classmethod
    def point(cls, u: Real, p: Fields) -> Pair:
        x, y = super().point(u, p)
        return x + p.drift_x * u, y + p.drift_y * u

    @classmethod
    def tangent(cls, u: Real, p: Fields) -> Pair:
        vx, vy = super().tangent(u, p)
        return vx + p.drift_x, vy + p.drift_y


def _goals(column: str, to: Any) -> tuple[Any, dict[int | str, tuple[Number, Number]]]:
    """A checked goal, and its values by channel."""
    if column == "position":
        point = checks.point("to", to)
        return point, {POSITION: point}
    if column == "color":
        red, green, blue = color = checks.color("to", to)
        return color, {RED_GREEN: (red, green), BLUE: (blue, 0.0)}
    if column == "scale" and checks.is_pair(to):
        point = checks.point("to", to)
        return point, {SCALE: point}
    value = checks.number("to", to, 0 if column in NEVER_NEGATIVE else -checks.BIGGEST)
    return value, {SCALE: (value, value)} if column == "scale" else {
        ANGLE if column == "angle" else column: (value, 0.0)
    }


class Spring(Reaction):
    """Spring a column `to` a value; or the position after an entity or a tag, endlessly.

    It would swing once in `d` seconds if nothing damped it. With a `bounce` of 0 it arrives as fast as it can without
    overshooting; up to 1 it overshoots more and more, and down to -1 it creeps. It is a To-motion, and keeps the speed
    of the To-motions and the free motion that it takes over from. To a fixed value it ends exactly there.
    """

    _behaviour, _record = records.SPRING, records.Spring

    def __init__(
        self, d: NumberLike, to: TargetLike | NumberLike | ColorLike, bounce: NumberLike = 0, column: str = "position"
    ) -> None:
        if not isinstance(column, str):
            raise TypeError(f"column must be a column's name, not {quoted(column)}")
        refuse_free_motion("Spring", column)
        period, checked = checks.number("d", d, 0), checks.number("bounce", bounce, -_MOST_BOUNCE, _MOST_BOUNCE)
        self._damping = checks.frozen(np.where(checked < 0, 1 / (1 + checked), 1 - checked))
        self._goals: dict[int | str, tuple[Number, Number]] = {}
        if is_group(to) or (isinstance(to, str) and column != "color"):
            if column != "position":
                raise ValueError(f"only the position can spring after an entity or a tag; give {column!r} a value")
            self._frequency = checks.frozen(TAU * records.HORIZON / np.fmax(period, 1e-6))
            arguments = {"d": period, "to": read_target("to", to), "bounce": checked, "column": column}
            self._react(math.inf, arguments, {"frequency": self._frequency, "damping": self._damping})
            self._traits = self._traits._replace(takes=True)
            return
        goal, self._goals = _goals(column, to)
        checks.members({"d": period, "bounce": checked})
        self._frequency = checks.frozen(_DECAYS / _slowest_decay(self._damping))  # in radians for the whole track
        self._keep(checks.frozen(period * self._frequency / TAU), d=period, to=goal, bounce=checked, column=column)
        count, named = len(self._goals), frozenset(name for name in self._goals if isinstance(name, str))
        self._traits = Traits(count, count, count, takes=True, placed=column == "position", columns=named)
        self._traits = self._traits._replace(one_way="Spring")

    def _plan(self) -> plans.Plan:
        numbers = self._frequency, self._damping
        if not self._goals:
            return self._course(Pursuit, POSITION, _FLAGS | PATH, (0.0, 0.0, *numbers, 0.0, 0.0))
        curve, rest = (Swing, numbers) if checks.for_all(self._damping <= 1) else (Pursuit, (*numbers, 0.0, 0.0))
        flags, seconds = (
            _FLAGS | SEPARABLE | PATH * (self._arguments["column"] in ("position", "x", "y")),
            self._duration,
        )
        return plans.fork(
            [
                plans.Track(curve, channel, flags, seconds, seconds, (*goal, *rest), memory=object())
                for channel, goal in self._goals.items()
            ]
        )
