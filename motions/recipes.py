"""A motion as the call that makes it: a type's name, arguments and keywords. Saves hold motions in this form."""

import functools
import inspect
from typing import Any, NamedTuple

import numpy as np

from shoal import motions
from shoal.motions import motion as combinators
from shoal.motions.custom.trace import Trace
from shoal.motions.motion import Condition, Motion
from shoal.motions.reactive.fire import Fire

_WRAPPERS = "Repeat", "Forever", "Reversed", "Yoyo", "Eased", "Faster", "Mapped", "Oriented", "Until"
TYPES: dict[str, Any] = {name: getattr(combinators, name) for name in _WRAPPERS} | {
    name: kind
    for name in set(motions.__all__) - {"Motion", "Path", "Condition"}
    if isinstance(kind := getattr(motions, name), type) and issubclass(kind, Motion | Condition)
}
MAKERS = TYPES | {"Flock": motions.Flock._numbered}


class Recipe(NamedTuple):
    """`MAKERS[name](*arguments, **keywords)`."""

    name: str
    arguments: list[Any]
    keywords: dict[str, Any]


@functools.lru_cache(maxsize=256)
def _form_of(kind: Any) -> tuple[str, tuple[str, ...]]:
    """The built-in type that a class is or derives from; and its parameters up to any that takes many arguments."""
    name = next((name for base in kind.__mro__ for name, known in TYPES.items() if known is base), "")
    parameters = list(inspect.signature(TYPES[name]).parameters.values()) if name else []
    many = [index for index, each in enumerate(parameters) if each.kind is each.VAR_POSITIONAL]
    return name, tuple(each.name for each in parameters[: many[0] + 1]) if many else ()


def _as_given(value: Any) -> Any:
    """A checked point or colour that has arrays is given as one array."""
    if isinstance(value, tuple) and not hasattr(value, "_as_target"):
        return np.column_stack(np.broadcast_arrays(*value)) if np.ndarray in map(type, value) else tuple(value)
    return value


def recipe_of(motion: Any) -> Recipe | None:
    """How to make a motion or a condition again; None if it is of no built-in type."""
    name, positional = _form_of(motion.__class__)
    if not name:
        return None
    if isinstance(motion, Condition):
        return Recipe(name, [_as_given(motion._shown)], {})
    if isinstance(motion, motions.Sequence | motions.Parallel):
        return Recipe(name, motion._parts(), {})
    if name in _WRAPPERS:
        return Recipe(name, [motion._motion, *motion._arguments.values()], {})
    if isinstance(motion, Fire):
        volley = motion._volley
        options = {"tags": volley.tags, "inherit": volley.inherited, "shuffle": volley.shuffles}
        return Recipe(name, [volley.number, volley.motion], options | volley.values)
    keywords: dict[str, Any] = {}
    for key, value in motion._arguments.items():
        if key[-1] == "]":  # one of a list
            keywords.setdefault(key.partition("[")[0], []).append(_as_given(value))
        else:
            keywords[key] = _as_given(value)
    if isinstance(motion, motions.Flock):
        keywords["number"] = motion._number
    if isinstance(motion, Trace):
        keywords |= {key: np.asarray(keywords[key]).astype(kind)[()] for key, kind in motion._types.items()}
    arguments = [*map(keywords.pop, positional[:-1]), *keywords.pop(positional[-1], ())] if positional else []
    return Recipe(name, arguments, keywords)
