"""Motions that were asked for before their entity had a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal.ecs.columns import Reading
from shoal.ecs.group import Group
from shoal.ecs.run import FASTEST, Run
from shoal.ecs.world import World
from shoal.kernels import commands
from shoal.motions import checks
from shoal.motions.checks import LONGEST, NumberLike
from shoal.motions.motion import Motion
from shoal.motions.spelling import quoted


class Order:
    """The arguments of one `Action.do`, checked."""

    __slots__ = ("clock", "elapsed", "handle", "motion")

    def __init__(self, motion: Motion, elapsed: float, clock: str | None) -> None:
        if not isinstance(motion, Motion):
            raise TypeError(f"motion must be a Motion, not {quoted(motion)}")
        if motion._members and motion._members[0] != 1:
            count, argument = motion._members[:2]
            raise ValueError(f"{argument} has {count} values, but an Action moves one entity; use a group")
        if clock is not None and not isinstance(clock, str):
            raise TypeError(f"a clock's name must be a string, not {quoted(clock)}")
        self.motion, self.clock = motion, clock
        self.elapsed = 0 if type(elapsed) is int and not elapsed else checks.scalar("elapsed", elapsed, 0, LONGEST)
        self.handle: EarlyRun | None = None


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
        answers, self._answers = self._answers or {}, None
        super().__init__(run.group, run._slot, run._serial, run if run._whole is None else run._whole)
        if self._sought:
            self.seek(answers[commands.GET_TIME])
        if answers[commands.GET_SPEED] != 1:
            self.speed = answers[commands.GET_SPEED]
        if self._paused:
            self.pause()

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


def carry_out(world: World, orders: Sequence[Order], ids: Sequence[int]) -> Run:
    """Start orders that have one motion and clock between them, each on its entity."""
    elapsed = [order.elapsed for order in orders]
    group, first = Group(world, np.array(ids)), orders[0]
    run = group.do(first.motion, np.array(elapsed) if any(elapsed) else 0, clock=first.clock)
    for i, order in enumerate(orders):
        if order.handle is not None:
            order.handle.become(run[i])
    return run
