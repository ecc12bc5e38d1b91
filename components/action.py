"""`Action`: one entity's motions, as a component."""

from itertools import groupby
from operator import itemgetter
from typing import Any, cast, final

import numpy as np

from shoal.components.latest import Latest
from shoal.components.order import EarlyRun, Order, cancel, checked_order, is_wanted
from shoal.components.part import Part, call_hosts
from shoal.ecs.group import Group
from shoal.ecs.run import Run
from shoal.ecs.storage import BATCH_WORDS, SERIAL
from shoal.ecs.world import World
from shoal.motions.motion import Motion

_AT_ONCE = 0
Batch = tuple[list["Action"], list[Order]]
"""Orders that have one motion and clock between them, and the action of each."""


@final
class Action(Part):
    """Runs motions on the entity whose `Transform` it sits beside.

    A motion waits until the entity has both components and a `MotionSystem` has seen it.
    Removing or replacing the component stops the entity's motions.
    """

    __slots__ = ("_first", "_member", "_motion", "_run", "_waiting")
    _waiting: tuple[Order, ...] | None
    """Its orders; None, which is quicker to make and compare, if there is just a plain one for `_motion`."""
    _run: Run | None
    """The latest run, perhaps as a larger group has it."""
    _first: tuple[int, Latest] | None
    """Its row's id, and what it had before the runs in `LatestRuns`."""
    _member: int
    """The id to narrow that run to when it is asked for; 0 if it is this entity's alone."""

    def __init__(self, motion: Motion | None = None, *, elapsed: float = 0, clock: str | None = None) -> None:
        if isinstance(motion, Motion) and elapsed is _AT_ONCE and clock is None and not motion._members:
            self._waiting = None
        else:
            self._waiting = () if motion is None else (checked_order(motion, elapsed, clock),)
        self._motion = motion
        self._run = self._first = None
        self._member = 0
        Part.__init__(self)

    @property
    def _orders(self) -> tuple[Order, ...]:
        return ((cast(Motion, self._motion), 0, None, None),) if self._waiting is None else self._waiting

    def __repr__(self) -> str:
        return "Action()" if self._motion is None else f"Action({self._motion!r})"

    def __getstate__(self) -> dict[str, Any]:
        return {"orders": [(*order[:-1], None) for order in filter(is_wanted, self._orders)]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Action.__init__(self)
        if orders := tuple(state["orders"]):
            self._waiting, self._motion = orders, orders[-1][0]
            if len(orders) > 1:
                self._give_handle()

    def _started(self, motion: Motion | None, run: Run | None, member: int) -> None:
        """Take as the latest a run that this entity has a share in."""
        self._waiting, self._motion, self._run, self._member = self._orders, motion, run, member

    def _give_handle(self) -> Run:
        """Make the last order the latest run."""
        *earlier, (motion, elapsed, clock, _) = self._orders
        self._run = handle = EarlyRun(elapsed)
        self._waiting = *earlier, (motion, elapsed, clock, handle)
        return handle

    def _row(self) -> Group | None:
        if self._cohort is not None:
            call_hosts()
        elif self._id and not self._host.is_in_place(self):
            self._host.surrender(self)
        return Group(self._host.world, np.array([self._id])) if self._id else None

    @property
    def motion(self) -> Motion | None:
        """The latest motion given."""
        return self._motion

    @property
    def run(self) -> Run | None:
        """The latest run, or None if no motion has been given. It can be controlled before it starts."""
        if self._run is None:
            return self._give_handle() if self._orders else None
        if self._member and hasattr(self._run, "group"):
            self._run, self._member = self._run.on(Group(self._run.group.world, np.array([self._member]))), 0
        return self._run

    @property
    def done(self) -> bool:
        """Whether the latest run has ended, or there has been none."""
        run = self.run
        return run is None or bool(run.done[0])

    def do(self, motion: Motion, elapsed: float = 0, clock: str | None = None) -> Run:
        """Start a motion alongside those that are running; the arguments are those of `Group.do`."""
        order, row = checked_order(motion, elapsed, clock), self._row()
        if row is None:
            self._waiting = *self._orders, order
            if self._cohort is not None:
                Part.__init__(self)  # a spare may have taken another's place, so have it looked for as if new
            run = self._give_handle()
        else:
            run = row.do(motion, order[1], clock=clock)
            if self._id:  # the motion may have removed it
                self._host.links.latest.note(self, motion, run)
        self._started(motion, run, 0)
        return run

    def stop(self) -> None:
        """Stop all the entity's motions, leaving it where it is."""
        if self._orders:
            if self._run is None:
                self._give_handle()
            cancel(self._orders)
            self._waiting = ()
        if (row := self._row()) is not None:
            row.stop()


def start_waiting(world: World, actions: list[Action]) -> list[Exception]:
    """Start the motions of actions that have just got rows, in bulk where alike. Gives the errors.

    If it is interrupted, the orders that have not started are still waiting.
    """
    storage, errors, batches = world._storage, [], _batched(actions)
    serial = storage.batch_serial
    try:
        for action in actions:
            action._waiting = ()
        while batches:
            try:
                _carry_out(world, *batches[-1])
            except Exception as error:
                errors.append(error)
                cancel(batches[-1][1])
            serial = storage.batch_serial
            del batches[-1]
    except BaseException:
        _put_back(world, actions, batches, serial + 1)
        raise
    return errors


def _batched(actions: list[Action]) -> list[Batch]:
    """The waiting orders, with those to start first at the end."""
    batches: dict[tuple[int, Motion, str | None], Batch] = {}
    for _, salvo in groupby(actions, lambda action: action._motion if action._waiting is None else action._waiting):
        alike = list(salvo)
        for turn, order in enumerate(filter(is_wanted, alike[0]._orders)):
            owners, own = batches.setdefault((turn, order[0], order[2]), ([], []))
            owners += alike
            own += [order] * len(alike)
    ordered = []
    for key in sorted(batches, key=itemgetter(0)):
        if key[1]._members:
            ordered += [([owner], [order]) for owner, order in zip(*batches[key], strict=True)]
        else:
            ordered.append(batches[key])
    return ordered[::-1]


def _carry_out(world: World, actions: list[Action], orders: list[Order], run: Run | None = None) -> None:
    """Start a batch, unless its `run` is given, and hand that run to its actions."""
    motion, elapsed, clock, handle = orders[0]
    ids, are_alike = [action._id for action in actions], orders.count(orders[0]) == len(orders)
    if run is None:
        times = elapsed if are_alike else np.array([elapsed for _, elapsed, _, _ in orders], float)
        run = Group(world, np.fromiter(ids, np.int64, len(ids))).do(motion, times, clock=clock)
    if handle is not None or not are_alike:
        for i, (_, _, _, handle) in enumerate(orders):
            if handle is not None:
                handle.become(run[i])
    for action, member in zip(actions, ids, strict=True):
        if action._run is None:
            action._run, action._member = run, member


def _put_back(world: World, actions: list[Action], batches: list[Batch], serial: int) -> None:
    """Have orders wait again, except those of the next batch if that has started, with this serial."""
    serials = world._storage.batches[SERIAL::BATCH_WORDS]
    if batches and serial in serials:
        run = Run(Group(world, np.array([action._id for action in batches[-1][0]])), serials.index(serial), serial)
        if not np.isnan(run.time).all():
            _carry_out(world, *batches.pop(), run)
    for action in actions:
        action._waiting = ()
    for batch in reversed(batches):
        for action, order in zip(*batch, strict=True):
            action._waiting = *action._orders, order
