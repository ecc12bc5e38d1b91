"""Waiting, and the motions that take no time."""

import functools
import hashlib
import math
from collections.abc import Callable, Hashable
from enum import Enum, Flag
from typing import Any

import numpy as np

from shoal.kernels.storage import records
from shoal.kernels.timeline import bytecode
from shoal.motions.changes import Change
from shoal.motions.compile.plans import Beat
from shoal.motions.motion import Motion
from shoal.motions.traits import Traits
from shoal.motions.values import checks
from shoal.motions.values.checks import NumberLike, PointLike
from shoal.motions.values.spelling import quoted

_TAGS = str, int, tuple, Enum, np.integer
_ALWAYS_RECORDED = "x", "y", "position", "angle"
_NOT_RECORDED = "ids", "time", "group", "other"
_enums: dict[str, dict[type, int]] = {}
"""By qualified name, the enums that have been used as tags, numbered in order. A function can make several."""


class Wait(Motion):
    """Do nothing for `d` seconds."""

    def __init__(self, d: NumberLike) -> None:
        duration = checks.number("the duration d", d, 0)
        self._keep(duration, d=duration)

    def _plan(self) -> Beat:
        return Beat(bytecode.WAIT, self._duration)


class _InstantChange(Change):
    _absolute = True

    def __init__(self, channel: int, value: tuple[Any, Any], **arguments: Any) -> None:
        super().__init__(0, {channel: value}, **arguments)
        del self._arguments["d"]


class Place(_InstantChange):
    """Put the entity at a world point."""

    def __init__(self, at: PointLike) -> None:
        point = checks.point("at", at)
        super().__init__(records.POSITION, point, at=point)


class Show(_InstantChange):
    """Make the entity visible. Reversed, it hides."""

    def __init__(self) -> None:
        super().__init__(records.VISIBLE, (1.0, 0.0))


class Hide(_InstantChange):
    """Make the entity invisible. Reversed, it shows."""

    def __init__(self) -> None:
        super().__init__(records.VISIBLE, (0.0, 0.0))


class Call(Motion):
    """Run `fn(entity)` once per pass, during `step`, with the entity as it is at this moment.

    `entity` is a group of one, or an esper id under a `MotionSystem`. `fn` may change anything.
    """

    def __init__(self, fn: Callable[[Any], object]) -> None:
        if not callable(fn):
            raise TypeError(f"fn must be a function that takes the entity, not {quoted(fn)}")
        self._keep(0.0, fn=fn)

    def _plan(self) -> Beat:
        return Beat(bytecode.CALL, payload=self._arguments["fn"])


def _enum_name(enum: type) -> str:
    """A name that no other enum has."""
    module = enum.__module__.replace("__mp_main__", "__main__")  # as a worker process calls it
    name = f"{module}.{enum.__qualname__}"
    namesakes = _enums.setdefault(name, {})
    return name + "'" * namesakes.setdefault(enum, len(namesakes))


def _as_text(part: object) -> str:
    """A tag, or a member of one, as text that equal ones share. Raises `ValueError` if it has no such form."""
    if isinstance(part, str):
        return str.__repr__(part)
    if isinstance(part, int | np.integer | np.bool_):
        return repr(int(part))
    if isinstance(part, tuple):
        return f"({', '.join(map(_as_text, part))})"
    if isinstance(part, float | np.floating) and not math.isnan(part):
        return repr(int(part) if float(part).is_integer() else float(part))
    if isinstance(part, bytes):
        return bytes.__repr__(part)
    if isinstance(part, Enum):
        return f"{_enum_name(type(part))}.{part.value if isinstance(part, Flag) else part.name}"
    if part is None:
        return "None"
    raise ValueError


@functools.lru_cache(maxsize=1024)
def _digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def tag_number(tag: Hashable) -> int:
    """The number by which kernels know a tag. It is the same for equal tags, and in every process."""
    try:
        if isinstance(tag, _TAGS):
            return _digest(_as_text(tag))
    except ValueError:
        pass
    raise TypeError(f"tag must be a string, an int, an enum member or a tuple of them, not {quoted(tag)}")


class Emit(Motion):
    """Note the entity, its place and any named `columns`, for `World.emitted(tag)`. This is the bulk form of `Call`."""

    def __init__(self, tag: Hashable, *columns: str) -> None:
        self._number = tag_number(tag)
        for name in columns:
            if not isinstance(name, str):
                raise TypeError(f"Emit takes a tag and then the names of columns, not {quoted(name)}")
            if name in _NOT_RECORDED:
                raise ValueError(f"Emit cannot record a column called {name!r}, as every entry has a {name} of its own")
        self._columns = tuple(name for name in dict.fromkeys(columns) if name not in _ALWAYS_RECORDED)
        self._traits = Traits(columns=frozenset(self._columns))
        self._keep(0.0, tag=tag, **{f"columns[{index}]": name for index, name in enumerate(columns)})

    def _plan(self) -> Beat:
        return Beat(bytecode.EMIT, payload=(self._number, self._columns))


class Remove(Motion):
    """Remove the entity from its world."""

    _traits = Traits(removes=True)

    def __init__(self) -> None:
        self._keep(0.0)

    def _plan(self) -> Beat:
        return Beat(bytecode.REMOVE)
