"""Hearing a world's ticks for a while, so that passes are spawned at moments that do not depend on the frames."""

import math
from collections.abc import Callable
from weakref import WeakMethod, ref

from shoal.ecs import World, embedding
from shoal.ecs.host import OwnListener
from shoal.scenes.timetable import TOLERANCE


class _Listener(OwnListener):
    """It keeps neither the world nor its method's object alive."""

    def __init__(self, world: World, method: Callable[[], bool]) -> None:
        self._world, self.method = ref(world), WeakMethod(method)

    def __call__(self, _: float) -> None:
        method, world = self.method(), self._world()
        if (method is None or not method()) and world is not None:
            embedding.stop_listening(world, self)


def listen(world: World, method: Callable[[], bool]) -> None:
    """Have a method called once at each tick, until it gives False or its object is dropped."""
    if not any(isinstance(each, _Listener) and each.method() == method for each in embedding.tick_listeners(world)):
        world.on_tick(_Listener(world, method))


def seconds_to_next_tick(world: World) -> float:
    """From the world's time. At a tick, that is a whole one."""
    return (math.floor((world.time + TOLERANCE) / world.tick) + 1) * world.tick - world.time
