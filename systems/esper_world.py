"""One of esper's worlds. This is the only file that looks at esper's tables, and it never writes to them.

esper's public queries rebuild a list of every match after any change, which is a stall in a swarm.
"""

from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any

import esper

_NONE: Set[int] = frozenset()


class _NeverUsed:
    """esper answers a query for this with the same empty list until something changes."""


def is_running(processor: object) -> bool:
    """Whether a processor has been added to the current world."""
    return processor in esper._processors


class EsperWorld:
    """The world that is current when this is made."""

    def __init__(self) -> None:
        self.name = esper.current_world
        self.entities: dict[int, dict[type, Any]] = esper._entities
        """Each entity's components by type."""
        self.doomed: Set[int] = esper._dead_entities
        """Entities whose deletion is deferred."""
        self._owners = esper._components
        self._counter = esper._entity_count
        self._sign: object = None
        self._newest = 0

    def is_current(self) -> bool:
        """Whether esper's functions now act on this world."""
        return esper._entities is self.entities

    def is_deleted(self) -> bool:
        """Whether `esper.delete_world` has ended it."""
        return not self.is_current() and not any(
            table is self.entities for table in esper._context_map.get(self.name, ())
        )

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Make this world current for a while. A switch made meanwhile stands."""
        other = None if self.is_current() or self.is_deleted() else esper.current_world
        if other is not None:
            esper.switch_world(self.name)
        try:
            yield
        finally:
            if other is not None and self.is_current() and other in esper.list_worlds():
                esper.switch_world(other)

    def owners(self, kind: type) -> Set[int]:
        """The entities that have a type of component."""
        return self._owners.get(kind, _NONE)

    def kinds(self) -> list[type]:
        """The types of component in use."""
        return list(self._owners)

    def mend(self) -> None:
        """Have esper's sets of owners agree with its entities, if one of its functions was interrupted."""
        for kind in self.kinds():
            for entity in [entity for entity in self.owners(kind) if kind not in self.entities.get(entity, ())]:
                with suppress(KeyError):  # raised after the owner is struck off
                    esper.remove_component(entity, kind)
        for entity, table in self.entities.items():
            for kind in [kind for kind in table if entity not in self.owners(kind)]:
                esper.add_component(entity, table[kind], kind)
        esper.clear_cache()

    def has_changed(self) -> bool:
        """Whether entities or components have come or gone since last asked. Stale queries are let go of."""
        before, self._sign = self._sign, esper.get_component(_NeverUsed)
        return self._sign is not before

    def was_cleared(self) -> bool:
        """Whether `esper.clear_database` has restarted the ids since last asked."""
        if esper._entity_count is self._counter:
            return False
        self._counter, self._newest = esper._entity_count, 0
        return True

    def newcomers(self) -> list[int]:
        """The entities created since last asked, oldest first."""
        found = list(takewhile(self._newest.__lt__, reversed(self.entities)))
        if found:
            self._newest = found[0]
            found.reverse()
        return found
