"""`MotionSystem`: the esper processor that moves entities."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import repeat
from typing import Any, NoReturn, TypeVar, overload

import esper
import numpy as np

from shoal.components.copying import Copier
from shoal.components.prefab import Prefab, models
from shoal.ecs.events import Passes
from shoal.ecs.group import Group
from shoal.ecs.world import World
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted
from shoal.systems import making
from shoal.systems.bridge import Bridge
from shoal.systems.driven import Driven
from shoal.systems.position_fields import PositionFields
from shoal.systems.roster import Roster

P = TypeVar("P", bound=Prefab)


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
        self._bridge = Bridge(self._roster)

    def __repr__(self) -> str:
        return f"<MotionSystem of {len(self._roster.links.ids)} esper entities in {self.world!r}>"

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "a MotionSystem cannot be pickled or copied, as its entities are in esper's database; "
            "pickle its `world`, or keep a `world.snapshot()`"
        )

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
        try:
            for driven in roster.driven:
                driven.look_inside()
            roster.settle()
            roster.audit(whole=False)
            if roster.links.has_strays:
                roster.links.remove_strays()
            self._bridge.step(dt)
        except BaseException as error:
            roster.note_escape(error)
            raise
        roster.raise_errors()

    def sync(self, thorough: bool = False) -> None:
        """Catch up with esper now, so that `world` has the entities created since the last frame.

        `thorough` goes over every entity, and so finds at once components that have merely changed places.
        """
        is_housed = self._roster.move_in()
        self._roster.settle()
        if thorough and is_housed:
            with self._roster.home.entered():
                self._roster.audit(whole=True)
        self._roster.raise_errors()

    def _sync_to_create(self) -> Roster:
        self.sync()
        if self._roster.home is None:
            raise RuntimeError("a newer MotionSystem has taken over this esper world")
        return self._roster

    def group(self, entities: int | Prefab | Iterable[int] | Iterable[Prefab]) -> Group:
        """The group of some esper entities, in order. One with no `Transform` is a removed member."""
        self.sync()
        links = self._roster.links
        return links.group(map(_row_of, repeat(links.ids), entities if isinstance(entities, Iterable) else [entities]))

    def entities(self, group: Group) -> list[int]:
        """The esper ids of a group's members, in order, leaving out those that are removed or have none."""
        self.world._check_group("group", group)
        self.sync()
        return list(filter(None, map(self._roster.links.entities.get, group.ids.tolist())))

    def emitted(self, tag: Hashable) -> Passes:
        """`World.emitted` with esper ids, also of entities just removed; 0 where there is none."""
        passes, links = self.world.emitted(tag), self._roster.links
        ids = [links.entities.get(row) or links.departed().get(row, 0) for row in passes.ids.tolist()]
        return replace(passes, ids=np.array(ids, np.int64))

    def create_entities(self, n: int | Group, *components: object, **columns: NumberLike) -> list[int]:
        """Create n esper entities, each with a `Transform`, an `Action` and its own copies of `components`.

        Keywords are those of `World.spawn`. Given a group that was spawned into `world`, it creates
        entities for the living members, which keep their motions.
        """
        roster, kinds = self._sync_to_create(), models(components)
        if isinstance(n, Group):
            self.world._check_group("group", n)
            group = n[n.alive]
            ids = group.ids.tolist()
            if columns:
                raise TypeError("columns are for new entities; set a group's own, as in group.x = 0")
            if len(set(ids)) < len(ids) or not roster.links.entities.keys().isdisjoint(ids):
                raise ValueError("the group has a member that is there twice or is an esper entity already")
        else:
            group = roster.links.spawn(n, **columns)
        try:
            copies = Copier(list(kinds.values()))
            tables = [making.blank_parts() | dict(zip(kinds, copies(), strict=True)) for _ in range(len(group))]
            entities = making.enter(roster, group._ids, tables)
        except BaseException:
            if not isinstance(n, Group):
                group.remove()
            raise
        roster.raise_errors()
        return entities

    def spawn(
        self, prefab: type[P], n: int = 1, *, elapsed: NumberLike = 0, stagger: float = 0, **columns: Any
    ) -> list[P]:
        """Create n instances of a prefab and start its motion on them all at once.

        `elapsed` and `stagger` are those of `Group.do`. Other keywords override the prefab's columns.
        If anything raises, an `on_spawn` hook included, the instances are removed.
        """
        if not isinstance(prefab, type) or not issubclass(prefab, Prefab):
            raise TypeError(f"prefab must be a subclass of Prefab, not {quoted(prefab)}")
        return making.spawn_prefabs(self._sync_to_create(), prefab, n, columns, elapsed, stagger)

    @overload
    def clone(self, source: int, share: Iterable[object] = ()) -> int: ...
    @overload
    def clone(self, source: P, share: Iterable[object] = ()) -> P: ...
    @overload
    def clone(self, source: Group, share: Iterable[object] = ()) -> Group: ...
    def clone(self, source: Any, share: Iterable[object] = ()) -> Any:
        """Copy an esper entity, a prefab instance or a group: columns, motions in flight and components.

        Components are copied deeply, except for the objects, and instances of the types, in `share`.
        Raises KeyError for an entity that is gone or has no `Transform`.
        """
        group = source if isinstance(source, Group) else self.group([source])
        self.world._check_group("group", group)
        if group is not source and not group.alive[0]:
            raise KeyError(f"{source!r} is not a living entity with a Transform")
        self._bridge.share = list(share)
        try:
            clones = group.clone()
        finally:
            self._bridge.share = ()
        if group is source:
            return clones
        entity = self._roster.links.entities[clones.ids[0]]
        return self._roster.population.instances[entity] if isinstance(source, Prefab) else entity

    def drive(self, component: type, **fields: str) -> None:
        """Move a game's own component: `drive(Position)` or `drive(Body, x="rect.centerx", ...)`.

        Each keyword names a column and the attribute that holds it; x and y default to "x" and "y".
        An entity with the component and an `Action` gets a `Transform`. The game may still write to it.
        """
        if not isinstance(component, type):
            raise TypeError(f"component must be a class, not {quoted(component)}")
        mirror = PositionFields(self.world, {"x": "x", "y": "y"} | fields, self._roster.links.entities)
        self._roster.drive(Driven(mirror, component))


def _row_of(ids: Mapping[int, int], entity: Any) -> int:
    if isinstance(entity, Prefab):
        return entity.transform._id
    if not isinstance(entity, int | np.integer):
        raise TypeError(f"entities must be esper ids or prefab instances, not {quoted(entity)}")
    return ids.get(entity, 0)  # type: ignore[arg-type]
