"""Giving numbers back to a game's attributes in the types that those hold."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal.motions.values import checks


def rounded(number: float) -> int:
    """The nearest whole number."""
    return math.floor(number + 0.5)


def annotated_whole(owner: object, attribute: str) -> bool | None:
    """Whether an attribute is annotated as holding `int` and not `float`; None if it has no annotation."""
    for base in type(owner).__mro__:
        if isinstance(member := vars(base).get(attribute), property):
            annotation = getattr(member.fget, "__annotations__", {}).get("return")
        else:
            annotation = getattr(base, "__annotations__", {}).get(attribute)
        if annotation is not None:
            words = re.findall(r"\w+", str(annotation))
            return "int" in words and "float" not in words
    return None


def read_color(value: object) -> list[float]:
    """Red, green and blue; infinite if it is no colour."""
    try:
        return [
            checks.scalar("color", channel) for channel in checks.color("color", value, -checks.BIGGEST, checks.BIGGEST)
        ]
    except (TypeError, ValueError):
        return [math.inf] * 3


def parts_of(vector: Any) -> list[Any]:
    """The unchecked numbers in a sequence, or in an object that has x and y, and perhaps z."""
    if hasattr(vector, "__len__"):
        return list(vector)
    return [vector.x, vector.y, *([vector.z] if hasattr(vector, "z") else [])]


def vector_like(old: Any, parts: Sequence[float]) -> Any:
    """A sequence or vector of the same type as an old one."""
    if isinstance(old, np.ndarray):
        return np.array(parts if old.dtype.kind == "f" else list(map(rounded, parts)), old.dtype)
    return type(old)(parts) if type(old) in (tuple, list) else type(old)(*parts)


def color_like(old: Any, rgb: Sequence[float]) -> Any:
    """A colour of the same type as an old one, and with its alpha."""
    whole = [rounded(channel) for channel in rgb]
    if math.inf in read_color(old):
        return tuple(whole)
    if isinstance(old, str):
        return "#{:02x}{:02x}{:02x}".format(*whole) + (old[7:] if old.startswith("#") else "")
    return vector_like(old, [*(rgb if isinstance(old[0], float | np.floating) else whole), *tuple(old)[3:]])
