"""What `Transform` and `Action` share: being part of an entity, or waiting to be."""

import itertools
from typing import Any, Protocol

from shoal.ecs.world import World


class Host(Protocol):
    """What keeps a world's rows in step with a game's entities."""

    world: World
    suspects: list[int]
    """Entities that have lost a part."""

    def look_around(self) -> None:
        """Take in new entities and let go of lost parts, as far as that needs no search."""

    def note_removals(self) -> None:
        """Hand their last values to the parts of entities that the step under way has removed."""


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
        self._entity = 0
        self._id = 0
        """Its entity's id in the host's world; 0 while there is no row."""
        unplaced[id(self)] = next(_serials)

    def __del__(self, unplaced: dict[int, int] = unplaced) -> None:
        host = getattr(self, "_host", None)
        if host is None:
            unplaced.pop(id(self), None)
        else:
            host.suspects.append(self._entity)
