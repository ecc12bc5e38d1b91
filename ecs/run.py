"""`Run`: the handle on a started motion."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.batches import Hold
from shoal.ecs.columns import read_only
from shoal.kernels.commands import control
from shoal.kernels.storage.records import PAUSED
from shoal.motions.motion import need_a_future
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike

if TYPE_CHECKING:
    from shoal.ecs.group import Group

FASTEST = 1e9
"""The highest speed of a run or a clock."""


class Run:
    """A motion as started on a group, and indexed like it.

    While a handle is kept, a finished run can still `seek` back. A stopped run is gone for good.
    """

    __slots__ = ("_hold", "group")

    def __init__(self, group: "Group", hold: Hold) -> None:
        self.group, self._hold = group, hold

    def __copy__(self) -> Self:
        return self

    def __len__(self) -> int:
        return len(self.group)

    def __getitem__(self, index: Any) -> "Run":
        return self.on(self.group[index])

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("a Run is not an array of numbers; use its done, time or speed")

    def __repr__(self) -> str:
        return f"<Run on {len(self)}, {int(self.done.sum())} done>"

    def on(self, group: "Group") -> "Run":
        """The same run as other entities have it: some of its members, or their clones."""
        self.group.world._check_group("group", group)
        return Run(group, self._hold)

    def _ask(self, question: int, default: float) -> NDArray[Any]:
        storage, ids = self.group.world._storage, self.group._ids
        answers = np.full(len(ids), default)
        with storage.lock:
            if storage.batches.is_open(self._hold.slot, self._hold.serial):
                self.group._meet()
                control.ask(storage.cursor, question, self._hold.slot, self._hold.serial, ids, len(ids), answers)
        return read_only(answers > 0 if question == control.DONE else answers)

    @property
    def done(self) -> NDArray[np.bool_]:
        """Which members have finished, been stopped or been removed."""
        return self._ask(control.DONE, 1.0)

    @property
    def time(self) -> NDArray[np.float64]:
        """How many seconds into the motion each member is; NaN if it has been stopped or removed."""
        return self._ask(control.TIME, np.nan)

    @property
    def speed(self) -> Any:
        """Each member's rate of play, 0 or more. Set it to a number or an array."""
        return self._ask(control.SPEED, 1.0)

    @speed.setter
    def speed(self, value: NumberLike) -> None:
        self.group._control(control.SET_SPEED, self._hold.serial, self.group._each("speed", value, FASTEST))

    def pause(self) -> None:
        """Stand still until `resume`."""
        self.group._control(control.HALT, self._hold.serial, PAUSED)

    def resume(self) -> None:
        """Go on from where `pause` left off."""
        self.group._control(control.RELEASE, self._hold.serial, PAUSED)

    def stop(self) -> None:
        """End the run, leaving the members where they are."""
        self.group._control(control.STOP, self._hold.serial)

    def on_done(self, fn: Callable[[], object]) -> Self:
        """Call `fn()` once, when the last member has finished, been stopped or been removed; at once if all have.

        Where the run ends by itself, that is at its moment in the step, as for a `Call`. Gives the run.
        """
        checks.function("fn", fn)
        world = self.group.world
        with world._storage.lock:
            world._events.watch(self._hold.slot, self._hold.serial, self.group._ids, fn)
        return self

    def seek(self, t: NumberLike) -> None:
        """Go forwards or back to t seconds in, applying the difference and firing nothing on the way."""
        time, events = self.group._each("t", t), self.group.world._events
        batches = self.group.world._storage.batches
        if batches.is_open(self._hold.slot, self._hold.serial):
            need_a_future(batches.motions[self._hold.slot], "moved to another time by seek")
        if events.stepping:
            events.note_start(self._hold.slot)
        self.group._control(control.SEEK, self._hold.serial, time)
