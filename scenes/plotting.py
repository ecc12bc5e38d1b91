"""Pictures of a scene's paths and tangents, drawn with Pillow."""

import colorsys
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from shoal.scenes.cycles import CycleRequest
from shoal.scenes.lettering import lettering
from shoal.scenes.recording import PLAYED_SECONDS, played_trails
from shoal.scenes.scene import Scene
from shoal.scenes.trails import Trail, trace_pass

_POINTS = 801
_OVERSAMPLING = 2
_FONT_SIZE = 13 * _OVERSAMPLING
_MARGIN = 56
_ARROW_LENGTH = 22
_ARROW_SPACING = 90
_MOST_IN_LEGEND = 24

_WATER, _STAGE, _GRID, _TEXT = "#0a1622", "#10263a", "#22405a", "#a9c3d6"


def scene_trails(
    scene: Scene, members: int = 3, seed: int | None = None, seconds: float = PLAYED_SECONDS
) -> list[Trail]:
    """Trails for a few members of each wave's first pass. What reacts or is fired is played, for some `seconds`."""
    seed = scene.seed if seed is None else seed
    known = [
        trail
        for k, timetable in enumerate(scene.timetables())
        if not timetable.reacts
        for trail in trace_pass(scene, CycleRequest(k, 0, seed), members, _POINTS)
    ]
    return known + played_trails(scene, members, seed, seconds)


def plot_trails(trails: Sequence[Trail], scene: Scene | None = None, width: int = 1280) -> Image.Image:
    """Draw trails to scale, each with a dot at its start and arrows along its tangents.

    With a `scene`, its stage and labels are drawn too.
    """
    corners = np.array([(0, 0), scene.size]) if scene else np.empty((0, 2))
    canvas = _Canvas(np.concatenate([corners, *(trail.points for trail in trails)]), width)
    if scene:
        (left, bottom), (right, top) = canvas.pixels(corners)
        canvas.draw.rectangle((left, top, right, bottom), fill=_STAGE)
    canvas.grid()
    names = dict.fromkeys(trail.name for trail in trails)
    colors = {name: _color(k) for k, name in enumerate(names)}
    for trail in trails:
        canvas.trail(trail, colors[trail.name])
    for label in scene.labels if scene else []:
        canvas.text(canvas.pixels(label.at), label.text, "white", "mm")
    canvas.legend(colors)
    return canvas.image.reduce(_OVERSAMPLING)


def _color(index: int) -> str:
    """Hues a golden angle apart, so that neighbours in the list differ."""
    channels = colorsys.hsv_to_rgb((0.12 + index * 0.382) % 1, 0.6, 1)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


class _Canvas:
    """An image that fits some points, with y up and the same scale on both axes."""

    def __init__(self, points: NDArray[np.float64], width: int) -> None:
        low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else (np.zeros(2), np.ones(2))
        self._centre = (low + high) / 2
        extent = high - low if (high - low).max() > 1e-9 * np.abs(high).max() + 1e-30 else np.ones(2)
        extent = np.maximum(extent, extent.max() / 4)
        self._scale = (width - 2 * _MARGIN) / extent.max() * _OVERSAMPLING
        height = round(extent[1] * self._scale / _OVERSAMPLING) + 2 * _MARGIN
        self.image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), _WATER)
        self.draw = ImageDraw.Draw(self.image)
        self._size = np.array(self.image.size)

    def pixels(self, points: ArrayLike) -> NDArray[np.float64]:
        pixels: NDArray[np.float64] = (np.asarray(points) - self._centre) * (self._scale, -self._scale) + self._size / 2
        return pixels

    def text(self, at: NDArray[np.float64] | tuple[float, float], text: str, color: str, anchor: str) -> None:
        if (np.abs(at) < 2 * self._size).all():
            line, font = lettering(text, _FONT_SIZE)
            self.draw.text((at[0], at[1]), line, color, font, anchor)

    def grid(self) -> None:
        reach = self._size / 2 / self._scale
        decade = 10 ** math.floor(math.log10(reach[0] / 6))
        step = next(decade * k for k in (1, 2, 5, 10) if decade * k >= reach[0] / 6)
        first, last = np.ceil((self._centre - reach) / step), np.floor((self._centre + reach) / step)
        width, height = self.image.size
        for axis in (0, 1):
            for value in np.arange(first[axis], last[axis] + 1) * step + 0.0:
                x, y = self.pixels((value, value))
                self.draw.line((0, y, width, y) if axis else (x, 0, x, height), _GRID, _OVERSAMPLING)
                if axis == 0 and _MARGIN < x < width - 2 * _MARGIN:
                    self.text((x + 6, height - 6), f"{value:g}", _TEXT, "ld")
                elif axis == 1 and 2 * _MARGIN < y < height - _MARGIN:
                    self.text((6, y - 4), f"{value:g}", _TEXT, "ld")

    def trail(self, trail: Trail, color: str) -> None:
        pixels = self.pixels(trail.points)
        self.draw.line(pixels.ravel().tolist(), color, 2 * _OVERSAMPLING, joint="curve")
        self.draw.circle(pixels[0].tolist(), 4 * _OVERSAMPLING, color)
        travelled = np.cumsum(np.hypot(*np.diff(pixels, axis=0).T)) / (_ARROW_SPACING * _OVERSAMPLING)
        for k in np.flatnonzero(np.diff(np.floor(travelled + 0.5))) + 1:
            foot, along = complex(*pixels[k]), complex(*trail.tangents[k]).conjugate() * _OVERSAMPLING
            tip = foot + along * _ARROW_LENGTH
            head = [tip, tip + along * (-8 + 3j), tip + along * (-8 - 3j)]
            self.draw.line([(z.real, z.imag) for z in (foot, tip)], "white", _OVERSAMPLING)
            self.draw.polygon([(z.real, z.imag) for z in head], "white")

    def legend(self, colors: dict[str, str]) -> None:
        x, y = 12.0 * _OVERSAMPLING, 8.0 * _OVERSAMPLING
        for name, color in list(colors.items())[:_MOST_IN_LEGEND]:
            length = self.draw.textlength(*lettering(name, _FONT_SIZE))
            if x + length > self.image.width:
                x, y = 12 * _OVERSAMPLING, y + 18 * _OVERSAMPLING
            self.text((x, y), name, color, "la")
            x += length + 18 * _OVERSAMPLING
