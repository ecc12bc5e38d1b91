"""Putting ids in spawn order. `np.unique` takes many times as long."""

import numpy as np
from numpy.typing import NDArray


def is_rising(ids: NDArray[np.int64]) -> bool:
    """Whether ids are in spawn order, and none is there twice."""
    return bool((ids[1:] > ids[:-1]).all())


def in_spawn_order(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    """Some ids in order, once each."""
    if is_rising(ids):
        return ids
    ids = np.sort(ids)
    return ids.compress(np.append(True, ids[1:] != ids[:-1]))
