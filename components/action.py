"""`Action`: one entity's motions, as a component."""

from typing import Any, final

import numpy as np

from shoal.components.component import Component, catch_up, checked_name
from shoal.components.order import Order, checked_order
from shoal.ecs.group import Group
from shoal.ecs.run import Run
from shoal.motions.motion import Motion


@final
class Action(Component):
    """Runs motions on the entity whose `Transform` it sits beside.

    A motion waits until the entity has both components and a `MotionSystem` has seen it.
    Removing or replacing the component stops the entity's motions.
    """

    __slots__ = ("_latest", "_original", "_pending")
    _pending: tuple[Order, ...]
    """The orders that have not started."""
    _latest: Order | None
    _original: tuple[int, Order | None] | None
    """For `LatestRuns`: a row, and the latest order that the action had there at the world's first snapshot."""

    def __init__(
        self, motion: Motion | None = None, *, elapsed: float = 0, clock: str | None = None, name: str | None = None
    ) -> None:
        self._latest = None if motion is None else checked_order(motion, elapsed, clock, name)
        self._pending = () if self._latest is None else (self._latest,)
        self._row, self._original = 0, None

    def __repr__(self) -> str:
        return "Action()" if self.motion is None else f"Action({self.motion!r})"

    def __getstate__(self) -> dict[str, Any]:
        orders = [order for order in self._pending if not order.is_stopped()]
        return {"orders": [(order.motion, order.elapsed, order.clock, order.name) for order in orders]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Action.__init__(self)
        for arguments in state["orders"]:
            self._latest = Order(*arguments)
            self._pending += (self._latest,)

    def _group(self) -> Group | None:
        """The entity that has this action now, if it has a row."""
        if self._row and (sync := self._sync()) is not None:
            sync.catch_up_on(self._entity)
        else:
            self._row = 0  # its esper world may have been deleted
        if not self._row:
            catch_up()
        return Group(self._world, np.array([self._row])) if self._row else None

    @property
    def motion(self) -> Motion | None:
        """The latest motion given."""
        return None if self._latest is None else self._latest.motion

    @property
    def run(self) -> Run | None:
        """The latest run, or None if no motion has been given. It can be controlled before it starts."""
        return None if self._latest is None else self._latest.run()

    @property
    def done(self) -> bool:
        """Whether the latest run has ended, or there has been none."""
        run = self.run
        return run is None or bool(run.done[0])

    def do(self, motion: Motion, elapsed: float = 0, clock: str | None = None, name: str | None = None) -> Run:
        """Start a motion alongside those that are running; the arguments are those of `Group.do`."""
        order, group = checked_order(motion, elapsed, clock, name), self._group()
        if group is None:
            if name is not None:
                self.stop(name)
            self._pending += (order,)
        else:
            order.shared_run = order.handle = group.do(motion, order.elapsed, clock=clock, name=name)
            if self._row and (sync := self._sync()) is not None:  # the motion may have removed the entity
                sync.map.latest.note(self, order)
        self._latest = order
        return order.run()

    def _control(self, command: str, name: str | None) -> None:
        checked_name("a run", name)
        for order in self._pending:  # first, so that one that is stopped never starts
            if name in (None, order.name):
                getattr(order.run(), command)()
        if (group := self._group()) is not None:
            getattr(group, command)(name)

    def stop(self, name: str | None = None) -> None:
        """Stop the entity's run of some name, or all its runs and its free motion, leaving it where it is."""
        self._control("stop", name)
        self._pending = tuple(order for order in self._pending if not order.is_stopped())

    def pause(self, name: str | None = None) -> None:
        """Hold still the entity's run of some name until `resume`; with no name, all its runs and its free motion."""
        self._control("pause", name)

    def resume(self, name: str | None = None) -> None:
        """Let the entity's run of some name go on; with no name, all its runs and its free motion."""
        self._control("resume", name)
