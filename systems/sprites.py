"""`SpriteSystem`: the esper processor that moves arcade sprites."""

from operator import methodcaller
from typing import Any

import arcade
import esper

from shoal.motions.values.spelling import quoted
from shoal.systems.esper.driven import Driven
from shoal.systems.motion import MotionSystem
from shoal.systems.sync.sprites import SpriteMirror

_unlist = methodcaller("remove_from_sprite_lists")


class SpriteSystem(esper.Processor):
    """`SpriteSync` for esper: drives each sprite whose entity has a `Transform` or an `Action`.

    The sprite is itself a component, of any sprite class; or give the type of the `component` that
    holds it, and the name of its `attribute`. `upright` mirrors side-on art when it would be upside down.
    """

    def __init__(
        self,
        motion: MotionSystem,
        component: type = arcade.BasicSprite,
        attribute: str = "sprite",
        *,
        upright: bool = False,
    ) -> None:
        if not isinstance(motion, MotionSystem):
            raise TypeError(f"motion must be a MotionSystem, not {quoted(motion)}")
        if not isinstance(component, type):
            raise TypeError(f"component must be a class, not {quoted(component)}")
        self.motion = motion
        inside = None if issubclass(component, arcade.BasicSprite) else attribute
        self._driven = Driven(SpriteMirror(motion.world, upright), component, motion._sync.errors, inside, _unlist)
        motion._sync.drive(self._driven)
        motion._sync.attach_if_running()  # so that a delete is heard even before the first frame

    def process(self, *args: Any, **kwargs: Any) -> None:
        """Show what processors that ran after the `MotionSystem` have changed."""
        self.motion._sync.look_inside(self._driven)
        self.motion._catch_up()
        self._driven.mirror.push()
