"""The game's own pictures, and the number by which the `look` column names each."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from shoal.fishtank.art import marks
from shoal.fishtank.art.brush import Brush, Field, mix, ramp, rgb
from shoal.fishtank.art.species import SPECIES

FOAM_LENGTH = 800
_FOAM_WIDTH = 300

Frames = list[Image.Image]


def _grid(size: int) -> tuple[Field, Field, Field]:
    """Return x, y and the distance from the centre for each pixel of a square, which goes from -1 to 1."""
    y, x = (np.mgrid[:size, :size] + 0.5) * 2 / size - 1
    return x, -y, np.hypot(x, y)


def _picture(color: Field, coverage: Field) -> Image.Image:
    pixels = np.dstack([np.broadcast_to(color, (*coverage.shape, 3)), coverage])
    return Image.fromarray((pixels.clip(0, 1) * 255).astype(np.uint8))


def _ring(out: Field, radius: float, width: float) -> Field:
    return ramp(abs(out - radius), width + 0.025, width)


def _gold(size: int) -> Image.Image:
    x, y, out = _grid(size)
    star = ramp(out - 0.36 - 0.13 * np.cos(5 * np.arctan2(x, y)), 0.04, -0.04)
    face = mix(rgb("#f0a010"), rgb("#ffe878"), ramp(y - x, -1, 0.9))
    color = mix(mix(face, rgb("#b06808"), 0.8 * _ring(out, 0.74, 0.03) + _ring(out, 0.97, 0.04)), rgb("#fffbd8"), star)
    return _picture(color, ramp(out, 1, 0.94))


def _coin() -> Frames:
    """A spinning coin."""
    face, widths = _gold(48), (6 + 42 * abs(np.cos(np.arange(10) * np.pi / 10))).astype(int).tolist()
    return [ImageOps.pad(face.resize((width, 48)), face.size, color=(0, 0, 0, 0)) for width in widths]


def _bubble() -> Frames:
    x, y, out = _grid(32)
    glint = ramp(np.hypot(x + 0.35, y - 0.35), 0.3, 0.1)
    return [_picture(rgb("#e8fcff"), np.maximum((0.1 + 0.7 * out**5) * ramp(out, 1, 0.9), glint))]


def _shot() -> Frames:
    x, y, out = _grid(128)
    tail = ramp(abs(y), 0.16, 0) * ramp(x, -1, 0) * (x < 0)
    return [_picture(rgb("white"), np.maximum(ramp(out, 0.2, 0.15) + 0.45 * ramp(out, 0.42, 0.1), 0.75 * tail))]


def _sight() -> Frames:
    x, y, out = _grid(96)
    hairs = ramp(np.minimum(abs(x), abs(y)), 0.06, 0.03) * _ring(out, 0.66, 0.3)
    return [_picture(rgb("white"), 0.9 * np.maximum(_ring(out, 0.66, 0.03), hairs))]


def _reticle() -> Frames:
    x, y, out = _grid(192)
    arcs = _ring(out, 0.9, 0.035) * ramp(np.cos(4 * np.arctan2(y, x)), -0.4, -0.25)
    teeth = ramp(np.minimum(abs(x), abs(y)) - 0.4 * (out - 0.58), 0.015, 0) * ramp(out, 0.9, 0.88)
    return [_picture(rgb("#ff4838"), np.maximum(arcs, teeth))]


def _mount() -> Frames:
    x, y, out = _grid(200)
    rivets = ramp(np.hypot(out - 0.84, np.sin(6 * np.arctan2(y, x)) / 7), 0.05, 0.035)
    steel = mix(rgb("#14243c"), rgb("#44607c"), ramp(y - x, -0.8, 1.2))
    brass = np.clip(_ring(out, 0.96, 0.02) + _ring(out, 0.7, 0.008) + rivets, 0, 1)
    return [_picture(mix(steel, rgb("#e8b850"), brass), ramp(out, 1, 0.98))]


def _cannon() -> Frames:
    b = Brush(176, 0.62)
    muzzle, breech = [(0, 0.16)] * 2 + [(0.1, 0.16)] * 2, [(0.55, 0.17), (0.66, 0.29), (0.92, 0.26), (1, 0.06)]
    b.body([(0, 0), *muzzle, (0.11, 0.12), *breech], "#f8d878", "#a86418")
    for s in 0.11, 0.3, 0.5:
        b.mark("#203450", ramp(abs(b.s - s), 0.028, 0.018))
    b.light(gloss=0.5, shade=0.5)
    b.paint(rgb("#203450"), b.disc(0.75, 0, 0.13))
    b.paint(rgb("#48e0f0"), b.disc(0.75, 0, 0.09))
    return b.frames(1, 0, 0)


def _scales(b: Brush) -> None:
    b.mark("#06403c", 0.4 * ramp(np.cos(b.s * 42 + 2.6 * abs(np.sin(b.v * 26))), 0.4, 1))
    b.mark("#ffd848", ramp(b.v - 0.05 * abs(np.sin(b.s * 9)), 0.03, 0.01) * ramp(b.s, 0.2, 0.4))
    b.light(gloss=0.15, shade=0.45)


def _serpent() -> Frames:
    b = Brush(176, 1.0)
    b.fin(
        [(0.5, 0.1), (0.6, 0.42), *[(0.95, 0.48)] * 2, (0.8, 0.32), *[(1, 0.24)] * 2, (0.8, 0.1)], "#e83828", "#ffb040"
    )
    b.paint(rgb("#ffe8a0"), b.shape([(0.1, 0.08), (0.12, 0.26), *[(0.42, 0.36)] * 2, (0.15, 0.23), (0.13, 0.08)]))
    b.body([(0, 0.04), (0.04, 0.12), (0.22, 0.12), (0.45, 0.26), (0.75, 0.21), (0.92, 0.12)], "#18a878", "#78e8a0")
    _scales(b)
    b.paint(rgb("#fff4d0"), b.shape([(0.5, 0.06), (0.52, 0.15), *[(0.92, 0.19)] * 2]))
    b.paint(rgb("#ffd820"), b.disc(0.36, 0.145, 0.055))
    b.paint(rgb("#200808"), b.disc(0.35, 0.15, 0.028) + b.disc(0.08, 0.05, 0.016))
    return b.frames(1, 0, 0)


def _coil() -> Frames:
    b = Brush(104, 1.3)
    b.fin([(0.3, 0.2), (0.5, 0.5), *[(0.95, 0.6)] * 2, (0.75, 0.25)], "#e83828", "#ffb040")
    b.body([(0, 0.12), (0.12, 0.34), (0.7, 0.38), (1, 0.14)], "#18a878", "#78e8a0")
    _scales(b)
    return b.frames(12, 0, 0.06)


def _crab() -> Frames:
    """One step of its legs."""
    frames = []
    for beat in np.arange(12) * np.pi / 6:
        b = Brush(200, 1.5)
        for leg, (root, slant) in enumerate([(0.42, -0.1), (0.5, 0.08), (0.58, 0.24), (0.64, 0.32)]):
            reach = 0.64 - 0.03 * leg + 0.06 * np.sin(beat + 2.4 * leg)
            knee, foot = (root + 0.45 * slant - 0.04, reach - 0.12), (root + slant + 0.03, reach)
            outline = [
                (root - 0.05, 0.2),
                (knee[0] - 0.05, knee[1] + 0.04),
                foot,
                foot,
                (knee[0] + 0.04, knee[1] - 0.03),
            ]
            b.fin([*outline, (root + 0.04, 0.2)], "#b82c18", "#ffa060", sheer=0, rays=0)
        b.paint(rgb("#c83820"), b.shape([(0.42, 0.2), (0.2, 0.24), (0.12, 0.38), (0.34, 0.36)]))
        b.body([(0.2, 0.08), (0.22, 0.28), (0.42, 0.42), (0.66, 0.32), (0.8, 0.12)], "#ff7038", "#d02c18")
        b.mark("#ffe0b0", 0.7 * (b.disc(0.42, 0.17, 0.035) + b.disc(0.56, 0.09, 0.025) + b.disc(0.36, 0, 0.03)))
        b.light(gloss=0.3, shade=0.4)
        b.eyes(0.2, 0.1, 0.036)
        frames += b.frames(1, 0, 0)
    return frames


def _claw() -> Frames:
    """One pinch."""
    frames = []
    for gape in 0.07 + 0.06 * np.sin(np.arange(10) * np.pi / 5):
        b = Brush(112, 0.8)
        b.fin(
            [(0.6, 0), (0.5, 0.3), (0.15, gape + 0.2), *[(0, gape)] * 2, (0.3, gape + 0.03)],
            "#e84820",
            "#ffe0b8",
            sheer=0,
            rays=0,
        )
        b.body([(0.36, 0.08), (0.44, 0.28), (0.75, 0.24), (1, 0.06)], "#ff7038", "#d02c18")
        b.light(gloss=0.3, shade=0.4)
        frames += b.frames(1, 0, 0)
    return frames


def _foam() -> Frames:
    """A breaking wave. It lies along x, and travels down the picture."""
    y, x = np.mgrid[:_FOAM_WIDTH, :FOAM_LENGTH].astype(np.float32)
    behind = 0.88 * _FOAM_WIDTH - y + 9 * np.sin(x / 47) + 12 * abs(np.sin(x / 19 + np.sin(x / 61)))
    grain = Image.fromarray(np.random.default_rng(2).random((26, 80), np.float32))
    lace = ramp(abs(np.asarray(grain.resize(x.shape[::-1], Image.Resampling.BICUBIC)) - 0.5) + behind / 900, 0.22, 0.05)
    white = np.maximum(ramp(behind, 34, 6), 0.85 * lace)
    coverage = ramp(behind, -2, 3) * np.maximum(white, 0.5 * ramp(behind, 250, 0))
    return [_picture(mix(rgb("#58d0e8"), rgb("white"), white), coverage)]


PROPS: dict[str, tuple[Callable[[], Frames], dict[str, Any]]] = {
    "claw": (_claw, {"scale": 0.5, "fps": 12, "layer": -2, "anchor": (0.25, 0.5)}),
    "crab": (_crab, {"scale": 0.5, "stride": 34, "layer": -1}),
    "coil": (_coil, {"scale": 0.5, "fps": 14, "layer": 10}),
    "serpent": (_serpent, {"scale": 0.5, "layer": 11}),
    "bubble": (_bubble, {"scale": 0.5, "layer": 12}),
    "net": (lambda: [marks.net()], {"layer": 13}),
    "foam": (_foam, {"layer": 14, "anchor": (0.5, 0.12)}),
    "shot": (_shot, {"scale": 0.6, "layer": 15}),
    "mount": (_mount, {"scale": 0.5, "layer": 16}),
    "cannon": (_cannon, {"scale": 0.5, "layer": 17, "anchor": (0.27, 0.5)}),
    "coin": (_coin, {"scale": 0.45, "fps": 22, "layer": 18}),
    "purse": (lambda: [_gold(112)], {"scale": 0.5, "layer": 19}),
    "reticle": (_reticle, {"scale": 0.5, "layer": 20}),
    "sight": (_sight, {"scale": 0.45, "layer": 21}),
}
"""What paints each picture that is not a species, and the options of its `Look`."""

LOOKS = {name: index for index, name in enumerate([*SPECIES, *PROPS])}
