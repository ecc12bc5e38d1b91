"""Which esper entity has which row, and the transforms and actions that are bound to the rows."""

import copy
from collections.abc import Callable, Iterable, Mapping
from itertools import repeat
from operator import attrgetter
from typing import Any

import esper
import numpy as np

from shoal.components import Action, Transform
from shoal.components.transform import NO_VALUES
from shoal.ecs import Group, World, embedding, labels
from shoal.ecs.labels import LABELS
from shoal.ecs.storage import Ids
from shoal.systems.esper.errors import DeferredErrors
from shoal.systems.esper.latest_runs import LatestRuns
from shoal.systems.esper.tables import Table


class EntityMap:
    """An esper entity has a row exactly while it has a `Transform`. A row is named by its id in the world.

    `release` and `bind` compare some entities' tables with what is bound, so they can be run again after Ctrl-C.
    """

    def __init__(self, world: World, sync: Callable[[], Any], errors: DeferredErrors) -> None:
        self.world, self._sync, self._errors = world, sync, errors
        self.rows: dict[int, int] = {}
        """Rows by esper id."""
        self.entities: dict[int, int] = {}
        """esper ids by row."""
        self.transforms: dict[int, Transform] = {}
        self.actions: dict[int, Action] = {}
        self.latest = LatestRuns(world)
        self.may_have_strays = False
        """Whether `reserve`, `restore` or Ctrl-C may have left rows that were made for esper and have no entity."""
        self._reserved: dict[int, Transform] = {}
        self._departed: tuple[object, dict[int, int]] = None, {}
        embedding.clear_marks(world)  # it may be a copy of a world that had esper entities

    def group(self, rows: Iterable[int]) -> Group:
        """The group of some rows."""
        return Group(self.world, np.fromiter(rows, np.int64))

    def spawn(self, n: int, columns: Mapping[str, Any]) -> Group:
        """Make rows that live only as long as they have esper entities."""

        def spawn_marked() -> Group:
            embedding.mark(group := self.world.spawn(n, **columns))
            return group

        return embedding.spawn_all_or_none(self.world, spawn_marked)

    def _spawn_for(self, transforms: list[Transform]) -> Group:
        """Make rows with the values that some unbound transforms hold."""
        columns = self._columns(transforms)
        later = {name: columns.pop(name) for name in LABELS if name in columns}
        group = self.spawn(len(transforms), {name: np.array(values) for name, values in columns.items()})
        if later:
            self._errors.attempt(_write, group, later)
        return group

    def reserve(self, transform: Transform) -> tuple[int, int]:
        """Make a row for a transform that is on no entity yet, and give its claim. It lasts until the next step."""
        self.may_have_strays = True
        row = int(self._spawn_for([transform]).ids[0])
        self._reserved[row] = transform
        return embedding.origin(self.world), row

    def remove_strays(self) -> None:
        """Remove the rows that were made for esper and that no entity has claimed."""
        if self.may_have_strays:
            strays = [row for row in embedding.marked(self.world).tolist() if row not in self.entities]
            self.latest.forget(strays)
            self._errors.attempt(self.group(strays).remove)
            for transform in self._reserved.values():
                transform._claim = None
            self.may_have_strays, self._reserved = False, {}

    def dead_rows(self) -> Ids:
        """The rows that have esper entities, and that the world no longer has."""
        group = self.group(self.entities)
        return group.ids[~group.alive]

    def departed(self) -> dict[int, int]:
        """esper ids by row, for the rows that have been freed since the last step began."""
        if self._departed[0] != (step := embedding.step_count(self.world)):
            self._departed = step, {}
        return self._departed[1]

    def leave_values(self, rows: Ids, columns: embedding.Columns) -> None:
        """Unbind the transforms of some rows, and leave them holding these values."""
        origin, ids = embedding.origin(self.world), rows.tolist()
        transforms = map(self.transforms.get, map(self.entities.get, ids, repeat(0)))
        dicts: list[dict[str, Any]] = [{} for _ in ids]
        for name, column in columns.items():
            for values, value in zip(dicts, column.tolist(), strict=True):
                values[name] = value
        for row, transform, values in zip(ids, transforms, dicts, strict=True):
            if transform is not None and transform._row == row:
                transform._values, transform._row, transform._claim = values, 0, (origin, row)
                del transform._world

    def release(self, tables: Mapping[int, Table]) -> None:
        """Unbind the components that some entities have lost, and free the rows of those without a transform."""
        rows, transforms, actions = self.rows, self.transforms, self.actions
        gone, replaced, stopped = [], [], []
        for entity in filter(rows.__contains__, tables):
            if Transform not in (table := tables[entity]):
                gone.append(entity)
                continue
            if entity in transforms and transforms[entity] is not table[Transform]:
                replaced.append(entity)
            if entity in actions and actions[entity] is not table.get(Action):
                stopped.append(entity)
        if bound := [rows[entity] for entity in gone + replaced if entity in transforms and transforms[entity]._row]:
            self.leave_values(ids := np.array(bound), embedding.current_values(self.world, ids))
        for entity in gone + replaced:
            transforms.pop(entity, None)
        if stopped:
            embedding.stop_runs(self.group(map(rows.__getitem__, stopped)))
        self.latest.forget(map(rows.__getitem__, gone + stopped))
        for entity in filter(actions.__contains__, gone + stopped):
            actions[entity]._row = 0
            del actions[entity]._world, actions[entity]
        if gone:
            self._free(gone)

    def _free(self, entities: list[int]) -> None:
        group = self.group(map(self.rows.__getitem__, entities))
        self.departed().update(zip(group.ids.tolist(), entities, strict=True))
        for entity in entities:
            del self.entities[self.rows[entity]], self.rows[entity]
        self._errors.attempt(embedding.remove_unheard_by_host, group)

    def bind(self, tables: Mapping[int, Table]) -> None:
        """Bind the new components of some entities, and give rows to those that have gained a transform."""
        if not (tables := {entity: table for entity, table in tables.items() if Transform in table}):
            return
        replacing, claiming, new = (dict[int, Transform]() for _ in range(3))
        for entity, transform in self._arrivals(tables, Transform, self.transforms).items():
            (replacing if entity in self.rows else claiming if transform._claim else new)[entity] = transform
        if replacing:
            self._overwrite(group := self.group(map(self.rows.__getitem__, replacing)), list(replacing.values()))
            self._bind_transforms(replacing, group)
        if claiming:
            self._grant_claims(claiming)
            new = dict(sorted([*new.items(), *(pair for pair in claiming.items() if not pair[1]._row)]))
        if new:
            self._bind_transforms(new, self._spawn_for(list(new.values())))
        self._bind_actions(actions := self._arrivals(tables, Action, self.actions))
        if self.may_have_strays:  # some may have taken rows that `restore` brought back
            self.recall(map(self.rows.__getitem__, actions))

    def _bind_actions(self, actions: Mapping[int, Action]) -> None:
        world, sync, rows = self.world, self._sync, self.rows
        for entity, action in actions.items():
            self.actions[entity] = action
            action._world, action._sync, action._entity, action._row = world, sync, entity, rows[entity]

    def replace(self, tables: Mapping[int, Table], rows: Mapping[int, int], old_arrays: Mapping[Any, Any]) -> None:
        """Bind other entities, which have these rows. The transforms that go keep their values from the old arrays."""
        transforms = {entity: tables[entity][Transform] for entity in rows}
        leaving = set(self.transforms.values()).difference(transforms.values())
        if len(ids := np.array([transform._row for transform in leaving if transform._row])):
            self.leave_values(ids, embedding.values_before_restore(self.world, ids, old_arrays))
        for action in self.actions.values():
            action._row = 0
        for mapping in self.rows, self.entities, self.transforms, self.actions, self.departed():
            mapping.clear()
        self._bind_transforms(transforms, self.group(rows.values()))
        self._bind_actions({entity: tables[entity][Action] for entity in rows if Action in tables[entity]})

    def _overwrite(self, group: Group, transforms: list[Transform]) -> None:
        """Give rows all the values that some unbound transforms hold, and the defaults for the rest."""
        columns = self._columns(transforms, [*filter(self.world.has_column, embedding.specs(self.world))])
        for name, old in labels.labels_of(group).items():
            if columns.setdefault(name, [LABELS[name]] * len(group)) == old.tolist():
                del columns[name]
            elif name == "tags":
                group.untag(frozenset[str]().union(*old))
        self._errors.attempt(_write, group, columns)

    def recall(self, rows: Iterable[int]) -> None:
        """Give the actions of some rows the runs that they had at the snapshot that was last restored."""
        for row in rows:
            if (action := self.actions.get(self.entities.get(row, 0))) is not None and not action._pending:
                self.latest.recall(action)

    def _bind_transforms(self, transforms: Mapping[int, Transform], group: Group) -> None:
        world, sync = self.world, self._sync
        for (entity, transform), row in zip(transforms.items(), group.ids.tolist(), strict=True):
            self.rows[entity], self.entities[row], self.transforms[entity] = row, entity, transform
            transform._world, transform._sync, transform._entity, transform._row = world, sync, entity, row
            transform._values = NO_VALUES

    def _grant_claims(self, transforms: Mapping[int, Any]) -> None:
        """Bind transforms to the rows that they claim, where those are alive and free."""
        origin = embedding.origin(self.world)
        claims = {t._claim[1]: entity for entity, t in transforms.items() if t._claim[0] == origin}
        group = self.group(row for row in claims if row not in self.entities)
        embedding.mark(group := group[group.alive])
        if reserved := [row for row in group.ids.tolist() if row in self._reserved]:
            self._overwrite(self.group(reserved), list(map(self._reserved.pop, reserved)))
        self._bind_transforms({claims[row]: transforms[claims[row]] for row in group.ids.tolist()}, group)

    def _arrivals(self, tables: Mapping[int, Table], kind: type, bound: Mapping[int, Any]) -> dict[int, Any]:
        """The components of a kind that are to be bound. An entity that has another's is given a copy."""
        arrivals = {entity: table[kind] for entity, table in tables.items() if kind in table and entity not in bound}
        if len(set(arrivals.values())) == len(arrivals) and not any(map(attrgetter("_row"), arrivals.values())):
            return arrivals
        holders: dict[Any, int] = {}
        for entity, component in arrivals.items():
            if component._row:
                _take_from_its_world(component)
            holder = component._entity if component._row else holders.setdefault(component, entity)
            if component._row or holder != entity:
                name, arrivals[entity] = kind.__name__, copy.copy(component)
                esper.add_component(entity, arrivals[entity])
                self._errors.append(
                    ValueError(
                        f"esper entity {entity} was given the very {name} of entity {holder}, "
                        f"and now has a copy; make one {name} for each entity (motions can be shared)"
                    )
                )
        return arrivals

    def _columns(self, transforms: list[Transform], also: Iterable[str] = ()) -> dict[str, list[Any]]:
        """The values that some unbound transforms hold, by column or label. An unknown column is reported."""
        world, held, columns = self.world, [transform._values for transform in transforms], {}
        for name in sorted(set(also).union(*held)):
            try:
                is_known = name in LABELS or name in embedding.specs(world)
                if not is_known and any(t._claim and name in t._values for t in transforms):
                    world.add_column(name)  # the transform comes from a world that has it
                default = LABELS[name] if name in LABELS else embedding.spec(world, name).default
                columns[name] = [values.get(name, default) for values in held]
            except ValueError as error:
                self._errors.append(error)
        return columns


def _write(group: Group, columns: dict[str, list[Any]]) -> None:
    """Write columns and labels."""
    clocks = columns.get("clock", [])
    for clock in dict.fromkeys(clocks):
        labels.set_clock(group[np.array([own == clock for own in clocks])], clock)
    for name in columns:
        if name not in LABELS:
            setattr(group, name, columns[name])
    labels.set_tags(group, columns.get("tags", []))


def _take_from_its_world(component: Transform | Action) -> None:
    """Unbind a component if the entity that it is bound to, in any esper world, no longer has it."""
    if (sync := component._sync()) is not None:
        sync.catch_up()
        return
    if isinstance(component, Transform):  # its esper world was deleted
        component._values = component._all_values()
        component._claim = embedding.origin(component._world), component._row
    component._row = 0
