"""`EsperSync`: brings a world's rows, a game's driven objects and prefab instances up to date with esper."""

from collections.abc import Iterable, Mapping
from typing import Any
from weakref import ref

import esper

from shoal.components import Action, Prefab, Transform
from shoal.components.order import Order
from shoal.ecs import World, embedding
from shoal.ecs.interrupts import is_interrupt, protected
from shoal.ecs.passes import Passes
from shoal.ecs.storage import Ids
from shoal.systems.esper.driven import Driven
from shoal.systems.esper.entity_map import EntityMap
from shoal.systems.esper.errors import DeferredErrors
from shoal.systems.esper.population import Population
from shoal.systems.esper.starting import start_pending
from shoal.systems.esper.tables import NO_COMPONENTS, Database, EsperTables, Table, current_sync, mend, processors

_attached: dict[Population, ref["EsperSync"]] = {}
"""Each sync that serves an esper world, by its population, which still has hooks to run once that world is deleted."""


class EsperSync:
    """Serves one esper world at a time. It goes over the dirty entities only, except after Ctrl-C.

    That world and the `MotionSystem` own it. Components and the `World` refer to it weakly, so that deleting an esper
    world frees everything at once.
    """

    def __init__(self, world: World, system: object) -> None:
        self.world, self._system = world, ref(system)
        self.errors = DeferredErrors()
        self.map = EntityMap(world, ref(self), self.errors)
        self.population = Population()
        self.driven: list[Driven] = []
        self.tables: EsperTables | None = None
        self.is_new = True
        """Whether it has never served an esper world."""
        self.is_reconciling = self._needs_repair = False
        self._removals: tuple[list[Any], int] = [], 0
        """The world's log of removals, and how much of it has been noted."""

    def attach(self) -> EsperTables | None:
        """The esper world that this serves; the current one if it had none. None if a newer system has that."""
        if self.tables is not None and self.tables.is_deleted():
            self._detach()
        if self.tables is None:
            other = current_sync()
            if other is not None and other is not self and other.tables is not None:
                if not self.is_new and other._system() in processors():
                    return None
                other.catch_up_on_clearing()
                self.population, other.population = other.population, Population()
                other._detach()
            tables = EsperTables(self)
            for driven in self.driven:
                tables.watch(driven.kind)
            _attached[self.population], self.tables, self.is_new = ref(self), tables, False
        return self.tables

    def attach_if_running(self) -> None:
        """`attach`, if its system has been added to the current esper world."""
        if self._system() in processors():
            self.attach()

    def _detach(self) -> None:
        if self.tables is not None and self.tables.is_deleted():  # they would act on some other esper world
            embedding.forget_watches(self.world, self.map.entities.keys())
        self._forget_all()
        self.tables = None
        self.population.run_due(self.errors)
        _attached.pop(self.population, None)

    def end_deleted_worlds(self) -> None:
        """Let go of the entities of the other esper worlds that have been deleted, and run their hooks."""
        for population, reference in list(_attached.items()) if len(_attached) > 1 else ():
            if (other := reference()) is None:
                population.update(dict.fromkeys(population.members, NO_COMPONENTS))
                population.run_due(self.errors)
                _attached.pop(population, None)
            elif other is not self and other.tables is not None and other.tables.is_deleted():
                other._detach()
                self.errors.attempt(other.errors.raise_first)

    def drive(self, driven: Driven) -> None:
        """Keep a mirror's objects up to date."""
        self.driven.append(driven)
        if self.tables is not None:
            self.tables.watch(driven.kind)

    def look_inside(self, driven: Driven) -> None:
        """Mark as dirty the entities whose driven objects have changed behind esper's back."""
        if self.tables is not None:
            self.tables.dirty.update(driven.unheard_changes())

    def catch_up(self) -> None:
        """Take in everything that the game has done through esper."""
        self.note_removals()
        if self.tables is not None and (self.tables.has_news() or self._needs_repair or self.population.due):
            protected(self._catch_up, self.note_failure)

    def catch_up_on(self, entity: int) -> None:
        """`catch_up`, if that could change anything for this entity."""
        tables = self.tables
        if tables is not None and (entity in tables.dirty or not tables.is_current() or tables.was_cleared()):
            self.catch_up()

    def catch_up_on_clearing(self) -> None:
        """Forget every entity if `clear_database` has been called, as new ones take the same ids."""
        if self.tables is not None and self.tables.was_cleared():
            self._forget_all()
            self.tables.note_cleared()

    def note_failure(self, error: BaseException) -> None:
        """Some work was cut short, so have the next `catch_up` go over every entity."""
        self._needs_repair = True
        if is_interrupt(error):
            self.map.may_have_strays = True

    def _catch_up(self) -> None:
        while self.tables is not None and not self.is_reconciling:  # hooks may change esper, or switch its worlds
            if self.tables.is_deleted():
                self._detach()
            elif not self.tables.inside(self._take_changes, self.tables):
                return

    def _take_changes(self, tables: EsperTables) -> bool:
        """Gives whether there were any."""
        self.catch_up_on_clearing()
        if self._needs_repair:
            mend()
            self._delete_entities(self.map.dead_rows())
            tables.dirty.update(tables.entities, self._known_entities())
            self._needs_repair = False
        if dirty := tables.take_dirty():
            self._reconcile(dirty)
            return True
        return self.population.run_due(self.errors)

    def _known_entities(self) -> set[int]:
        return set(self.map.rows).union(self.population.members, *(driven.entities() for driven in self.driven))

    def _forget_all(self) -> None:
        self._reconcile(dict.fromkeys(sorted(self._known_entities()), NO_COMPONENTS))

    def _reconcile(self, dirty: Mapping[int, Table]) -> None:
        """Make everything agree with some entities' components. Motions start last, from what is driven."""
        assert self.tables is not None
        lost, unstarted = self.tables.losses.take()
        self.is_reconciling = True
        try:
            self.map.release(dirty)
            if self.driven:
                self._add_missing_transforms(dirty)
            self.map.bind(dirty)
            for driven in self.driven:
                driven.note_deleted(lost, dirty)
                driven.update(dirty, self.map.rows, self.tables.living)
            self.population.update(dirty)
            start_pending(self.world, list(filter(None, map(self.map.actions.get, dirty))), self.errors)
        finally:
            self.is_reconciling = False
        if unstarted:
            self._stop_unstarted(unstarted, {table.get(Action) for table in dirty.values()})
        self.errors.attempt(embedding.call_watches, self.world)

    def _stop_unstarted(self, unstarted: Mapping[Action, Iterable[Order]], held: set[Action | None]) -> None:
        """Stop the waiting motions of the actions that entities have lost, unless some entity holds those now."""
        orders = [order for action in unstarted if action not in held for order in unstarted[action]]
        for order in orders:
            if order.shared_run is None:
                self.errors.attempt(order.run().stop)

    def _add_missing_transforms(self, dirty: Mapping[int, Table]) -> None:
        for entity, table in dirty.items():
            if Action in table and Transform not in table and self._is_driven(table):
                esper.add_component(entity, Transform())

    def replace_entities(
        self, database: Database, rows: Mapping[int, int], old_arrays: Mapping[Any, Any], instances: list[Prefab]
    ) -> None:
        """Have other esper entities, with these rows of a world that has been put in their state. No hook is run."""
        assert self.tables is not None
        self.tables.replace(database)
        self.map.replace(self.tables.entities, rows, old_arrays)
        self.population.replace(instances)
        for driven in self.driven:
            driven.replace(self.tables.entities, rows)

    def _is_driven(self, table: Table) -> bool:
        return any(driven.component(table) is not None for driven in self.driven)

    def note_removals(self) -> None:
        """Leave their last values with the components of the rows that the step under way has removed."""
        if log := embedding.removal_log(self.world):
            first, self._removals = self._removals[1] if self._removals[0] is log else 0, (log, len(log))
            for entry in log[first:]:
                self.leave_values(embedding.logged_removals(self.world, entry))

    def leave_values(self, removed: Passes) -> None:
        """Leave the transforms and driven components of removed rows as those ended, and sprites where they did."""
        self.map.leave_values(removed.ids, values := embedding.values_at_removal(self.world, removed))
        for driven in self.driven:
            own = values if driven.mirror.is_two_way else {"x": removed.x, "y": removed.y}
            self.errors.attempt(driven.mirror.leave_with, removed.ids, own)

    def delete_entities(self, rows: Ids) -> None:
        """Delete from esper the entities of rows that the world no longer has."""
        if self.tables is not None and not self.tables.is_deleted():
            self.tables.inside(self._delete_entities, rows)
        self.catch_up()

    def _delete_entities(self, rows: Ids) -> None:
        self.catch_up_on_clearing()
        for entity in filter(esper.entity_exists, filter(None, map(self.map.entities.get, rows.tolist()))):
            esper.delete_entity(entity, immediate=True)
