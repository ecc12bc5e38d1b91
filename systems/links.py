"""Which esper entity has which row, and making the two agree."""

from collections.abc import Callable, Iterable, Mapping
from itertools import filterfalse, repeat
from typing import Any
from weakref import ref

import numpy as np

from shoal.components.action import Action, start_waiting
from shoal.components.part import Cohort
from shoal.components.transform import Transform
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.systems import rows

NO_PARTS: Mapping[type, Any] = {}


def _nothing() -> None:
    """Stands for the weak reference to a part that an entity lacks."""


class Links:
    """An entity has a row exactly while it has a `Transform`. Parts are held weakly, to hear them go."""

    def __init__(self, world: World, host: Any) -> None:
        self.world, self._host = world, host
        self.ids: dict[int, int] = {}
        """Row ids by esper id."""
        self.entities: dict[int, int] = {}
        """esper ids by row id."""
        self.parts: dict[type, dict[int, Callable[[], Any]]] = {Transform: {}, Action: {}}
        self.lacking: dict[type, set[int]] = {Transform: set(), Action: set()}
        """Entities that may gain a part: all others for a transform, those with rows for an action."""
        self.errors: list[Exception] = []
        self.on_attach: list[Callable[[list[int]], object]] = []
        """Told of entities that have got rows, before their motions start."""
        self.has_strays = False
        self._departed: tuple[object, dict[int, int]] = None, {}
        self.version = 0
        """Changes whenever a link does."""

    def part(self, entity: int, kind: type) -> Any:
        """The part that an entity was last seen to have, if that still exists."""
        return self.parts[kind].get(entity, _nothing)()

    def group(self, ids: Iterable[int]) -> Group:
        """The group with these row ids."""
        return Group(self.world, np.fromiter(ids, np.int64))

    def remove_strays(self) -> None:
        """Remove the rows that a `restore` has revived and no esper entity has claimed."""
        self.has_strays, ids = False, self.world._storage.arrays["ids"]
        marked = ids[(self.world._storage.marks() == ids) & (ids != 0)].tolist()
        self.group(row for row in marked if row not in self.entities).remove()

    def departed(self) -> dict[int, int]:
        """esper ids by row id, for rows removed since the last step's emissions were made."""
        if self._departed[0] is not self.world._events.emissions:
            self._departed = self.world._events.emissions, {}
        return self._departed[1]

    def _bind(self, entities: list[int], tables: Iterable[Mapping[type, Any]]) -> tuple[list[Any], list[Any]]:
        """Take in the parts in some entities' tables, and give the transforms and the actions."""
        host, transforms, actions = self._host, [], []
        known_transforms, known_actions = self.parts.values()
        for entity, table in zip(entities, tables, strict=True):
            # Written out for each kind, as Python is much faster at an attribute that meets one class.
            if (transform := table.get(Transform)) is not None:
                if transform._host is not None:
                    transform = host.claim(transform, entity)
                transform._host, transform._entity, transform._cohort = host, entity, None
                known_transforms[entity] = ref(transform)
                transforms.append(transform)
            if (action := table.get(Action)) is not None:
                if action._host is not None:
                    action = host.claim(action, entity)
                action._host, action._entity, action._cohort = host, entity, None
                known_actions[entity] = ref(action)
                actions.append(action)
        return transforms, actions

    def attach(self, entities: list[int], tables: Iterable[Mapping[type, Any]], group: Group | None = None) -> None:
        """Give rows to entities that have transforms: new ones, or a group's, which hold their values already."""
        transforms, actions = self._bind(entities, tables)
        if group is None:
            transforms = [t for t in transforms if t._past is None or not self._revive(t)]
            group = self.world.spawn(len(transforms))
            self.errors += rows.write_values(group, transforms)
        self.world._storage.marks()[group.rows] = group._ids
        ids, owners = self.ids, self.entities
        for transform, row in zip(transforms, group._ids.tolist(), strict=True):
            entity = owners[row] = transform._entity
            transform._id = ids[entity] = row
        for action in actions:
            action._id = ids[action._entity]
        if len(actions) < len(entities):
            self.lacking[Action].update(filterfalse(self.parts[Action].__contains__, entities))
        if self.lacking[Transform]:
            self.lacking[Transform].difference_update(entities)
        self.version += 1
        for listener in self.on_attach:
            try:
                listener(entities)
            except Exception as error:
                self.errors.append(error)
        self.errors += start_waiting(self.world, actions)

    def _revive(self, transform: Any) -> bool:
        """Give a transform the row that it last had, if a `restore` has brought that back."""
        origin, row = transform._past
        if origin != self.world._origin or row in self.entities or not self.group([row]).alive[0]:
            return False
        transform._id = self.ids[transform._entity] = row
        self.entities[row] = transform._entity
        return True

    def held(self, ids: Ids) -> tuple[list[int], list[Transform]]:
        """The transforms that still show some rows, and where among the ids those are."""
        known = self.parts[Transform].get
        found = [known(entity, _nothing)() for entity in map(self.entities.get, ids.tolist(), repeat(0))]
        which = [i for i, transform in enumerate(found) if transform is not None and transform._id]
        return which, [found[i] for i in which]

    def keep_last_values(self, ids: Ids, places: Ids, x: Any, y: Any) -> None:
        """Hand their last values to the transforms of rows that have just been removed."""
        which, transforms = self.held(ids)
        if which:
            rows.let_go(self.world, transforms, rows.left_values(self.world, places[which], x[which], y[which]))

    def _let_go(self, transforms: list[Transform]) -> None:
        rows.let_go(self.world, transforms, rows.living_values(self.world, [t._id for t in transforms]))

    def detach(self, entities: list[int]) -> tuple[list[int], list[Transform]]:
        """Forget entities. Gives the ids of their rows, and those of their transforms that the game holds."""
        ids, held = [], []
        if self.world._events.emissions:
            self.departed().update((self.ids[entity], entity) for entity in entities if entity in self.ids)
        transforms, actions = self.parts[Transform], self.parts[Action]
        rows_of, owners = self.ids, self.entities
        for entity in entities:
            if (action := actions.pop(entity, _nothing)()) is not None:
                action._host, action._id = None, 0
            if row := rows_of.pop(entity, 0):
                del owners[row]
                ids.append(row)
                if (transform := transforms.pop(entity)()) is not None and transform._id:
                    held.append(transform)
        if self.lacking[Action]:
            self.lacking[Action].difference_update(entities)
        self.version += bool(ids)
        return ids, held

    def free(self, entities: list[int]) -> None:
        """Forget entities and remove their rows."""
        ids, held = self.detach(entities)
        if held:
            self._let_go(held)
        if ids:
            events = self.world._events
            listeners = events.listeners
            if len(listeners) == 1:  # the bridge's, which has no use for these
                events.listeners = []
            try:
                self.group(ids).remove()
            except Exception as error:  # from a listener of the game's
                self.errors.append(error)
            finally:
                events.listeners = listeners

    def disagreeing(self, entities: Iterable[int], tables: Mapping[int, Mapping[type, Any]]) -> list[int]:
        """Those of some entities whose parts are not the ones last seen."""
        transforms, actions = self.parts.values()
        return [
            entity
            for entity in entities
            if (table := tables.get(entity, NO_PARTS)).get(Transform) is not transforms.get(entity, _nothing)()
            or table.get(Action) is not actions.get(entity, _nothing)()
        ]

    def drop_changed(self, entity: int, table: Mapping[type, Any]) -> None:
        """Let go of the parts that an entity no longer has. It keeps its row."""
        row, transform = self.ids.get(entity, 0), self.part(entity, Transform)
        if transform is not None and transform is not table.get(Transform):
            self._let_go([transform])
            self.parts[Transform][entity] = _nothing
        action = self.part(entity, Action)
        if entity in self.parts[Action] and (action is None or action is not table.get(Action)):
            del self.parts[Action][entity]
            if action is not None:
                action._host, action._id, action._cohort = None, 0, Cohort()
            if row:
                self.lacking[Action].add(entity)
                self.group([row]).stop()

    def take_changed(self, entity: int, table: Mapping[type, Any]) -> None:
        """Take in the new parts of an entity that neither gains nor loses a row."""
        row = self.ids.get(entity, 0)
        new = {kind: table[kind] for kind in table.keys() & self.parts if table[kind] is not self.part(entity, kind)}
        transforms, actions = self._bind([entity], [new])
        for part in transforms + actions:
            part._id = row
            self.lacking[type(part)].discard(entity)
        if transforms:
            self.errors += rows.write_values(self.group([row]), transforms, reset=True)
        if row:
            self.errors += start_waiting(self.world, actions)
