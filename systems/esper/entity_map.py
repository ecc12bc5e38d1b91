"""Which esper entity has which row, and the transforms and actions that are bound to the rows."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import esper
import numpy as np

from shoal.components import Action, Transform
from shoal.components.transform import NO_VALUES
from shoal.ecs import Group, World, embedding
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
        """Whether `restore` or Ctrl-C may have left rows that were made for esper and have no entity."""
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

    def remove_strays(self) -> None:
        """Remove the rows that were made for esper and that no entity has claimed."""
        if self.may_have_strays:
            strays = [row for row in embedding.marked(self.world).tolist() if row not in self.entities]
            self.latest.forget(strays)
            self._errors.attempt(self.group(strays).remove)
            self.may_have_strays = False

    def dead_rows(self) -> Ids:
        """The rows that have esper entities, and that the world no longer has."""
        group = self.group(self.entities)
        return group.ids[~group.alive]

    def departed(self) -> dict[int, int]:
        """esper ids by row, for the rows that were freed since the last step's emissions were made."""
        if self._departed[0] is not (emissions := embedding.emission_log(self.world)):
            self._departed = emissions, {}
        return self._departed[1]

    def leave_values(self, rows: Ids, columns: embedding.Columns) -> None:
        """Unbind the transforms of some rows, and leave them holding these values."""
        origin, names = embedding.origin(self.world), list(columns)
        for row, *values in zip(rows.tolist(), *(column.tolist() for column in columns.values()), strict=True):
            transform = self.transforms.get(self.entities.get(row, 0))
            if transform is not None and transform._row == row:
                transform._values = dict(zip(names, values))  # noqa: B905
                transform._row, transform._claim = 0, (origin, row)
                del transform._world

    def release(self, tables: Mapping[int, Table]) -> None:
        """Unbind the components that some entities have lost, and free the rows of those without a transform."""
        rows, transforms, actions = self.rows, self.transforms, self.actions
        tables = {entity: table for entity, table in tables.items() if entity in rows}
        if lost := [e for e, table in tables.items() if e in transforms and transforms[e] is not table.get(Transform)]:
            if len(bound := np.array([rows[e] for e in lost if transforms[e]._row])):
                self.leave_values(bound, embedding.current_values(self.world, bound))
            for entity in lost:
                del transforms[entity]
        gone = {entity for entity, table in tables.items() if Transform not in table}
        lost = [e for e, table in tables.items() if e in actions and (e in gone or actions[e] is not table.get(Action))]
        if stopping := [rows[entity] for entity in lost if entity not in gone]:
            self.group(stopping).stop()
        self.latest.forget(rows[entity] for entity in lost)
        for entity in lost:
            actions[entity]._row = 0
            del actions[entity]._world, actions[entity]
        if freed := {rows[entity]: entity for entity in gone}:
            if embedding.emission_log(self.world):
                self.departed().update(freed)
            for row, entity in freed.items():
                del self.entities[row], rows[entity]
            self._errors.attempt(self.group(sorted(freed)).remove)

    def bind(self, tables: Mapping[int, Table]) -> None:
        """Bind the new components of some entities, and give rows to those that have gained a transform."""
        tables = {entity: table for entity, table in tables.items() if Transform in table}
        transforms = self._arrivals(tables, Transform, self.transforms)
        if replacing := {entity: transform for entity, transform in transforms.items() if entity in self.rows}:
            group = self.group(self.rows[entity] for entity in replacing)
            for name, values in self._columns(replacing.values(), every_column=True).items():
                setattr(group, name, values)
            self._link(self.transforms, replacing, group.ids.tolist())
        self._grant_claims({e: new for e, new in transforms.items() if new._claim and not new._row})
        if new := {entity: transform for entity, transform in transforms.items() if not transform._row}:
            self._link(self.transforms, new, self.spawn(len(new), self._columns(new.values())).ids.tolist())
        for transform in transforms.values():
            transform._values = NO_VALUES
        actions = self._arrivals(tables, Action, self.actions)
        self._link(self.actions, actions, [self.rows[entity] for entity in actions])
        if self.may_have_strays:  # some may have taken rows that `restore` brought back
            self.recall(self.rows[entity] for entity in actions)

    def recall(self, rows: Iterable[int]) -> None:
        """Give the actions of some rows the runs that they had at the snapshot that was last restored."""
        for row in rows:
            if (action := self.actions.get(self.entities.get(row, 0))) is not None and not action._pending:
                self.latest.recall(action)

    def _link(self, bound: dict[int, Any], components: Mapping[int, Any], rows: list[int]) -> None:
        world, sync = self.world, self._sync
        for (entity, component), row in zip(components.items(), rows, strict=True):
            self.rows[entity], self.entities[row], bound[entity] = row, entity, component
            component._world, component._sync, component._entity, component._row = world, sync, entity, row

    def _grant_claims(self, transforms: Mapping[int, Any]) -> None:
        """Bind transforms to the rows that they claim, where those are alive and free."""
        origin = embedding.origin(self.world)
        claims = {t._claim[1]: entity for entity, t in transforms.items() if t._claim[0] == origin}
        if free := [row for row in claims if row not in self.entities]:
            group = self.group(free)
            embedding.mark(group := group[group.alive])
            rows = group.ids.tolist()
            self._link(self.transforms, {claims[row]: transforms[claims[row]] for row in rows}, rows)

    def _arrivals(self, tables: Mapping[int, Table], kind: type, bound: Mapping[int, Any]) -> dict[int, Any]:
        """The components of a kind that are to be bound. An entity that has another's is given a copy."""
        arrivals = {entity: table[kind] for entity, table in tables.items() if kind in table and entity not in bound}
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

    def _columns(self, transforms: Iterable[Transform], every_column: bool = False) -> dict[str, list[float]]:
        """The values that some unbound transforms hold, by column. A column that the world lacks is reported."""
        world, transforms = self.world, list(transforms)
        held, columns = [transform._values for transform in transforms], {}
        names = set[str]().union(*held, filter(world.has_column, embedding.specs(world)) if every_column else ())
        for name in sorted(names):
            try:
                if name not in embedding.specs(world) and any(t._claim and name in t._values for t in transforms):
                    world.add_column(name)  # the transform comes from a world that has it
                default = embedding.spec(world, name).default
                columns[name] = [values.get(name, default) for values in held]
            except ValueError as error:
                self._errors.append(error)
        return columns


def _take_from_its_world(component: Transform | Action) -> None:
    """Unbind a component if the entity that it is bound to, in any esper world, no longer has it."""
    if (sync := component._sync()) is not None:
        sync.catch_up()
        return
    if isinstance(component, Transform):  # its esper world was deleted
        component._values = component._all_values()
        component._claim = embedding.origin(component._world), component._row
    component._row = 0
