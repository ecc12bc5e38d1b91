"""Waiting, and the motions that take no time."""

import functools
import hashlib
from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any

from shoal.kernels import layout
from shoal.motions import checks
from shoal.motions.changes import Change
from shoal.motions.checks import NumberLike, PointLike
from shoal.motions.motion import Motion, Traits
from shoal.motions.plans import Beat
from shoal.motions.spelling import quoted


class Wait(Motion):
    """Do nothing for `d` seconds."""

    def __init__(self, d: NumberLike) -> None:
        duration = checks.number("the duration d", d, 0)
        self._keep(duration, d=duration)

    def _plan(self) -> Beat:
        return Beat(layout.WAIT, self._duration)


class _InstantChange(Change):
    _absolute = True

    def __init__(self, target: int, value: tuple[Any, Any], **arguments: Any) -> None:
        super().__init__(0, {target: value}, **arguments)
        del self._arguments["d"]


class Place(_InstantChange):
    """Put the entity at a world point."""

    def __init__(self, at: PointLike) -> None:
        point = checks.point("at", at)
        super().__init__(layout.POSITION, point, at=point)


class Show(_InstantChange):
    """Make the entity visible. Reversed, it hides."""

    def __init__(self) -> None:
        super().__init__(layout.VISIBLE, (1.0, 0.0))


class Hide(_InstantChange):
    """Make the entity invisible. Reversed, it shows."""

    def __init__(self) -> None:
        super().__init__(layout.VISIBLE, (0.0, 0.0))


class Call(Motion):
    """Run `fn(entity)` once per pass, during `step`, with the entity as it is at this moment.

    `entity` is a group of one, or an esper id under a `MotionSystem`. `fn` may change anything.
    """

    def __init__(self, fn: Callable[[Any], object]) -> None:
        if not callable(fn):
            raise TypeError(f"fn must be a function that takes the entity, not {quoted(fn)}")
        self._keep(0.0, fn=fn)

    def _plan(self) -> Beat:
        return Beat(layout.CALL, payload=self._arguments["fn"])


@functools.lru_cache(maxsize=1024, typed=True)
def _digest(tag: Hashable) -> int:
    plain = tag.value if isinstance(tag, Enum) and isinstance(tag, str | int) else tag
    text = repr(str(plain) if isinstance(plain, str) else plain)
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest())


def tag_number(tag: Hashable) -> int:
    """The number by which kernels know a tag. It is the same in every process."""
    if not isinstance(tag, str | int | Enum | tuple):
        raise TypeError(f"tag must be a string, an int, an enum member or a tuple of them, not {quoted(tag)}")
    return _digest(tag)


class Emit(Motion):
    """Note the entity and its place, for `World.emitted(tag)`. This is the bulk form of `Call`."""

    def __init__(self, tag: Hashable) -> None:
        self._number = tag_number(tag)
        self._keep(0.0, tag=tag)

    def _plan(self) -> Beat:
        return Beat(layout.EMIT, payload=self._number)


class Remove(Motion):
    """Remove the entity from its world."""

    _traits = Traits(removes=True)

    def __init__(self) -> None:
        self._keep(0.0)

    def _plan(self) -> Beat:
        return Beat(layout.REMOVE)
