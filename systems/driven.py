"""Finding the components, of types that the game chose, that a mirror is to drive."""

from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from operator import attrgetter, is_not, itemgetter
from typing import Any

import esper
import numpy as np

from shoal.components.action import Action
from shoal.components.transform import Transform
from shoal.systems.esper_world import EsperWorld
from shoal.systems.links import Links
from shoal.systems.mirror import Mirror


class Driven:
    """Keeps a mirror's members those entities that have a row and a component of a type or its subclasses.

    The work after a change grows with the driven entities, each of which costs a Python call a frame anyway.
    """

    def __init__(
        self,
        mirror: Mirror,
        kind: type,
        attribute: str | None = None,
        on_death: Callable[[Any], object] | None = None,
    ) -> None:
        self.mirror, self.kind, self._on_death = mirror, kind, on_death
        self._target: Callable[[Any], Any] | None = attrgetter(attribute) if attribute else None
        self._entities: dict[int, int] = {}
        self.rows: dict[int, int] = {}
        """Row ids by the `id` of the object."""
        self._stamp: object = None

    def _kinds(self, home: EsperWorld) -> list[type]:
        return [kind for kind in home.kinds() if issubclass(kind, self.kind)]

    def _found(self, home: EsperWorld, links: Links, among: Any) -> dict[int, Any]:
        """By row id, the objects to drive among some entities that have rows."""
        found: dict[int, Any] = {}
        for kind in self._kinds(home):
            owners = home.owners(kind)
            entities = owners if among >= owners else among & owners
            objects: Iterable[Any] = map(itemgetter(kind), map(home.entities.__getitem__, entities))
            if self._target is not None:
                objects = map(self._target, objects)
            found.update(zip(map(links.ids.__getitem__, entities), objects, strict=True))
        return found

    def furnish(self, home: EsperWorld, entities: Iterable[int]) -> None:
        """Give a transform to those of some entities that have an action and something to drive."""
        kinds = self._kinds(home)
        for entity in entities:
            table = home.entities.get(entity, {})
            if Action in table and Transform not in table and any(kind in table for kind in kinds):
                esper.add_component(entity, Transform())

    def enlist(self, home: EsperWorld, links: Links, entities: Sequence[int]) -> None:
        """Take in entities that have just got rows, before their motions start."""
        self._add(links, self._found(home, links, set(entities)))

    def _add(self, links: Links, found: dict[int, Any], overrule: bool = False) -> None:
        if rows := sorted(row for row, item in found.items() if item is not None):
            self.mirror.add(np.array(rows), [found[row] for row in rows], overrule)
            self.rows.update((id(found[row]), row) for row in rows)
            self._entities.update(zip(rows, map(links.entities.__getitem__, rows), strict=True))

    def refresh(self, home: EsperWorld, links: Links, changes: int) -> None:
        """Catch up with components that have come, gone or been replaced."""
        if self._stamp == (changes, links.version):
            return
        self._stamp, mirror = (changes, links.version), self.mirror
        found, rows = self._found(home, links, links.ids.keys()), mirror.ids.tolist()
        lost = np.fromiter(map(is_not, map(found.get, rows, repeat(None)), mirror.objects), bool, len(rows))
        lost_rows = mirror.ids[lost].tolist()
        owners, gone = [self._entities.pop(row) for row in lost_rows], mirror.discard(lost)
        for item in gone:
            self.rows.pop(id(item), 0)
        self._add(links, {row: found.get(row) for row in lost_rows}, mirror.is_two_way)
        if len(found) != len(mirror.objects):
            self._add(links, {row: found[row] for row in found.keys() - self._entities.keys()})
        if gone and self._on_death is not None:
            for row, entity, item in zip(lost_rows, owners, gone, strict=True):
                if row not in links.entities and id(item) not in self.rows and not self._has(home, entity, item):
                    self._on_death(item)

    def _has(self, home: EsperWorld, entity: int, item: object) -> bool:
        parts = [] if entity in home.doomed else home.entities.get(entity, {}).values()
        own = [part for part in parts if isinstance(part, self.kind)]
        return any(item is other for other in (map(self._target, own) if self._target else own))
