"""Finding the changes that gave no sign of where they are, because the game still holds a part.

A part that esper has lost shows as a wrong count. One that has replaced a held part shows as having been
made but not found. What is left, held parts that change places, is met by an audit of a few entities a frame.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import compress, filterfalse, islice, repeat
from typing import Any

from shoal.components.action import Action
from shoal.components.part import cohorts
from shoal.components.transform import Transform
from shoal.systems.esper_world import EsperWorld
from shoal.systems.links import Links

AUDIT = 100
"""How many entities are checked each frame, after a change, until all have been."""
GLANCE = 1000
"""So few entities that lack a part can be asked after every change whether they have gained one."""
SEARCH = 2000
"""How many entities a frame may go over, on average, in searches that find nothing."""


def from_both_ends(table: Mapping[int, Any], last: int) -> Iterator[list[int]]:
    """A table's keys, a few at a time, with the likeliest first; some come twice.

    A swarm is mostly made in one go. What a game handles singly, such as its player and its bullets, is
    older or newer than that, so this works inwards from the oldest and the newest. Bullets mostly go in the
    order in which they came, so it also works on from the `last` entity found.
    """
    newest, oldest = reversed(table.keys()), iter(table)  # type: ignore[call-overload]
    left, size = len(table), 64
    while left > 0:
        if last:
            yield list(filter(table.__contains__, range(last + 1, last + 1 + 2 * size)))
            last += 2 * size
        yield [*islice(newest, 4 * size), *islice(oldest, size)]
        left, size = left - 5 * size, size + size // 4


class Search:
    """Hands `reconcile` the entities on which esper and the links may disagree."""

    def __init__(self, home: EsperWorld, links: Links, reconcile: Callable[[list[int]], object]) -> None:
        self.home, self.links, self._reconcile = home, links, reconcile
        self._searched = self._owed = self._next_row = self._last_lost = 0
        self._debt, self._is_resting = 0, False
        """Frames' worth of searches that found nothing. After two, there is no third until both are paid for."""

    def is_missing(self) -> bool:
        """Whether a part has been made since the last search, and not found."""
        return not self._is_resting and cohorts.newest() > self._searched

    def _surplus(self, kind: type) -> int:
        """How many more of a kind of part esper has than are known."""
        owners = self.home.owners(kind)
        return len(owners) - len(owners & self.home.doomed) - len(self.links.parts[kind])

    def after_change(self) -> None:
        """Search for as long as a count is wrong or a new part is missing; mostly, not at all."""
        home, links = self.home, self.links
        self._owed, self._debt = links.world._storage.state.top + AUDIT, max(self._debt - 1, 0)
        self._is_resting &= self._debt > 0
        for kind, lacking in links.lacking.items():
            owners = home.owners(kind)
            is_worth_it = min(len(lacking), len(owners)) <= GLANCE or self.is_missing() or self._surplus(kind) > 0
            if is_worth_it and (gained := owners & lacking):
                self._reconcile(sorted(gained))
        for kind, known in links.parts.items():
            if (lost := -self._surplus(kind)) > 0:
                self._find_lost(kind, lost)
            if self._surplus(kind):
                self._reconcile(sorted(known.keys() ^ home.owners(kind)))
        if self.is_missing():
            self._find_missing()
        bare = links.lacking[Transform]
        if len(bare) > 2 * (len(home.entities) - len(links.ids)) + 1000:
            links.lacking[Transform] = set(filter(home.entities.__contains__, bare))

    def _find_lost(self, kind: type, count: int) -> None:
        """Look for entities that have lost a part which the game still holds."""
        found, owns = set[int](), self.home.owners(kind).__contains__
        for entities in from_both_ends(self.links.parts[kind], self._last_lost):
            found.update(filterfalse(owns, entities))
            if len(found) >= count:
                break
        self._last_lost = max(found, default=0)
        self._reconcile(sorted(found))

    def _find_missing(self) -> None:
        """Look for the parts made since the last search. Some may be spares, which are on no entity."""
        tables, found = self.home.entities, list[int]()
        cohorts.close()
        for entities in from_both_ends(tables, 0):
            own = list(map(tables.__getitem__, entities))
            for kind in Transform, Action:
                parts: list[Any] = list(map(dict.get, own, repeat(kind)))
                unfound = map(getattr, parts, repeat("_cohort"), repeat(None))
                for entity, part in compress(zip(entities, parts, strict=True), unfound):
                    part._cohort = None
                    found.append(entity)
            if not self.is_missing():
                break
        if self.is_missing():
            self._searched, self._is_resting = cohorts.newest(), self._debt > 0
            self._debt += len(tables) // SEARCH
        self._reconcile(sorted(set(found)))

    def check(self, entities: list[int]) -> None:
        """Reconcile those of some entities whose parts are not the ones last seen."""
        if wrong := self.links.disagreeing(entities, self.home.entities):
            self._reconcile(sorted(wrong))

    def audit(self) -> None:
        """Check the next few rows' entities, if some have not been checked since the last change."""
        if self._owed > 0:
            storage = self.links.world._storage
            first = self._next_row if storage.state.top > AUDIT else 0
            self._owed = self._owed - AUDIT if storage.state.top > AUDIT else 0
            self._next_row = first + AUDIT if first + AUDIT < storage.state.top else 0
            ids = storage.arrays["ids"][first : first + AUDIT].tolist()
            self.check(list(filter(None, map(self.links.entities.get, ids))))
