"""Noticing what a game has done through esper, which has no hooks, without going over the swarm.

Two signs cost nothing to look for: new ids are at the end of esper's table, and a part that esper drops
says so as it dies. `searching` finds the rest. Ctrl-C may lose any sign, so after one everything is gone over.
"""

import copy
import weakref
from collections.abc import Iterable
from typing import Any

import esper

from shoal.components import part as parts
from shoal.components.action import Action, start_waiting
from shoal.components.prefab import Prefab
from shoal.components.transform import Transform
from shoal.ecs.events import first_of
from shoal.ecs.group import Group
from shoal.ecs.world import World
from shoal.systems.driven import Driven
from shoal.systems.esper_world import EsperWorld, is_running
from shoal.systems.links import NO_PARTS, Links
from shoal.systems.population import Population
from shoal.systems.searching import Search

_housed: list["Roster"] = []
"""The roster of each esper world that has one."""


class Roster:
    """Keeps a `World`'s rows in step with the entities of one esper world."""

    def __init__(self, world: World, processor: object) -> None:
        self.world, self.processor = world, processor
        self.events, self.cursor = world._events, world._storage.cursor
        self.links = Links(world, self)
        self.home: Any = None
        self.suspects: list[int] = []
        self.population = Population()
        self.driven: list[Driven] = []
        self.heard = 0
        """How many of this step's lists of removals have been noted."""
        self.changes = 0
        """Grows whenever esper's entities or components may have changed."""
        self.condemned: list[int] = []
        """Entities that an interruption has kept from being deleted."""
        self._retired = self._busy = self._unsure = self._was_interrupted = False
        self.search: Any = None
        parts.hosts.append(weakref.ref(self, parts.hosts.remove))

    def move_in(self) -> bool:
        """Take charge of the current esper world, if this has none yet. False if a newer roster has it."""
        if self.home is not None and not self.home.is_deleted():
            return True
        self._close()
        home = EsperWorld()
        for other in [other for other in _housed if other.home.entities is home.entities]:
            if self._retired and is_running(other.processor):
                return False
            self.population, other.population = other.population, Population()
            other._close()
        self.home, self._retired, self.search = home, False, Search(home, self.links, self.reconcile)
        _housed.append(self)
        return True

    def _close(self) -> None:
        if self.home is not None:
            _housed.remove(self)
            home, self.home, self._retired = self.home, None, True
            self._forget_all()
            self._conclude(home)

    def _forget_all(self) -> None:
        links = self.links
        entities = [*links.ids.keys() | links.parts[Action].keys()]
        self.condemned = []
        try:
            links.free(entities)
        except BaseException:
            self.mend(entities)
            raise
        links.lacking[Transform].clear()
        self.suspects.clear()
        self.population.suspects += self.population.instances

    def _conclude(self, home: EsperWorld) -> None:
        """With the links in order, run what may call the game's code."""
        for driven in self.driven:
            self._refresh(driven, home)
        self.population.bury(home, self.links.errors)

    def _refresh(self, driven: Driven, home: EsperWorld) -> None:
        try:
            driven.refresh(home, self.links, self.changes)
        except Exception as error:
            self.links.errors.append(error)

    def drive(self, driven: Driven) -> None:
        """Keep a mirror's members up to date."""
        self.driven.append(driven)
        self._unsure = True
        self.links.on_attach.append(lambda entities: driven.enlist(self.home, self.links, entities))

    def enrol(self, entities: list[int], group: Group) -> None:
        """Link entities that were just created to rows that exist already."""
        self.links.attach(entities, map(self.home.entities.__getitem__, entities), group)
        self.suspects += [entity for entity in self.home.newcomers() if entity not in self.links.ids]

    def instance(self, entity: int) -> Prefab | None:
        """An entity's prefab instance, if this serves the current esper world."""
        return self.population.instances.get(entity) if self.home and self.home.is_current() else None

    def raise_errors(self) -> None:
        """Raise the first thing that has gone wrong since this was last called."""
        if self.links.errors:
            errors, self.links.errors = self.links.errors, []
            raise first_of(errors)

    def look_around(self) -> None:
        """Take in new entities and let go of lost parts, as far as that needs no search."""
        if self.home is None and not self._retired and is_running(self.processor):
            self.move_in()
        if self.home is not None and self.home.is_current() and not self._busy:
            try:
                self._read_signs()
            except BaseException as error:
                self.note_escape(error)
                raise

    def note_escape(self, error: BaseException) -> None:
        """Have the next `settle` go over everything, if what has cut some work short may come at any point."""
        self._was_interrupted |= not isinstance(error, Exception)

    def mend(self, entities: Iterable[int]) -> None:
        """Work on some entities' links has been cut short. Make those sound, and leave the rest to `settle`."""
        self._was_interrupted = True
        self.links.mend(entities)

    def _repair(self) -> None:
        """Finish interrupted work, trusting no sign."""
        home, links = self.home, self.links
        home.mend()
        if home.was_cleared():
            self._forget_all()
        self.heard, self._unsure, links.has_strays = 0, True, True
        self.changes += 1
        group = links.group(links.entities)
        self._delete_entities([*self.condemned, *map(links.entities.__getitem__, group.ids[~group.alive].tolist())])
        self.condemned = []
        self.population.suspects += self.population.instances
        for driven in self.driven:  # before motions start, as they start from what is driven
            driven.mirror.distrust()
            self._refresh(driven, home)
        self.reconcile([entity for entity in home.entities if entity not in links.ids])
        self.search.check([*links.ids.keys() | links.parts[Action].keys()])
        actions = filter(None, (links.part(entity, Action) for entity in links.ids))
        links.errors += start_waiting(self.world, [action for action in actions if action._orders])

    def settle(self) -> None:
        """Catch up with everything that the game has done."""
        try:
            self._settle()
        except BaseException as error:
            self.note_escape(error)
            raise

    def _settle(self) -> None:
        if len(_housed) > 1:
            for other in [other for other in _housed if other.home.is_deleted()]:
                other._close()
                self.links.errors += other.links.errors
                other.links.errors = []
        if self.home is None:
            self.look_around()
        home = self.home
        if home is None or self._busy:
            return
        if home.is_deleted():
            self._close()
        elif not home.is_current():
            with home.entered():
                self.settle()
        else:
            self._settle_at_home()

    def _settle_at_home(self) -> None:
        home, links = self.home, self.links
        if self._was_interrupted and not self.events.stepping:
            self._was_interrupted = False
            self._repair()
        self._read_signs()
        if home.doomed:
            self.reconcile(sorted(home.doomed))
        if self._unsure:
            self._unsure = False
            self.search.after_change()
            if self.driven:
                self.reconcile(sorted(home.owners(Action) & links.lacking[Transform]))
            self._read_signs()
        if self.driven or self.population.is_due():
            may_change_esper = self.population.is_due()
            self._conclude(home)
            if may_change_esper:
                self.settle()

    def _read_signs(self) -> None:
        home = self.home
        if home.has_changed():
            self._unsure = True
            self.changes += 1
            if home.was_cleared():
                self._forget_all()
            self.suspects += home.newcomers()
        while self.suspects:
            suspects, self.suspects = self.suspects, []
            self.reconcile(sorted(set(suspects)))

    def reconcile(self, entities: list[int]) -> None:
        """Make rows and parts agree with what esper now holds for some entities."""
        links, table_of, doomed = self.links, self.home.entities.get, self.home.doomed
        if self.condemned:
            doomed = doomed | set(self.condemned)
        has_row, actions, bare = links.ids, links.parts[Action], links.lacking[Transform]
        gone, new, tables, changed = [], [], [], []
        was_busy, self._busy = self._busy, True
        try:
            for driven in self.driven:
                driven.furnish(self.home, entities)
            for entity in entities:
                table = table_of(entity)
                if table is None:
                    gone.append(entity)
                elif entity in doomed:
                    gone.append(entity)
                    for kind in table.keys() & links.parts:
                        table[kind]._cohort = None
                elif Transform not in table:
                    bare.add(entity)
                    if entity in has_row or entity in actions:
                        gone.append(entity)
                    if Action in table:
                        changed.append(entity)
                elif entity in has_row:
                    links.drop_changed(entity, table)
                    changed.append(entity)
                else:
                    if entity in actions:
                        gone.append(entity)
                    new.append(entity)
                    tables.append(table)
            if gone:
                self.note_removals()
                links.free(gone)
                if self.population.instances:
                    self.population.suspects += gone
            for entity in changed:
                links.take_changed(entity, table_of(entity))
            if new:
                links.attach(new, tables)
        except BaseException:
            self.mend(entities)
            raise
        finally:
            self._busy = was_busy

    def claim(self, part: Any, entity: int) -> Any:
        """Take a part from the entity that it was last seen on. If that still has it, this one gets a copy."""
        part._host.surrender(part)
        if part._host is None:
            return part
        name, twin = type(part).__name__, copy.copy(part)
        self.links.errors.append(
            ValueError(
                f"esper entity {entity} was given the very {name} of entity {part._entity}, "
                f"and now has a copy; make one {name} for each entity (motions can be shared)"
            )
        )
        esper.add_component(entity, twin)
        return twin

    def is_in_place(self, part: Any) -> bool:
        """Whether a part is still on the living entity that it was found on."""
        table = self.home.entities.get(part._entity, NO_PARTS)
        return table.get(type(part)) is part and part._entity not in self.home.doomed

    def surrender(self, part: Any) -> None:
        """Let go of a part that has turned up elsewhere, unless its entity still has it."""
        entity = part._entity
        if self.home.is_deleted():
            self._close()
            return
        with self.home.entered():
            table = NO_PARTS if entity in self.home.doomed else self.home.entities.get(entity, NO_PARTS)
            try:
                if self.home.was_cleared():
                    self._forget_all()
                elif Transform not in table and entity in self.links.ids:
                    self.links.free([entity])
                else:
                    self.links.drop_changed(entity, table)
            except BaseException:
                self.mend([entity])
                raise
            self.suspects.append(entity)

    def audit(self, whole: bool) -> None:
        """Check a few entities, or all."""
        if self.home is not None:
            if whole:
                self.search.check(list(self.home.entities))
            else:
                self.search.audit()
            if self.suspects:
                self._read_signs()

    def catch_up(self, entity: int | None) -> None:
        """Before and after a callback: read the cheap signs, and be sure of the callback's own entity."""
        home = self.home
        self.note_removals()
        if home is None or home.is_deleted():
            self._close()
        elif not home.is_current():
            with home.entered():
                self.catch_up(entity)
        else:
            self._read_signs()
            if self._unsure and self.search.is_missing():
                self.search.after_change()
            if entity is not None and (entity in home.doomed or self.links.disagreeing([entity], home.entities)):
                self.reconcile([entity])
            self.population.bury(home, self.links.errors)

    def note_removals(self) -> None:
        """Hand their last values to the parts of entities that the step under way has removed."""
        removals = self.events._removals
        while self.heard < len(removals):
            events = removals[self.heard]
            self.links.keep_last_values(events["entity"], events["row"], events["x"], events["y"])
            self.heard += 1

    def delete(self, ids: list[int]) -> None:
        """Delete from esper the entities of rows that are no more."""
        home, links = self.home, self.links
        entities = list(filter(None, map(links.entities.get, ids)))
        with home.entered():
            if home.is_deleted() or home.was_cleared():
                self._forget_all()
            else:
                self._delete_entities(entities)
        self.population.bury(home, links.errors)

    def _delete_entities(self, entities: list[int]) -> None:
        try:
            self.links.detach(entities)
            if self.population.instances:
                self.population.suspects += entities
            for entity in filter(esper.entity_exists, entities):
                esper.delete_entity(entity, immediate=True)
        except BaseException:
            self.condemn(entities)
            raise

    def condemn(self, entities: list[int]) -> None:
        """Have entities whose making or deletion was cut short deleted, and give them no rows meanwhile."""
        self.condemned += entities
        self.mend(entities)
