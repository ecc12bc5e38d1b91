"""What `Transform` and `Action` share: being part of an entity, or waiting to be."""

import itertools
from typing import Any, Self

hosts: list[Any] = []
"""A weak reference to every host, for parts that have not been found yet."""
unplaced: dict[int, int] = {}
"""The `id` of each part that no host has seen yet, with a number that grows."""
_serials = itertools.count(1)


def call_hosts() -> None:
    """Have parts that were just given to an entity found now, not at the next frame."""
    for reference in hosts:
        if (host := reference()) is not None:
            host.look_around()


class Part:
    """A component that tells its host when it is dropped, as esper tells nobody."""

    __slots__ = ("__weakref__", "_entity", "_host", "_id")

    def __init__(self) -> None:
        self._host: Any = None
        """The roster that links its entity to a row; systems are above components, so it has no type here."""
        self._entity = 0
        self._id = 0
        """Its entity's id in the host's world; 0 while there is no row."""
        unplaced[id(self)] = next(_serials)

    @classmethod
    def _blank(cls) -> Self:
        """One that is about to be given a row."""
        part = cls.__new__(cls)
        part._host, part._entity, part._id = None, 0, 0
        return part

    def __del__(self, unplaced: dict[int, int] = unplaced) -> None:
        host = getattr(self, "_host", None)
        if host is None:
            unplaced.pop(id(self), None)
        else:
            host.suspects.append(self._entity)
