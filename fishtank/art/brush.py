"""Paints a fish as seen from above, and bends the painting into the frames of a tail beat.

A point is (s, v) in body lengths: s runs from the nose (0) to the tip of the tail (1), and v from the
spine outwards. Only one side is described; the other is its mirror image.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

Field = NDArray[np.floating]
Points = Sequence[tuple[float, float]]

_MARGIN = 0.04
_OVERSAMPLING = 4
_STRIPS = 28


def rgb(color: str) -> Field:
    """Return a CSS colour as three numbers from 0 to 1."""
    return np.array(ImageColor.getrgb(color), np.float32) / 255


def ramp(value: Field, zero: float, one: float) -> Field:
    """Rise smoothly from 0 where `value` is `zero` to 1 where it is `one`."""
    t = np.clip((value - zero) / (one - zero), 0, 1)
    return np.asarray(t * t * (3 - 2 * t))


def mix(a: Field, b: Field, share: Field) -> Field:
    """Blend colours `a` and `b`, taking `share` of `b` at each pixel."""
    return a + (b - a) * share[..., None]


def _rounded(points: Points) -> Field:
    """Round a closed polygon by cutting its corners. A point given twice stays sharp."""
    outline = np.array(points)
    for _ in range(4):
        step = np.roll(outline, -1, axis=0) - outline
        outline = np.stack([outline + step / 4, outline + step * 3 / 4], axis=1).reshape(-1, 2)
    return outline


class Brush:
    """A painting in progress, `length` pixels from nose to tail and `span` body lengths across."""

    def __init__(self, length: int, span: float) -> None:
        self.length = length
        width, height = round(length * (1 + 2 * _MARGIN)), 2 * round(length * span / 2)
        rows, columns = np.mgrid[:height, :width].astype(np.float32) + 0.5
        self.s: Field = 1 + _MARGIN - columns / length
        self.v: Field = abs(rows - height / 2) / length
        self.flank: Field = np.ones_like(self.s)
        """0 on the spine and 1 at the body's edge, once there is a body."""
        self._body: Field = np.zeros_like(self.s)
        self._premultiplied: Field = np.zeros((height, width, 4), np.float32)

    def shape(self, points: Points) -> Field:
        """Return the coverage of a rounded polygon and its mirror image."""
        height, width = self.s.shape
        mask = Image.new("L", (width * _OVERSAMPLING, height * _OVERSAMPLING))
        s, v = _rounded(points).T * self.length * _OVERSAMPLING
        x = (1 + _MARGIN) * self.length * _OVERSAMPLING - s
        for side in (v, -v):
            ImageDraw.Draw(mask).polygon(np.c_[x, (mask.height - 1) / 2 + side].ravel().tolist(), fill=255)
        return np.asarray(mask.reduce(_OVERSAMPLING), np.float32) / 255

    def disc(self, s: float, v: float, radius: float) -> Field:
        """Return the coverage of a disc and its mirror image."""
        inside: Field = radius - np.hypot(self.s - s, self.v - v)
        return np.asarray(np.clip(inside * self.length + 0.5, 0, 1))

    def paint(self, color: Field, coverage: Field) -> None:
        """Lay a colour over what is there."""
        self._premultiplied *= 1 - coverage[..., None]
        self._premultiplied[..., :3] += color * coverage[..., None]
        self._premultiplied[..., 3] += coverage

    def fin(self, points: Points, root: str, tip: str, *, sheer: float = 0.3, rays: float = 26) -> None:
        """Paint a fin that fans out from its first point and loses `sheer` of its opacity at the tip."""
        s, v = self.s - points[0][0], self.v - points[0][1]
        coverage, distance = self.shape(points), np.hypot(s, v)
        out = distance / distance[coverage > 0].max()
        ribs = 1 - 0.11 * (1 - np.cos(np.arctan2(v, s) * rays)) * out
        color = mix(rgb(root), rgb(tip), ramp(out, 0.55, 0.9)) * ribs[..., None]
        self.paint(color, coverage * (1 - sheer * out * (2 - ribs)))

    def body(self, side: Points, back: str, flank: str) -> None:
        """Paint the body, whose edge runs along `side` from the nose to the root of the tail."""
        self._body = self.shape([*side, *((s, -v) for s, v in reversed(side))])
        half_width = self._body.sum(axis=0) / (2 * self.length)
        self.flank = np.clip(self.v / np.maximum(half_width, 1e-6), 0, 1)
        self.paint(mix(rgb(back), rgb(flank), ramp(self.flank, 0.1, 0.85)), self._body)

    def mark(self, color: str, coverage: Field) -> None:
        """Paint a pattern on the body only."""
        self.paint(rgb(color), coverage * self._body)

    def light(self, gloss: float = 0.25, shade: float = 0.4) -> None:
        """Round the body off, with darker sides and a highlight along the back."""
        self.mark("#06203c", shade * self.flank**3)
        self.mark("#f0ffff", gloss * np.exp(-((self.flank / 0.38) ** 2) - ((self.s - 0.26) / 0.24) ** 2))

    def eyes(self, s: float, v: float, radius: float) -> None:
        """Paint both eyes."""
        self.paint(rgb("#e8f0e8"), 0.8 * self.disc(s, v - radius * 0.2, radius * 1.3))
        self.paint(rgb("#080c18"), self.disc(s, v, radius))

    def frames(self, count: int, sway: float, flap: float) -> list[Image.Image]:
        """Return one beat, nose to the right.

        A wave runs down the body. It moves the tail `sway` body lengths to either side, and narrows
        the painting by up to `flap`, which is how beating wings look from above.
        """
        height, width = self.s.shape
        pixels = (np.clip(self._premultiplied, 0, 1) * 255).round().astype(np.uint8)
        straight = Image.frombytes("RGBa", (width, height), pixels.tobytes())
        x = np.linspace(0, width, _STRIPS + 1).round().astype(int).tolist()
        s = 1 + _MARGIN - np.array(x) / self.length
        frames = []
        for frame in range(count):
            wave = np.sin(2 * np.pi * (0.8 * s - frame / count))
            middle = height / 2 + sway * self.length * wave * (0.2 - 0.8 * s + 1.6 * s * s)
            half = height / 2 / (1 - flap * (1 + wave) / 2)
            mesh = [
                ((x0, 0, x1, height), (x0, top0, x0, bottom0, x1, bottom1, x1, top1))
                for (x0, top0, bottom0), (x1, top1, bottom1) in pairwise(
                    zip(x, middle - half, middle + half, strict=True)
                )
            ]
            bent = straight.transform(straight.size, Image.Transform.MESH, mesh, Image.Resampling.BILINEAR)
            frames.append(bent.convert("RGBA"))
        return frames
