"""What a `World` does that esper must hear of: callbacks, removals, clones and rollbacks."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from shoal.ecs.events import Passes
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.systems import making, rows
from shoal.systems.roster import Roster


class Bridge:
    """A world's `host`."""

    def __init__(self, roster: Roster) -> None:
        self.roster, self.world = roster, roster.world
        self.share: Iterable[object] = ()
        """What the clones being made have in common with their sources."""
        self._has_called = False
        self.world.host, self.world.dispatch = self, self._dispatch
        self.world.on_removed(self._on_removed)

    def step(self, dt: float) -> None:
        """Step the world, with the game's driven components read before and written after."""
        everyone, links = self.roster.driven, self.roster.links
        for driven in everyone:
            driven.pull(links)
        self._has_called, removals = False, self.roster.events._removals
        try:
            self.world.step(dt)
        except BaseException as error:
            if removals and not isinstance(error, Exception):  # `_on_removed` may never have begun
                self._leave_values(self.roster.events._passes(removals))
            raise
        finally:
            if (everyone or self._has_called) and not self.roster.events.stepping:
                self.roster.settle()
                for driven in everyone:
                    if self._has_called:
                        driven.pull(links)
                    self._attempt(driven.mirror.push)

    def _dispatch(self, function: Callable[[Any], object], row: int) -> None:
        """Run a `Call`, unless its entity is dead. What it makes through esper begins at its moment."""
        roster, home = self.roster, self.roster.home
        if home is not None and not home.is_current() and not home.is_deleted():
            with home.entered():
                self._dispatch(function, row)
            return
        if roster.links.has_strays:  # the game has stepped the world itself, straight after a restore
            roster.links.remove_strays()
            if not roster.links.group([row]).alive[0]:
                return
        entity = roster.links.entities.get(row)
        roster.catch_up(entity)
        if entity is not None and row not in roster.links.entities:
            return
        if not self._has_called:
            self._has_called = True
            for driven in roster.driven:
                self._attempt(driven.mirror.push)  # other entities are read as of the step's end
        self._mirror_one(row)
        try:
            function(Group(self.world, np.array([row])) if entity is None else entity)
        finally:
            self._mirror_one(row)
            roster.catch_up(entity)

    def _mirror_one(self, row: int) -> None:
        for driven in self.roster.driven:
            if (place := driven.mirror.place(row)) is not None and driven.pull(self.roster.links, place):
                driven.mirror.push(place)

    def _on_removed(self, removed: Passes) -> None:
        roster = self.roster
        roster.heard = 0
        try:
            ids = removed.ids.tolist()
            if roster.links.entities.keys().isdisjoint(ids):
                return
            self._leave_values(removed)
            roster.delete(ids)
        except BaseException as error:
            roster.note_escape(error)
            self._leave_values(removed)  # the repair could not know them
            raise
        roster.raise_errors()

    def _leave_values(self, removed: Passes) -> None:
        self.roster.links.keep_last_values(removed.ids, removed._rows, removed.x, removed.y)
        for driven in self.roster.driven:
            self._attempt(driven.mirror.leave_at, removed)

    def _attempt(self, write: Callable[..., object], *arguments: object) -> None:
        """Write to the game's objects. One that refuses holds up nothing, and is reported afterwards."""
        try:
            write(*arguments)
        except Exception as error:
            self.roster.links.errors.append(error)

    def settle(self) -> None:
        """Before the world is copied or replaced: give rows to all the entities that esper has."""
        self.roster.settle()
        for driven in self.roster.driven:
            driven.pull(self.roster.links)

    def cloned(self, sources: Ids, clones: Ids) -> None:
        """Clone the esper entities of rows that have just been cloned."""
        making.clone_entities(self.roster, sources, clones, self.share)
        self.roster.raise_errors()

    def keepsake(self) -> object:
        """What actions need in order to go back to now."""
        return self.roster.links.latest.save()

    def restored(self, old_arrays: Mapping[Any, Any], keepsake: Any) -> None:
        """Delete entities newer than a snapshot. Revived rows await their transforms until the next step."""
        roster, links = self.roster, self.roster.links
        group = links.group(links.entities)
        lost = group.ids[~group.alive]
        which, transforms = links.held(lost)
        rows.let_go(self.world, transforms, rows.shown_values(self.world, lost[which], old_arrays))
        links.has_strays = True
        links.recall(links.latest.go_back(keepsake))
        if len(lost):
            roster.delete(lost.tolist())
        for driven in roster.driven:
            self._attempt(driven.mirror.push)
        roster.raise_errors()
