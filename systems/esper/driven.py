"""Finding the components, of a class that the game chose, that a mirror is to drive."""

from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from shoal.components import Action, Transform
from shoal.ecs.objects.mirror import EVERYONE, Floats, Mirror
from shoal.ecs.storage import Ids
from shoal.systems.esper.errors import DeferredErrors
from shoal.systems.esper.tables import NO_COMPONENTS, Table


class Driven:
    """Keeps a mirror's objects those of the entities that have a row and a component of a class or its subclasses.

    The object is the component itself, or its `attribute`. `on_death` is told of the object of each entity that dies.
    """

    def __init__(
        self,
        mirror: Mirror,
        kind: type,
        errors: DeferredErrors,
        attribute: str | None = None,
        on_death: Callable[[Any], object] | None = None,
    ) -> None:
        self.mirror, self.kind, self._errors, self._on_death = mirror, kind, errors, on_death
        self._field = attrgetter(attribute) if attribute else None
        self.rows: dict[int, int] = {}
        """Rows by the `id` of the object."""
        self.clones: Sequence[int] = ()
        """The rows that are being cloned into. Their objects only show them, so they give them nothing."""
        self._members: dict[int, tuple[int, Any]] = {}
        """By esper id, a row and the object that the mirror has for it."""
        self._holders: dict[int, tuple[Any, Any]] = {}
        """If objects are inside components: by esper id, the component and what it held."""
        self._refused: dict[int, str] = {}
        """By esper id, what is wrong with an object that is left alone until the game puts it right."""
        self._orphans: list[Any] = []

    def entities(self) -> list[int]:
        """The entities of which it has any record."""
        return [*self._members, *self._holders, *self._refused]

    def component(self, table: Table) -> Any:
        """An entity's component of this class, or None."""
        for kind, component in table.items():
            if isinstance(kind, type) and issubclass(kind, self.kind):
                return component
        return None

    def _object(self, component: Any) -> Any:
        """What to drive for a component; the error if it lacks the attribute."""
        try:
            return component if self._field is None or component is None else self._field(component)
        except AttributeError as error:
            return error.with_traceback(None)

    def unheard_changes(self) -> list[int]:
        """The entities whose objects may have been swapped or put right, of which esper knows nothing."""
        return [*self._refused, *(e for e, (holder, held) in self._holders.items() if self._object(holder) is not held)]

    def replace(self, tables: Mapping[int, Table], rows: Mapping[int, int]) -> None:
        """Begin again with other entities. Their objects take the columns' values, whatever they now hold."""
        self.mirror.discard(list(self.mirror.places))
        self.mirror.compact()
        self.rows, self._members, self._holders, self._refused = {}, {}, {}, {}
        self.update(tables, rows, tables.__getitem__, are_new=False)

    def update(
        self, tables: Mapping[int, Table], rows: Mapping[int, int], living: Callable[[int], Table], are_new: bool = True
    ) -> None:
        """Catch up with some entities, which now have these rows. `living` gives what esper has for an entity."""
        arriving, leaving = {}, {}
        for entity, table in tables.items():
            component = self.component(table) if entity in rows else None
            item, member = self._object(component), self._members.get(entity)
            if component is None:
                self._holders.pop(entity, None)
            elif self._field is not None:
                self._holders[entity] = component, item
            if member is not None and member[0] == rows.get(entity) and member[1] is item:
                continue
            if member is not None:
                leaving[entity] = member
            if item is None:
                self._refused.pop(entity, None)
            else:
                arriving[entity] = rows[entity], item
        self.mirror.discard(row for row, _ in (*leaving.values(), *arriving.values()))
        for _, item in leaving.values():
            self.rows.pop(id(item), None)
        if arriving:
            self._add(arriving, replaced={e for e, (row, _) in leaving.items() if row == rows.get(e)}, are_new=are_new)
        for entity, (_, item) in leaving.items():
            if self._on_death and entity not in rows and self._object(self.component(living(entity))) is not item:
                self._orphans.append(item)
            if self._members[entity] is leaving[entity]:
                del self._members[entity]

    def note_deleted(self, lost: Mapping[int, Table], dirty: Mapping[int, Table]) -> None:
        """Some entities had the `lost` components. Those that are gone before it got to drive them count as dead."""
        for entity, table in lost.items() if self._on_death else ():
            is_gone = dirty.get(entity) is NO_COMPONENTS
            if is_gone and entity not in self._members and (Transform in table or Action in table):
                item = self._object(self.component(table))
                if item is not None and self._is_sound(item):
                    self._orphans.append(item)

    def _is_sound(self, item: object) -> bool:
        try:
            self.mirror.checked([item])
        except Exception:
            return False
        return True

    def report_deaths(self) -> None:
        """Tell `on_death` of dead entities' objects, except those that the game has given to others since."""
        for item in self._orphans:
            if self._on_death and id(item) not in self.rows:
                self._errors.attempt(self._on_death, item)
        self._orphans = []

    def _add(self, members: dict[int, tuple[int, Any]], replaced: set[int], are_new: bool) -> None:
        """Drive the sound among some objects.

        New ones give their values to the columns that are unset; if the mirror is two-way, a replacement to all.
        """
        try:
            own = self.mirror.checked([item for _, item in members.values()])
        except Exception:
            each = {e: values for e, (_, item) in members.items() if (values := self._checked(e, item)) is not None}
            if not each:
                return
            members, own = {entity: members[entity] for entity in each}, np.hstack(list(each.values()))
        ids = np.array([row for row, _ in members.values()])
        objects = [item for _, item in members.values()]
        if are_new:
            keeps_own = [self.mirror.is_two_way and (e in replaced or e in self._refused) for e in members]
            given = self.mirror.as_given(objects, own)
            if len(self.clones):
                given = np.where(np.isin(ids, self.clones), np.nan, given)
            self.mirror.adopt(ids, given, np.array(keeps_own))
        self.mirror.add(ids, objects, own)
        self._errors.attempt(self.mirror.push, slice(-len(ids), None))
        for entity, (row, item) in members.items():
            self._refused.pop(entity, None)
            self.rows[id(item)], self._members[entity] = row, (row, item)

    def _checked(self, entity: int, item: object) -> Floats | None:
        """An object's values, or None if it cannot be driven. That is reported once."""
        error = item
        if not isinstance(error, AttributeError):
            try:
                return self.mirror.checked([item])
            except Exception as refusal:
                error = refusal.with_traceback(None)
        complaint = f"the {self.kind.__name__} of esper entity {entity} cannot be driven: {error}"
        if self._refused.get(entity) != complaint:
            self._errors.append((ValueError if isinstance(error, ValueError) else TypeError)(complaint))
            self._refused[entity] = complaint
        return None

    def pull_rows(self, rows: Ids) -> list[slice]:
        """`pull` for some rows. Gives their parts of the mirror."""
        parts = self.mirror.parts(rows)
        return parts if all(map(self.pull, parts)) else self.mirror.parts(rows)

    def pull(self, part: slice = EVERYONE) -> bool:
        """`Mirror.pull`, with its errors deferred. Gives False if objects that cannot be read were set aside."""
        try:
            self.mirror.pull(part)
        except Exception as error:
            unsound = {e: member for e, member in self._members.items() if self._checked(e, member[1]) is None}
            if not unsound:
                self._errors.append(error)
                return True
            for entity, (row, item) in unsound.items():
                del self._members[entity]
                self.rows.pop(id(item), None)
                self.mirror.discard([row])
            self.pull()
            return False
        return True
