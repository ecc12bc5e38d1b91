"""Making esper entities in bulk: from models, from prefabs and as clones. If that fails, none is left."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import esper

from shoal.components import Action, Prefab, Transform
from shoal.components.copying import Copier
from shoal.components.order import Order
from shoal.components.prefab import Recipe, overridden
from shoal.ecs import Group, Run, embedding
from shoal.ecs.interrupts import protected
from shoal.ecs.labels import LABELS, set_clock
from shoal.ecs.storage import Ids
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.columns import COMPOUND
from shoal.systems.esper.sync import EsperSync

P = TypeVar("P", bound=Prefab)
Result = TypeVar("Result")
NewTable = dict[type, Any]


def or_remove(sync: EsperSync, group: Group, work: Callable[[], Result]) -> Result:
    """Do work on new rows. If it raises, remove them and any esper entities that they have been given."""

    def remove(error: BaseException) -> None:
        sync.catch_up()
        group.remove()

    return protected(work, remove)


def _new_tables(group: Group) -> list[NewTable]:
    origin = embedding.origin(group.world)
    return [{Transform: Transform._for_row(origin, row), Action: Action()} for row in group.ids.tolist()]


def _create(sync: EsperSync, tables: Sequence[NewTable], hook: str) -> list[int]:
    """Create esper entities, with their components under the types given, and run a hook on prefab instances."""
    assert sync.tables is not None
    existing, instances = sync.tables.entities, [table[Prefab] for table in tables if Prefab in table]
    newest = next(reversed(existing), 0)

    def delete_them(error: BaseException) -> None:
        sync.note_failure(error)
        for entity in filter(newest.__lt__, existing):
            esper.delete_entity(entity)

    def create() -> list[int]:
        entities = protected(lambda: list(map(_create_one, tables)), delete_them)
        sync.population.add(instances)
        sync.catch_up()
        sync.population.welcome(instances, hook, sync.errors)
        sync.catch_up()
        return entities

    return sync.tables.inside(create)


def _create_one(table: NewTable) -> int:
    if list(map(type, table.values())) == list(table):
        entity = esper.create_entity(*table.values())
    else:
        entity = esper.create_entity()
        for kind, component in table.items():
            esper.add_component(entity, component, kind)
    if Prefab in table:
        table[Prefab].entity = entity
    return entity


def create_entities(sync: EsperSync, group: Group, models: Mapping[type, object]) -> list[int]:
    """Give each of some rows an esper entity, with its own copies of the models."""
    tables = _new_tables(group)
    if models:
        copies = Copier(list(models.values()))
        for table in tables:
            table.update(zip(models, copies(), strict=True))
    return _create(sync, tables, "on_spawn")


def _rows_for(sync: EsperSync, recipe: Recipe, n: int | Group, given: Mapping[str, Any]) -> Group:
    """Make n rows with a prefab's columns and tags, or give those to a group."""
    world, count = sync.world, len(n) if isinstance(n, Group) else n
    for name in sorted(recipe.columns.keys() - embedding.specs(world).keys() - COMPOUND.keys() - LABELS.keys()):
        world.add_column(name)
    values = {name: v(count) if callable(v) else v for name, v in overridden(recipe.columns, given).items()}
    tags = values["tags"] = recipe.tags + checks.names("tags", values.get("tags", ()))
    if not values.keys().isdisjoint(["velocity", "vx", "vy", "acceleration", "ax", "ay"]):
        values.setdefault("clock", recipe.kind.clock)
    if isinstance(n, Group):
        for name in sorted(values.keys() - LABELS.keys(), key=lambda name: (name not in COMPOUND, name)):
            setattr(n, name, values[name])
        n.tag(tags)
        if values.get("clock") is not None:
            set_clock(n, values["clock"])
        return n
    return sync.map.spawn(n, values)


def spawn_prefabs(
    sync: EsperSync,
    kind: type[P],
    n: int | Group,
    columns: Mapping[str, Any],
    elapsed: NumberLike = 0,
    stagger: NumberLike = 0,
) -> list[P]:
    """Make instances of a prefab, in new rows or in a group's, and start its motion on them."""
    recipe = Recipe(kind)
    group, clock = _rows_for(sync, recipe, n, columns), columns.get("clock") or kind.clock

    def spawn() -> list[P]:
        if kind.clock is not None:
            set_clock(group, kind.clock, only_free_motion=True)
        copies, rows = Copier([*recipe.attributes.values(), *recipe.components.values()]), group.ids.tolist()
        tables = _new_tables(group)
        instances = [_instance(sync, recipe, copies(), table, row) for table, row in zip(tables, rows, strict=True)]
        _create(sync, tables, "on_spawn")
        if (motion := recipe.motion_for(group)) is not None:
            run = group.do(motion, elapsed, stagger, clock)
            for instance, row in zip(instances, rows, strict=True):
                instance.action._latest = Order(motion).start(run, row)
        sync.errors.raise_first()
        return instances

    return or_remove(sync, group, spawn)


def _instance(sync: EsperSync, recipe: Recipe, copies: list[Any], table: NewTable, row: int) -> Any:
    """Make an instance, and add it and its components to a table."""
    kind, count, transform = recipe.kind, len(recipe.attributes), table[Transform]
    instance = kind.__new__(kind)
    vars(instance).update(zip(recipe.attributes, copies, strict=False))
    table.update(zip(recipe.components, copies[count:], strict=True))
    if kind.factory is not None:
        instance.native = kind.factory()
        table[type(instance.native)] = instance.native
    instance.transform, instance.action, instance._components = transform, table[Action], dict(table)
    transform._world, transform._sync, transform._row = sync.world, lambda: None, row  # for `__init__` to use
    try:
        instance.__init__()
    finally:
        transform._row = 0
    table.update(dict.fromkeys(recipe.aliases, instance))
    return instance


def clone_entities(sync: EsperSync, sources: Ids, clones: Ids, share: Iterable[object]) -> None:
    """Give esper entities to the clones of rows that have them."""
    rounds: list[dict[int, int]] = []  # a source that is cloned twice is copied twice
    times: dict[int, int] = {}
    for source, clone in zip(sources.tolist(), clones.tolist(), strict=True):
        if source in sync.map.entities:
            times[source] = turn = times.get(source, -1) + 1
            if turn == len(rounds):
                rounds.append({})
            rounds[turn][source] = clone

    def create() -> None:
        tables = [table for pairs in rounds for table in _copied_tables(sync, pairs, share)]
        for driven in sync.driven:
            driven.clones = clones.tolist()
        try:
            _create(sync, tables, "on_clone")
        finally:
            for driven in sync.driven:
                driven.clones = ()

    if rounds:
        or_remove(sync, Group(sync.world, clones), create)


def _copied_tables(sync: EsperSync, pairs: dict[int, int], share: Iterable[object]) -> list[NewTable]:
    """Copy the sources' components all together. References to their transforms, rows and runs become the clones'."""
    assert sync.tables is not None
    tables, stand_ins = [], dict[int, Any]()
    for (source, clone), new in zip(pairs.items(), _new_tables(sync.map.group(pairs.values())), strict=True):
        original = sync.tables.entities[sync.map.entities[source]]
        if Action not in original:
            del new[Action]
        elif original[Action]._latest is not None:
            new[Action]._latest = original[Action]._latest.for_clone(clone)
        stand_ins |= {id(original[kind]): component for kind, component in new.items()}
        tables.append(original | new)
    places = [(table, kind) for table in tables for kind in table if kind not in (Transform, Action)]
    if not places:
        return tables

    def is_anothers(item: object) -> bool:
        return any(id(item) in driven.rows and driven.rows[id(item)] not in pairs for driven in sync.driven)

    copier = Copier([table[kind] for table, kind in places], share, is_anothers)
    for key, handle in copier.shared.items():
        group = getattr(handle, "group", None) if isinstance(handle, Run) else handle
        if isinstance(group, Group) and group.world is sync.world and pairs.keys() >= set(group.ids.tolist()):
            twins = sync.map.group(map(pairs.__getitem__, group.ids.tolist()))
            stand_ins[key] = twins if handle is group else handle.on(twins)
    for (table, kind), copy in zip(places, copier(stand_ins), strict=True):
        table[kind] = copy
    return tables
