"""Reading and writing columns by name, with the checks that users' values need."""

import struct
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.events import Events
from shoal.ecs.specs import as_read
from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import bulk, reading, writing
from shoal.kernels.jit.simd import WIDTH
from shoal.motions.changes import NEVER_NEGATIVE
from shoal.motions.values import checks
from shoal.motions.values.checks import BIGGEST, SCALARS, Floats, Number
from shoal.motions.values.columns import BOOLEANS, COMPOUND, PAIRS, split
from shoal.motions.values.ids import is_rising
from shoal.motions.values.spelling import quoted

_NUMBER, _PAIR = struct.Struct("d"), struct.Struct("dd")
_FEW = 32
"""A write to more entities than this, and to more than one row in so many, goes through the rows in order."""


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


def _read_table(storage: Storage, events: Events, ids: Ids, place: int, width: int) -> Floats:
    """A row for each id from some neighbouring columns, with NaN for the dead."""
    table = np.empty((len(ids), width))
    reading.read(storage.cursor, place, width, ids, len(ids), table)
    if events.overlay and (waiting := events.waiting(ids)) is not None:
        for i in np.flatnonzero(waiting):
            table[i] = [events.overlay.get((int(ids[i]), place + axis), table[i, axis]) for axis in range(width)]
    return table


def read_plain(storage: Storage, events: Events, ids: Ids, name: str) -> Floats:
    """One column's numbers, with NaN for the dead."""
    return _read_table(storage, events, ids, storage.spec(name).place, 1)[:, 0]


def read(storage: Storage, events: Events, ids: Ids, name: str) -> Reading:
    """A column's values for some ids."""
    if name == "world_velocity":
        table = np.empty((len(ids), 2))
        reading.read_world_velocity(storage.cursor, ids, len(ids), table)
        return read_only(table)
    parts = COMPOUND.get(name, (name,))
    width = 1 if name == "scale" else len(parts)
    return read_only(as_read(name, _read_table(storage, events, ids, storage.spec(parts[0]).place, width)))


def read_only(values: NDArray[Any]) -> Reading:
    """A new array, as users get it."""
    result = values.view(Reading)
    result.flags.writeable = False
    return result


Write = tuple[int, int, Any, int]
"""A column's place; how many neighbouring columns; a buffer of checked values; and its step from member to member."""


def _is_ready(value: Any, shape: tuple[int, ...], low: float) -> bool:
    """Whether the kernels can take a value as it is."""
    return (
        type(value) in (np.ndarray, Reading)
        and value.shape == shape
        and value.dtype == np.float64
        and value.flags.c_contiguous
        and reading.is_within(value, value.size, low, BIGGEST)
    )


def _numbers(storage: Storage, name: str, given: Any, count: int, ids: Ids | None, low: float = -BIGGEST) -> Number:
    """A checked number, or one for each member, which may be the caller's own array. The dead may be given any."""
    if type(given) in SCALARS and low <= given <= BIGGEST:
        return float(given)
    if _is_ready(given, (count,), low):
        return given
    if ids is not None:
        given = checks.numbers(name, given)
        if given.size in (1, count) and not checks.is_within(given, low):
            given = np.where(storage.alive(ids), given, 0.0)
    return checks.each(name, given, count, low)


def _pair(place: int, x: Number, y: Number) -> Write:
    if isinstance(x, float) and isinstance(y, float):
        return place, 2, _PAIR.pack(x, y), 0
    return place, 2, np.column_stack(np.broadcast_arrays(x, y)), 2


def check(storage: Storage, name: str, value: Any, count: int, ids: Ids | None = None) -> list[Write]:
    """What writing a value to a name means. Values for the dead among `ids` may be anything."""
    if name in PAIRS:
        place = storage.specs[PAIRS[name][0]].place
        if _is_ready(value, (count, 2), -BIGGEST):
            return [(place, 2, value, 2)]
        return [_pair(place, *(_numbers(storage, name, part, count, ids) for part in split(name, value).values()))]
    writes = []
    for column, given in split(name, value).items():
        place = storage.spec(column).place
        checked = _numbers(storage, name, given, count, ids, 0.0 if name in NEVER_NEGATIVE else -BIGGEST)
        writes.append((place, 1, *strided(checks.frozen(checked != 0) if name in BOOLEANS else checked)))
    return writes


def check_all(storage: Storage, values: dict[str, Any], count: int) -> list[Write]:
    """`check` for several names at once."""
    writes = []
    for name in sorted(values, key=lambda name: name not in COMPOUND):  # scale before scale_x
        writes += check(storage, name, values[name], count)
    return writes


def write(storage: Storage, events: Events, ids: Ids, writes: list[Write]) -> None:
    """Carry out checked writes."""
    count, waiting = len(ids), events.waiting(ids) if events.stepping else None
    is_bulk = count > _FEW and not events.stepping and _FEW * count > storage.state.rows.top
    for place, width, values, stride in writes:
        if not storage.channels >> (place >> 1) & 1:
            storage.use(1 << (place >> 1))
        if is_bulk:
            members = np.zeros(storage.state.rows.top + WIDTH, np.int32)
            events.after_command(storage.call(bulk.write_many, place, width, values, stride, count, ids, members))
            continue
        if waiting is not None:
            values, spec = np.frombuffer(values).copy(), storage.store.columns[place]
            for i, axis in product(np.flatnonzero(waiting).tolist(), range(width)):
                events.overlay[int(ids[i]), place + axis] = min(max(values[i * stride + axis], spec.low), spec.high)
        events.command(writing.write, place, width, values, stride, count, ids)


def add(storage: Storage, events: Events, ids: Ids, name: str, value: Any) -> None:
    """Add a value to a name's columns, once for each time that an id is listed."""
    if not isinstance(name, str):
        raise TypeError(f"column must be a column's name, not {quoted(name)}")
    if name in BOOLEANS:
        raise ValueError(f"{name} is True or False, so nothing can be added to it")
    parts = [(storage.spec(column), given) for column, given in split(name, value).items()]
    amounts = [_numbers(storage, name, given, len(ids), ids) for _, given in parts]
    if not is_rising(ids):
        ids, members = np.unique(ids, return_inverse=True)
        amounts = [np.bincount(members, np.broadcast_to(amount, members.shape), len(ids)) for amount in amounts]
    writes = []
    for (spec, _), amount in zip(parts, amounts, strict=True):
        total = _read_table(storage, events, ids, spec.place, 1)[:, 0] + amount
        writes.append((spec.place, 1, np.fmin(np.fmax(total, spec.low), spec.high), 1))
    write(storage, events, ids, writes)


def strided(values: Number) -> tuple[Any, int]:
    """A Number as kernels take it: a buffer, and the step from one member's value to the next."""
    return (values, 1) if isinstance(values, np.ndarray) else (_NUMBER.pack(values), 0)
