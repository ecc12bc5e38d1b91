"""Reading and writing columns by name, with the checks that users' values need."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from shoal.ecs.events import Events
from shoal.ecs.specs import COMPOUND
from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import reading, writing
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST, SCALARS, Floats, Number

_NUMBER = struct.Struct("d")


class Reading(np.ndarray[Any, Any]):
    """A read-only copy of a column. `+=` gives a new array, so `g.x += 1` works and `g.x[3] = 5` raises."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ValueError("this is a read-only copy of a column; assign to a part of the group: group[i].x = value")
        super().__setitem__(key, value)

    def __repr__(self) -> str:
        return repr(self.view(np.ndarray))


def _copy_on_write(name: str) -> Callable[[Reading, Any], Any]:
    def operate(self: Reading, other: Any) -> Any:
        return getattr(np.ndarray, f"__i{name}__" if self.flags.writeable else f"__{name}__")(self, other)

    return operate


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(Reading, f"__i{_name}__", _copy_on_write(_name))


def read_plain(storage: Storage, events: Events, ids: Ids, name: str) -> Floats:
    """One column's numbers, with NaN for the dead."""
    place, values = storage.spec(name).place, np.empty(len(ids))
    reading.read(storage.cursor, place, 1, ids, len(ids), values)
    if events.overlay and (waiting := events.waiting(ids)) is not None:
        for i in np.flatnonzero(waiting):
            values[i] = events.overlay.get((int(ids[i]), place), values[i])
    return values


def read(storage: Storage, events: Events, ids: Ids, name: str) -> Reading:
    """A column's values for some ids."""
    values: Any
    if name == "color":
        values = np.column_stack([read_plain(storage, events, ids, part) for part in COMPOUND[name]])
    else:
        values = read_plain(storage, events, ids, "scale_x" if name == "scale" else name)
    result: Reading = (values >= 0.5 if name == "visible" else values).view(Reading)
    result.flags.writeable = False
    return result


Write = tuple[int, Number]
"""A column's place, and checked values for it."""


def split(name: str, value: Any) -> dict[str, Any]:
    """The unchecked value for each plain column that a name stands for."""
    if name not in COMPOUND:
        return {name: value}
    parts = checks.channels(name, value) if name == "color" else checks.axes(name, value)
    return dict(zip(COMPOUND[name], parts, strict=True))


def check(storage: Storage, name: str, value: Any, count: int, ids: Ids | None = None) -> list[Write]:
    """What writing a value to a name means. Values for the dead among `ids` may be anything."""
    writes = []
    for column, given in split(name, value).items():
        place = storage.spec(column).place
        if ids is not None and not (type(given) in SCALARS and abs(given) <= BIGGEST):
            given = checks.numbers(name, given)
            if given.size in (1, count) and not checks.is_within(given):
                given = np.where(storage.alive(ids), given, 0.0)
        checked = checks.each(name, given, count)
        writes.append((place, checks.frozen(checked != 0) if name == "visible" else checked))
    return writes


def check_all(storage: Storage, values: dict[str, Any], count: int) -> list[Write]:
    """`check` for several names at once."""
    writes = []
    for name in sorted(values) if "scale" in values else values:  # scale before scale_x
        writes += check(storage, name, values[name], count)
    return writes


def write(storage: Storage, events: Events, ids: Ids, writes: list[Write]) -> None:
    """Carry out checked writes."""
    waiting = events.waiting(ids) if events.stepping else None
    for place, values in writes:
        if not storage.channels >> (place >> 1) & 1:
            storage.use(1 << (place >> 1))
        for i in np.flatnonzero(waiting) if waiting is not None else ():
            events.overlay[int(ids[i]), place] = values if isinstance(values, float) else values[i]
        events.command(writing.write, place, 1, *strided(values), len(ids), ids)


def strided(values: Number) -> tuple[Any, int]:
    """A Number as kernels take it: a buffer, and the step from one member's value to the next."""
    return (_NUMBER.pack(values), 0) if isinstance(values, float | int) else (values, 1)
