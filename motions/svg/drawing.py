"""The walk over an SVG document that finds which shapes are drawn, and where."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from unicodedata import normalize
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from shoal.motions.svg.document import MAX_BYTES, MAX_ELEMENTS, XHTML
from shoal.motions.svg.lengths import Units
from shoal.motions.svg.paints import Style, inherit, is_zero, paints
from shoal.motions.svg.path_data import Budget, Pieces, path_pieces
from shoal.motions.svg.shapes import SHAPES, outline
from shoal.motions.svg.styles import apply_styles
from shoal.motions.svg.transforms import transform
from shoal.motions.svg.viewports import Matrix, inner_viewport, page_corners, root_viewport
from shoal.motions.values.spelling import quoted, unknown_name

MAX_DEPTH = 100

_DRAWN = {*SHAPES, "svg", "g", "a", "switch", "use"}
_BRANCHES = {*_DRAWN, "text", "image", "foreignObject"}
"""What a <switch> may choose."""
_EXTENSIONS = {XHTML, "http://www.w3.org/1998/Math/MathML"}
_PAGE_SLACK = 0.005  # editors round a rectangle that is snapped to the page


class _Role(IntEnum):
    """What a shape is to the picture. Only the shapes of the first role that a drawing has are read."""

    PAINTED = 0
    UNPAINTED = 1
    BACKDROP = 2


@dataclass(frozen=True)
class _Context:
    """What an element takes from its ancestors."""

    matrix: Matrix
    units: Units
    style: Style


class Drawing:
    """One walk over the document in the file called `name`, which counts its work against the limits."""

    def __init__(self, root: Element, name: str) -> None:
        apply_styles(root)
        self._root, self._name = root, name
        self._by_id = {node.attrib["id"]: node for node in reversed(list(root.iter())) if "id" in node.attrib}
        self._has_strokes = any("stroke" in node.attrib for node in root.iter())
        self._page: NDArray[np.float64] | None = None
        self._root_matrix: Matrix = np.eye(3)
        self._root_viewport = Units().viewport
        self._budget = Budget()
        self._visits = 0
        self._characters = 0

    def outlines(self, id: str | None) -> list[Pieces]:
        """The pieces of each shape under the element called `id`, or in the whole drawing."""
        *ancestors, chosen = self._lineage(self._root if id is None else self._find(id))
        context = _Context(np.eye(3), Units(), {})
        for ancestor in ancestors:
            context = self._enter(ancestor, context, reveal=True)
        shapes = list(self._shapes(chosen, context, depth=0))
        best = min((role for _, role in shapes), default=_Role.PAINTED)
        return [pieces for pieces, role in (shapes[-1:] if best == _Role.BACKDROP else shapes) if role == best]

    def _find(self, id: str) -> Element:
        labelled = {node.attrib["label"]: node for node in self._root.iter() if node.get("label")}
        named = {normalize("NFC", name): node for name, node in (labelled | self._by_id).items()}
        id = normalize("NFC", id)
        if id not in named:
            raise ValueError(unknown_name("id", id, [name for name in named if named[name].tag in _DRAWN]))
        return named[id]

    def _lineage(self, node: Element) -> list[Element]:
        parents = {child: parent for parent in self._root.iter() for child in parent}
        lineage = [node]
        while lineage[-1] in parents:
            lineage.append(parents[lineage[-1]])
        return lineage[::-1]

    def _enter(self, node: Element, around: _Context, *, reveal: bool, use: Element | None = None) -> _Context:
        """The context inside an element. `reveal` shows it even if it is hidden."""
        style, units = inherit(around.style, node), around.units.with_font_of(node)
        if reveal:
            style.pop("visibility", None)
        matrix = around.matrix @ transform(node, units, is_root=node is self._root)
        if node is self._root:
            fitted, units = root_viewport(node, units)
            matrix = self._root_matrix = matrix @ fitted
            corners = page_corners(node, units)
            self._page, self._root_viewport = None if corners is None else _moved(corners, matrix), units.viewport
        elif node.tag in ("svg", "symbol"):
            fitted, units = inner_viewport(node, units, use)
            matrix = matrix @ fitted
        elif node.tag == "use":
            matrix = matrix @ [[1, 0, units.length(node, "x")], [0, 1, units.length(node, "y")], [0, 0, 1]]
        return _Context(matrix, units, style)

    def _shapes(
        self, node: Element, around: _Context, depth: int, use: Element | None = None
    ) -> Iterator[tuple[Pieces, _Role]]:
        """Each visible shape's pieces and role. What the walk starts at is never hidden."""
        if depth > MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep, or a <use> refers to itself")
        try:
            context = self._enter(node, around, reveal=depth == 0, use=use)
            (a, c), (b, d) = context.matrix[:2, :2]
            if a * d == b * c and np.isfinite(a * d):  # a browser draws nothing that is scaled flat
                return
            if node.tag in SHAPES:
                if context.style.get("visibility") not in ("hidden", "collapse"):
                    pieces = _moved(path_pieces(outline(node, context.units), self._budget), context.matrix)
                    if len(pieces):
                        yield pieces, self._role(node, context, pieces)
                return
            children = self._children(node)
        except ValueError as error:
            name = f" id={quoted(node.get('id'))}" if "id" in node.attrib else ""
            raise ValueError(f"<{node.tag}{name}>: {error}") from None
        for child in children:
            is_drawn = child.tag in _DRAWN or (child.tag, node.tag) == ("symbol", "use")
            if is_drawn and child.get("display") != "none" and not is_zero(child.get("opacity", "1")):
                yield from self._shapes(child, context, depth + 1, node if node.tag == "use" else None)

    def _children(self, node: Element) -> list[Element]:
        """What an element holds or refers to, less what fails its conditions."""
        children = self._referred_to(node) if node.tag == "use" else list(node)
        for child in children:
            self._count(child)
        children = [child for child in children if child.tag in (*_BRANCHES, "symbol") and _meets_conditions(child)]
        return [child for child in children if child.tag in _BRANCHES][:1] if node.tag == "switch" else children

    def _referred_to(self, use: Element) -> list[Element]:
        file, _, id = unquote(use.get("href", "").strip()).partition("#")
        if file.removeprefix("./") not in ("", self._name):
            raise ValueError(f"it refers to another file, {quoted(file)}; copy that shape into this file")
        return [self._by_id[id]] if id and id in self._by_id else []

    def _role(self, node: Element, context: _Context, pieces: Pieces) -> _Role:
        style = context.style
        is_stroked = paints(style, "stroke", self._by_id)
        # A shape that is given a fill and no stroke is there to be filled, whatever its group says.
        is_filled = node.get("fill", "none") != "none" and "stroke" not in node.attrib
        is_bare = node.tag != "rect" and "fill" not in style and not self._has_strokes  # as routes are typed
        if (is_filled or not is_stroked) and not is_bare and self._covers_the_page(node, context, pieces):
            return _Role.BACKDROP
        return _Role.PAINTED if is_stroked or paints(style, "fill", self._by_id) else _Role.UNPAINTED

    def _covers_the_page(self, node: Element, context: _Context, pieces: Pieces) -> bool:
        """Whether a shape is an upright rectangle that is as large as the root's viewport, or takes in the page."""
        if node.tag == "rect":
            box = [context.units.length(node, name) for name in ("x", "y", "width", "height")]
            if box == [0, 0, *self._root_viewport] and np.array_equal(context.matrix, self._root_matrix):
                return True
            sides = np.abs(context.matrix[:2, :2])
            is_upright = (sides.min(axis=0) <= _PAGE_SLACK * sides.max(axis=0)).all()
        else:
            is_upright = len(pieces) == 4 and not np.ptp(pieces, axis=1).min(axis=1).any()
        if self._page is None or not is_upright:
            return False
        slack = _PAGE_SLACK * np.ptp(self._page, axis=0)
        low, high = pieces.min(axis=(0, 1)) - slack, pieces.max(axis=(0, 1)) + slack
        return bool(((low <= self._page) & (self._page <= high)).all())

    def _count(self, node: Element) -> None:
        self._visits += 1
        if node.tag in _DRAWN or node.tag == "symbol":
            self._characters += sum(len(value) + 1 for value in node.attrib.values())
        if self._visits > MAX_ELEMENTS or self._characters > MAX_BYTES:
            raise ValueError(
                f"with <use> expanded it has more than {MAX_ELEMENTS:,} elements or {MAX_BYTES // 10**6} MB"
            )


def _meets_conditions(node: Element) -> bool:
    """Whether a browser would draw an element. Its language is taken as English, so that all machines agree."""
    extensions = set(node.get("requiredExtensions", XHTML)[:1000].split())
    languages = node.get("systemLanguage", "en")[:1000].lower().split(",")
    return bool(extensions) and extensions <= _EXTENSIONS and "en" in (each.strip().split("-")[0] for each in languages)


def _moved(points: NDArray[np.float64], matrix: Matrix) -> NDArray[np.float64]:
    return points @ matrix[:2, :2].T + matrix[:2, 2]
