"""`MotionSystem`: the esper processor that moves entities."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Any, NoReturn, TypeVar, overload

import esper
import numpy as np

import shoal.components.component
from shoal.components.prefab import Prefab, models
from shoal.ecs.group import Group
from shoal.ecs.objects.fields import Fields
from shoal.ecs.passes import Passes
from shoal.ecs.world import World
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted
from shoal.systems.esper import spawning, tables
from shoal.systems.esper.bridge import Bridge
from shoal.systems.esper.driven import Driven
from shoal.systems.esper.sync import EsperSync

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
        self._sync = EsperSync(self.world, self)
        self._bridge = Bridge(self._sync)

    def __repr__(self) -> str:
        return f"<MotionSystem of {len(self._sync.map.rows)} esper entities in {self.world!r}>"

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "a MotionSystem cannot be pickled or copied, as its entities are in esper's database; "
            "pickle its `world`, or keep a `world.snapshot()`"
        )

    def process(self, dt: float | None = None, *args: Any, **kwargs: Any) -> None:
        """Advance by dt seconds. Further arguments, meant for other processors, are ignored."""
        if dt is None:
            raise TypeError("MotionSystem needs the time step: call esper.process(dt)")
        served = self._sync.attach()
        if served is not None and not served.is_current():
            raise RuntimeError(
                f"this MotionSystem serves the esper world {served.name!r}; make another for {esper.current_world!r}"
            )
        self._sync.end_deleted_worlds()
        self._bridge.frame(self._sync, dt)
        self._sync.errors.raise_first()

    def sync(self, thorough: bool = False) -> None:
        """Catch up with esper now, so that `world` has every change made since the last frame.

        `thorough` makes no difference, as every change is heard.
        """
        self._sync.attach()
        self._sync.end_deleted_worlds()
        self._sync.catch_up()
        for driven in self._sync.driven:
            driven.report_deaths()
        self._sync.errors.raise_first()

    def _sync_to_create(self) -> EsperSync:
        self.sync()
        if self._sync.tables is None:
            raise RuntimeError("a newer MotionSystem has taken over this esper world")
        return self._sync

    def group(self, entities: int | Prefab | Iterable[int] | Iterable[Prefab]) -> Group:
        """The group of some esper entities, in order. One with no `Transform` is a removed member."""
        self.sync()
        return self._sync.map.group(map(self._row_of, entities if isinstance(entities, Iterable) else [entities]))

    def _row_of(self, entity: Any) -> int:
        if isinstance(entity, Prefab):
            return entity.transform._row
        if not isinstance(entity, int | np.integer):
            raise TypeError(f"entities must be esper ids or prefab instances, not {quoted(entity)}")
        return self._sync.map.rows.get(entity, 0)  # type: ignore[arg-type]

    def entities(self, group: Group) -> list[int]:
        """The esper ids of a group's members, in order, leaving out those that are removed or have none."""
        self.world._check_group("group", group)
        self.sync()
        return list(filter(None, map(self._sync.map.entities.get, group.ids.tolist())))

    def emitted(self, tag: Hashable) -> Passes:
        """`World.emitted` with esper ids, also of entities just removed; 0 where there is none."""
        passes, entities, departed = self.world.emitted(tag), self._sync.map.entities, self._sync.map.departed()
        ids = [entities.get(row) or departed.get(row, 0) for row in passes.ids.tolist()]
        return replace(passes, ids=np.array(ids, np.int64))

    def create_entities(self, n: int | Group, *components: object, **columns: Any) -> list[int]:
        """Create n esper entities, each with a `Transform`, an `Action` and its own copies of `components`.

        Keywords are those of `World.spawn`. Given a group that was spawned into `world`, it creates
        entities for the living members, which keep their motions.
        """
        sync, kinds = self._sync_to_create(), models(components)
        if isinstance(n, Group):
            self.world._check_group("group", n)
            rows = n.ids[n.alive].tolist()
            if columns:
                raise TypeError("columns are for new entities; set a group's own, as in group.x = 0")
            if len(set(rows)) < len(rows) or not sync.map.entities.keys().isdisjoint(rows):
                raise ValueError("the group has a member that is there twice or is an esper entity already")
            entities = spawning.create_entities(sync, n[n.alive], kinds)
        else:
            group = sync.map.spawn(n, columns)
            entities = spawning.or_remove(sync, group, lambda: spawning.create_entities(sync, group, kinds))
        sync.errors.raise_first()
        return entities

    def spawn(
        self, prefab: type[P], n: int = 1, *, elapsed: NumberLike = 0, stagger: NumberLike = 0, **columns: Any
    ) -> list[P]:
        """Create n instances of a prefab and start its motion on them all at once.

        `elapsed` and `stagger` are those of `Group.do`. Other keywords override the prefab's columns.
        If anything raises, an `on_spawn` hook included, the instances are removed.
        """
        if not isinstance(prefab, type) or not issubclass(prefab, Prefab):
            raise TypeError(f"prefab must be a subclass of Prefab, not {quoted(prefab)}")
        return spawning.spawn_prefabs(self._sync_to_create(), prefab, n, columns, elapsed, stagger)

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
        entity = self._sync.map.entities[clones.ids[0]]
        return self._sync.population.members[entity][0]() if isinstance(source, Prefab) else entity

    def drive(self, component: type, **fields: str | None) -> None:
        """Move a game's own component: `drive(Position)` or `drive(Body, x="rect.centerx", ...)`.

        Each keyword names a column and the attribute that holds it. x and y default to "x" and "y", which a
        component may lack if there are other keywords; None leaves one out.
        An entity with the component and an `Action` gets a `Transform`. The game may still write to it.
        """
        if not isinstance(component, type):
            raise TypeError(f"component must be a class, not {quoted(component)}")
        mirror = Fields(self.world, fields, self._sync.map.entities)
        self._sync.drive(Driven(mirror, component, self._sync.errors))


def _find_sync() -> EsperSync | None:
    """The sync of the current esper world, which may belong to a system that was added since the last frame."""
    for processor in tables.processors():
        if isinstance(processor, MotionSystem) and processor._sync.is_new:
            processor._sync.attach()
    return tables.current_sync()  # type: ignore[no-any-return]


shoal.components.component.find_sync = _find_sync
