"""Entities' tags and own clocks by name, for a host that keeps them beside their columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.storage import Ids
from shoal.kernels.commands import control
from shoal.kernels.storage.records import FALLBACK_CLOCK, FIRST_TAGS, OWN_CLOCK, SUSPENDED

if TYPE_CHECKING:
    from collections.abc import Mapping

    from shoal.ecs.group import Group
    from shoal.ecs.storage import Storage

LABELS: dict[str, Any] = {"tags": frozenset(), "clock": None}
"""Each label's default."""


def labels_in(storage: "Storage", arrays: "Mapping[Any, Any]", rows: Ids, known: Any = True) -> dict[str, NDArray[Any]]:
    """For each label that a world uses, its value in some rows of its present or past arrays; or else its default."""
    labels = {}
    if storage.tags:
        names, labels["tags"] = list(storage.tags), np.full(len(rows), LABELS["tags"], object)
        for first in range(0, len(names), 64):
            if (words := arrays.get(("word", FIRST_TAGS + first // 64))) is not None:
                own = words[rows] * known
                for word in set(own.tolist()) - {0}:
                    labels["tags"][own == word] |= frozenset(
                        name for bit, name in enumerate(names[first : first + 64]) if word >> bit & 1
                    )
    if storage.clocks and ("word", OWN_CLOCK) in arrays:
        by_number = {number: name for name, number in storage.clocks.items()}
        labels["clock"] = np.array(list(map(by_number.get, (arrays["word", OWN_CLOCK][rows] * known).tolist())), object)
    return labels


def labels_of(group: "Group") -> dict[str, NDArray[Any]]:
    """`labels_in` for a group's members."""
    storage = group.world._storage
    if not (storage.tags or storage.clocks):
        return {}
    rows = group.rows
    return labels_in(storage, storage.arrays, rows, rows >= 0)


def set_tags(group: "Group", tags: Sequence[frozenset[str]]) -> None:
    """Give each member its tags. New ones are numbered in order of name, so that a replay numbers them alike."""
    for name in sorted(frozenset[str]().union(*set(tags))):
        group[np.array([name in own for own in tags])].tag(name)


def set_clock(group: "Group", name: str | None, only_free_motion: bool = False) -> None:
    """Give the members another clock of their own, or one for the free motion of those that have none.

    What was running on the old one goes on from where it is.
    """
    storage = group.world._storage
    with storage.lock:
        number = 0 if name is None else storage.clock(name)
        clocks = storage.word(FALLBACK_CLOCK if only_free_motion else OWN_CLOCK)
        group._control(control.HALT, control.ANY, SUSPENDED)
        clocks[group.living.rows] = number
        group._control(control.RELEASE, control.ANY, SUSPENDED)  # which looks up each one's clock afresh
