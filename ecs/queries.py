"""Searches by place: among some ids, in their order, or with None in the whole world, in spawn order."""

from collections.abc import Callable

import numpy as np

from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import queries
from shoal.kernels.commands.touching import ITSELF, NO_TAG, TOO_MANY, find_contacts, list_contacts
from shoal.kernels.limits import MOST_CANDIDATES, MOST_CONTACTS
from shoal.motions.values import checks


def _searched(storage: Storage, ids: Ids | None) -> tuple[Ids | int, int]:
    """What is searched as the kernels take it, and how many that is at most."""
    return (0, storage.state.rows.top) if ids is None else (ids, len(ids))


def _select(storage: Storage, ids: Ids | None, query: Callable[..., int], *region: float) -> Ids:
    with storage.lock:
        searched, most = _searched(storage, ids)
        found = np.empty(most, np.int64)
        found.resize(storage.call(query, searched, most, *region, found), refcheck=False)
    if ids is None and (found[1:] < found[:-1]).any():
        found.sort()
    return found


def within(storage: Storage, ids: Ids | None, x: object, y: object, r: object) -> Ids:
    """Those no further than r from a point."""
    return _select(storage, ids, queries.within, checks.scalar("x", x), checks.scalar("y", y), checks.scalar("r", r, 0))


def outside(storage: Storage, ids: Ids | None, first: object, *others: object) -> Ids:
    """Those outside a rectangle. It is `first`, unless there are `others` to make up its sides."""
    given = first if all(side is None for side in others) else (first, *others)
    return _select(storage, ids, queries.outside, *checks.rectangle("the rectangle", given))


def nearest(storage: Storage, ids: Ids | None, x: object, y: object, k: object) -> Ids:
    """The k nearest a point, nearest first."""
    point = checks.scalar("x", x), checks.scalar("y", y)
    wanted = checks.integer("k", k) if isinstance(k, int) else int(checks.whole("k", checks.scalar("k", k)))
    with storage.lock:
        searched, most = _searched(storage, ids)
        count = min(wanted, most)
        distances, ranks = np.empty(count), np.empty(count, np.int64)
        if count:
            storage.call(queries.nearest, searched, most, *point, count, distances, ranks)
    ranks = ranks[np.lexsort((ranks, distances))[: np.count_nonzero(distances < np.inf)]]
    return ranks if ids is None else ids[ranks]


def touching(storage: Storage, ids: Ids, other: Ids | str | None) -> tuple[Ids, Ids]:
    """The pairs whose shapes meet, of one of `ids` and one of other ids, of a tag, or with None of `ids` again."""
    with storage.lock:
        if isinstance(other, str):
            others, tag = None, storage.tags.get(other, NO_TAG)
        else:
            others, tag = (None, ITSELF) if other is None else (other, NO_TAG)
        listed, listed_count = (0, 0) if others is None else (others, len(others))
        count = storage.call(find_contacts, ids, len(ids), listed, listed_count, tag)
        if count == TOO_MANY:
            raise ValueError(
                f"too many entities are in one place: touching gives at most {MOST_CONTACTS:,} pairs, "
                f"and makes at most {MOST_CANDIDATES:,} tests of near pairs"
            )
        firsts, seconds = np.empty(count, np.int64), np.empty(count, np.int64)
        if count:
            storage.call(list_contacts, tag >= 0, firsts, seconds)
    return firsts, seconds
