"""Which esper entity has which row, and making the two agree."""

import copy
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shoal.components.action import Action, start_waiting
from shoal.components.part import unplaced
from shoal.components.transform import Transform
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.ecs.world import World
from shoal.kernels.layout import ROW_MASK
from shoal.systems import rows

NO_PARTS: Mapping[type, Any] = {}
_LINKED = "linked"
"""An array beside the world's columns, so that snapshots keep it: each row's id, if esper has it."""


def _nothing() -> None:
    """Stands for the weak reference to a part that an entity lacks."""


class Links:
    """An entity has a row exactly while it has a `Transform`. Parts are held weakly, to hear them go."""

    def __init__(self, world: World, host: object) -> None:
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

    def _marks(self) -> Ids:
        arrays = self.world._storage.arrays
        if _LINKED not in arrays:
            arrays[_LINKED] = np.zeros_like(arrays["ids"])
        return arrays[_LINKED]

    def remove_strays(self) -> None:
        """Remove the rows that a `restore` has revived and no esper entity has claimed."""
        self.has_strays, ids = False, self.world._storage.arrays["ids"]
        marked = ids[(self._marks() == ids) & (ids != 0)].tolist()
        self.group(row for row in marked if row not in self.entities).remove()

    def departed(self) -> dict[int, int]:
        """esper ids by row id, for rows removed since the last step's emissions were made."""
        if self._departed[0] is not self.world._events.emissions:
            self._departed = self.world._events.emissions, {}
        return self._departed[1]

    def attach(self, entities: list[int], tables: Iterable[Mapping[type, Any]], ids: Ids) -> None:
        """Link entities that have no rows to rows that already hold their values."""
        host, row_ids, waiting = self._host, ids.tolist(), []
        transforms, actions, ref, found = self.parts[Transform], self.parts[Action], weakref.ref, unplaced.pop
        self.ids.update(zip(entities, row_ids, strict=True))
        self.entities.update(zip(row_ids, entities, strict=True))
        self._marks()[ids & ROW_MASK] = ids
        self.lacking[Transform].difference_update(entities)
        self.version += 1
        for entity, table, row in zip(entities, tables, row_ids, strict=True):
            part = table[Transform]
            part._host, part._entity, part._id, part._values = host, entity, row, NO_PARTS
            transforms[entity] = ref(part)
            found(id(part), 0)
            part = table.get(Action)
            if part is None:
                self.lacking[Action].add(entity)
            else:
                part._host, part._entity, part._id = host, entity, row
                actions[entity] = ref(part)
                found(id(part), 0)
                if part._orders:
                    waiting.append(part)
        for listener in self.on_attach:
            try:
                listener(entities)
            except Exception as error:
                self.errors.append(error)
        if waiting:
            self.errors += start_waiting(self.world, waiting)

    def adopt(self, entities: list[int], tables: list[Mapping[type, Any]]) -> None:
        """Give rows to entities that have transforms."""
        transforms = [table[Transform] for table in tables]
        revived = {i: row for i, t in enumerate(transforms) if t._past and (row := self._revived_row(t))}
        if revived:
            self.attach([entities[i] for i in revived], [tables[i] for i in revived], np.array([*revived.values()]))
            rest = [i for i in range(len(entities)) if i not in revived]
            entities, tables = [entities[i] for i in rest], [tables[i] for i in rest]
            transforms = [transforms[i] for i in rest]
        group = self.world.spawn(len(entities))
        self.errors += rows.write_values(group, transforms)
        self.attach(entities, tables, group._ids)

    def _revived_row(self, transform: Any) -> int:
        origin, row = transform._past
        is_free = origin == self.world._origin and row not in self.entities
        return row if is_free and self.group([row]).alive[0] else 0

    def let_go(self, transform: Transform, values: rows.Values) -> None:
        """Leave a transform holding its last values."""
        transform._past = self.world._origin, transform._id
        transform._host, transform._id, transform._values = None, 0, values

    def keep_last_values(self, ids: Ids, x: Any, y: Any) -> None:
        """Hand their last values to the transforms of rows that have just been removed."""
        found = [self.part(self.entities.get(row, 0), Transform) for row in ids.tolist()]
        which = [i for i, transform in enumerate(found) if transform is not None and transform._id]
        if which:
            for i, values in zip(which, rows.left_values(self.world, ids[which], x[which], y[which]), strict=True):
                self.let_go(found[i], values)

    def detach(self, entities: list[int]) -> tuple[list[int], list[Transform]]:
        """Forget entities. Gives the ids of their rows, and those of their transforms that the game holds."""
        ids, held = [], []
        if self.world._events.emissions:
            self.departed().update((self.ids[entity], entity) for entity in entities if entity in self.ids)
        transforms, actions = self.parts[Transform], self.parts[Action]
        rows_of, owners = self.ids, self.entities
        for entity in entities:
            if (action := actions.pop(entity, _nothing)()) is not None:
                action._leave_row()
                action._host = None
            if row := rows_of.pop(entity, 0):
                del owners[row]
                ids.append(row)
                if (transform := transforms.pop(entity)()) is not None and transform._id:
                    held.append(transform)
        self.lacking[Action].difference_update(entities)
        self.version += bool(ids)
        return ids, held

    def free(self, entities: list[int]) -> None:
        """Forget entities and remove their rows."""
        ids, held = self.detach(entities)
        if held:
            for transform, values in zip(held, rows.living_values(self.world, [t._id for t in held]), strict=True):
                self.let_go(transform, values)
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

    def agrees(self, entity: int, table: Mapping[type, Any]) -> bool:
        """Whether an entity's parts are the ones last seen."""
        return self.part(entity, Transform) is table.get(Transform) and self.part(entity, Action) is table.get(Action)

    def drop_changed(self, entity: int, table: Mapping[type, Any]) -> None:
        """Let go of the parts that an entity no longer has. It keeps its row."""
        row, transform = self.ids.get(entity, 0), self.part(entity, Transform)
        if transform is not None and transform is not table.get(Transform):
            self.let_go(transform, rows.living_values(self.world, [row])[0])
            self.parts[Transform][entity] = _nothing
        action = self.part(entity, Action)
        if entity in self.parts[Action] and (action is None or action is not table.get(Action)):
            del self.parts[Action][entity]
            if action is not None:
                action._leave_row()
                action._host = None
            if row:
                self.lacking[Action].add(entity)
                self.group([row]).stop()

    def take_changed(self, entity: int, table: Mapping[type, Any]) -> None:
        """Take in the new parts of an entity that neither gains nor loses a row."""
        row = self.ids.get(entity, 0)
        for kind, known in self.parts.items():
            part = table.get(kind)
            if part is not None and part is not self.part(entity, kind):
                part._host, part._entity, part._id = self._host, entity, row
                known[entity] = weakref.ref(part)
                unplaced.pop(id(part), 0)
                self.lacking[kind].discard(entity)
                if kind is Transform:
                    self.errors += rows.write_values(self.group([row]), [part], reset=True)
                elif row and part._orders:
                    self.errors += start_waiting(self.world, [part])

    def unshared(self, part: Any, entity: int) -> Any:
        """A stand-in for a part that another entity has too."""
        name = type(part).__name__
        self.errors.append(
            ValueError(
                f"esper entity {entity} was given the very {name} of entity {part._entity}, "
                f"and now has a copy; make one {name} for each entity (motions can be shared)"
            )
        )
        return copy.copy(part)
