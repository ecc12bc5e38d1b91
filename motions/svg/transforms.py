"""An SVG element's transform, written as an attribute or in CSS, about its origin."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import tinycss2
from numpy.typing import NDArray

from shoal.motions.svg.lengths import Units
from shoal.motions.svg.path_data import ARGUMENT, numbers_in
from shoal.motions.values.spelling import quoted

_STEP = re.compile(rf"(\w++)\s*+\(\s*+({ARGUMENT}{{1,6}})\)[\s,]*+")
_MOST_STEPS = 20
_DEGREES = {"deg": 1, "grad": 0.9, "rad": 180 / math.pi, "turn": 360}
_SIDES = {"left": 0, "top": 0, "center": 0.5, "right": 1, "bottom": 1}
_REMEDY = "write it as a transform attribute"

_Rows = list[list[float]]


def transform(node: Element, units: Units, *, is_root: bool) -> NDArray[np.float64]:
    """The 3x3 matrix of an element's transform. `units` are those around it; the root has no viewport there."""
    for name in ("translate", "rotate", "scale"):
        if node.get(name, "none") != "none":
            raise ValueError(f"the CSS property {name} is not supported; {_REMEDY}")
    css, box = node.get("css-transform"), node.get("transform-box", "view-box")
    if is_root or box != "view-box":
        units = replace(units, viewport=(math.nan, math.nan))  # percentages are then refused
    matrix = np.eye(3)
    for rows in _attribute_steps(node.get("transform", "").strip()) if css is None else _css_steps(css, units):
        matrix = matrix @ [*rows, [0, 0, 1]]
    if np.allclose(matrix[:2, :2], np.eye(2), rtol=0, atol=1e-12):
        return matrix
    if box != "view-box":
        raise ValueError(f"transform-box {quoted(box)} is not supported; remove it, and give the origin in pixels")
    origin = _origin(node.get("transform-origin", "center" if css and is_root else "0 0"), units)
    matrix[:2, 2] += origin - matrix[:2, :2] @ origin
    return matrix


def _attribute_steps(text: str) -> Iterator[_Rows]:
    at = 0
    for _ in range(_MOST_STEPS):
        step = _STEP.match(text, at)
        rows = _rows(step[1], numbers_in(step[2])) if step else None
        if step is None or rows is None:
            break
        yield rows
        at = step.end()
    if text[at:] not in ("", "none"):
        raise ValueError(f"transform is malformed, or has too many steps, at {quoted(text[at:])}")


def _css_steps(text: str, units: Units) -> Iterator[_Rows]:
    for count, step in enumerate([] if text in ("none", "initial", "unset") else _words(text)):
        rows = _css_rows(step.name, step.arguments, units) if step.type == "function" else None
        if rows is None or np.isnan(rows).any() or count >= _MOST_STEPS:
            raise ValueError(f"the CSS transform {quoted(text)} is not supported; {_REMEDY}")
        yield rows


def _css_rows(name: str, arguments: list[Any], units: Units) -> _Rows | None:
    words = _words(arguments)
    if name.startswith("translate"):
        axes = [1] if name == "translatey" else [0, 1, 0]
        numbers = [_pixels(word, units, axis) for word, axis in zip(words, axes, strict=False)]
    else:
        sizes = _DEGREES if name.startswith(("rotate", "skew")) else {}
        numbers = [_measure(word, sizes, whole=1) for word in words]
    match name, len(numbers):
        case ("translatex" | "rotatez", 1) | ("translate3d" | "scale3d", 3):
            return _rows(name.removesuffix("3d").rstrip("xz"), numbers[:2])
        case "translatey", 1:
            return _rows("translate", [0, *numbers])
        case "translatez", 1:
            return _rows("translate", [0])
        case "scalex", 1:
            return _rows("scale", [*numbers, 1])
        case "scaley", 1:
            return _rows("scale", [1, *numbers])
        case "skew" | "skewx" | "skewy", 1:
            return _rows("skewY" if name == "skewy" else "skewX", numbers)
        case "skew", 2:
            across, down = np.tan(np.radians(numbers))
            return [[1, across, 0], [down, 1, 0]]
    return _rows(name, numbers)


def _rows(name: str, numbers: list[float]) -> _Rows | None:
    match name, *numbers:
        case "matrix", _, _, _, _, _, _:
            return [numbers[::2], numbers[1::2]]
        case ("translate", _) | ("translate", _, _):
            return [[1, 0, numbers[0]], [0, 1, [*numbers, 0][1]]]
        case ("scale", _) | ("scale", _, _):
            return [[numbers[0], 0, 0], [0, numbers[-1], 0]]
        case ("rotate", _) | ("rotate", _, _, _):
            angle, x, y = [*numbers, 0, 0][:3]
            cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
            return [[cos, -sin, x - cos * x + sin * y], [sin, cos, y - sin * x - cos * y]]
        case "skewX", _:
            return [[1, np.tan(np.radians(numbers[0])), 0], [0, 1, 0]]
        case "skewY", _:
            return [[1, 0, 0], [np.tan(np.radians(numbers[0])), 1, 0]]
    return None


def _origin(text: str, units: Units) -> NDArray[np.float64]:
    x, y, *_ = _words(f"{text.lower()} center center")
    if getattr(x, "value", None) in ("top", "bottom") or getattr(y, "value", None) in ("left", "right"):
        x, y = y, x
    origin = np.array([_pixels(x, units, 0), _pixels(y, units, 1)])
    if np.isnan(origin).any():
        raise ValueError(f"transform-origin {quoted(text)} is not supported here; give it in pixels")
    return origin


def _words(css: str | list[Any]) -> list[Any]:
    tokens = tinycss2.parse_component_value_list(css) if isinstance(css, str) else css
    return [token for token in tokens if token.type not in ("whitespace", "comment") and token != ","]


def _pixels(word: Any, units: Units, axis: int) -> float:
    whole = units.viewport[axis]
    return _SIDES.get(word.value, math.nan) * whole if word.type == "ident" else _measure(word, units.pixels, whole)


def _measure(word: Any, sizes: dict[str, float], whole: float) -> float:
    """A number, a percentage of `whole`, or so many of a unit in `sizes`. NaN for anything else."""
    if word.type == "dimension":
        return float(word.value) * sizes.get(word.lower_unit, math.nan)
    if word.type == "percentage":
        return float(word.value) / 100 * whole
    return float(word.value) if word.type == "number" else math.nan
