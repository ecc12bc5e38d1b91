"""One attribute of a game's object on its way from one value to another."""

import copy
import re
from collections.abc import Sized
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from shoal.ecs.objects.attributes import annotated_whole, color_like, parts_of, read_color, rounded, vector_like
from shoal.motions.values import checks
from shoal.motions.values.spelling import quoted, unknown_name

_COLOR_NAME = re.compile("colou?r|tint", re.IGNORECASE)
NUMBER, VECTOR, COLOR = range(3)


class Tweened(NamedTuple):
    """An attribute, and the numbers that it starts and ends with."""

    owner: object
    attribute: str
    form: int
    model: Any
    """A value of the type that it keeps."""
    is_whole: bool
    start: tuple[float, ...]
    end: tuple[float, ...]

    def value_at(self, progress: float) -> Any:
        """Its value at some progress. At 1 that is exactly the end."""
        parts = [a + (b - a) * progress if progress != 1 else b for a, b in zip(self.start, self.end, strict=True)]
        if self.form == COLOR:
            present = getattr(self.owner, self.attribute)  # whose alpha something else may be changing
            return color_like(present, [min(max(channel, 0.0), 255.0) for channel in parts])
        if self.is_whole:
            parts = list(map(rounded, parts))
        if self.form == VECTOR:
            return vector_like(self.model, parts)
        is_kept = isinstance(self.model, np.integer if self.is_whole else np.floating)
        return type(self.model)(parts[0]) if is_kept else parts[0]


def owner_of(item: object, path: str) -> tuple[object, str]:
    """The object that has the last attribute of a dotted path, and that attribute."""
    above, _, attribute = path.rpartition(".")
    owner = attrgetter(above)(item) if above else item
    if not hasattr(owner, attribute):
        known = [name for name in dir(owner) if not name.startswith("_")]
        raise AttributeError(unknown_name(f"attribute of {type(owner).__name__}", attribute, known))
    return owner, attribute


def _is_color(attribute: str, value: Any, target: object) -> bool:
    is_named_so = bool(_COLOR_NAME.search(attribute)) or isinstance(target, str) or isinstance(value, str)
    is_typed_so = any("colo" in type(each).__name__.lower() for each in (value, target))
    return (is_named_so or is_typed_so) and np.inf not in read_color(value)


def _is_vector(value: object) -> bool:
    is_sized = isinstance(value, Sized) and getattr(value, "ndim", 1) != 0
    return is_sized or (hasattr(value, "x") and hasattr(value, "y"))


def tweened(owner: object, attribute: str, target: Any) -> Tweened:
    """An attribute's way from its present value to a target. What it cannot be given is refused."""
    value, name = getattr(owner, attribute), f"{type(owner).__name__}.{attribute}"
    if _is_color(attribute, value, target):
        form, first, last = COLOR, read_color(value), list(checks.color(attribute, target))
    elif isinstance(value, str | bool | np.bool_ | None):
        raise TypeError(f"{name} must hold a number, a vector or a colour to be tweened, not {quoted(value)}")
    elif _is_vector(value):
        form, first = VECTOR, parts_of(value)
        last = parts_of(target) if _is_vector(target) and not isinstance(target, str) else [target] * len(first)
        if len(last) != len(first):
            raise ValueError(f"{name} holds {len(first)} numbers, but its target has {len(last)}")
    else:
        form, first, last = NUMBER, [value], [target]
    start, end = tuple(checks.scalar(name, a) for a in first), tuple(checks.scalar(attribute, b) for b in last)
    if (is_whole := annotated_whole(owner, attribute)) is None:
        is_whole = all(isinstance(number, int | np.integer) for number in (*first, *last))
    result = Tweened(owner, attribute, form, copy.copy(value), is_whole, start, end)
    try:
        result.value_at(0.0)
    except TypeError as error:
        raise TypeError(
            f"{name} cannot be tweened, as a {type(value).__name__} is not made from its numbers"
        ) from error
    setattr(owner, attribute, value)  # which raises now if it is read-only
    return result
