"""Paths known by name, so that data files can use ones written in Python."""

from collections.abc import Callable
from typing import Any

from shoal.motions.motion import Motion
from shoal.motions.values.checks import NumberLike
from shoal.motions.values.spelling import quoted, unknown_name

_factories: dict[str, Callable[..., Motion]] = {}


def register_path(name: str, factory: Callable[..., Motion]) -> None:
    """Have `named_path(name, d, **keywords)` give `factory(d, **keywords)`. A later use of the name wins.

    For a path function, pass `functools.partial(Trace, f=function)`.
    """
    if not isinstance(name, str) or not name:
        raise TypeError(f"name must be text, not {quoted(name)}")
    if not callable(factory):
        raise TypeError(f"factory must be a function that takes d and returns a motion, not {quoted(factory)}")
    _factories[name] = factory


def named_path(name: str, d: NumberLike | None, /, **keywords: Any) -> Motion:
    """The path registered under a name."""
    if name not in _factories:
        raise ValueError(unknown_name("path", str(name), _factories))
    motion = _factories[name](d, **keywords)
    if not isinstance(motion, Motion):
        raise TypeError(
            f"the factory of path {name!r} must return a motion, not {quoted(motion)}; "
            "register a path function as functools.partial(Trace, f=function)"
        )
    return motion
