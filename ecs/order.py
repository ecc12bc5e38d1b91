"""Lists of ids in spawn order: everyone, the members of a tag, and unions and the like."""

import numpy as np

from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import listing
from shoal.kernels.storage.records import HIDDEN, ROW_BITS


def _select(storage: Storage, tag: int, ids: Ids) -> Ids:
    chosen = np.empty(len(ids), np.int64)
    chosen.resize(listing.select(storage.cursor, tag, ids, len(ids), chosen), refcheck=False)
    return chosen


def everyone(storage: Storage) -> Ids:
    """The living that are not hidden. The last answer is kept, so only those spawned since have to be sorted."""
    rows, (ids, serial, population) = storage.state.rows, storage.spawn_order
    present = rows.top - rows.free_count - storage.state.log.vacated.count
    if serial == rows.serial and population == present:
        return ids
    if population + rows.serial - serial != present:
        ids = _select(storage, listing.ANY_TAG, ids)
    if serial != rows.serial:
        by_row = storage.arrays["ids"][: rows.top]
        new = np.flatnonzero(by_row >= serial + 1 << ROW_BITS)
        if rows.hidden.count:
            new = new[storage.arrays["flags"][new] & HIDDEN == 0]
        ids = np.concatenate([ids, in_spawn_order(by_row[new])])
    storage.spawn_order = ids, rows.serial, present
    return ids


def tagged(storage: Storage, name: str) -> Ids:
    """Those of `everyone` that have a tag."""
    if name not in storage.tags:
        return np.empty(0, np.int64)
    return _select(storage, storage.tag(name), everyone(storage))


def is_rising(ids: Ids) -> bool:
    """Whether ids are in spawn order, and none is there twice."""
    return bool((ids[1:] > ids[:-1]).all())


def in_spawn_order(ids: Ids) -> Ids:
    """Some ids in order, once each."""
    if is_rising(ids):
        return ids
    ids = np.sort(ids)
    return ids.compress(np.append(True, ids[1:] != ids[:-1]))


def merged(first: Ids, second: Ids, wanted: int) -> Ids:
    """The ids that are in the `wanted` ones of two lists, as `listing.merge` has them."""
    first, second = in_spawn_order(first), in_spawn_order(second)
    ids = np.empty(len(first) + len(second), np.int64)
    ids.resize(listing.merge(first, len(first), second, len(second), wanted, ids), refcheck=False)
    return ids
