"""Immutable descriptions of motion, their checks and their flat form."""

from shoal.motions.changes import (
    Blink,
    FadeIn,
    FadeOut,
    FadeTo,
    JumpBy,
    JumpTo,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    Shake,
    TintBy,
    TintTo,
    Tween,
)
from shoal.motions.custom.trace import Formula, Trace
from shoal.motions.instants import Call, Emit, Hide, Place, Remove, Show, Wait
from shoal.motions.motion import Motion, Parallel, Sequence
from shoal.motions.paths.chains import Bezier, Polyline, Spline, Svg
from shoal.motions.paths.curves import Circle, Cycloid, Ellipse, MoveBy, MoveTo, Sine
from shoal.motions.paths.path import Path
from shoal.motions.paths.registry import named_path, register_path
from shoal.motions.reactive.chase import Aim, Chase
from shoal.motions.reactive.conditions import Outside, Touching, WaitUntil
from shoal.motions.reactive.confine import Confine
from shoal.motions.reactive.face import Face
from shoal.motions.reactive.fire import Fire
from shoal.motions.reactive.spring import Spring
from shoal.motions.reactive.steering import Flee, Flock, Seek, Wander
from shoal.motions.reactive.trail import TrailBehind
from shoal.motions.values.ease_names import EASES, EaseName
from shoal.motions.values.eases import Ease, cubic_bezier

__all__ = [
    "EASES",
    "Aim",
    "Bezier",
    "Blink",
    "Call",
    "Chase",
    "Circle",
    "Confine",
    "Cycloid",
    "Ease",
    "EaseName",
    "Ellipse",
    "Emit",
    "Face",
    "FadeIn",
    "FadeOut",
    "FadeTo",
    "Fire",
    "Flee",
    "Flock",
    "Formula",
    "Hide",
    "JumpBy",
    "JumpTo",
    "Motion",
    "MoveBy",
    "MoveTo",
    "Outside",
    "Parallel",
    "Path",
    "Place",
    "Polyline",
    "Remove",
    "RotateBy",
    "RotateTo",
    "ScaleBy",
    "ScaleTo",
    "Seek",
    "Sequence",
    "Shake",
    "Show",
    "Sine",
    "Spline",
    "Spring",
    "Svg",
    "TintBy",
    "TintTo",
    "Touching",
    "Trace",
    "TrailBehind",
    "Tween",
    "Wait",
    "WaitUntil",
    "Wander",
    "cubic_bezier",
    "named_path",
    "register_path",
]
