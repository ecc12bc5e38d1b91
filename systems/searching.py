"""Looking for a few entities among very many, starting with the likeliest."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any


def from_both_ends(
    table: Mapping[int, Any], count: int, matches: Callable[[list[int]], Iterable[int]]
) -> list[int]:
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
