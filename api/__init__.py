"""Shoal moves very many game entities along curves."""

from importlib import import_module
from typing import TYPE_CHECKING

from shoal.components import Action, Prefab, Transform
from shoal.ecs import Clock, Group, Passes, Run, Samples, Snapshot, World, sample
from shoal.kernels.compiler import prepare
from shoal.motions import (
    EASES,
    Bezier,
    Blink,
    Call,
    Circle,
    Cycloid,
    Ease,
    Ellipse,
    Emit,
    FadeIn,
    FadeOut,
    FadeTo,
    Formula,
    Hide,
    JumpBy,
    JumpTo,
    Motion,
    MoveBy,
    MoveTo,
    Parallel,
    Path,
    Place,
    Polyline,
    Remove,
    RotateBy,
    RotateTo,
    ScaleBy,
    ScaleTo,
    Sequence,
    Shake,
    Show,
    Sine,
    Spline,
    Svg,
    TintBy,
    TintTo,
    Trace,
    Tween,
    Wait,
    cubic_bezier,
    formations,
    named_path,
    register_path,
)
from shoal.systems.motion import MotionSystem

# These need Pillow or arcade, so they are imported on first use, and `import *` leaves them out.
_LAZY = {
    "Look": "swarm_looks",
    "SpriteSync": "sprites",
    "SpriteSystem": "sprites",
    "SwarmRenderer": "swarm",
    "SwarmSystem": "swarm",
}

if TYPE_CHECKING:
    from shoal.systems.sprites import SpriteSync as SpriteSync
    from shoal.systems.sprites import SpriteSystem as SpriteSystem
    from shoal.systems.swarm import SwarmRenderer as SwarmRenderer
    from shoal.systems.swarm import SwarmSystem as SwarmSystem
    from shoal.systems.swarm_looks import Look as Look
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'shoal' has no attribute {name!r}")
        return getattr(import_module(f"shoal.systems.{_LAZY[name]}"), name)


__all__ = [
    "EASES",
    "Action",
    "Bezier",
    "Blink",
    "Call",
    "Circle",
    "Clock",
    "Cycloid",
    "Ease",
    "Ellipse",
    "Emit",
    "FadeIn",
    "FadeOut",
    "FadeTo",
    "Formula",
    "Group",
    "Hide",
    "JumpBy",
    "JumpTo",
    "Motion",
    "MotionSystem",
    "MoveBy",
    "MoveTo",
    "Parallel",
    "Passes",
    "Path",
    "Place",
    "Polyline",
    "Prefab",
    "Remove",
    "RotateBy",
    "RotateTo",
    "Run",
    "Samples",
    "ScaleBy",
    "ScaleTo",
    "Sequence",
    "Shake",
    "Show",
    "Sine",
    "Snapshot",
    "Spline",
    "Svg",
    "TintBy",
    "TintTo",
    "Trace",
    "Transform",
    "Tween",
    "Wait",
    "World",
    "cubic_bezier",
    "formations",
    "named_path",
    "prepare",
    "register_path",
    "sample",
]
