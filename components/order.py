"""One motion given to an `Action`, and the handle on it before and after it starts."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from shoal.components.component import catch_up, checked_name
from shoal.ecs.columns import Reading
from shoal.ecs.group import Group
from shoal.ecs.run import FASTEST, Run
from shoal.motions.motion import Motion, need_a_motion
from shoal.motions.values import checks
from shoal.motions.values.checks import LONGEST, NumberLike


class Order:
    """A motion for one entity. Orders are started in bulk, and a `Run` for one entity is made only on request."""

    __slots__ = ("clock", "elapsed", "handle", "motion", "name", "row", "shared_run")

    def __init__(self, motion: Any, elapsed: float = 0, clock: str | None = None, name: str | None = None) -> None:
        self.motion, self.elapsed, self.clock, self.name = motion, elapsed, clock, name
        self.handle: Run | None = None
        """The entity's own run, once the game has asked for it."""
        self.shared_run: Run | None = None
        """Once it has started: the run of the group that it started with, in which it is `row`."""
        self.row = 0

    def start(self, run: Run, row: int) -> "Order":
        """Note that a run on some group is playing this order for a row."""
        self.shared_run, self.row = run, row
        if isinstance(self.handle, PendingRun):
            self.handle.start(self._own_part(run))
        return self

    def _own_part(self, run: Run) -> Run:
        return run.on(run.group.world.group([self.row]))

    def run(self) -> Run:
        """The handle for the game."""
        if self.handle is None:
            self.handle = PendingRun(self.elapsed) if self.shared_run is None else self._own_part(self.shared_run)
        return self.handle

    def is_stopped(self) -> bool:
        """Whether an order that has not started has been called off."""
        return self.handle is not None and bool(self.handle.done[0])

    def state(self) -> dict[str, Any]:
        """What `put_back` takes, for an order that has not started."""
        state = {name: getattr(self.run(), name) for name in PendingRun.__slots__}
        return state | {"_waiting": tuple(state["_waiting"])}

    def put_back(self, state: dict[str, Any]) -> None:
        """Be waiting again, with the same handle and what that had been told."""
        self.shared_run = None
        for name, value in (state | {"_waiting": list(state["_waiting"])}).items():
            setattr(self.handle, name, value)

    def for_clone(self, row: int) -> "Order":
        """This order as a clone of its entity has it."""
        order = Order(self.motion)
        if self.shared_run is None:
            order.run().stop()
            return order
        return order.start(self.shared_run, row)


def checked_order(motion: Motion, elapsed: float, clock: str | None, name: str | None) -> Order:
    """An order, if the arguments are sound."""
    need_a_motion(motion)
    if members := motion._members:
        count, argument = members[:2]
        raise ValueError(f"{argument} has {count} values, but an Action moves one entity; use a group")
    if clock is not None or name is not None:
        clock, name = checked_name("a clock", clock), checked_name("a run", name)
    if type(elapsed) is not int or elapsed:
        elapsed = checks.scalar("elapsed", elapsed, 0, LONGEST)
    return Order(motion, elapsed, clock, name)


class PendingRun(Run):
    """A run whose motion has not started. It keeps what it is told until then, and afterwards passes it on."""

    __slots__ = ("_is_paused", "_is_sought", "_is_stopped", "_run", "_speed", "_time", "_waiting")

    def __init__(self, elapsed: float) -> None:
        self._run: Run | None = None
        self._time, self._speed = elapsed, 1.0
        self._is_paused = self._is_sought = self._is_stopped = False
        self._waiting: list[Callable[[], object]] = []

    def start(self, run: Run) -> None:
        """Stand for a run of one that has just started."""
        if self._is_sought:
            run.seek(self._time)
        if self._speed != 1:
            run.speed = self._speed
        if self._is_paused:
            run.pause()
        self._run = run
        while self._waiting:
            run.on_done(self._waiting.pop(0))

    def _started(self) -> Run:
        if self._run is None:
            raise AttributeError("this run has no group until its motion starts, on an entity with a Transform")
        return self._run

    @property
    def group(self) -> Group:  # type: ignore[override]
        return self._started().group

    def on(self, group: Group) -> Run:
        return self._started().on(group)

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> Run:
        return [self][index] if self._run is None else self._run[index]

    @property
    def done(self) -> Any:
        return _reading(self._is_stopped) if self._run is None else self._run.done

    @property
    def time(self) -> Any:
        return _reading(np.nan if self._is_stopped else self._time) if self._run is None else self._run.time

    @property
    def speed(self) -> Any:
        return _reading(self._speed) if self._run is None else self._run.speed

    @speed.setter
    def speed(self, value: NumberLike) -> None:
        if self._run is None:
            self._speed = _single("speed", value, FASTEST)
        else:
            self._run.speed = value

    def pause(self) -> None:
        self._is_paused = True
        if self._run is not None:
            self._run.pause()

    def resume(self) -> None:
        self._is_paused = False
        if self._run is not None:
            self._run.resume()

    def stop(self) -> None:
        self._is_stopped = True
        if self._run is not None:
            self._run.stop()
        while self._waiting:
            self._waiting.pop(0)()

    def on_done(self, fn: Callable[[], object]) -> Self:
        checks.function("fn", fn)
        if self._run is None:
            catch_up()  # so that a delete is heard even before the first frame
        if self._run is not None:
            self._run.on_done(fn)
        elif self._is_stopped:
            fn()
        else:
            self._waiting.append(fn)
        return self

    def seek(self, t: NumberLike) -> None:
        if self._run is None:
            self._time, self._is_sought = _single("t", t, LONGEST), True
        else:
            self._run.seek(t)


def _reading(value: float) -> Reading:
    return np.broadcast_to(value, 1).view(Reading)


def _single(name: str, value: Any, high: float) -> float:
    return checks.scalar(name, value[0] if np.shape(value) == (1,) else value, 0, high)
