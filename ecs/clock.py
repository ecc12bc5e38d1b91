"""`Clock`: a named source of time that many runs share."""

from typing import TYPE_CHECKING, Any

from shoal.ecs.run import FASTEST
from shoal.kernels.commands import upkeep
from shoal.motions.values import checks

if TYPE_CHECKING:
    from shoal.ecs.world import World


class Clock:
    """Slows, speeds or stops every run started with `clock=name`, in O(1). Get one from `World.clock`.

    A change made inside a callback takes effect at the end of that step.
    """

    __slots__ = ("name", "world")

    def __init__(self, world: "World", name: str) -> None:
        self.world, self.name = world, name

    def __repr__(self) -> str:
        return f"<Clock {self.name!r} at {self.time:g} s, speed {self.speed:g}{', paused' * self.paused}>"

    def _record(self) -> Any:
        storage = self.world._storage
        with storage.lock:
            return storage.clock_record(storage.clock(self.name))

    def _set(self, speed: float, paused: bool) -> None:
        storage = self.world._storage
        with storage.lock:
            storage.call(upkeep.set_clock, storage.clock(self.name), speed, paused)

    @property
    def time(self) -> float:
        """Seconds that have passed on this clock since it was first named."""
        return float(self._record().now)

    @property
    def speed(self) -> float:
        """This clock's seconds for each of the world's, 0 or more."""
        return float(self._record().speed)

    @speed.setter
    def speed(self, value: float) -> None:
        self._set(checks.scalar("speed", value, 0, FASTEST), self.paused)

    @property
    def paused(self) -> bool:
        """Whether `pause` is in force."""
        return bool(self._record().paused)

    def pause(self) -> None:
        """Stop the clock, keeping its speed for `resume`."""
        self._set(self.speed, True)

    def resume(self) -> None:
        """Start the clock again."""
        self._set(self.speed, False)
