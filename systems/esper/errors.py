"""Errors that wait for the end of a frame, so that one bad entity holds up no other."""

from collections.abc import Callable

from shoal.ecs.events import first_of


class DeferredErrors(list[Exception]):
    """What has gone wrong since the game was last told."""

    def attempt(self, function: Callable[..., object], *arguments: object) -> None:
        """Call a function, and keep the error if it raises one."""
        try:
            function(*arguments)
        except Exception as error:
            self.append(error)

    def raise_first(self) -> None:
        """Tell the game."""
        if self:
            errors, self[:] = self[:], []
            raise first_of(errors)
