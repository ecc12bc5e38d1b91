"""`Host`: what a world tells the system that keeps other records of its entities."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from shoal.ecs.storage import Ids


class Host(Protocol):
    """A world's `host`, such as a `MotionSystem`'s. It is left behind when the world is pickled."""

    def settle(self) -> None:
        """Bring the world up to date, before it is copied or restored or entities are cloned."""

    def take_changes(self) -> None:
        """Tell the world of the entities that the game has made and deleted, before a reactive motion looks round."""

    def pull(self, ids: Ids) -> None:
        """Take what the game has written to its own records of some entities, before a command acts on them."""

    def push(self, ids: Ids) -> None:
        """Have those records show some entities that have been stopped, so that a write of the old velocity is seen."""

    def is_busy(self) -> bool:
        """Whether it is half way through its own work. If so `on_done` functions wait for `embedding.call_watches`."""

    def call(self, members: Ids, function: Callable[..., object], *arguments: object) -> None:
        """In a step, run a function that is no entity's `Call`, such as a timer's. It meets `members` at its moment."""

    def ticked(self) -> None:
        """The game has had its say at a tick, and the step is about to go on."""

    def saved_state(self) -> object:
        """What a snapshot is to keep for the host. It is pickled with the snapshot."""

    def restored(self, old_arrays: Mapping[Any, Any], host_state: Any) -> None:
        """The world, which had these arrays, has gone back to a snapshot with this `saved_state`, or None."""

    def cloned(self, sources: Ids, clones: Ids) -> None:
        """Some entities have been cloned."""


class OwnListener:
    """The base of a tick listener that is Shoal's and not the game's. A copy of the world leaves it out."""
