"""esper's part of a save. Entities that have the same types of component are one table, with a column for each type."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from shoal.components import Action, Prefab, Transform
from shoal.components.order import Order
from shoal.ecs import Run, embedding
from shoal.ecs.saves.container import File, refusing_nonsense, require, whole
from shoal.ecs.saves.values import Names
from shoal.ecs.saves.worlds import Loading, Saving
from shoal.systems.esper import rollback
from shoal.systems.esper.sync import EsperSync
from shoal.systems.esper.tables import Database, Table
from shoal.systems.esper.values import EsperEncoder, EsperValues

_MOST_ID = 1 << 62
_NO_ENTITIES = {"next": 1, "pending": [], "tables": [], "extras": []}


def save(sync: EsperSync, file: File, names: Names | None) -> None:
    """Write the world and esper's entities. The esper world must be current, and the world settled."""
    assert sync.tables is not None
    saving, database, rows = Saving(sync.world, names, EsperEncoder), sync.tables.copy(), sync.map.rows
    encode, alike = saving.encode, defaultdict[tuple[bool, tuple[type, ...]], dict[int, Table]](dict)
    assert isinstance(encode, EsperEncoder)
    for entity, table in database.entities.items():
        alike[entity in rows, tuple(table)][entity] = table
        if Prefab in table:
            encode.note_native(table[Prefab])
    tables = [_write_table(encode, tables, rows if is_bound else None) for (is_bound, _), tables in alike.items()]
    section = {"next": database.next_entity, "pending": sorted(database.pending), "tables": tables}
    saving.write(file, esper=section | {"extras": encode.extras})


def _write_table(encode: EsperEncoder, tables: Mapping[int, Table], rows: Mapping[int, int] | None) -> Any:
    def array(numbers: Any) -> Any:
        return encode.writer.array(np.array(numbers, np.int64))

    first, columns = next(iter(tables.values())), list[Any]()
    for kind in first:
        components = [table[kind] for table in tables.values()]
        if rows is not None and kind is Transform:
            columns.append({"transforms": array([rows[entity] for entity in tables])})
        elif rows is not None and kind is Action:
            columns.append({"actions": array([_latest_run(action) for action in components])})
        elif kind is Prefab:
            columns.append({"instances": list(map(encode, components))})
        elif Prefab not in first or first[kind] is not first[Prefab]:
            alias = {} if set(map(type, components)) == {kind} else {"type": encode.name(kind)}
            columns.append({"components": list(map(encode.held, components)), **alias})
    return {"entities": array(list(tables)), "columns": columns}


def _latest_run(action: Action) -> embedding.RunKey:
    """It is (0, -1) if there has been none, and (0, 0) if it was stopped before it could start."""
    if (order := action._latest) is None:
        return 0, -1
    return (0, 0) if order.shared_run is None else embedding.run_key(order.shared_run)


class EsperLoading:
    """A file on its way into an esper world. Making this reads and checks all of it, and changes nothing."""

    def __init__(self, sync: EsperSync, file: File, names: Names | None) -> None:
        self.loading = loading = Loading(sync.world, file, names)
        self._rows: dict[int, int] = {}
        self._run_keys: dict[int, embedding.RunKey] = {}
        with refusing_nonsense():
            section = loading.document.pop("esper", _NO_ENTITIES)
            self._values = EsperValues(loading.decode, section["extras"])
        try:
            with refusing_nonsense():
                self._read(sync, section)
        except BaseException:
            self._values.unlist_new_sprites()
            raise

    def _read(self, sync: EsperSync, section: Any) -> None:
        loading, next_entity = self.loading, whole(section["next"], 1, _MOST_ID)
        lists = [
            self._numbers(table["entities"], (table["entities"]["shape"][0],), 1, next_entity - 1)
            for table in section["tables"]
        ]
        for table, entities in zip(section["tables"], lists, strict=True):
            self._read_bound(sync, entities, table["columns"])
        loading.read()
        rows = np.fromiter(self._rows.values(), np.int64)
        require(len(np.unique(rows)) == len(rows) and loading.has(rows), "an esper entity has no entity in the world")
        for instance in loading.decode.objects:
            if isinstance(instance, Prefab) and "_components" in vars(instance):
                instance._components = {type(component): component for component in instance._components}
        tables: dict[int, dict[type, Any]] = {}
        for table, entities in zip(section["tables"], lists, strict=True):
            tables |= (own := {entity: dict[type, Any]() for entity in entities})
            for column in table["columns"]:
                self._read_column(column, own)
        pending = {whole(entity, 1, next_entity) for entity in section["pending"]}
        require(len(tables) == sum(map(len, lists)) and pending <= tables.keys(), "its esper entities repeat")
        living = {entity for entity, table in tables.items() if Transform in table} - pending
        require(living == self._rows.keys(), "its transforms do not match the world's entities")
        self._database = Database(tables, pending, next_entity)
        self.instances = [
            table[Prefab] for entity, table in sorted(tables.items()) if Prefab in table and table[Prefab].alive
        ]

    def _numbers(self, given: Any, shape: tuple[int, ...], low: int, high: int) -> Any:
        return self.loading.decode.reader.table(given, "esper's entities", np.int64, shape, low, high).tolist()

    def _read_bound(self, sync: EsperSync, entities: list[int], columns: list[Any]) -> None:
        """Make a table's transforms and actions. An entity that is alive now keeps its own, which the game may hold."""
        present, values, count = sync.map, self._values, len(entities)
        for column in columns:
            if "transforms" in column:
                for entity, row in zip(
                    entities, self._numbers(column["transforms"], (count,), 1, _MOST_ID), strict=True
                ):
                    is_present, self._rows[entity] = present.rows.get(entity) == row, row
                    values.transforms[entity] = present.transforms[entity] if is_present else Transform._for_row(0, row)
        for column in columns:
            if "actions" in column:
                for entity, key in zip(
                    entities, self._numbers(column["actions"], (count, 2), -1, _MOST_ID), strict=True
                ):
                    is_present = present.rows.get(entity) == self._rows[entity] and entity in present.actions
                    values.actions[entity] = present.actions[entity] if is_present else Action()
                    self._run_keys[entity] = whole(key[0], 0, _MOST_ID), key[1]

    def _read_column(self, column: Any, tables: dict[int, dict[type, Any]]) -> None:
        decode, values = self.loading.decode, self._values
        if "transforms" in column or "actions" in column:
            kind, bound = (Transform, values.transforms) if "transforms" in column else (Action, values.actions)
            for entity, table in tables.items():
                table[kind] = bound[entity]
        elif "instances" in column:
            for (entity, table), instance in zip(tables.items(), decode(column["instances"]), strict=True):
                is_sound = isinstance(instance, Prefab) and instance.entity == entity
                is_sound = is_sound and (type(instance.transform), type(instance.action)) == (Transform, Action)
                require(is_sound, "a prefab's instance does not match its entity")
                table |= {base: instance for base in type(instance).__mro__ if issubclass(base, Prefab)}
        else:
            alias = decode.named_class(column["type"], object) if "type" in column else None
            for (entity, table), component in zip(tables.items(), map(decode.held, column["components"]), strict=True):
                table[kind := alias or type(component)] = component
                is_free = kind is not Prefab and (kind not in (Transform, Action) or entity not in self._rows)
                require(is_free, "an esper entity has a component twice")

    def put_in(self, sync: EsperSync, old_arrays: Mapping[Any, Any]) -> None:
        """Follow the world, which had these arrays, to the save's state. It can be done twice."""
        world, runs = sync.world, dict[embedding.RunKey, Run]()
        rollback.unlist_sprites(sync, is_spared=lambda sprite: id(sprite) in self._values.sprites)
        embedding.mark(everyone := sync.map.group(self._rows.values()))
        sync.replace_entities(self._database, self._rows, old_arrays, self.instances)
        for entity, key in self._run_keys.items():
            action = self._values.actions[entity]
            action._pending, action._latest, action._original = (), None, None
            if key[1] >= 0:
                if key not in runs:
                    runs[key] = embedding.run_from_key(everyone, key)
                action._latest = Order(embedding.motion_from_key(world, key)).start(runs[key], self._rows[entity])
        self._values.list_sprites()
