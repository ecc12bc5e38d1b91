"""SVG path data and SVG files as chains of cubic Beziers, in SVG's own coordinates (y down)."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from unicodedata import normalize
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from shoal.motions.svg.elements import DEFAULT_SIZE, SHAPES, Size, covers, length, outline, page_of, viewport
from shoal.motions.svg.path_data import Budget, path_pieces
from shoal.motions.svg.styles import PAINT, apply_styles, is_shown, paints
from shoal.motions.svg.transforms import transform
from shoal.motions.values.spelling import quoted, unknown_name

MAX_BYTES = 5_000_000
MAX_ELEMENTS = 20_000
MAX_DEPTH = 100

Pieces = NDArray[np.float64]

_PREFIXED_ATTRIBUTE = re.compile(r"^[^:]*+:(?=(?:href|label)$)")
_DRAWN = {*SHAPES, "svg", "g", "a", "switch", "use"}
_SEEN, _UNPAINTED, _BACKDROP = range(3)
"""Ranks of shapes. Only the first that a drawing has is read."""


def read_path_data(text: str) -> Pieces:
    """The control points, shaped (pieces, 4, 2), of SVG path data such as `"M0 0 Q50 80 100 0"`.

    Lines and quadratics are exact, and arcs are within 1e-7 of their radius. A moveto is a gap
    between one piece's end and the next one's start.

    Raises:
        ValueError: The data is malformed, draws nothing, or is past the limits.
    """
    if not isinstance(text, str):
        raise TypeError(f"path data must be text, such as 'M 0 0 L 100 0', not {quoted(text)}")
    if len(text) > MAX_BYTES:
        raise ValueError(f"the path data has more than {MAX_BYTES:,} characters")
    return _joined([path_pieces(text, Budget())])


def read_svg_file(file: str | os.PathLike[str], id: str | None = None) -> Pieces:
    """The outlines of an SVG file's shapes, in the file's order, as `read_path_data` gives them.

    Coordinates are CSS pixels (96 to the inch), with every transform and viewBox applied. Hidden
    shapes, definitions, and unstroked rectangles that fill the page are left out, unless one is all there is.
    `id` picks one shape or group, hidden or not, by its id or its Inkscape label.

    Raises:
        ValueError: The file is not sound SVG, draws nothing, has no such id, or is past the limits.
        OSError: It cannot be read.
    """
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"file must be a file's path, not {quoted(file)}")
    if not isinstance(id, str | None):
        raise TypeError(f"id must be text, not {quoted(id)}")
    with Path(file).open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    try:
        with np.errstate(all="ignore"):
            return _joined(_Drawing(_parse_xml(data)).outlines(id))
    except ValueError as error:
        raise ValueError(f"{os.fspath(file)}: {error}") from None


def _joined(parts: list[Pieces]) -> Pieces:
    if not any(len(part) for part in parts):
        raise ValueError("nothing is drawn; convert any text or image to paths")
    pieces = np.concatenate(parts)
    if not np.isfinite(pieces).all():
        raise ValueError("the drawing has numbers too large to draw")
    return pieces


def _moved(points: NDArray[np.float64], matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    return points @ matrix[:2, :2].T + matrix[:2, 2]


def _parse_xml(data: bytes) -> Element:
    """The element tree, without the prefixes of tags, `href` and `label`. Nothing external is read.

    Namespaces are not resolved, since that copies a URI of any length into every name.
    """
    if len(data) > MAX_BYTES:
        raise ValueError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    builder = TreeBuilder()
    elements = 0
    references = data.count(b"&")

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal elements
        elements += 1
        if elements > MAX_ELEMENTS:
            raise ValueError(f"the file has more than {MAX_ELEMENTS:,} elements")
        plain = {_PREFIXED_ATTRIBUTE.sub("", name): value for name, value in attributes.items()}
        builder.start(tag.rpartition(":")[2], plain)

    def declare_entity(name: str, _: bool, value: str | None, *__: object) -> None:
        # Illustrator declares short, plain entities. Any other kind can grow without bound.
        if value is None or "&" in value or len(value) * references > MAX_BYTES:
            raise ValueError(f"the XML entity {quoted(name)} is external, nested or too long")

    parser = expat.ParserCreate()
    parser.specified_attributes = True
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda tag: builder.end(tag.rpartition(":")[2])
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = declare_entity
    try:
        parser.Parse(data, True)
    except (expat.ExpatError, LookupError) as error:
        raise ValueError(f"not an SVG file: {error}") from None
    root = builder.close()
    if root.tag != "svg":
        raise ValueError(f"not an SVG file: its root element is {quoted(root.tag)}")
    return root


def _own(node: Element, names: tuple[str, ...]) -> dict[str, str]:
    """Those of some inherited properties that an element sets."""
    return {name: value for name in names if (value := node.get(name, "inherit").strip()) != "inherit"}


class _Drawing:
    """One walk over a document, counting its work against the limits."""

    def __init__(self, root: Element) -> None:
        apply_styles(root)
        self._root = root
        self._page: NDArray[np.float64] | None = None
        self._by_id = {node.attrib["id"]: node for node in reversed(list(root.iter())) if "id" in node.attrib}
        self._has_strokes = any("stroke" in node.attrib for node in root.iter())
        self._budget = Budget()
        self._visits = 0
        self._characters = 0

    def outlines(self, id: str | None) -> list[Pieces]:
        """The pieces of each shape under the element called `id`, or in the whole drawing."""
        *ancestors, chosen = self._lineage(self._root if id is None else self._find(id))
        matrix, size, style = np.eye(3), DEFAULT_SIZE, dict[str, str]()
        for ancestor in ancestors:
            matrix, size = self._enter(ancestor, matrix, size)
            style |= _own(ancestor, PAINT)
        shapes = list(self._shapes(chosen, matrix, size, style, 0))
        best = min((rank for _, rank in shapes), default=_SEEN)
        return [pieces for pieces, rank in (shapes[-1:] if best == _BACKDROP else shapes) if rank == best]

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

    def _enter(
        self, node: Element, matrix: NDArray[np.float64], size: Size, use: Element | None = None
    ) -> tuple[NDArray[np.float64], Size]:
        """The matrix and the viewport's size that hold inside `node`."""
        matrix = matrix @ transform(node, None if node is self._root else size)
        if node.tag == "use":
            shift = np.array([[1, 0, length(node, "x", size)], [0, 1, length(node, "y", size)], [0, 0, 1]])
            return matrix @ shift, size
        if node.tag in ("svg", "symbol"):
            fitted, size = viewport(node, None if node is self._root else size, use)
            matrix = matrix @ fitted
            if node is self._root and (page := page_of(node)) is not None:
                self._page = _moved(page, matrix)
        return matrix, size

    def _shapes(
        self,
        node: Element,
        matrix: NDArray[np.float64],
        size: Size,
        inherited: dict[str, str],
        depth: int,
        use: Element | None = None,
    ) -> Iterator[tuple[Pieces, int]]:
        """Each visible shape's pieces and rank. What the walk starts at is never hidden."""
        if depth > MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep, or a <use> refers to itself")
        style = inherited | _own(node, (*PAINT, "visibility") if depth else PAINT)
        if node.tag in SHAPES and style.get("visibility") in ("hidden", "collapse"):
            return
        try:
            matrix, size = self._enter(node, matrix, size, use)
            if node.tag in SHAPES:
                pieces = _moved(path_pieces(outline(node, size), self._budget), matrix)
                if len(pieces):
                    yield pieces, self._rank(node, style, size, pieces)
                return
            children = [self._target(node)] if node.tag == "use" else list(node)
        except ValueError as error:
            name = f" id={quoted(node.get('id'))}" if "id" in node.attrib else ""
            raise ValueError(f"<{node.tag}{name}>: {error}") from None
        user = node if node.tag == "use" else None
        for child in children:
            self._count(child)
            drawn = child.tag in _DRAWN or (child.tag == "symbol" and user is not None)
            if drawn and is_shown(child):
                yield from self._shapes(child, matrix, size, style, depth + 1, user)
                if node.tag == "switch":
                    break

    def _rank(self, node: Element, style: dict[str, str], size: Size, pieces: Pieces) -> int:
        # A shape that is given a fill and no stroke is there to be filled, whatever its group says.
        is_filled = node.get("fill", "none") != "none" and "stroke" not in node.attrib
        is_stroked = paints(style, "stroke")
        is_bare = node.tag != "rect" and "fill" not in style and not self._has_strokes  # as routes are typed
        if (is_filled or not is_stroked) and not is_bare and covers(node, size, pieces, self._page):
            return _BACKDROP
        return _SEEN if is_stroked or paints(style, "fill") else _UNPAINTED

    def _target(self, use: Element) -> Element:
        link = use.get("href", "")
        if not link.startswith("#") or link[1:] not in self._by_id:
            raise ValueError(f"it refers to {quoted(link)}, which is not in this file")
        return self._by_id[link[1:]]

    def _count(self, node: Element) -> None:
        self._visits += 1
        if node.tag in _DRAWN or node.tag == "symbol":
            self._characters += sum(len(value) + 1 for value in node.attrib.values())
        if self._visits > MAX_ELEMENTS or self._characters > MAX_BYTES:
            raise ValueError(
                f"with <use> expanded it has more than {MAX_ELEMENTS:,} elements or {MAX_BYTES // 10**6} MB"
            )
