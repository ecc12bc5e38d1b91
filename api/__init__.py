"""Shoal moves very many game entities along curves."""

from importlib import import_module
from typing import TYPE_CHECKING

from shoal.components import Action, Prefab, Transform
from shoal.ecs import Clock, Group, Passes, Run, Samples, SaveError, Snapshot, World, sample
from shoal.ecs.preparing import prepare
from shoal.motions import *  # noqa: F403
from shoal.motions import formations
from shoal.systems.motion import MotionSystem

# These need Pillow or arcade, so they are imported on first use, and `import *` leaves them out.
_LAZY = {
    "Look": "render.looks",
    "SpriteSync": "sync.sprites",
    "SpriteSystem": "sprites",
    "SwarmRenderer": "render.swarm",
    "SwarmSystem": "render.swarm",
}

if TYPE_CHECKING:
    from shoal.systems.render.looks import Look as Look
    from shoal.systems.render.swarm import SwarmRenderer as SwarmRenderer
    from shoal.systems.render.swarm import SwarmSystem as SwarmSystem
    from shoal.systems.sprites import SpriteSystem as SpriteSystem
    from shoal.systems.sync.sprites import SpriteSync as SpriteSync
else:

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'shoal' has no attribute {name!r}")
        return getattr(import_module(f"shoal.systems.{_LAZY[name]}"), name)


# Written out, since mypy cannot read a list that is added up from others.
# ruff: noqa: F405
__all__ = [
    "EASES",
    "Action",
    "Aim",
    "Bezier",
    "Blink",
    "Call",
    "Chase",
    "Circle",
    "Clock",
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
    "Group",
    "Hide",
    "JumpBy",
    "JumpTo",
    "Motion",
    "MotionSystem",
    "MoveBy",
    "MoveTo",
    "Outside",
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
    "SaveError",
    "ScaleBy",
    "ScaleTo",
    "Seek",
    "Sequence",
    "Shake",
    "Show",
    "Sine",
    "Snapshot",
    "Spline",
    "Spring",
    "Svg",
    "TintBy",
    "TintTo",
    "Touching",
    "Trace",
    "TrailBehind",
    "Transform",
    "Tween",
    "Wait",
    "WaitUntil",
    "Wander",
    "World",
    "cubic_bezier",
    "formations",
    "named_path",
    "prepare",
    "register_path",
    "sample",
]
