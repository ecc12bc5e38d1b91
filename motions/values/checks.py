"""Turning what users write into checked numbers and points, or saying what is wrong with it."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shoal.kernels.jit.compiler import compiled_of
from shoal.kernels.layout import BIGGEST as BIGGEST
from shoal.kernels.operands import all_within, copy_within, size_range
from shoal.motions.values.spelling import quoted

Floats: TypeAlias = NDArray[np.float64]
Number: TypeAlias = Any
"""A float, or a private, read-only float64 array with one number for each member."""
NumberLike: TypeAlias = ArrayLike
PointLike: TypeAlias = ArrayLike | tuple[ArrayLike, ArrayLike]

LONGEST = 1e12
"""The most seconds in a step, a late join or a seek."""
SCALARS = frozenset({float, int, np.float64})
"""The types of number that can be compared with any limit as they are."""
_ROWS = tuple, list
_FLOAT = np.dtype(np.float64)
_all_within, _copy_within, _size_range = map(compiled_of, (all_within, copy_within, size_range))
_ARRAY, _contiguous, _empty, _new = np.ndarray, np.ascontiguousarray, np.empty, tuple.__new__


class Point(NamedTuple):
    """A checked point."""

    x: Number
    y: Number


def is_masked(value: object) -> bool:
    """Whether it is a masked array that hides something."""
    return isinstance(value, _ARRAY) and np.ma.is_masked(value)


def floats(name: str, value: object, wanted: str, copy: bool = True) -> Floats:
    """`value` as a contiguous float64 array of any shape, if it holds only real numbers. It is new if a `copy`."""
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return value.astype(_FLOAT, "C", copy=copy)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be {wanted}, but its rows differ in length: {quoted(value)}") from None
    except TypeError:
        raise TypeError(f"{name} must be {wanted}, not {quoted(value)}") from None
    if is_masked(value) or (array.ndim > 1 and isinstance(value, _ROWS) and any(map(is_masked, value))):
        raise TypeError(f"{name} must be {wanted}, but some of it is masked")
    if array.dtype.kind == "O" and all(hasattr(item, "__float__") for item in array.flat):
        try:
            return np.array(array, np.float64, order="C")
        except (OverflowError, TypeError, ValueError):
            raise ValueError(f"{name} must be {wanted} no larger than {BIGGEST:g}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be {wanted}, not {quoted(value)}")
    return np.array(array, np.float64, order="C")


def sizes(value: Number) -> tuple[float, float]:
    """The smallest and the largest size that any member has. For an array, NumPy would take far longer to start."""
    if isinstance(value, float):
        return abs(value), abs(value)
    found: tuple[float, float] = _size_range.call(_contiguous(value, _FLOAT), value.size)
    return found


def for_all(truth: Any) -> bool:
    """Whether a comparison of Numbers holds for every member. `np.all` would take microseconds over one."""
    return bool(truth.all() if type(truth) is _ARRAY else truth)


def in_range(name: str, array: Floats, low: float = -BIGGEST, high: float = BIGGEST) -> Floats:
    """`array`, if all of it is finite and within bounds."""
    if array.size and not low <= array.item(array.argmin()) <= array.item(array.argmax()) <= high:
        index = int(np.argmin((array >= low) & (array <= high)))
        bad = array.flat[index]
        rule = "finite" if not np.isfinite(bad) else f"at least {low:g}" if bad < low else f"at most {high:g}"
        where = f" (at index {int(np.unravel_index(index, array.shape)[0])})" if array.ndim else ""
        raise ValueError(f"{name} must be {rule}, not {bad:g}{where}")
    return array


def frozen(array: ArrayLike) -> Number:
    """A computed value as a Number."""
    if type(array) is float:
        return array
    kept = np.asarray(array, np.float64, order="C")
    if kept.ndim == 0:
        return float(kept)
    kept.setflags(write=False)
    return kept


def is_ready(value: Any, count: int) -> bool:
    """Whether a value is so many numbers within bounds, laid out so that a kernel can read them where they are."""
    if type(value) is not _ARRAY or value.dtype is not _FLOAT or value.strides != (8,) or len(value) != count:
        return False
    sound: bool = _all_within.call(value, count, -BIGGEST, BIGGEST)
    return sound


def number(name: str, value: Any, low: float = -BIGGEST, high: float = BIGGEST) -> Number:
    """A number, or one for each member."""
    kind = type(value)
    if kind in SCALARS and low <= value <= high:
        return float(value)
    ready = kind is _ARRAY and value.dtype is _FLOAT
    array = value.copy() if ready else floats(name, value, "a number or an (n,) array")
    if array.ndim != 1:
        if array.ndim:
            raise ValueError(f"{name} must be a number or an (n,) array, not an array of shape {array.shape}")
        return float(in_range(name, array, low, high))
    if not _all_within.call(array, len(array), low, high):
        in_range(name, array, low, high)
    array.setflags(write=False)
    return array


def scalar(name: str, value: object, low: float = -BIGGEST, high: float = BIGGEST) -> float:
    """A single number."""
    checked = number(name, value, low, high)
    if not isinstance(checked, float):
        raise ValueError(f"{name} must be a single number, not an array of {len(checked)}")
    return checked


def positive(name: str, value: object) -> Number:
    """A number that something is divided by."""
    checked = number(name, value)
    if not for_all(checked >= 1 / LONGEST):
        raise ValueError(f"{name} must be greater than 0 (at least {1 / LONGEST:g}), not {np.min(checked):g}")
    return checked


def whole(name: str, value: object, high: float = BIGGEST) -> Number:
    """A count."""
    checked = number(name, value, 0, high)
    if not is_whole(checked):
        raise ValueError(f"{name} must be a whole number, not {quoted(value)}")
    return checked


def is_whole(value: Number) -> bool:
    """Whether no member's number has a fraction."""
    return value.is_integer() if isinstance(value, float) else not np.any(value % 1)


def flag(name: str, value: object) -> bool:
    """True or False."""
    if value is True or value is False:
        return value
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {quoted(value)}")


def _columns(name: str, array: Floats, width: int, low: float, high: float) -> Floats:
    """A read-only, transposed copy of a contiguous (n, width) array, if all of it is within bounds."""
    count = len(array)
    parts = _empty((width, count))
    if not _copy_within.call(parts, array, count, width, low, high):
        in_range(name, array, low, high)
    parts.setflags(write=False)
    return parts


def components(name: str, value: Any, count: int, wanted: str, low: float, high: float) -> list[Number]:
    """The parts of a tuple of `count` numbers, or the columns of an (n, count) array."""
    if isinstance(value, tuple | list) and len(value) == count and any(np.ndim(item) == 0 for item in value):
        return [number(name, item, low, high) for item in value]
    array = floats(name, value, wanted, copy=False)
    if array.ndim not in (1, 2) or array.shape[-1] != count:
        hint = "; np.column_stack joins separate arrays" if array.ndim == 2 and len(array) == count else ""
        given = f"an array of shape {array.shape}" if array.ndim else quoted(value)
        raise ValueError(f"{name} must be {wanted}, not {given}{hint}")
    if array.ndim == 1:
        return [number(name, item, low, high) for item in array.tolist()]
    return list(_columns(name, array, count, low, high))


def point(name: str, value: Any) -> Point:
    """A pair, or one for each member."""
    if isinstance(value, _ROWS) and len(value) == 2:
        x, y = value
        if type(x) in SCALARS and type(y) in SCALARS and -BIGGEST <= x <= BIGGEST and -BIGGEST <= y <= BIGGEST:
            return _new(Point, (float(x), float(y)))
    elif type(value) is _ARRAY and value.dtype is _FLOAT and value.shape[1:] == (2,):
        parts = _columns(name, _contiguous(value), 2, -BIGGEST, BIGGEST)
        return _new(Point, (parts[0], parts[1]))
    return _new(Point, components(name, value, 2, "a pair (x, y) or an (n, 2) array", -BIGGEST, BIGGEST))


def color(name: str, value: object, low: float = 0) -> tuple[Number, ...]:
    """Red, green and blue, or three for each member."""
    return tuple(components(name, value, 3, "(red, green, blue) or an (n, 3) array", low, 255))


def members(named: dict[str, Any]) -> tuple[int, str] | None:
    """How many members some checked values are for, and the name of one that says so; None if any number."""
    found, count = None, -1
    for name, value in named.items():
        kind = type(value)
        if kind is Point:  # two arrays in a point came from one
            value = value[type(value[0]) is float]
            kind = type(value)
        if kind is _ARRAY:
            if len(value) != count:
                count = len(value)
                found = agree(found, (count, name)) if found else (count, name)
        elif kind is tuple:
            for part in value:
                found = agree(found, members({name: part}))
    return found


def agree(a: tuple[int, str] | None, b: tuple[int, str] | None) -> tuple[int, str] | None:
    """Two results of `members` as one."""
    if a and b and a[0] != b[0]:
        raise ValueError(f"{b[1]} has {b[0]} values but {a[1]} has {a[0]}; give one value, or one for each member")
    return a or b
