"""Which esper entity has which row, and making the two agree."""

from collections.abc import Callable, Iterable, Mapping
from itertools import filterfalse, repeat
from typing import Any
from weakref import ref

import numpy as np

from shoal.components.action import Action, start_waiting
from shoal.components.latest import LatestRuns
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
        self.latest = LatestRuns()
        self._departed: tuple[object, dict[int, int]] = None, {}
        self.version = 0
        """Changes whenever a link does."""
        if "marks" in world._storage.arrays:  # it is a copy of a world that had esper entities
            world._storage.marks()[:] = 0

    def part(self, entity: int, kind: type) -> Any:
        """The part that an entity was last seen to have, if that still exists."""
        return self.parts[kind].get(entity, _nothing)()

    def group(self, ids: Iterable[int]) -> Group:
        """The group with these row ids."""
        return Group(self.world, np.fromiter(ids, np.int64))

    def remove_strays(self) -> None:
        """Remove the rows, revived by `restore` or left by an interruption, that no esper entity has claimed."""
        ids = self.world._storage.arrays["ids"]
        marked = ids[(self.world._storage.marks() == ids) & (ids != 0)].tolist()
        strays = [row for row in marked if row not in self.entities]
        self.latest.forget(strays)
        self.group(strays).remove()
        self.has_strays = False

    def recall(self, ids: Iterable[int]) -> None:
        """Give the actions of some rows the runs that they had at the snapshot just restored."""
        for row in ids:
            if (action := self.part(self.entities.get(row, 0), Action)) is not None and not action._orders:
                self.latest.recall(action)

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
                known_transforms[entity] = ref(transform)
                transform._host, transform._entity, transform._cohort = host, entity, None
                transforms.append(transform)
            if (action := table.get(Action)) is not None:
                if action._host is not None:
                    action = host.claim(action, entity)
                known_actions[entity] = ref(action)
                action._host, action._entity, action._cohort = host, entity, None
                actions.append(action)
        return transforms, actions

    def attach(self, entities: list[int], tables: Iterable[Mapping[type, Any]], group: Group | None = None) -> None:
        """Give rows to entities that have transforms: new ones, or a group's, which hold their values already."""
        transforms, actions = self._bind(entities, tables)
        if group is None:
            transforms = [t for t in transforms if t._past is None or not self._revive(t)]
            group = self.spawn(len(transforms))
            self.errors += rows.write_values(group, transforms)
        else:
            self._mark(group)
        ids, owners = self.ids, self.entities
        for transform, row in zip(transforms, group._ids.tolist(), strict=True):
            entity = owners[row] = transform._entity
            transform._id = ids[entity] = row
        for action in actions:
            action._id = ids[action._entity]
        if len(transforms) < len(entities):  # some were revived
            self.recall(ids[entity] for entity in entities)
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

    def _mark(self, group: Group) -> None:
        """Note that some rows are to live only as long as they have esper entities."""
        self.world._storage.marks()[group.rows] = group._ids

    def spawn(self, n: int, /, **columns: Any) -> Group:
        """Rows for esper entities. If they get none because of an interruption, they are strays."""
        serial = self.world._storage.state.serial
        try:
            group = self.world.spawn(n, **columns)
            self._mark(group)
        except BaseException:
            self.has_strays = True
            self._mark(self.world._born_since(serial))
            raise
        return group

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

    def detach(self, entities: list[int]) -> list[int]:
        """Forget entities, and give the ids of their rows. Transforms that the game holds keep their values."""
        ids, held = [], []
        if self.world._events.emissions:
            self.departed().update((self.ids[entity], entity) for entity in entities if entity in self.ids)
        transforms, actions = self.parts[Transform], self.parts[Action]
        rows_of, owners = self.ids, self.entities
        for entity in entities:  # a part is forgotten only after it is let go of, so that `mend` can find it
            if entity in actions:
                if (action := actions[entity]()) is not None:
                    action._host, action._id = None, 0
                del actions[entity]
            if entity in rows_of:
                row = rows_of[entity]
                del owners[row], rows_of[entity]
                ids.append(row)
                if (transform := transforms[entity]()) is not None and transform._id:
                    held.append(transform)
                else:
                    del transforms[entity]
        if held:
            self._let_go(held)
            for transform in held:
                del transforms[transform._entity]
        if self.lacking[Action]:
            self.lacking[Action].difference_update(entities)
        self.latest.forget(ids)
        self.version += bool(ids)
        return ids

    def mend(self, entities: Iterable[int]) -> None:
        """After work on some entities was interrupted: forget their half-linked parts, to be found anew."""
        loose = []
        for entity in entities:
            row = self.ids.get(entity, 0)
            for kind, known in self.parts.items():
                part = self.part(entity, kind)
                is_bound = part is not None and part._host is self._host and part._entity == entity
                if row and (part is None or (is_bound and part._id == row)):
                    continue
                if is_bound and part._id and kind is Transform:
                    loose.append(part)
                elif is_bound:
                    part._host, part._id = None, 0
                known.pop(entity, None)
            if row:
                self.parts[Transform].setdefault(entity, _nothing)
                self.lacking[Transform].discard(entity)
            self.lacking[Action].discard(entity)
            if row and entity not in self.parts[Action]:
                self.lacking[Action].add(entity)
        if loose:
            self._let_go(loose)
        self.has_strays, self.version = True, self.version + 1

    def release(self, entities: list[int], group: Group) -> None:
        """Undo, as far as it has got, the attaching of entities to a group's rows, which live on."""
        self.detach(entities)
        self.world._storage.marks()[group.rows] = 0

    def free(self, entities: list[int]) -> None:
        """Forget entities and remove their rows."""
        if ids := self.detach(entities):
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
            if row:
                self.group([row]).stop()
                self.latest.forget([row])
            del self.parts[Action][entity]
            if action is not None:
                action._host, action._id, action._cohort = None, 0, Cohort()
            if row:
                self.lacking[Action].add(entity)

    def take_changed(self, entity: int, table: Mapping[type, Any]) -> None:
        """Take in the new parts of an entity that neither gains nor loses a row."""
        row = self.ids.get(entity, 0)
        new = {kind: table[kind] for kind in table.keys() & self.parts if table[kind] is not self.part(entity, kind)}
        transforms, actions = self._bind([entity], [new])
        if transforms:
            self.errors += rows.write_values(self.group([row]), transforms, reset=True)
        for part in transforms + actions:
            part._id = row
            self.lacking[type(part)].discard(entity)
        if row:
            self.errors += start_waiting(self.world, actions)
