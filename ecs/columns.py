"""Reading and writing columns by name, with the checks that users' values need."""

import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from shoal.ecs.events import Events
from shoal.ecs.storage import COMPOUND, Ids, Storage
from shoal.kernels import access
from shoal.kernels.jit.compiler import compiled_of
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST, SCALARS, Floats, Number

_write, _write_one = compiled_of(access.write), compiled_of(access.write_one)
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


def _read_plain(storage: Storage, events: Events, ids: Ids, name: str) -> Floats:
    place, values = storage.spec(name).place, np.empty(len(ids))
    access.read(storage.cursor, place, ids, len(ids), values)
    if events.overlay:
        for i in np.flatnonzero(events.waiting(ids)):
            values[i] = events.overlay.get((int(ids[i]), place), values[i])
    return values


def read(storage: Storage, events: Events, ids: Ids, name: str) -> Reading:
    """A column's values for some ids."""
    values: Any
    if name == "color":
        values = np.column_stack([_read_plain(storage, events, ids, part) for part in COMPOUND[name]])
    else:
        values = _read_plain(storage, events, ids, "scale_x" if name == "scale" else name)
    reading: Reading = (values >= 0.5 if name == "visible" else values).view(Reading)
    reading.flags.writeable = False
    return reading


Write = tuple[int, Number]
"""A column's place, and checked values for it."""


def check(storage: Storage, name: str, value: Any, count: int, ids: Ids | None = None) -> list[Write]:
    """What writing a value to a name means. Values for the dead among `ids` may be anything."""
    if name in storage.specs and name != "visible" and checks.is_ready(value, count):
        return [(storage.specs[name].place, value if ids is None else value.copy())]  # a command may have to wait
    places = [storage.spec(part).place for part in COMPOUND.get(name, (name,))]
    if name != "color" and (type(value) in SCALARS or type(value) is bool) and -BIGGEST <= value <= BIGGEST:
        return [(place, float(value)) for place in places]
    shape = (3,) if name == "color" else ()
    wanted = "(red, green, blue) or one such for each member" if shape else "a number or one for each member"
    array = checks.floats(name, value, wanted)
    if array.shape not in (shape, (count, *shape)):
        raise ValueError(f"{name} must be {wanted}, shape {(count, *shape)}, not an array of shape {array.shape}")
    if ids is not None and array.size and not abs(array).max() <= BIGGEST:
        array = np.where(storage.alive(ids).reshape(-1, *[1] * len(shape)), array, 0.0)
    checks.in_range(name, array)
    if name == "visible":
        array = (array != 0).astype(float)
    if shape:
        return [(place, checks.frozen(part)) for place, part in zip(places, array.T, strict=True)]
    return [(place, array if array.ndim else float(array)) for place in places]


def check_all(storage: Storage, values: dict[str, Any], count: int) -> list[Write]:
    """`check` for several names at once."""
    writes = []
    for name in sorted(values) if "scale" in values else values:  # scale before scale_x
        writes += check(storage, name, values[name], count)
    return writes


def write(storage: Storage, ids: Ids, writes: list[Write]) -> None:
    """Carry out checked writes."""
    for place, values in writes:
        if not storage.targets >> (place >> 1) & 1:
            storage.use(1 << (place >> 1))
        if len(ids) == 1 and type(values) is float:
            _write_one.call(storage.cursor, place, ids.item(), values)
        else:
            _write.call(storage.cursor, place, ids, len(ids), *strided(values))


def strided(values: Number) -> tuple[Any, int]:
    """A Number as kernels take it: a buffer, and the step from one member's value to the next."""
    return (_NUMBER.pack(values), 0) if isinstance(values, float) else (values, 1)
