"""`MotionSystem`: the esper processor that moves entities."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from itertools import repeat
from typing import Any, NoReturn, TypeAlias, TypeVar, overload

import esper
import numpy as np

import shoal.components.component
from shoal.components.prefab import Prefab, models
from shoal.components.transform import Transform
from shoal.ecs import embedding
from shoal.ecs.group import Group
from shoal.ecs.objects.fields import Fields
from shoal.ecs.passes import Passes
from shoal.ecs.saves.container import File
from shoal.ecs.saves.values import Names
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.kernels.jit.collector import without_collections
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted
from shoal.systems.esper import saves, spawning, tables
from shoal.systems.esper.bridge import Bridge
from shoal.systems.esper.driven import Driven
from shoal.systems.esper.rollback import SystemSnapshot
from shoal.systems.esper.sync import EsperSync

P = TypeVar("P", bound=Prefab)
Result = TypeVar("Result")
Entity: TypeAlias = int | Prefab | Transform | Group


class MotionSystem(esper.Processor):
    """Gives each entity with a `Transform` a row in `world`, and steps that world.

    It serves one esper world. Entities that are spawned straight into `world`, or that `Fire` makes, are moved too;
    they have no esper ids until they are adopted, so their callbacks get a group of one.
    """

    def __init__(self, world: World | None = None) -> None:
        tables.check_version()
        if world is not None and not isinstance(world, World):
            raise TypeError(f"world must be a shoal.World, not {quoted(world)}")
        if world is not None and world.dispatch is not None:
            raise ValueError("world already has a MotionSystem")
        self.world = World() if world is None else world
        self._sync = EsperSync(self.world, self)
        self._bridge = Bridge(self._sync)
        self._queries: tuple[object, dict[tuple[type, ...], Ids]] = None, {}
        """A `tables.version`, and the rows that each query gave then."""

    def __repr__(self) -> str:
        return f"<MotionSystem of {len(self._sync.map.rows)} esper entities in {self.world!r}>"

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "a MotionSystem cannot be pickled or copied, as its entities are in esper's database; "
            "use its `save` or `snapshot`, or pickle its `world`"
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
        self._catch_up()
        self._bridge.settle()
        self._sync.errors.raise_first()

    def _catch_up(self) -> None:
        """`sync`, less what has been written to driven components, which costs some Python for each."""
        self._sync.attach()
        self._sync.end_deleted_worlds()
        self._sync.catch_up()
        for driven in self._sync.driven:
            driven.report_deaths()
        self._sync.errors.raise_first()

    def _served(self) -> EsperSync:
        self._catch_up()
        if self._sync.tables is None:
            raise RuntimeError("a newer MotionSystem has taken over this esper world")
        return self._sync

    def group(self, entities: Entity | Iterable[Entity] | Iterable[tuple[int, Any]]) -> Group:
        """The group of some esper entities, in order. One with no `Transform` is a removed member.

        Give ids, transforms, prefab instances, or what `esper.get_components` gives. A group is given back as it is.
        """
        self._catch_up()
        if isinstance(entities, Group):
            self.world._check_group("entities", group := entities)
        else:
            group = self._sync.map.group(map(self._row_of, entities if isinstance(entities, Iterable) else [entities]))
        self._bridge.pull(group.ids)
        return group

    def _row_of(self, entity: Any) -> int:
        if isinstance(entity, tuple) and len(entity) == 2 and not isinstance(entity[1], int | np.integer):
            entity = entity[0]
        if isinstance(entity, int | np.integer):
            return self._sync.map.rows.get(entity, 0)  # type: ignore[arg-type]
        if isinstance(entity, Prefab | Transform):
            transform = entity.transform if isinstance(entity, Prefab) else entity
            return transform._row if transform._row and transform._world is self.world else 0
        raise TypeError(f"entities must be esper ids or prefab instances or transforms, not {quoted(entity)}")

    def query(self, *components: type) -> Group:
        """The entities that have a `Transform` and all these types of component, in spawn order.

        The answer is kept until esper's database changes.
        """
        for kind in components:
            if not isinstance(kind, type):
                raise TypeError(f"components must be classes, not {quoted(kind)}")
        sync = self._served()
        assert sync.tables is not None
        if (version := sync.tables.inside(tables.version)) is not self._queries[0]:
            self._queries = version, {}
        if components not in self._queries[1]:
            owners = sync.tables.inside(tables.owners, (Transform, *components))
            self._queries[1][components] = np.sort(np.fromiter(map(sync.map.rows.get, owners, repeat(0)), np.int64))
        self._bridge.pull(rows := self._queries[1][components])
        return Group(self.world, rows).living

    def entities(self, group: Group) -> list[int]:
        """The esper ids of a group's members, in order, leaving out those that are removed or have none."""
        self.world._check_group("group", group)
        self._catch_up()
        return list(filter(None, map(self._sync.map.entities.get, group.ids.tolist())))

    def entity_ids(self, group: Group) -> Ids:
        """An esper id for every member, so that the two sides of a list of hits stay in step; 0 where there is none.

        A member that has been removed since the last step began still has its id.
        """
        self.world._check_group("group", group)
        entities, departed = self._sync.map.entities, self._sync.map.departed()
        return np.array([entities.get(row) or departed.get(row, 0) for row in group.ids.tolist()], np.int64)

    def emitted(self, tag: Hashable) -> Passes:
        """`World.emitted`, whose `ids` are `entity_ids`."""
        passes = self.world.emitted(tag)
        return replace(passes, ids=self.entity_ids(passes.group))

    def create_entities(self, n: int | Group, *components: object, **columns: Any) -> list[int]:
        """Create n esper entities, each with a `Transform`, an `Action` and its own copies of `components`.

        Keywords are those of `World.spawn`. Given a group that was spawned into `world`, it creates
        entities for the living members, which keep their motions.
        """
        sync, kinds = self._served(), models(components)
        if isinstance(n, Group):
            self.world._check_group("group", n)
            if columns:
                raise TypeError("columns are for new entities; set a group's own, as in group.x = 0")
            if embedding.is_hidden(n.living).any():
                raise ValueError("the group has a member that only drives an object, which cannot be an esper entity")
            if len(self._without_entities(n)) < n.alive.sum():
                raise ValueError("the group has a member that is there twice or is an esper entity already")
            entities = spawning.create_entities(sync, n.living, kinds)
        else:
            group = sync.map.spawn(n, columns)
            entities = spawning.or_remove(sync, group, lambda: spawning.create_entities(sync, group, kinds))
        sync.errors.raise_first()
        return entities

    def _without_entities(self, group: Group) -> Group:
        """The living members that could have esper entities and do not, once each, in spawn order."""
        group = self._sync.map.group(sorted(set(group.ids.tolist()).difference(self._sync.map.entities))).living
        return group[~embedding.is_hidden(group)]

    @overload
    def adopt(self, group: Group | str, prefab: type[P], /) -> list[P]: ...  # type: ignore[overload-overlap]
    @overload
    def adopt(self, group: Group | str, /, *components: object) -> list[int]: ...
    def adopt(self, group: Group | str, /, *components: Any) -> list[Any]:
        """Give esper entities to the members of a group or tag that have none, such as those that `Fire` has made.

        Each gets its own copies of `components`; or, given a prefab, becomes an instance of it, with its columns,
        tags and motion added. They keep their motions. Gives the new ids or instances, in spawn order.
        """
        sync = self._served()
        group = self.world.tagged(group) if isinstance(group, str) else group
        self.world._check_group("group, if it is not a tag,", group)
        new = self._without_entities(group)
        if len(components) == 1 and isinstance(components[0], type) and issubclass(components[0], Prefab):
            return spawning.spawn_prefabs(sync, components[0], new, {}) if len(new) else []
        return self.create_entities(new, *components)

    def spawn(
        self, prefab: type[P], n: int = 1, *, elapsed: NumberLike = 0, stagger: NumberLike = 0, **columns: Any
    ) -> list[P]:
        """Create n instances of a prefab and start its motion on them all at once.

        `elapsed` and `stagger` are those of `Group.do`. Other keywords override the prefab's columns,
        and `tags` adds to its tags. If anything raises, an `on_spawn` hook included, the instances are removed.
        """
        if not isinstance(prefab, type) or not issubclass(prefab, Prefab):
            raise TypeError(f"prefab must be a subclass of Prefab, not {quoted(prefab)}")
        return spawning.spawn_prefabs(self._served(), prefab, n, columns, elapsed, stagger)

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

    def _as_a_whole(self, action: str, work: Callable[..., Result], *arguments: object) -> Result:
        """Do some work on the whole game: between steps, with esper's world current and everything up to date."""
        self.world._between_steps(action)
        for driven in self._sync.driven:
            self._sync.look_inside(driven)
        sync = self._served()
        assert sync.tables is not None
        with self.world._storage.lock:
            self.world._settle()
            result = sync.tables.inside(work, sync, *arguments)
        sync.errors.raise_first()
        return result

    def snapshot(self) -> SystemSnapshot:
        """A copy of the game's state for `restore`: the world, esper's entities and what their components hold."""
        return self._as_a_whole("copied", SystemSnapshot)

    def restore(self, snapshot: SystemSnapshot) -> None:
        """Go back to a snapshot, from which the same steps give the same entities, values and callbacks.

        Entities that have been deleted since come back, with their ids, components and sprites. Newer ones are deleted.
        """
        if not isinstance(snapshot, SystemSnapshot):
            raise TypeError(f"snapshot must come from MotionSystem.snapshot, not {quoted(snapshot)}")
        if snapshot.entity_map is not self._sync.map:
            raise ValueError("snapshot is of another MotionSystem")
        self._as_a_whole("restored", self._bridge.restore, snapshot)

    def save(self, file: File, names: Names | None = None) -> None:
        """`World.save`, with esper's entities, their components and prefab instances.

        `names` also has the classes of those, and the lists that their sprites are in.
        """
        with without_collections():
            self._as_a_whole("saved", saves.save, file, names)

    def load(self, file: File, names: Names | None = None) -> None:
        """`World.load`, which also replaces esper's entities by those of the save, under the same ids.

        Processors stay. A file that is refused raises `SaveError`, and changes nothing.
        """
        with without_collections():
            self._as_a_whole("loaded", self._bridge.load, file, names)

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
