"""What a `World` does that esper must hear of: steps, callbacks, removals, clones and rollbacks."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any
from weakref import ref

import numpy as np

from shoal.components import Prefab
from shoal.ecs import embedding
from shoal.ecs.interrupts import protected, to_completion
from shoal.ecs.passes import Passes
from shoal.ecs.saves.container import File
from shoal.ecs.saves.values import Names
from shoal.ecs.storage import Ids
from shoal.systems.esper import rollback, spawning
from shoal.systems.esper.driven import Driven
from shoal.systems.esper.rollback import SystemSnapshot
from shoal.systems.esper.saves import EsperLoading
from shoal.systems.esper.sync import EsperSync

Follow = Callable[[EsperSync, Mapping[Any, Any]], None]
"""Puts esper in the state that the world has just taken, given the arrays that the world had."""


class Bridge:
    """A world's `host`. It refers to the sync weakly, and has nothing to do once that has gone with its esper world."""

    def __init__(self, sync: EsperSync) -> None:
        self._sync, self._world, self._entities = ref(sync), ref(sync.world), sync.map.entities
        self.share: Iterable[object] = ()
        """What the clones being made have in common with their sources."""
        self._follow: Follow | None = None
        """What takes esper along, while the world is being restored or loaded on behalf of its system."""
        self._has_called = False
        """Whether the game's code has run since the step began, or since its last tick."""
        sync.world.host, sync.world.dispatch = self, self._dispatch
        sync.world.on_removed(self._on_removed)

    def frame(self, sync: EsperSync, dt: float) -> None:
        """Catch up with esper and step the world, with the game's driven objects read before and written after."""
        protected(self._frame, sync.note_failure, sync, dt)

    def _frame(self, sync: EsperSync, dt: float) -> None:
        for driven in sync.driven:
            sync.look_inside(driven)
        self.settle()
        sync.map.remove_strays()
        self._has_called, removals = False, embedding.removal_log(sync.world)
        had_proxies = embedding.has_proxies(sync.world)

        def leave_values(error: BaseException) -> None:  # `_on_removed` may never have begun
            for entry in removals:
                sync.leave_values(embedding.logged_removals(sync.world, entry))

        protected(sync.errors.attempt, leave_values, sync.world.step, dt)
        if self._has_called or had_proxies:  # a tween may have written to a driven object
            self.settle()
        _push(sync)

    def settle(self) -> None:
        """Give the world all that the game has done through esper, and has written to its driven objects."""
        self.take_changes()
        if (sync := self._sync()) is not None:
            for driven in sync.driven:
                driven.pull()

    def take_changes(self) -> None:
        """Give the world all that the game has done through esper."""
        if (sync := self._sync()) is not None:
            if sync.is_new:
                sync.attach_if_running()
            sync.catch_up()

    def pull(self, ids: Ids) -> None:
        """Give the world what the game has written to some rows' driven objects."""
        for driven in self._two_way():
            driven.pull_rows(ids)

    def push(self, ids: Ids) -> None:
        """Have some rows' driven components show them."""
        for driven in self._two_way():
            for part in driven.mirror.parts(ids):
                driven.mirror.push(part)

    def _two_way(self) -> list[Driven]:
        return [] if (sync := self._sync()) is None else [driven for driven in sync.driven if driven.mirror.is_two_way]

    def is_busy(self) -> bool:
        """Whether the sync is taking in changes, and so could not take in any that the game made now."""
        return (sync := self._sync()) is not None and sync.is_reconciling

    def _dispatch(self, function: Callable[[Any], object], row: int) -> None:
        """Run a `Call`, unless esper has deleted its entity."""
        if (sync := self._sync()) is not None and sync.tables is not None:
            sync.tables.inside(self._call, sync, function, row)
        elif row not in self._entities and (world := self._world()) is not None:
            function(world.group([row]))

    def _call(self, sync: EsperSync, function: Callable[[Any], object], row: int) -> None:
        """What the function makes through esper begins at its moment, so the sync catches up before and after."""
        entity = self._entities.get(row)
        sync.catch_up()
        sync.map.remove_strays()  # the game may be stepping the world itself, straight after a restore
        if self._entities.get(row) != entity or (entity is None and not sync.map.group([row]).alive[0]):
            return
        self._note_call(sync)
        _exchange_values(sync, rows := np.array([row]))
        try:
            function(sync.map.group([row]) if entity is None else entity)
        finally:
            _exchange_values(sync, rows)
            sync.catch_up()

    def _note_call(self, sync: EsperSync) -> None:
        if not self._has_called:
            self._has_called = True
            _push(sync)  # other entities are read as of the step's end, or its next tick

    def call(self, members: Ids, function: Callable[..., object], *arguments: object) -> None:
        """Run a timer's function, or the like. What it makes through esper begins at its moment."""

        def call_between_catching_up(sync: EsperSync) -> None:
            dead = members[~sync.map.group(members).alive] if len(members) else members
            sync.catch_up()
            if not self._entities.keys().isdisjoint(dead.tolist()):  # a Remove() has ended their runs
                sync.delete_entities(dead)
                for driven in sync.driven:
                    driven.report_deaths()
            self._note_call(sync)
            _exchange_values(sync, members)
            try:
                function(*arguments)
            finally:
                _exchange_values(sync, members)
                sync.catch_up()

        if (sync := self._sync()) is None or sync.tables is None:
            function(*arguments)
        else:
            sync.tables.inside(call_between_catching_up, sync)

    def ticked(self) -> None:
        """Take in what the game has done by a tick, so that the next does not depend on where the frames fall."""
        if self._has_called:
            self.settle()
        elif (sync := self._sync()) is not None:
            sync.catch_up()
        self._has_called = False

    def _on_removed(self, removed: Passes) -> None:
        if (sync := self._sync()) is None or self._entities.keys().isdisjoint(removed.ids.tolist()):
            return

        def delete() -> None:
            sync.leave_values(removed)
            sync.delete_entities(removed.ids)

        protected(delete, sync.note_failure)
        if not sync.is_reconciling:
            sync.errors.raise_first()

    def cloned(self, sources: Ids, clones: Ids) -> None:
        """Clone the esper entities of rows that have just been cloned."""
        if (sync := self._sync()) is not None:
            spawning.clone_entities(sync, sources, clones, self.share)
            sync.errors.raise_first()

    def saved_state(self) -> object:
        """What actions need in order to go back to now."""
        return None if (sync := self._sync()) is None else sync.map.latest.save()

    def restore(self, sync: EsperSync, snapshot: SystemSnapshot) -> None:
        """Take the world and esper, whose world must be current, back to a snapshot."""
        rollback.dismiss_instances(sync, spared=snapshot.instances)
        revived = [instance for instance in snapshot.instances.values() if not instance.alive]
        self._replace(sync, partial(sync.world.restore, snapshot.world), snapshot.put_back, revived)

    def load(self, sync: EsperSync, file: File, names: Names | None) -> None:
        """Put the world and esper, whose world must be current, in the state of a save."""
        incoming = EsperLoading(sync, file, names)
        rollback.dismiss_instances(sync, spared={})
        self._replace(sync, incoming.loading.apply, incoming.put_in, incoming.instances)

    def _replace(self, sync: EsperSync, change_world: Callable[[], None], follow: Follow, back: list[Prefab]) -> None:
        self._follow = follow
        try:
            sync.errors.attempt(change_world)
        finally:
            self._follow = None
        sync.population.welcome(back, "on_restore", sync.errors)
        sync.catch_up()

    def restored(self, old_arrays: Mapping[Any, Any], host_state: Any) -> None:
        """Delete the entities that are newer than a snapshot. Revived rows can be claimed until the next step."""
        if (sync := self._sync()) is None:
            return

        def go_back() -> None:
            sync.map.may_have_strays = True
            sync.map.recall(sync.map.latest.restore(host_state or {}))
            if self._follow is not None:
                to_completion(self._follow, sync, old_arrays)
            elif len(lost := sync.map.dead_rows()):
                sync.map.leave_values(lost, embedding.values_before_restore(sync.world, lost, old_arrays))
                sync.delete_entities(lost)
            _push(sync)

        protected(go_back, sync.note_failure)
        sync.errors.raise_first()


def _push(sync: EsperSync) -> None:
    for driven in sync.driven:
        sync.errors.attempt(driven.mirror.push)
        driven.report_deaths()


def _exchange_values(sync: EsperSync, rows: Ids) -> None:
    """Bring some rows and their driven objects up to date with each other."""
    for driven in sync.driven:
        for part in driven.pull_rows(rows):
            driven.mirror.push(part)
