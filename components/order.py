"""Motions that were asked for before their entity had a row."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from shoal.ecs.columns import Reading
from shoal.ecs.run import FASTEST, Run
from shoal.kernels import commands
from shoal.motions.motion import Motion
from shoal.motions.values import checks
from shoal.motions.values.checks import LONGEST, NumberLike
from shoal.motions.values.spelling import quoted

Order = tuple[Motion, float, str | None, "EarlyRun | None"]
"""The motion, elapsed time and clock of one `Action.do`, and the handle on it if the game has one."""


def checked_order(motion: Motion, elapsed: float, clock: str | None) -> Order:
    """An order with no handle."""
    if not isinstance(motion, Motion):
        raise TypeError(f"motion must be a Motion, not {quoted(motion)}")
    if motion._members and motion._members[0] != 1:
        count, argument = motion._members[:2]
        raise ValueError(f"{argument} has {count} values, but an Action moves one entity; use a group")
    if clock is not None and not isinstance(clock, str):
        raise TypeError(f"a clock's name must be a string, not {quoted(clock)}")
    if type(elapsed) is not int or elapsed:
        elapsed = checks.scalar("elapsed", elapsed, 0, LONGEST)
    return motion, elapsed, clock, None


def cancel(orders: Iterable[Order]) -> None:
    """Stop the runs of orders that will never start."""
    for *_, handle in orders:
        if handle is not None:
            handle.stop()


def is_wanted(order: Order) -> bool:
    """Whether the game has not stopped it."""
    handle = order[-1]
    return handle is None or not handle.done[0]


class EarlyRun(Run):
    """The handle on an order. It keeps what it is told until the motion starts, and is then a plain `Run`."""

    __slots__ = ("_answers", "_paused", "_sought")

    def __init__(self, elapsed: float) -> None:
        self._answers: dict[int, float] | None = {
            commands.GET_DONE: False,
            commands.GET_TIME: float(elapsed),
            commands.GET_SPEED: 1.0,
        }
        self._paused = self._sought = False

    def become(self, run: Run) -> None:
        """Be the handle on a run of one that has just started."""
        if (answers := self._answers) is None:
            return
        if self._sought:
            run.seek(answers[commands.GET_TIME])
        if answers[commands.GET_SPEED] != 1:
            run.speed = answers[commands.GET_SPEED]
        if self._paused:
            run.pause()
        super().__init__(run.group, run._slot, run._serial, run if run._whole is None else run._whole)
        self._answers = None

    def __getattr__(self, name: str) -> Any:
        if name == "group":
            raise AttributeError("this run has no group until its motion starts, on an entity with a Transform")
        raise AttributeError(f"a Run has no attribute {name!r}")

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: Any) -> Run:
        return super().__getitem__(index) if self._answers is None else [self][index]

    def _ask(self, question: int, default: float) -> Any:
        if self._answers is None:
            return super()._ask(question, default)
        return np.broadcast_to(self._answers[question], 1).view(Reading)

    @property
    def speed(self) -> Any:
        return self._ask(commands.GET_SPEED, 1.0)

    @speed.setter
    def speed(self, value: NumberLike) -> None:
        if self._answers is None:
            vars(Run)["speed"].fset(self, value)
        else:
            self._answers[commands.GET_SPEED] = _only("speed", value, FASTEST)

    def pause(self) -> None:
        self._paused = True
        if self._answers is None:
            super().pause()

    def resume(self) -> None:
        self._paused = False
        if self._answers is None:
            super().resume()

    def stop(self) -> None:
        if self._answers is None:
            super().stop()
        else:
            self._answers |= {commands.GET_DONE: True, commands.GET_TIME: np.nan}

    def seek(self, t: NumberLike) -> None:
        if self._answers is None:
            super().seek(t)
        elif not self._answers[commands.GET_DONE]:
            self._answers[commands.GET_TIME], self._sought = _only("t", t, LONGEST), True


def _only(name: str, value: Any, high: float) -> float:
    return checks.scalar(name, value[0] if np.shape(value) == (1,) else value, 0, high)
