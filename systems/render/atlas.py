"""Packs the frames of looks into one picture, each with a tight outline to draw it on.

A software rasteriser pays for every triangle and for every pixel along a triangle's edge. A small,
tapering sprite therefore draws much faster on one triangle that encloses it than on a rectangle's two.
"""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from shoal.systems.render.looks import Look

MIP_LEVELS = 4
_GAP = 2**MIP_LEVELS
_DIRECTIONS = 72
_LARGEST_ON_A_TRIANGLE = 128


class Atlas(NamedTuple):
    """Everything the swarm's shaders know about a list of looks."""

    image: Image.Image
    """All frames, with premultiplied alpha."""
    table: NDArray[np.float32]
    """Rows of four texels. A look's row starts with (first frame's row, frames, frames per second,
    frames per unit travelled) and then its scale. A frame's row is a triangle strip of (x, y, u, v)."""


@cache
def _triangles() -> tuple[NDArray[np.float64], NDArray[np.intp], NDArray[np.float64]]:
    """Return unit normals, the triples of them that close a triangle, and each triple's weights.

    With its sides at distances h along the normals, a triangle's area is (weights · h)².
    """
    angle = np.arange(_DIRECTIONS) * 2 * np.pi / _DIRECTIONS
    a, b, c = np.indices((_DIRECTIONS,) * 3)
    half = _DIRECTIONS // 2
    triples = np.array(np.nonzero((a < b) & (b < c) & (b - a < half) & (c - b < half) & (c - a > half)))
    sines = np.sin(angle[triples[[2, 0, 1]]] - angle[triples[[1, 2, 0]]])
    return np.c_[np.cos(angle), np.sin(angle)], triples, sines / np.sqrt(2 * sines.prod(axis=0))


def outline(frame: Image.Image) -> NDArray[np.float64]:
    """Return a strip of four corners, in pixels, round all that is not transparent in `frame`.

    It is the bounding box, or a triangle with its last corner repeated where that is cheaper to draw.
    """
    left, top, right, bottom = frame.getbbox() or (0, 0, 1, 1)
    box = np.array([(left - 1, top - 1), (right + 1, top - 1), (left - 1, bottom + 1), (right + 1, bottom + 1)])
    if max(right - left, bottom - top) > _LARGEST_ON_A_TRIANGLE or frame.getbbox() is None:
        return box.astype(float)
    normals, triples, weights = _triangles()
    pixels = np.argwhere(np.asarray(frame.getchannel("A")).T) + 0.5
    reach = (pixels @ normals.T).max(axis=0) + abs(normals).sum(axis=1)
    areas = (weights * reach[triples]).sum(axis=0) ** 2
    if areas.min() > 1.3 * np.prod(box[3] - box[0]):
        return box.astype(float)
    sides = triples[:, areas.argmin()][np.array([[0, 1], [1, 2], [2, 0], [2, 0]])]
    return np.linalg.solve(normals[sides], reach[sides][..., None])[..., 0].astype(float)


def _shelve(sizes: NDArray[np.int_]) -> NDArray[np.int_]:
    """Return the corners at which boxes fit side by side on shelves, tallest first, in a rough square."""
    width = max(sizes[:, 0].max(), np.sqrt(sizes.prod(axis=1).sum()))
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    for box in np.argsort(-sizes[:, 1], kind="stable"):
        if x + sizes[box, 0] > width:
            x, y = 0, bottom
        corners[box] = x, y
        x, bottom = x + sizes[box, 0], max(bottom, y + sizes[box, 1])
    return corners


def pack(looks: Sequence[Look], limit: int) -> Atlas:
    """Pack `looks` into an atlas.

    Raises:
        ValueError: It would be more than `limit` pixels wide or high.
    """
    frames = [(frame, look.scale) for look in looks for frame in look.frames]
    outlines = np.array([outline(frame) for frame, _ in frames])
    low = np.floor(outlines.min(axis=1)).astype(int) - _GAP // 2
    sizes = np.ceil((outlines.max(axis=1) - low) / _GAP + 0.5).astype(int) * _GAP
    corners = _shelve(sizes)
    width, height = (corners + sizes).max(axis=0).tolist()
    if max(width, height, len(looks) + len(frames)) > limit:
        raise ValueError(
            f"the {len(frames)} frames need a {width} x {height} texture, and this OpenGL allows "
            f"{limit} pixels a side and as many frames; use fewer or smaller ones"
        )

    image = Image.new("RGBa", (width, height))
    table = np.zeros((len(looks) + len(frames), 4, 4), np.float32)
    for index, (frame, scale) in enumerate(frames):
        cell = frame.crop((*low[index], *(low[index] + sizes[index])))
        image.paste(cell.convert("RGBa"), tuple(corners[index].tolist()))
        strip = table[len(looks) + index]
        strip[:, :2] = (outlines[index] - np.array(frame.size) / 2) * (scale, -scale)
        strip[:, 2:] = (outlines[index] - low[index] + corners[index]) / (width, height)
    first = len(looks)
    for row, look in zip(table, looks, strict=False):
        row[0] = first, len(look.frames), look.fps, len(look.frames) / look.stride
        row[1] = look.scale
        first += len(look.frames)
    return Atlas(image, table)
