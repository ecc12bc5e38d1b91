"""Finding the changes that gave no sign of where they are, because the game still holds a part.

A part that esper has lost shows as a wrong count. One that has replaced a held part shows as having been
made but not found. What is left, held parts that change places, is met by an audit of a few entities a frame.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import compress, filterfalse, islice, repeat
from operator import call, is_not
from typing import Any

from shoal.components.action import Action
from shoal.components.part import unplaced
from shoal.components.transform import Transform
from shoal.systems.esper_world import EsperWorld
from shoal.systems.links import Links

AUDIT = 100
"""How many entities are checked each frame, after a change, until all have been."""
SEARCH = 2000
"""How many entities a frame may go over, on average, in searches that find nothing."""


def from_both_ends(table: Mapping[int, Any], count: int, matches: Callable[[list[int]], Iterable[int]]) -> list[int]:
    """At least `count` keys that `matches` picks out of a list, or all that there are, in order.

    A swarm is mostly made in one go. What a game handles singly, such as its player and its bullets, is
    older or newer than that, so the search works inwards from the oldest and the newest.
    """
    newest, oldest = reversed(table.keys()), iter(table)  # type: ignore[call-overload]
    found, left, size = set[int](), len(table), 64
    while left > 0 and len(found) < count:
        keys = [*islice(newest, 4 * size), *islice(oldest, size)]
        found.update(matches(keys))
        left, size = left - len(keys), size + size // 4
    return sorted(found)


class Search:
    """Hands `reconcile` the entities on which esper and the links may disagree."""

    def __init__(self, home: EsperWorld, links: Links, reconcile: Callable[[list[int]], object]) -> None:
        self.home, self.links, self._reconcile = home, links, reconcile
        self._searched = self._rest = self._owed = self._next_row = 0

    def is_missing(self) -> bool:
        """Whether a part has been made since the last search, and not found."""
        return not self._rest and bool(unplaced) and next(reversed(unplaced.values())) > self._searched

    def _surplus(self, kind: type) -> int:
        """How many more of a kind of part esper has than are known."""
        owners = self.home.owners(kind)
        return len(owners) - len(owners & self.home.doomed) - len(self.links.parts[kind])

    def after_change(self) -> None:
        """Search for as long as a count is wrong or a new part is missing; mostly, not at all."""
        home, links = self.home, self.links
        self._owed, self._rest = links.world._storage.state.top + AUDIT, max(self._rest - 1, 0)
        for kind, lacking in links.lacking.items():
            if self.is_missing() or self._surplus(kind) > 0:
                self._reconcile(sorted(home.owners(kind) & lacking))
        for kind, known in links.parts.items():
            if (lost := -self._surplus(kind)) > 0:
                owns: Callable[[int], bool] = home.owners(kind).__contains__
                self._reconcile(from_both_ends(known, lost, partial(filterfalse, owns)))
            if self._surplus(kind):
                self._reconcile(sorted(known.keys() ^ home.owners(kind)))
        if self.is_missing():
            self._find_missing()
        bare = links.lacking[Transform]
        if len(bare) > 2 * (len(home.entities) - len(links.ids)) + 1000:
            links.lacking[Transform] = set(filter(home.entities.__contains__, bare))

    def _find_missing(self) -> None:
        """Look for the parts made since the last search. Some may be spares, which are on no entity."""
        missing = {key for key, serial in list(unplaced.items()) if serial > self._searched}
        self._searched, tables = next(reversed(unplaced.values()), self._searched), self.home.entities

        def owners(entities: list[int]) -> Iterator[int]:
            own = list(map(tables.__getitem__, entities))
            for kind in Transform, Action:
                parts = map(dict.get, own, repeat(kind))
                yield from compress(entities, map(missing.__contains__, map(id, parts)))

        self._reconcile(from_both_ends(tables, len(missing), owners))
        if not missing.isdisjoint(unplaced):
            self._rest = len(tables) // SEARCH

    def check(self, entities: list[int]) -> None:
        """Reconcile those of some entities whose parts are not the ones last seen."""
        tables, wrong = list(map(self.home.entities.get, entities, repeat({}))), set[int]()
        for kind, known in self.links.parts.items():
            seen = map(call, map(known.get, entities, repeat(type(None))))
            wrong.update(compress(entities, map(is_not, seen, map(dict.get, tables, repeat(kind)))))
        if wrong:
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
