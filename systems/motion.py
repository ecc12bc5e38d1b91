"""`MotionSystem`: the esper processor that moves entities."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import repeat
from typing import Any

import esper
import numpy as np

from shoal.ecs.events import Passes
from shoal.ecs.group import Group
from shoal.ecs.world import World
from shoal.motions.spelling import quoted
from shoal.systems.roster import Roster


class MotionSystem(esper.Processor):
    """Gives each entity with a `Transform` a row in `world`, and steps that world.

    It serves one esper world. Entities spawned straight into `world` are moved too; they have no
    esper ids, so their callbacks get a group of one.
    """

    def __init__(self, world: World | None = None) -> None:
        if world is not None and not isinstance(world, World):
            raise TypeError(f"world must be a shoal.World, not {quoted(world)}")
        if world is not None and world.dispatch is not None:
            raise ValueError("world already has a MotionSystem")
        self.world = World() if world is None else world
        self._roster = Roster(self.world, self)

    def __repr__(self) -> str:
        return f"<MotionSystem of {len(self._roster.links.ids)} esper entities in {self.world!r}>"

    def process(self, dt: float | None = None, *args: Any, **kwargs: Any) -> None:
        """Advance by dt seconds. Further arguments, meant for other processors, are ignored."""
        if dt is None:
            raise TypeError("MotionSystem needs the time step: call esper.process(dt)")
        roster = self._roster
        if roster.move_in() and not roster.home.is_current():
            raise RuntimeError(
                f"this MotionSystem serves the esper world {roster.home.name!r}; "
                f"make another for {esper.current_world!r}"
            )
        roster.settle()
        roster.audit()
        if roster.departed and not roster.events.stepping:
            roster.departed = {}
        self.world.step(dt)
        roster.raise_errors()

    def sync(self) -> None:
        """Catch up with esper now, so that `world` has the entities created since the last frame."""
        self._roster.move_in()
        self._roster.settle()
        self._roster.raise_errors()

    def group(self, entities: int | Iterable[int]) -> Group:
        """The group of some esper entities, in order. One that is gone or has no `Transform` is a removed member."""
        self.sync()
        wanted = entities if isinstance(entities, Iterable) else [entities]
        return self._roster.links.group(map(self._roster.links.ids.get, wanted, repeat(0)))

    def entities(self, group: Group) -> list[int]:
        """The esper ids of a group's members, in order, leaving out those that are removed or have none."""
        self.sync()
        return list(filter(None, map(self._roster.links.entities.get, group.ids.tolist())))

    def emitted(self, tag: Hashable) -> Passes:
        """`World.emitted` with esper ids, also of entities that have just been removed; 0 where there is none."""
        passes, roster = self.world.emitted(tag), self._roster
        ids = [roster.links.entities.get(row) or roster.departed.get(row, 0) for row in passes.ids.tolist()]
        return replace(passes, ids=np.array(ids, np.int64))
