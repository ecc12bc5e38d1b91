"""Making esper entities in bulk: from models, from prefabs and as clones."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

import esper
import numpy as np

from shoal.components.action import Action
from shoal.components.copying import Copier
from shoal.components.prefab import Prefab, Recipe, overridden
from shoal.components.transform import Transform
from shoal.ecs.group import Group
from shoal.ecs.run import Run
from shoal.ecs.storage import COMPOUND, Ids
from shoal.motions.values.checks import NumberLike
from shoal.systems.population import Tether
from shoal.systems.roster import Roster

P = TypeVar("P", bound=Prefab)
Table = dict[type, Any]
_PARTS = Transform, Action


def blank_parts() -> Table:
    """A transform and an action for a row that exists already."""
    return {Transform: Transform._blank(), Action: Action()}


def enter(roster: Roster, ids: Ids, tables: Sequence[Table]) -> list[int]:
    """Create an esper entity for each of some rows, with its components under the types given; or else none."""
    with roster.home.entered():
        newest = next(reversed(roster.home.entities), 0)
        try:
            entities = [_create(roster, table) for table in tables]
            roster.enrol(entities, Group(roster.world, ids))
        except BaseException:
            made = [entity for entity in roster.home.entities if entity > newest]
            roster.condemn(made)
            roster.links.release(made, Group(roster.world, ids))
            raise
    return entities


def _create(roster: Roster, table: Table) -> int:
    if list(map(type, table.values())) == list(table):
        entity = esper.create_entity(*table.values())
    else:
        entity = esper.create_entity()
        for kind, part in table.items():
            esper.add_component(entity, part, kind)
    if (instance := table.get(Prefab)) is not None:
        instance.entity = entity
        esper.add_component(entity, Tether(roster.population, instance))
    return entity


def spawn_prefabs(
    roster: Roster, kind: type[P], n: int, columns: Mapping[str, Any], elapsed: NumberLike, stagger: float
) -> list[P]:
    """Make instances of a prefab. If that fails, none is left."""
    recipe, world = Recipe(kind), roster.world
    for name in recipe.columns.keys() - world._storage.specs.keys() - COMPOUND.keys():
        world.add_column(name)
    values = overridden(recipe.columns, columns)
    group = roster.links.spawn(n, **{name: value(n) if callable(value) else value for name, value in values.items()})
    try:
        copies = Copier([*recipe.attributes.values(), *recipe.components.values()])
        tables = [_instance_table(recipe, copies(), roster, row) for row in group._ids.tolist()]
        enter(roster, group._ids, tables)
        instances = [table[Prefab] for table in tables]
        with roster.home.entered():
            roster.population.welcome(instances, "on_spawn", roster.links.errors)
        roster.settle()
        if (motion := recipe.motion_for(group)) is not None:
            run = group.do(motion, elapsed, stagger, kind.clock)
            for instance, member in zip(instances, group._ids.tolist(), strict=True):
                instance.action._started(motion, run, member)
        roster.raise_errors()
    except BaseException:
        group.remove()
        raise
    return instances


def _instance_table(recipe: Recipe, copies: list[Any], roster: Roster, row: int) -> Table:
    kind, table, count = recipe.kind, blank_parts(), len(recipe.attributes)
    instance = kind.__new__(kind)
    vars(instance).update(zip(recipe.attributes, copies, strict=False))
    table.update(zip(recipe.components, copies[count:], strict=True))
    if kind.factory is not None:
        instance.native = kind.factory()
        table[type(instance.native)] = instance.native
    instance.transform, instance.action, instance._components = table[Transform], table[Action], dict(table)
    transform = table[Transform]
    transform._host, transform._id = roster, row  # so that `__init__` reads and writes the row
    try:
        instance.__init__()  # type: ignore[misc]
    finally:
        transform._host, transform._id = None, 0
    return table | dict.fromkeys(recipe.aliases, instance)


def clone_entities(roster: Roster, sources: Ids, clones: Ids, share: Iterable[object]) -> None:
    """Give esper entities to the clones of rows that have them. If that fails, the clones are removed."""
    rounds: list[dict[int, int]] = []  # a source that is cloned twice is copied twice
    times: dict[int, int] = {}
    for source, clone in zip(sources.tolist(), clones.tolist(), strict=True):
        if source in roster.links.entities:
            times[source] = turn = times.get(source, -1) + 1
            if turn == len(rounds):
                rounds.append({})
            rounds[turn][source] = clone
    try:
        tables = [table for pairs in rounds for table in _copied_tables(roster, pairs, share)]
        if tables:
            enter(roster, np.array([clone for pairs in rounds for clone in pairs.values()]), tables)
    except BaseException:
        Group(roster.world, clones).remove()
        raise
    if tables:
        instances = [table[Prefab] for table in tables if Prefab in table]
        with roster.home.entered():
            roster.population.welcome(instances, "on_clone", roster.links.errors)


def _copied_tables(roster: Roster, pairs: dict[int, int], share: Iterable[object]) -> list[Table]:
    """Copy entities' components all together. References to their parts, rows and runs become the clones'."""
    originals = [roster.home.entities[roster.links.entities[source]] for source in pairs]
    tables = [_with_new_parts(table, clone) for table, clone in zip(originals, pairs.values(), strict=True)]
    places = [(table, kind) for table in tables for kind in table if kind not in _PARTS]
    if not places:
        return tables
    stand_ins = {
        id(original[kind]): table[kind]
        for original, table in zip(originals, tables, strict=True)
        for kind in _PARTS
        if kind in table
    }

    def is_anothers(item: object) -> bool:
        return any(id(item) in driven.rows and driven.rows[id(item)] not in pairs for driven in roster.driven)

    copier = Copier([table[kind] for table, kind in places], share, is_anothers)
    for key, handle in copier.shared.items():
        group = getattr(handle, "group", None) if isinstance(handle, Run) else handle
        if isinstance(group, Group) and group.world is roster.world and pairs.keys() >= set(group._ids.tolist()):
            twins = roster.links.group(map(pairs.__getitem__, group._ids.tolist()))
            stand_ins[key] = twins if handle is group else handle.on(twins)
    for (table, kind), copy in zip(places, copier(stand_ins), strict=True):
        table[kind] = copy
    return tables


def _with_new_parts(original: Table, clone: int) -> Table:
    """An entity's components, but for a transform and an action that are its clone's."""
    table = original | {Transform: Transform._blank()}
    table.pop(Tether, None)
    if (action := original.get(Action)) is not None:
        table[Action] = twin = Action()
        twin._started(action._motion, action._run, clone)
    return table
