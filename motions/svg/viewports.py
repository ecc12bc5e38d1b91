"""Fitting the content of an <svg> or <symbol> into its place."""

import re
from dataclasses import replace
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from shoal.motions.svg.lengths import Size, Units, split_length
from shoal.motions.svg.path_data import ARGUMENT, numbers_in
from shoal.motions.values.spelling import quoted

Matrix = NDArray[np.float64]
_WINDOW_UNITS = ("%", "vw", "vh", "vmin", "vmax")


def root_viewport(root: Element, units: Units) -> tuple[Matrix, Units]:
    """The matrix from the root's own coordinates to the page's pixels, and the units inside the root.

    With no window to measure against, the viewBox stands for one.
    """
    box = _view_box(root)
    if box and min(box[2:]) == 0:
        raise ValueError(f"viewBox={quoted(root.get('viewBox'))} must have a width and height above 0")
    window = (box[2], box[3]) if box else units.page
    outside = replace(units, viewport=window, page=window)
    width, height = outside.length(root, "width", window[0]), outside.length(root, "height", window[1])
    if box and _firmness(root, "width") > _firmness(root, "height"):
        height = width * box[3] / box[2]
    elif box and _firmness(root, "height") > _firmness(root, "width"):
        width = height * box[2] / box[3]
    inside = replace(units, page=(width, height), root_font_size=units.font_size)
    return _fitted(root, (0, 0), (width, height), inside)


def inner_viewport(node: Element, units: Units, use: Element | None) -> tuple[Matrix, Units]:
    """The same for a nested <svg> or a <symbol>, whose size a <use> may replace."""
    width, height = units.length(node, "width", units.viewport[0]), units.length(node, "height", units.viewport[1])
    if use is not None:
        width, height = units.length(use, "width", width), units.length(use, "height", height)
    return _fitted(node, (units.length(node, "x"), units.length(node, "y")), (width, height), units)


def page_corners(root: Element, units: Units) -> NDArray[np.float64] | None:
    """The page's four corners in the root's own coordinates, or None if the file does not give its size."""
    box = _view_box(root)
    if not box and _firmness(root, "width") and _firmness(root, "height"):
        box = [0, 0, *units.page]
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * box[2:] + box[:2] if box else None


def _firmness(root: Element, side: str) -> int:
    """2 for a side of fixed length, 1 for a share of the window, 0 for `auto`. The firmer side sets the other."""
    number, unit = split_length(root.get(side, ""))
    return 0 if np.isnan(number) else 1 if unit in _WINDOW_UNITS else 2


def _fitted(node: Element, corner: Size, size: Size, units: Units) -> tuple[Matrix, Units]:
    box = _view_box(node) or [0, 0, *size]
    if min(*size, *box[2:]) <= 0:
        return np.diag([0.0, 0.0, 1.0]), units  # which hides all that is inside
    scale = np.divide(size, box[2:])
    aspect = node.get("preserveAspectRatio", "")
    if "none" not in aspect:
        scale[:] = scale.max() if "slice" in aspect else scale.min()
    align = [0 if f"{axis}Min" in aspect else 1 if f"{axis}Max" in aspect else 0.5 for axis in "xY"]
    shift = corner + (size - scale * box[2:]) * align - scale * box[:2]
    matrix = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]], [0, 0, 1]])
    return matrix, replace(units, viewport=(box[2], box[3]))


def _view_box(node: Element) -> list[float]:
    text = node.get("viewBox", "").strip()
    if text in ("", "none"):
        return []
    box = numbers_in(text) if re.fullmatch(ARGUMENT + "{4}", text) else []
    if not box or min(box[2:]) < 0:
        raise ValueError(f"viewBox={quoted(text)} must be x, y, and a width and height above 0")
    return box
