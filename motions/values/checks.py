"""Reading users' numbers, points, colours and rectangles, or saying what is wrong with them.

Each kind of value has one reader here, which every entry point calls. The engines' own types are known by what they
can do, so no engine is imported.
"""

import operator
import re
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from shoal.kernels.limits import BIGGEST as BIGGEST
from shoal.motions.values.spelling import quoted

Floats: TypeAlias = NDArray[np.float64]
Number: TypeAlias = Any
"""A checked number: a float, or a private, read-only float64 array with one for each member."""
Members: TypeAlias = tuple[int, str] | None
"""How many members some values are for, and the name of a value that says so; None if they hold no array."""

NumberLike: TypeAlias = SupportsFloat | Collection[SupportsFloat] | NDArray[Any]
PointLike: TypeAlias = Collection[NumberLike] | NDArray[Any]
ColorLike: TypeAlias = str | Collection[NumberLike | str] | NDArray[Any]
RectangleLike: TypeAlias = Collection[NumberLike] | NDArray[Any]
ColumnLike: TypeAlias = NumberLike | PointLike | ColorLike

LONGEST = 1e12
"""The most seconds in a step, a late join or a seek."""
SCALARS = frozenset({float, int, np.float64})
"""The types of number that can be compared with any limit as they are."""

_A_NUMBER = "a number or an (n,) array"
_A_POINT = "a pair (x, y) or an (n, 2) array"
_A_COLOR = 'a colour, (red, green, blue) or "#rrggbb", or one for each member'
_SIDES = "left", "bottom", "right", "top"
_HEX = re.compile(r"(?:#|0x)?([0-9a-f]{6})(?:[0-9a-f]{2})?|#([0-9a-f]{3})[0-9a-f]?", re.IGNORECASE)


class Point(NamedTuple):
    """A checked point."""

    x: Number
    y: Number


def is_masked(value: object) -> bool:
    """Whether it is a masked array that hides something."""
    return isinstance(value, np.ndarray) and np.ma.is_masked(value)


def _is_vector(value: object) -> bool:
    """Whether it is an engine's own point, such as pygame's `Vector2` or pyglet's `Vec2`."""
    return hasattr(value, "x") and hasattr(value, "y")


def floats(name: str, value: object, wanted: str) -> Floats:
    """`value` as a float64 array of any shape, if it holds only real numbers. It may share the caller's memory."""
    if type(value) is np.ndarray and value.dtype.kind in "biuf":
        return value.astype(np.float64, copy=False)
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be {wanted}, but its rows differ in length: {quoted(value)}") from None
    except TypeError:
        raise TypeError(f"{name} must be {wanted}, not {quoted(value)}") from None
    if is_masked(value) or (array.ndim > 1 and isinstance(value, tuple | list) and any(map(is_masked, value))):
        raise TypeError(f"{name} must be {wanted}, but some of it is masked")
    are_numbers = array.dtype.kind == "O" and all(hasattr(item, "__float__") for item in array.flat)
    if array.dtype.kind not in "biuf" and not are_numbers:
        raise TypeError(f"{name} must be {wanted}, not {quoted(value)}")
    try:
        return array.astype(np.float64, copy=False)
    except (OverflowError, TypeError, ValueError):
        raise ValueError(f"{name} must be {wanted} no larger than {BIGGEST:g}") from None


def _extremes(array: Floats) -> tuple[float, float]:
    if array.size > 2000:
        return array.min().item(), array.max().item()
    return array.item(array.argmin()), array.item(array.argmax())  # which is quicker for so few


def is_within(array: Floats, low: float = -BIGGEST, high: float = BIGGEST) -> bool:
    """Whether all of an array is within bounds, which NaN is not."""
    least, most = _extremes(array) if array.size else (low, high)
    return low <= least <= most <= high


def in_range(name: str, array: Floats, low: float = -BIGGEST, high: float = BIGGEST) -> Floats:
    """`array`, if all of it is finite and within bounds."""
    if is_within(array, low, high):
        return array
    index = int(np.argmin((array >= low) & (array <= high)))
    bad = array.flat[index]
    rule = "finite" if not np.isfinite(bad) else f"at least {low:g}" if bad < low else f"at most {high:g}"
    where = f" (at index {int(np.unravel_index(index, array.shape)[0])})" if array.ndim else ""
    hint = "; a removed member reads NaN, so leave those out first: group = group[group.alive]" if np.isnan(bad) else ""
    raise ValueError(f"{name} must be {rule}, not {bad:g}{where}{hint}")


def frozen(array: ArrayLike) -> Number:
    """A computed value as a Number."""
    kept = np.asarray(array, np.float64, order="C")
    if kept.ndim == 0:
        return float(kept)
    kept.setflags(write=False)
    return kept


def sizes(value: Number) -> tuple[float, float]:
    """The smallest and the largest size that any member has."""
    if isinstance(value, float):
        return abs(value), abs(value)
    return _extremes(abs(value)) if value.size else (np.inf, 0.0)


def for_all(truth: Any) -> bool:
    """Whether a comparison of Numbers holds for every member."""
    return bool(truth.all() if isinstance(truth, np.ndarray) else truth)


def is_whole(value: Number) -> bool:
    """Whether no member's number has a fraction."""
    return for_all(value % 1 == 0)


def numbers(name: str, value: object) -> Floats:
    """A number or one for each member, as an array whose range is still to be checked."""
    if type(value) is np.ndarray and value.ndim == 1 and value.dtype == np.float64:
        return value
    array = floats(name, value, _A_NUMBER)
    if array.ndim > 1:
        raise ValueError(f"{name} must be {_A_NUMBER}, not an array of shape {array.shape}")
    if _is_vector(value):
        raise TypeError(f"{name} must be {_A_NUMBER}, not the point {quoted(value)}")
    return array


def number(name: str, value: Any, low: float = -BIGGEST, high: float = BIGGEST) -> Number:
    """A number, or one for each member. An array of one stays an array, but serves any number of members."""
    if type(value) in SCALARS and low <= value <= high:
        return float(value)
    return frozen(in_range(name, numbers(name, value).copy(), low, high))


def scalar(name: str, value: object, low: float = -BIGGEST, high: float = BIGGEST) -> float:
    """A single number, which may come as an array of one."""
    checked = number(name, value, low, high)
    if isinstance(checked, float):
        return checked
    if len(checked) != 1:
        raise ValueError(f"{name} must be a single number, not an array of {len(checked)}")
    return float(checked[0])


def each(name: str, value: Any, count: int, low: float = -BIGGEST, high: float = BIGGEST) -> Number:
    """A float, or an array with exactly one number for each of `count` members."""
    if type(value) in SCALARS and low <= value <= high:
        return float(value)
    checked = number(name, value, low, high)
    if isinstance(checked, float) or len(checked) == count:
        return checked
    if len(checked) != 1:
        raise ValueError(f"{name} has {len(checked)} values, but the group has {count} members")
    return float(checked[0])


def positive(name: str, value: object) -> Number:
    """A number that something is divided by."""
    checked = number(name, value)
    if not for_all(checked >= 1 / LONGEST):
        raise ValueError(f"{name} must be greater than 0 (at least {1 / LONGEST:g}), not {np.min(checked):g}")
    return checked


def whole(name: str, value: object, high: float = BIGGEST) -> Number:
    """A number of times, or one for each member."""
    checked = number(name, value, 0, high)
    if not is_whole(checked):
        raise ValueError(f"{name} must be a whole number, not {quoted(value)}")
    return checked


def integer(name: str, value: Any, least: int = 0) -> int:
    """A single integer, which may come as an array of one."""
    try:
        checked = operator.index(value[0] if isinstance(value, np.ndarray) and value.shape == (1,) else value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {quoted(value)}") from None
    if checked < least:
        raise ValueError(f"{name} must be at least {least}, not {checked}")
    return checked


def flag(name: str, value: object) -> bool:
    """True or False."""
    if isinstance(value, int | np.bool_ | np.integer) and value in (0, 1):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {quoted(value)}")


def names(name: str, value: object) -> tuple[str, ...]:
    """One string or several."""
    listed = (value,) if isinstance(value, str) or not isinstance(value, Iterable) else tuple(value)
    if not all(isinstance(item, str) for item in listed):
        raise TypeError(f"{name} must be a string or several, not {quoted(value)}")
    return tuple(map(str.__str__, listed))


def function(name: str, value: object) -> None:
    """Refuse what cannot be called."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {quoted(value)}")


def _is_single(value: Any) -> bool:
    return value.shape in ((), (1,)) if isinstance(value, np.ndarray) else not hasattr(value, "__len__")


def _components(name: str, value: Any, widths: tuple[int, ...], wanted: str) -> list[Any]:
    """The items of a tuple of numbers, or the columns of an array with a row for each member. They are unchecked."""
    if isinstance(value, tuple | list) and len(value) in widths and any(map(_is_single, value)):
        return list(value)
    array = floats(name, value, wanted)
    if array.ndim in (1, 2) and array.shape[-1] in widths:
        return list(array.T)
    if array.shape == (0,):  # one for each member of an empty group
        return [array] * widths[0]
    hint = ""
    if array.ndim == 2 and len(array) in widths:
        hint = "; np.column_stack joins separate arrays"
    elif array.ndim == 3 and array.shape[-1] == 2:
        hint = "; for (members, waypoints, 2), write Polyline or Spline with points.swapaxes(0, 1)"
    given = f"an array of shape {array.shape}" if array.ndim else quoted(value)
    raise ValueError(f"{name} must be {wanted}, not {given}{hint}")


def point(name: str, value: Any) -> Point:
    """A pair, or one for each member."""
    if type(value) is np.ndarray and value.shape[1:] == (2,):  # both axes in one pass and one allocation
        both = frozen(in_range(name, floats(name, value, _A_POINT)).T.copy())
        return Point(both[0], both[1])
    is_plain = type(value) is tuple and len(value) == 2 and type(value[0]) in SCALARS
    x, y = value if is_plain else _components(name, value, (2,), _A_POINT)
    return Point(number(name, x), number(name, y))


def is_pair(value: Any) -> bool:
    """Whether a value that may be one number, or one for each axis, is the second.

    A tuple of two, a vector and an (n, 2) array are. A flat list or array has one number for each member.
    """
    if isinstance(value, tuple):
        return len(value) == 2
    if isinstance(value, list):
        return bool(value) and not _is_single(value[0])
    return _is_vector(value) or getattr(value, "ndim", 0) == 2


def coordinates(name: str, value: Any) -> list[Any]:
    """The unchecked x and y of a pair, or of one for each member."""
    return _components(name, value, (2,), _A_POINT)


def axes(name: str, value: Any) -> list[Any]:
    """The unchecked x and y of a pair; or a number twice."""
    return coordinates(name, value) if is_pair(value) else [value, value]


def channels(name: str, value: Any) -> list[Any]:
    """The unchecked red, green and blue of a colour, or of one for each member. Alpha is dropped."""
    if isinstance(value, str):
        digits = _HEX.fullmatch(value)
        if digits is None:
            raise ValueError(f"{name} must be {_A_COLOR}, not {quoted(value)}")
        return list(bytes.fromhex(digits[1] or "".join(digit * 2 for digit in digits[2])))
    if isinstance(value, np.ndarray) and value.dtype.kind in "UO":
        value = value.tolist()
    is_listed = isinstance(value, tuple | list) and value and not any(map(_is_single, value))
    if is_listed and (any(isinstance(item, str) for item in value) or set(map(len, value)) == {3, 4}):
        value = [channels(name, item) for item in value]  # members' colours in several forms
    return _components(name, value, (3, 4), _A_COLOR)[:3]


def color(name: str, value: object, low: float = 0, high: float = 255) -> tuple[Number, ...]:
    """Red, green and blue, or three for each member, from RGB, RGBA, hex text or an engine's `Color`."""
    return tuple(number(name, channel, low, high) for channel in channels(name, value))


def rectangle(name: str, value: Any) -> tuple[float, float, float, float]:
    """(left, bottom, right, top), from those four or from an engine's own rectangle."""
    if all(hasattr(value, side) for side in _SIDES):
        left, bottom, right, top = (scalar(f"{name}.{side}", getattr(value, side)) for side in _SIDES)
        return min(left, right), min(bottom, top), max(left, right), max(bottom, top)  # pygame's y points down
    wanted = "(left, bottom, right, top), or arcade's or pygame's rectangle"
    sides = _components(name, value, (4,), wanted)
    left, bottom = scalar(f"{name}'s left", sides[0]), scalar(f"{name}'s bottom", sides[1])
    return left, bottom, scalar(f"{name}'s right", sides[2], left), scalar(f"{name}'s top", sides[3], bottom)


def members(named: dict[str, Any]) -> Members:
    """How many members some checked numbers, points and colours are for."""
    found = None
    for name, value in named.items():
        for part in value if isinstance(value, tuple) else (value,):
            if type(part) is np.ndarray:
                found = agree(found, (len(part), name))
    return found


def agree(a: Members, b: Members) -> Members:
    """Two results of `members` as one. An array of one agrees with any."""
    if not a or not b or a[0] == b[0] or b[0] == 1:
        return a or b
    if a[0] == 1:
        return b
    raise ValueError(f"{b[1]} has {b[0]} values but {a[1]} has {a[0]}; give one value, or one for each member")
