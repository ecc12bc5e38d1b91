"""What `Transform` and `Action` share: being bound to a row of a world."""

from collections.abc import Callable
from typing import Any

from shoal.ecs.world import World
from shoal.motions.values.spelling import quoted

find_sync: Callable[[], Any] = lambda: None  # noqa: E731
"""Gives the `EsperSync` of the current esper world, if it has one. `systems` is above this package, and sets it."""


def catch_up() -> None:
    """Have components that were just given to an entity bound now, not at the next frame."""
    if (sync := find_sync()) is not None:
        sync.catch_up()


def checked_name(owner: str, name: object) -> str | None:
    """The name of a clock or a run, if it is a string or None."""
    if name is not None and not isinstance(name, str):
        raise TypeError(f"{owner}'s name must be a string, not {quoted(name)}")
    return name


class Component:
    """It is bound while it is on an esper entity that has a row."""

    __slots__ = ("__weakref__", "_entity", "_row", "_sync", "_world")
    _row: int
    """The entity's id in `_world`; 0 while it is not bound, when the other three mean nothing."""
    _world: World
    _entity: int
    """The entity's id in esper."""
    _sync: Callable[[], Any]
    """A weak reference to the `EsperSync` that bound it."""

    def __init_subclass__(cls) -> None:
        if cls.__base__ is not Component:
            raise TypeError(
                f"{cls.__name__} would never move, as esper matches types exactly; "
                "keep the game's own data in another component"
            )
