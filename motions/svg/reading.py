"""SVG path data and SVG files as chains of cubic Beziers, in SVG's own coordinates (y down)."""

import os
from pathlib import Path

import numpy as np

from shoal.motions.svg.document import MAX_BYTES, parse_document
from shoal.motions.svg.drawing import Drawing
from shoal.motions.svg.path_data import Budget, path_pieces
from shoal.motions.svg.path_data import Pieces as Pieces
from shoal.motions.values.spelling import quoted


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
            return _joined(Drawing(parse_document(data), Path(file).name).outlines(id))
    except RecursionError:
        raise ValueError(f"{os.fspath(file)}: its CSS is nested too deeply") from None
    except ValueError as error:
        raise ValueError(f"{os.fspath(file)}: {error}") from None


def _joined(parts: list[Pieces]) -> Pieces:
    if not any(len(part) for part in parts):
        raise ValueError("nothing is drawn; convert any text or image to paths")
    pieces = np.concatenate(parts)
    if not np.isfinite(pieces).all():
        raise ValueError("the drawing has numbers too large to draw")
    return pieces
