"""Finding the components, of types that the game chose, that a mirror is to drive."""

from collections.abc import Callable, Iterable, Sequence, Set
from itertools import repeat
from operator import attrgetter, is_not, itemgetter
from typing import Any

import esper
import numpy as np

from shoal.components.action import Action
from shoal.components.transform import Transform
from shoal.systems.esper_world import EsperWorld
from shoal.systems.links import Links
from shoal.systems.sync.mirror import EVERYONE, Mirror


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
        self._field = attrgetter(attribute) if attribute else None
        self._entities: dict[int, int] = {}
        self.rows: dict[int, int] = {}
        """Row ids by the `id` of the object."""
        self._leaving: list[tuple[int, int, Any]] = []
        """The row id, entity and object of each member that `refresh` has not finished letting go of."""
        self._refused: dict[int, str] = {}
        """By row id, what is wrong with the objects that are left alone until the game puts them right."""
        self._inside: tuple[list[Any], Iterable[Any]] = [], []
        """If objects are inside components: those, and what each held at the last `refresh`."""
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
            found.update(zip(map(links.ids.__getitem__, entities), self._targets(objects), strict=True))
        return found

    def _targets(self, components: Iterable[Any]) -> Iterable[Any]:
        """The object to drive in each component, or the error if it lacks the attribute."""
        if self._field is None:
            return components
        components = list(components)
        try:
            return list(map(self._field, components))
        except AttributeError as error:
            return [error] if len(components) == 1 else [item for part in components for item in self._targets([part])]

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

    def _add(self, links: Links, found: dict[int, Any], replaced: Set[int] = frozenset()) -> None:
        """Drive some objects, but for any that are unsound. If two-way, those of `replaced` rows keep their values."""
        if not (rows := sorted(row for row, item in found.items() if item is not None)):
            return
        try:
            own = self.mirror.checked([found[row] for row in rows])
        except Exception:
            rows = [row for row in rows if self._is_sound(links, row, found[row])]
            own = self.mirror.checked([found[row] for row in rows])
        if rows:
            ids, keeping = np.array(rows), replaced | self._refused.keys() if self.mirror.is_two_way else ()
            self.mirror.adopt(ids, own, np.isin(ids, list(keeping)) if keeping else False)
            self.rows.update((id(found[row]), row) for row in rows)
            self._entities.update(zip(rows, map(links.entities.__getitem__, rows), strict=True))
            self.mirror.add(ids, [found[row] for row in rows], own)

    def _is_sound(self, links: Links, row: int, item: object) -> bool:
        """Whether an object can be driven. If not, that is reported, once."""
        try:
            if isinstance(item, AttributeError):
                raise item
            self.mirror.checked([item])
        except Exception as error:
            complaint = f"the {self.kind.__name__} of esper entity {links.entities[row]} cannot be driven: {error}"
            if self._refused.get(row) != complaint:
                links.errors.append((ValueError if isinstance(error, ValueError) else TypeError)(complaint))
                self._refused[row] = complaint
            return False
        return True

    def pull(self, links: Links, part: slice = EVERYONE) -> bool:
        """`Mirror.pull`, whose errors are reported later. False if objects that cannot be read were set aside."""
        mirror = self.mirror
        try:
            mirror.pull(part)
        except Exception as error:
            members = zip(mirror.ids.tolist(), mirror.objects, strict=True)
            unsound = np.array([row in links.entities and not self._is_sound(links, row, own) for row, own in members])
            if unsound.any():
                self._stamp = None
                mirror.discard(unsound)
                self.pull(links)
                return False
            links.errors.append(error)
        return True

    def look_inside(self) -> None:
        """Call for a `refresh` if a component holds another object now, of which esper knows nothing."""
        components, held = self._inside
        if components and any(map(is_not, self._targets(components), held)):
            self._stamp = None

    def refresh(self, home: EsperWorld, links: Links, changes: int) -> None:
        """Catch up with components that have come, gone or been replaced, or been put right."""
        if self._stamp == (changes, links.version) and not self._refused:
            return
        self._stamp, mirror = (changes, links.version), self.mirror
        if self._field is not None:
            components = [home.entities[entity][kind] for kind in self._kinds(home) for entity in home.owners(kind)]
            self._inside = components, self._targets(components)
        found, rows = self._found(home, links, links.ids.keys()), mirror.ids.tolist()
        lost = np.fromiter(map(is_not, map(found.get, rows, repeat(None)), mirror.objects), bool, len(rows))
        self._leaving += [(rows[i], self._entities[rows[i]], mirror.objects[i]) for i in np.flatnonzero(lost).tolist()]
        mirror.discard(lost)
        for row, _, item in self._leaving:
            self._entities.pop(row, 0)
            self.rows.pop(id(item), 0)
        if len(self._entities) != len(mirror.objects):  # an earlier change was interrupted
            self._entities = {row: links.entities[row] for row in mirror.ids.tolist()}
            self.rows = dict(zip(map(id, mirror.objects), self._entities, strict=True))
        if len(found) != len(mirror.objects):
            replaced = {row for row, _, _ in self._leaving}
            self._add(links, {row: found[row] for row in found.keys() - self._entities.keys()}, replaced)
        if self._refused:
            self._refused = {row: self._refused[row] for row in (found.keys() & self._refused) - self._entities.keys()}
        leaving, self._leaving = self._leaving, []
        try:
            if self._on_death is not None:
                for row, entity, item in leaving:
                    if row not in links.entities and id(item) not in self.rows and not self._has(home, entity, item):
                        self._on_death(item)
        except BaseException as error:
            if not isinstance(error, Exception):
                self._leaving += leaving
            raise

    def _has(self, home: EsperWorld, entity: int, item: object) -> bool:
        parts = [] if entity in home.doomed else home.entities.get(entity, {}).values()
        own = [part for part in parts if isinstance(part, self.kind)]
        return any(item is other for other in self._targets(own))
