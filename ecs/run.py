"""`Run`: the handle on a started motion."""

from typing import TYPE_CHECKING, Any, NoReturn, Self

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.columns import Reading
from shoal.ecs.storage import BATCH_WORDS, HELD, SERIAL
from shoal.kernels import commands
from shoal.motions.values.checks import NumberLike

if TYPE_CHECKING:
    from shoal.ecs.group import Group

FASTEST = 1e9
"""The highest speed of a run or a clock."""


class Run:
    """A motion as started on a group, and indexed like it.

    While a handle is kept, a finished run can still `seek` back. A stopped run is gone for good.
    """

    __slots__ = ("_serial", "_slot", "_whole", "group")

    def __init__(self, group: "Group", slot: int, serial: int, whole: "Run | None" = None) -> None:
        self.group, self._slot, self._serial, self._whole = group, slot, serial, whole

    def __del__(self) -> None:
        try:
            batches, first = self.group.world._storage.batches, self._slot * BATCH_WORDS
            if self._whole is None and batches[first + SERIAL] == self._serial:
                batches[first + HELD] = 0
        except (AttributeError, IndexError):  # half unpickled, or newer than a restored snapshot
            pass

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
        return Run(group, self._slot, self._serial, self._whole if self._whole is not None else self)

    def _ask(self, question: int, default: float) -> NDArray[Any]:
        storage, ids = self.group.world._storage, self.group._ids
        answers = np.full(len(ids), default)
        with storage.lock:
            commands.control(storage.cursor, question, self._serial, ids, len(ids), answers, 1)
        reading = (answers > 0 if question == commands.GET_DONE else answers).view(Reading)
        reading.flags.writeable = False
        return reading

    @property
    def done(self) -> NDArray[np.bool_]:
        """Which members have finished, been stopped or been removed."""
        return self._ask(commands.GET_DONE, 1.0)

    @property
    def time(self) -> NDArray[np.float64]:
        """How many seconds into the motion each member is; NaN if it has been stopped or removed."""
        return self._ask(commands.GET_TIME, np.nan)

    @property
    def speed(self) -> Any:
        """Each member's rate of play, 0 or more. Set it to a number or an array."""
        return self._ask(commands.GET_SPEED, 1.0)

    @speed.setter
    def speed(self, value: NumberLike) -> None:
        self.group._control(commands.SET_SPEED, self._serial, self.group._each("speed", value, FASTEST))

    def pause(self) -> None:
        """Stand still until `resume`."""
        self.group._control(commands.PAUSE, self._serial)

    def resume(self) -> None:
        """Go on from where `pause` left off."""
        self.group._control(commands.RESUME, self._serial)

    def stop(self) -> None:
        """End the run, leaving the members where they are."""
        self.group._control(commands.STOP, self._serial)

    def seek(self, t: NumberLike) -> None:
        """Go forwards or back to t seconds in, applying the difference and firing nothing on the way."""
        time, events = self.group._each("t", t), self.group.world._events
        if events.stepping:
            events.note_start(self._slot)
        self.group._control(commands.SEEK, self._serial, time)
