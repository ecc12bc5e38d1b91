"""`Action`: one entity's motions, as a component."""

from collections.abc import Iterable
from typing import Any, final

import numpy as np

from shoal.components.order import EarlyRun, Order, carry_out
from shoal.components.part import Part, call_hosts, unplaced
from shoal.ecs.group import Group
from shoal.ecs.run import Run
from shoal.ecs.world import World
from shoal.motions.motion import Motion


@final
class Action(Part):
    """Runs motions on the entity whose `Transform` it sits beside.

    A motion waits until the entity has both components and a `MotionSystem` has seen it.
    Removing or replacing the component stops the entity's motions.
    """

    __slots__ = ("_motion", "_orders", "_run")

    def __init__(self, motion: Motion | None = None, *, elapsed: float = 0, clock: str | None = None) -> None:
        self._orders = [] if motion is None else [Order(motion, elapsed, clock)]
        self._motion = motion
        self._run: Run | None = None
        """The latest run, perhaps as a larger group has it."""
        super().__init__()

    def __repr__(self) -> str:
        return "Action()" if self._motion is None else f"Action({self._motion!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"orders": [(order.motion, order.elapsed, order.clock) for order in self._wanted()]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Action.__init__(self)
        self._orders = [Order(*arguments) for arguments in state["orders"]]
        self._motion = self._orders[-1].motion if self._orders else None

    @classmethod
    def _blank(cls) -> "Action":
        action = super()._blank()
        action._orders, action._motion, action._run = [], None, None
        return action

    def _started(self, motion: Motion, run: Run) -> None:
        """Take a run that was started on a group with this entity in it as the latest."""
        self._motion, self._run = motion, run

    def _wanted(self) -> list[Order]:
        return [order for order in self._orders if order.handle is None or not order.handle.done[0]]

    def _row(self) -> Group | None:
        if id(self) in unplaced:
            call_hosts()
        elif self._id and not self._host.is_in_place(self):
            self._host.surrender(self)
        return Group(self._host.world, np.array([self._id])) if self._id else None

    def _leave_row(self) -> None:
        self._run, self._id = self.run, 0

    @property
    def motion(self) -> Motion | None:
        """The latest motion given."""
        return self._motion

    @property
    def run(self) -> Run | None:
        """The latest run, or None if no motion has been given. It can be controlled before it starts."""
        if self._orders:
            order = self._orders[-1]
            if order.handle is None:
                order.handle = EarlyRun(order.elapsed)
            return order.handle
        if self._run is not None and len(self._run) > 1:
            self._run = self._run.on(Group(self._run.group.world, np.array([self._id])))
        return self._run

    @property
    def done(self) -> bool:
        """Whether the latest run has ended, or there has been none."""
        run = self.run
        return run is None or bool(run.done[0])

    def do(self, motion: Motion, elapsed: float = 0, clock: str | None = None) -> Run:
        """Start a motion alongside those that are running; the arguments are those of `Group.do`."""
        order, row = Order(motion, elapsed, clock), self._row()
        if row is None:
            run: Run
            run = order.handle = EarlyRun(order.elapsed)
            self._orders.append(order)
        else:
            run = self._run = row.do(motion, order.elapsed, clock=clock)
        self._motion = motion
        return run

    def stop(self) -> None:
        """Stop all the entity's motions, leaving it where it is."""
        if self._orders:
            self._run = self.run
            for order in self._orders:
                if order.handle is not None:
                    order.handle.stop()
            self._orders = []
        if (row := self._row()) is not None:
            row.stop()


def start_waiting(world: World, actions: Iterable[Action]) -> list[Exception]:
    """Start the motions of actions that have just got rows, in bulk where alike. Gives the errors."""
    batches: dict[tuple[int, int, str | None, int], tuple[list[Action], list[Order], list[int]]] = {}
    owners: list[Action] = []
    alike: list[Order] = []
    ids: list[int] = []
    last: Any = None  # the last first order that others can join; a salvo's mostly do
    for action in actions:
        orders = action._orders
        if len(orders) > 1 or orders[0].handle is not None:
            action._run, orders = action.run, action._wanted()
        action._orders = []
        if len(orders) == 1 and last and orders[0].motion is last.motion and orders[0].clock is last.clock:
            owners.append(action)
            alike.append(orders[0])
            ids.append(action._id)
            continue
        for turn, order in enumerate(orders):
            key = turn, id(order.motion), order.clock, action._id if order.motion._members else 0
            owners, alike, ids = batches.setdefault(key, ([], [], []))
            owners.append(action)
            alike.append(order)
            ids.append(action._id)
            last = None if turn or order.motion._members else order
    errors = []
    for key in sorted(batches, key=lambda key: key[0]):
        owners, alike, ids = batches[key]
        try:
            run = carry_out(world, alike, ids)
        except Exception as error:
            errors.append(error)
            continue
        for action, order in zip(owners, alike, strict=True):
            if order.motion is action._motion:
                action._run = run if order.handle is None else order.handle
    return errors
