"""What one SVG element's attributes mean: lengths, viewports and the outlines of shapes."""

import math
import re
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from shoal.motions.svg.path_data import NUMBER
from shoal.motions.values.spelling import quoted

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polyline", "polygon")

Size = tuple[float, float]
DEFAULT_SIZE = (300.0, 150.0)

PIXELS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96 / 72, "pc": 16, "em": 16}
PIXELS |= {"rem": 16, "ex": 8}
_LENGTH = re.compile(f"({NUMBER}) ?(%|{'|'.join(PIXELS)})")
_HORIZONTAL = ("x", "x1", "x2", "cx", "rx", "width")
ARGUMENT = rf"(?:{NUMBER}[\s,]*+)"
_PAGE_SLACK = 0.005  # editors round a rectangle that is snapped to the page


def length(node: Element, name: str, size: Size, default: float = 0) -> float:
    """An attribute in pixels. A percentage is of `size`, the viewport's."""
    text = node.get(name, "auto").strip()
    if text in ("auto", ""):
        return default
    found = _LENGTH.fullmatch(text)
    if found is None or not math.isfinite(float(found[1])):
        raise ValueError(f"{name}={quoted(text)} is not a length")
    if found[2] != "%":
        return float(found[1]) * PIXELS[found[2]]
    whole = math.hypot(*size) / math.sqrt(2) if name == "r" else size[name not in _HORIZONTAL]
    return float(found[1]) / 100 * whole


def viewport(node: Element, outer: Size | None, use: Element | None) -> tuple[NDArray[np.float64], Size]:
    """The matrix that fits an <svg> or <symbol> into its place, and the size inside it.

    `outer` is None for the root, whose percentages are taken of its own viewBox.
    """
    box = _view_box(node)
    around = outer or ((box[2], box[3]) if box else DEFAULT_SIZE)
    x, y = (length(node, "x", around), length(node, "y", around)) if outer else (0, 0)
    width = length(node, "width", around, default=around[0])
    height = length(node, "height", around, default=around[1])
    if use is not None:
        width, height = length(use, "width", around, width), length(use, "height", around, height)
    if not box:
        return np.array([[1, 0, x], [0, 1, y], [0, 0, 1.0]]), (width, height)
    if outer is None and "height" not in node.attrib:
        height = width * box[3] / box[2]
    elif outer is None and "width" not in node.attrib:
        width = height * box[2] / box[3]
    scale = np.array([width / box[2], height / box[3]])
    aspect = node.get("preserveAspectRatio", "")
    if "none" not in aspect:
        scale[:] = scale.max() if "slice" in aspect else scale.min()
    align = [0 if f"{axis}Min" in aspect else 1 if f"{axis}Max" in aspect else 0.5 for axis in "xY"]
    shift = (x, y) + ((width, height) - scale * box[2:]) * align - scale * box[:2]
    return np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]]), (box[2], box[3])


def outline(node: Element, size: Size) -> str:
    """A shape as path data, starting where the SVG standard starts it and running the same way."""

    def lengths(*names: str) -> list[float]:
        return [length(node, name, size) for name in names]

    if node.tag == "path":
        return node.get("d", "")
    if node.tag == "line":
        return "M {} {} L {} {}".format(*lengths("x1", "y1", "x2", "y2"))
    if node.tag in ("polyline", "polygon"):
        points = node.get("points", "").strip()
        return points and f"M {points} {'Z' * (node.tag == 'polygon')}"
    rx = length(node, "r" if node.tag == "circle" else "rx", size, default=length(node, "ry", size))
    ry = length(node, "ry", size, default=rx)
    if node.tag == "rect":
        x, y, width, height = lengths("x", "y", "width", "height")
        return _rounded_box(x, y, width, height, min(rx, width / 2), min(ry, height / 2))
    if min(rx, ry) <= 0:
        return ""
    x, y = lengths("cx", "cy")
    quarters = [(x, y + ry), (x - rx, y), (x, y - ry), (x + rx, y)]
    return f"M {x + rx} {y} " + " ".join(f"A {rx} {ry} 0 0 1 {a} {b}" for a, b in quarters)


def page_of(root: Element) -> NDArray[np.float64] | None:
    """The page's four corners in the root's own coordinates, or None if the file does not give its size."""
    box = _view_box(root)
    if not box and "width" in root.attrib and "height" in root.attrib:
        box = [0, 0, length(root, "width", DEFAULT_SIZE), length(root, "height", DEFAULT_SIZE)]
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2] if box else None


def covers(node: Element, size: Size, pieces: NDArray[np.float64], page: NDArray[np.float64] | None) -> bool:
    """Whether a shape is a rectangle that fills its viewport, or whose `pieces` take in the corners of the page."""
    if node.tag == "rect":
        if [length(node, name, size) for name in ("x", "y", "width", "height")] == [0, 0, *size]:
            return True
    elif len(pieces) != 4 or np.ptp(pieces, axis=1).min(axis=1).any():
        return False
    if page is None:
        return False
    slack = _PAGE_SLACK * np.ptp(page, axis=0)
    return bool(((pieces.min(axis=(0, 1)) - slack <= page) & (page <= pieces.max(axis=(0, 1)) + slack)).all())


def _rounded_box(x: float, y: float, width: float, height: float, rx: float, ry: float) -> str:
    if min(width, height) <= 0:
        return ""
    if min(rx, ry) <= 0:
        return f"M {x} {y} h {width} v {height} H {x} Z"
    across, down = width - 2 * rx, height - 2 * ry
    sides = [("h", across, rx, ry), ("v", down, -rx, ry), ("h", -across, -rx, -ry), ("v", -down, rx, -ry)]
    edges = [f"{line} {run} " * bool(run) + f"a {rx} {ry} 0 0 1 {dx} {dy}" for line, run, dx, dy in sides]
    return f"M {x + rx} {y} " + " ".join(edges)


def _view_box(node: Element) -> list[float]:
    text = node.get("viewBox", "").strip()
    if not text:
        return []
    box = numbers_in(text) if re.fullmatch(ARGUMENT + "{4}", text) else []
    if not box or min(box[2:]) <= 0:
        raise ValueError(f"viewBox={quoted(text)} must be x, y, and a width and height above 0")
    return box


def numbers_in(text: str) -> list[float]:
    """The numbers in a list of them."""
    return [float(number) for number in re.findall(NUMBER, text)]
