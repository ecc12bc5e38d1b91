"""Lists of ids in spawn order: everyone, the members of a tag, and unions and the like."""

import numpy as np

from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import listing
from shoal.kernels.spatial.shapes import RARE
from shoal.kernels.storage.records import HIDDEN, ROW_BITS
from shoal.motions.values.ids import in_spawn_order, is_rising

_STALE = 32
"""The kept order is brought up to date once one entity in so many has come or gone."""
_FEW_ROWS = 512
"""With more, a rare tag is found sooner by its rows than in the kept order."""


def _select(storage: Storage, tag: int, ids: Ids) -> Ids:
    chosen = np.empty(len(ids), np.int64)
    chosen.resize(listing.select(storage.cursor, tag, ids, len(ids), chosen), refcheck=False)
    return chosen


def _born_since(storage: Storage, serial: int) -> Ids:
    """The living that are not hidden and are newer than a serial number."""
    rows = storage.state.rows
    by_row = storage.arrays["ids"][: rows.top]
    new = np.flatnonzero(by_row >= serial + 1 << ROW_BITS)
    if rows.hidden.count:
        new = new[storage.arrays["flags"][new] & HIDDEN == 0]
    return in_spawn_order(by_row[new])


def _changes(storage: Storage) -> tuple[int, int]:
    """How many entities have been spawned, and how many removed, since the order was last kept."""
    state, (_, serial, population) = storage.state, storage.spawn_order
    born = state.rows.serial - serial
    return born, population + born - (state.rows.top - state.rows.free_count - state.log.vacated.count)


def everyone(storage: Storage) -> Ids:
    """The living that are not hidden. The last answer is kept, so only those spawned since have to be sorted."""
    (ids, serial, population), (born, removed) = storage.spawn_order, _changes(storage)
    if removed:
        ids = _select(storage, listing.ANY_TAG, ids)
    if born:
        ids = np.concatenate([ids, _born_since(storage, serial)])
    storage.spawn_order = ids, serial + born, population + born - removed
    return ids


def tagged(storage: Storage, name: str) -> Ids:
    """Those of `everyone` that have a tag. An order that is nearly up to date is used as it is, which saves a pass."""
    if name not in storage.tags:
        return np.empty(0, np.int64)
    tag, rows = storage.tag(name), storage.state.rows.top
    if rows > _FEW_ROWS:
        ids = np.empty(rows // RARE, np.int64)
        if (count := storage.call(listing.select_rare, tag, ids)) >= 0:
            return np.sort(ids[:count])
    (ids, serial, _), (born, removed) = storage.spawn_order, _changes(storage)
    if born + removed > len(ids) // _STALE:
        return _select(storage, tag, everyone(storage))
    ids = _select(storage, tag, ids)
    return np.concatenate([ids, _select(storage, tag, _born_since(storage, serial))]) if born else ids


def merged(first: Ids, second: Ids, wanted: int) -> Ids:
    """The ids that are in the `wanted` ones of two lists, as `listing.merge` has them."""
    first, second = in_spawn_order(first), in_spawn_order(second)
    ids = np.empty(len(first) + len(second), np.int64)
    ids.resize(listing.merge(first, len(first), second, len(second), wanted, ids), refcheck=False)
    return ids


def last_listings(ids: Ids) -> Ids:
    """Some ids, with a removed member in each place whose id is listed again later."""
    if is_rising(ids):
        return ids
    last = len(ids) - 1 - np.unique(ids[::-1], return_index=True)[1]
    kept = np.zeros_like(ids)
    kept[last] = ids[last]
    return kept
