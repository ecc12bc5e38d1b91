"""Hearing what a game does through esper. This is the only file that knows esper's private tables.

Every way of adding, replacing or removing a component calls `add` or `discard` on esper's set of the entities that have
that type, and a deferred delete calls `add` on another set. Subclasses of `set`, put in their places, mark the entity
dirty. So every change is heard, and nothing is done for the entities that have not changed.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import count, repeat
from typing import Any, NamedTuple, TypeVar

import esper

from shoal.components import Action, Prefab, Transform
from shoal.components.order import Order
from shoal.ecs import Group

Result = TypeVar("Result")
Table = Mapping[type, Any]
"""One entity's components by type."""
NO_COMPONENTS: Table = {}


class Database(NamedTuple):
    """All that an esper world holds, but for its processors and event handlers."""

    entities: Mapping[int, Table]
    pending: Collection[int]
    """Those of them that are to be deleted when the next frame begins."""
    next_entity: int


class _HeardSet(set[int]):
    """A set of entities that marks each as dirty when it is added or discarded."""

    __slots__ = ("dirty",)

    def __init__(self, entities: Iterable[int], dirty: set[int]) -> None:
        super().__init__(entities)
        self.dirty = dirty
        dirty |= self

    def add(self, entity: int) -> None:
        self.dirty.add(entity)
        set.add(self, entity)

    def discard(self, entity: Any) -> None:
        self.dirty.add(entity)
        set.discard(self, entity)

    def __reduce__(self) -> tuple[Any, ...]:
        return set, (list(set.__iter__(self)),)


class _Owners(_HeardSet):
    """The entities that have one type of component."""

    __slots__ = ()

    __bool__ = staticmethod(True.__bool__)  # always true, as esper would drop an empty one


class Losses:
    """What entities had when they lost components. What goes before it has been bound is known of nowhere else."""

    def __init__(self) -> None:
        self.tables: dict[int, Table] = {}
        self.unstarted: dict[Action, tuple[Order, ...]] = {}
        """Their actions' orders that had not started by then."""

    def note(self, entity: int) -> None:
        """An entity is about to lose some or all of its components."""
        self.tables[entity] = table = esper._entities.get(entity, NO_COMPONENTS)
        if (action := table.get(Action)) is not None and action._pending:
            self.unstarted[action] = action._pending

    def take(self) -> tuple[dict[int, Table], dict[Action, tuple[Order, ...]]]:
        """The tables and orders noted so far, which are then forgotten."""
        taken, self.tables, self.unstarted = (self.tables, self.unstarted), {}, {}
        return taken


class _Movers(_Owners):
    """The entities that have a `Transform`, or those that have an `Action`."""

    __slots__ = ("losses",)
    losses: Losses

    def add(self, entity: int) -> None:
        self.dirty.add(entity)
        if entity in self:
            self.losses.note(entity)
        set.add(self, entity)

    def discard(self, entity: Any) -> None:
        self.dirty.add(entity)
        if entity not in esper._dead_entities:
            self.losses.note(entity)
        set.discard(self, entity)


class _PendingDeletes(_HeardSet):
    """The entities that esper deletes when its next frame begins. Through this, an esper world owns its sync."""

    __slots__ = ("is_half_done", "losses", "sync")
    sync: Any
    losses: Losses
    is_half_done: bool

    def add(self, entity: int | Group) -> None:
        """A callback may pass on the group of one that it got for an entity with no esper id."""
        if isinstance(entity, Group):
            entity.remove()
        elif entity not in self:
            self.losses.note(entity)
            super().add(entity)

    def __iter__(self) -> Iterator[int]:
        """What esper is to delete, which leaves out any that `Remove()` had deleted already."""
        if self.is_half_done:
            mend()
        self.is_half_done = True
        return iter(list(filter(esper._entities.__contains__, set.__iter__(self))))

    def clear(self) -> None:
        set.clear(self)
        self.is_half_done = False


def check_version() -> None:
    """Refuse an esper that keeps its tables another way. A game that uses only `World` can have any."""
    if not isinstance(getattr(esper, "current_world", None), str):  # in 3.1 and 3.2 it is a stray property
        found = getattr(esper, "version", "older")
        raise ImportError(f"MotionSystem needs esper 3.3 or newer, and this is {found}; pip install --upgrade esper")


def current_sync() -> Any:
    """The `EsperSync` that serves the current esper world, or None."""
    return getattr(esper._dead_entities, "sync", None)


def processors() -> list[Any]:
    """The processors of the current esper world."""
    return esper._processors


def version() -> object:
    """An object that is the same for as long as no component is added to or taken from the current world."""
    return esper.get_component(_HeardSet)  # no entity has one, and esper keeps even an empty answer until a change


def owners(kinds: Iterable[type]) -> set[int]:
    """The entities of the current world that have all of some types of component."""
    return set.intersection(*(esper._components.get(kind, set()) for kind in kinds))


def mend() -> None:
    """Make the current world's sets of owners agree with its entities, after Ctrl-C in one of esper's functions."""
    for kind, owners in esper._components.items():
        owners.difference_update([entity for entity in owners if kind not in esper._entities.get(entity, ())])
    for entity, table in esper._entities.items():
        for kind in table:
            set.add(esper._components.setdefault(kind, set()), entity)
    esper.clear_cache()


def _refill(owners: Mapping[type, list[int]]) -> None:
    """Fill the current world's sets of owners afresh. A set's order, and so a query's, depends on its history."""
    for kind, entities in list(esper._components.items()):
        entities.clear()
        if not (entities or owners.get(kind)):
            del esper._components[kind]
    for kind, listed in owners.items():
        if listed:
            esper._components.setdefault(kind, set()).update(listed)
    esper.clear_cache()


class EsperTables:
    """The esper world that is current when this is made. Methods that read its changes need it to be current."""

    def __init__(self, sync: object) -> None:
        self.name = esper.current_world
        self.entities: dict[int, dict[type, Any]] = esper._entities
        self.dirty: set[int] = set()
        """The entities whose watched components may have changed since `take_dirty`."""
        self.losses = Losses()
        self._watched_bases: tuple[type, ...] = ()
        self._kinds_seen: set[type] | None = None
        self._counter = esper._entity_count
        pending = _PendingDeletes(esper._dead_entities, self.dirty)
        pending.sync, pending.losses, pending.is_half_done = sync, self.losses, False
        for entity in set.__iter__(esper._dead_entities):
            self.losses.note(entity)
        esper._dead_entities = pending
        self._listen_for_losses()
        self._keep_across_switches()

    def _keep_across_switches(self) -> None:
        """Before 3.8, esper goes back to a world's first counter and set of deletes when it is switched to."""
        contexts: dict[str, Any] = esper._context_map
        if self.is_current() and contexts[self.name][2] is self.entities:
            _, components, entities, _, *rest = contexts[self.name]
            contexts[self.name] = (esper._entity_count, components, entities, esper._dead_entities, *rest)

    def is_current(self) -> bool:
        """Whether esper's functions now act on this world."""
        return esper._entities is self.entities

    def is_deleted(self) -> bool:
        """Whether `esper.delete_world` has ended it."""
        if esper._entities is self.entities:
            return False
        return not any(table is self.entities for table in esper._context_map.get(self.name, ()))

    def inside(self, work: Callable[..., Result], *arguments: object) -> Result:
        """Do some work with this world current, unless it is deleted. A switch that the work makes stands."""
        if esper._entities is self.entities or self.is_deleted():
            return work(*arguments)
        other = esper.current_world
        esper.switch_world(self.name)
        try:
            return work(*arguments)
        finally:
            if self.is_current() and other in esper.list_worlds():
                esper.switch_world(other)

    def watch(self, base: type) -> None:
        """Hear of the components of a class and its subclasses, as well as of Shoal's own."""
        self._watched_bases += (base,)
        self._kinds_seen = None
        self.dirty.update(self.entities)

    def was_cleared(self) -> bool:
        """Whether `esper.clear_database` has started the ids again since the last `note_cleared`."""
        return esper._entity_count is not self._counter

    def note_cleared(self) -> None:
        """Begin again with the entities that have been made since."""
        self._kinds_seen, self._counter = None, esper._entity_count
        self._keep_across_switches()

    def living(self, entity: int) -> Table:
        """An entity's components; none if it is deleted, or its deletion is pending."""
        is_pending = self.is_current() and entity in esper._dead_entities
        return NO_COMPONENTS if is_pending else self.entities.get(entity, NO_COMPONENTS)

    def has_news(self) -> bool:
        """Whether anything may have happened since `take_dirty`, which is always so if the world is not current."""
        is_same_database = esper._entity_count is self._counter
        return not is_same_database or bool(self.dirty) or self._kinds_seen != esper._components.keys()

    def take_dirty(self) -> dict[int, Table]:
        """The dirty entities, oldest first, with what `living` gives for each. They are then clean."""
        if self._kinds_seen != esper._components.keys():
            self._listen()
        if not self.dirty:
            return {}
        entities = sorted(self.dirty)
        tables = dict(zip(entities, map(self.entities.get, entities, repeat(NO_COMPONENTS)), strict=True))
        tables |= dict.fromkeys(filter(esper._dead_entities.__contains__, entities), NO_COMPONENTS)
        self.dirty.clear()
        return tables

    def components(self, classes: tuple[type, ...]) -> list[Any]:
        """Every component of some classes or their subclasses."""
        kinds = [kind for kind in esper._components if isinstance(kind, type) and issubclass(kind, classes)]
        return [self.entities[entity][kind] for kind in kinds for entity in esper._components[kind]]

    def copy(self) -> Database:
        """The database as it is. From now on, queries list their entities as they would after `replace`."""
        _refill({kind: sorted(owners) for kind, owners in esper._components.items()})
        tables = dict(zip(self.entities, map(dict.copy, self.entities.values()), strict=True))
        pending = set.intersection(esper._dead_entities, tables)
        return Database(tables, pending, int(repr(esper._entity_count).removeprefix("count(")[:-1]))

    def replace(self, database: Database) -> None:
        """Have another database. No entity is left dirty."""
        owners = defaultdict[type, list[int]](list)
        self.entities.clear()
        for entity in sorted(database.entities):
            self.entities[entity] = table = dict(database.entities[entity])
            for kind in table:
                owners[kind].append(entity)
        _refill(owners)
        esper._dead_entities.clear()
        esper._dead_entities.update(database.pending)
        self._counter = esper._entity_count = count(database.next_entity)
        self._keep_across_switches()
        self._listen()
        self.dirty.clear()

    def _listen_for_losses(self) -> None:
        for kind in Transform, Action:
            if getattr(esper._components.get(kind), "losses", None) is not self.losses:
                movers = _Movers(esper._components.get(kind, ()), self.dirty)
                movers.losses, esper._components[kind] = self.losses, movers

    def _listen(self) -> None:
        self._listen_for_losses()
        for kind, owners in list(esper._components.items()):
            is_watched = isinstance(kind, type) and issubclass(kind, self._watched_bases)
            if isinstance(owners, _Owners) and owners.dirty is self.dirty:
                continue
            if is_watched or kind is Prefab or isinstance(owners, _Owners):  # or an older sync's
                esper._components[kind] = _Owners(owners, self.dirty)
        self._kinds_seen = set(esper._components)
