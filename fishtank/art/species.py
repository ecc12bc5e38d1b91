"""The tank's species: how each looks and swims."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from shoal.fishtank.art.brush import Brush, Points, ramp, rgb


@dataclass(frozen=True)
class Species:
    """A kind of fish. Lengths other than `length` are in body lengths."""

    paint: Callable[[Brush], None]
    length: int
    """From nose to tail, in scene units, at scale 1."""
    span: float
    """The width of the picture."""
    layer: int
    """Higher layers swim nearer the surface."""
    stride: float = 1.4
    """The distance swum in one beat."""
    sway: float = 0.1
    flap: float = 0.0
    steps: int = 16
    """Frames in one beat."""

    @property
    def detail(self) -> int:
        """Pixels of art per scene unit."""
        return 4 if self.length < 50 else 2 if self.length < 200 else 1

    @cached_property
    def frames(self) -> list[Image.Image]:
        """One beat, nose to the right."""
        brush = Brush(self.length * self.detail, self.span)
        self.paint(brush)
        return brush.frames(self.steps, self.sway, self.flap)


def _spindle(girth: float) -> Points:
    return [(0, 0.2 * girth), (0.09, 0.8 * girth), (0.3, 1.1 * girth), (0.58, 0.7 * girth), (0.84, 0.012)]


def _forked_tail(spread: float, notch: float) -> Points:
    return [(0.72, 0), (0.84, spread * 0.6), (1, spread), (1, spread), (notch, 0.015), (notch, -0.02)]


def _pectoral(girth: float, reach: float) -> Points:
    tip = (0.27 + reach * 1.2, girth + reach)
    return [(0.22, girth * 0.6), (0.27, girth + reach * 0.6), tip, tip, (0.38, girth * 0.7)]


def _sardine(b: Brush) -> None:
    b.fin(_forked_tail(0.105, 0.89), "#a8dcf0", "#e0f8ff", sheer=0.25)
    b.fin(_pectoral(0.085, 0.06), "#b8e4f4", "#e0f8ff", sheer=0.5)
    b.body(_spindle(0.095), back="#6cc0e8", flank="#f8ffff")
    b.light(gloss=0.55, shade=0.05)
    b.eyes(0.1, 0.052, 0.017)


def _fry(b: Brush) -> None:
    b.fin(_forked_tail(0.12, 0.9), "white", "white", rays=0)
    b.body(_spindle(0.13), back="white", flank="white")


def _anthias(b: Brush) -> None:
    b.fin(_forked_tail(0.14, 0.86), "#ff7a48", "#ff6cb0", sheer=0.15)
    b.fin(_pectoral(0.1, 0.09), "#ffa050", "#ffd070")
    b.body(_spindle(0.115), back="#ff6430", flank="#ffb058")
    b.mark("#ff5c9c", 0.55 * ramp(b.s, 0.22, 0.02))
    b.light(gloss=0.3, shade=0.12)
    b.eyes(0.11, 0.068, 0.02)


def _gramma(b: Brush) -> None:
    b.fin(_forked_tail(0.12, 0.95), "#ffc828", "#ffe880", sheer=0.15)
    b.fin(_pectoral(0.1, 0.09), "#f070ff", "#ffc0ff")
    b.body(_spindle(0.12), back="#d838f0", flank="#ff78f0")
    b.mark("#ffc020", ramp(b.s, 0.44, 0.66))
    b.light(gloss=0.3, shade=0.12)
    b.eyes(0.11, 0.07, 0.02)


def _fusilier(b: Brush) -> None:
    b.fin(_forked_tail(0.13, 0.87), "#ffd820", "#ffec60", sheer=0.1)
    b.fin(_pectoral(0.09, 0.08), "#58c8ff", "#c0f0ff")
    b.body(_spindle(0.105), back="#1c84ff", flank="#58e4ff")
    b.mark("#ffdc24", ramp(b.flank - b.s * 1.7, -0.1, -0.32))
    b.light(gloss=0.25, shade=0.15)
    b.eyes(0.1, 0.058, 0.018)


def _tang(b: Brush) -> None:
    b.fin(_forked_tail(0.15, 0.96), "#ffd000", "#fff8b0", sheer=0.15)
    b.fin(_pectoral(0.13, 0.12), "#ffd820", "#fff8b0", sheer=0.4)
    b.body([(0, 0.02), (0.08, 0.06), (0.25, 0.17), (0.58, 0.14), (0.82, 0.015)], "#ffe830", "#ffb800")
    b.mark("#d88800", 0.6 * b.shape([(0.24, 0), (0.5, 0.02), (0.78, 0)]))
    b.light(gloss=0.35, shade=0.2)
    b.eyes(0.16, 0.088, 0.021)


def _clownfish(b: Brush) -> None:
    b.fin([(0.7, 0), (0.86, 0.14), (1, 0.12), (1.01, -0.06)], "#ff8420", "#301810", sheer=0.1)
    b.fin([(0.26, 0.1), (0.3, 0.28), (0.46, 0.29), (0.44, 0.12)], "#ff9028", "#402010", sheer=0.1)
    b.body([(0, 0.05), (0.1, 0.135), (0.32, 0.17), (0.6, 0.11), (0.85, 0.025)], "#ff6410", "#ff9428")
    for middle, half in (0.21, 0.035), (0.48, 0.045), (0.74, 0.02):
        off = abs(b.s - middle - 0.03 * b.flank**2)
        b.mark("#281410", ramp(off, half + 0.022, half + 0.012))
        b.mark("#ffffff", ramp(off, half + 0.005, half - 0.005))
    b.light(gloss=0.25, shade=0.3)
    b.eyes(0.105, 0.088, 0.021)


def _lionfish(b: Brush) -> None:
    b.fin([(0.7, 0), (0.86, 0.12), (1, 0.11), (1.01, -0.05)], "#d06048", "#ffe8d8", sheer=0.4, rays=34)
    out = np.hypot(b.s - 0.28, b.v - 0.06)
    bands = ramp(np.sin(out * 62), -0.4, 0.4)
    for turn in np.linspace(0.42, 1.95, 8):
        reach = 0.47 - 0.13 * (turn - 1) ** 2
        plume = [(0, 0), (0.6, -0.12), (1, -0.13), (1, -0.13), (0.6, 0.1)]
        spine = b.shape([(0.28 + r * reach * np.cos(turn + a), 0.06 + r * reach * np.sin(turn + a)) for r, a in plume])
        b.paint(rgb("#fff0e0"), 0.85 * spine)
        b.paint(rgb("#c03424"), 0.9 * spine * bands)
    b.body(_spindle(0.115), back="#fff0e0", flank="#f8d0b8")
    b.mark("#a82418", ramp(np.sin((b.s - 0.04 * b.flank**2) * 66), -0.5, 0.1))
    b.light(gloss=0.2)
    b.eyes(0.1, 0.066, 0.018)


def _shark_fins(b: Brush, girth: float, color: str, tip: str) -> None:
    pectoral = [
        (0.22, girth * 0.7),
        (0.29, girth + 0.09),
        *[(0.41, girth + 0.155)] * 2,
        (0.345, girth + 0.03),
    ]
    pelvic = [(0.53, girth * 0.4), *[(0.635, girth + 0.025)] * 2, (0.62, girth * 0.3)]
    tail = [(0.78, 0), (0.88, 0.035), *[(1, 0.085)] * 2, (0.925, 0.012), (0.92, -0.015)]
    for fin in [*pectoral, (0.37, girth * 0.6)], pelvic, tail:
        b.fin(fin, color, tip, sheer=0, rays=0)


def _dorsal_fin(b: Brush, s: float, color: str) -> None:
    b.mark("#06203c", 0.25 * b.shape([(s, 0), (s + 0.09, 0.03), (s + 0.18, 0)]))
    b.mark(color, b.shape([(s, 0), (s + 0.05, 0.013), (s + 0.17, 0), (s + 0.05, -0.013)]))


def _shark(b: Brush) -> None:
    _shark_fins(b, 0.075, "#8ca8b8", "#182430")
    b.body([(0, 0.015), (0.07, 0.062), (0.28, 0.092), (0.58, 0.055), (0.9, 0.008)], "#7490a4", "#c0d4dc")
    gills = ramp(np.sin(b.s * 400), 0.3, 0.9) * ramp(abs(b.s - 0.2), 0.036, 0.03) * ramp(b.flank, 0.5, 0.7)
    b.mark("#30485c", 0.55 * gills)
    b.light(gloss=0.22)
    _dorsal_fin(b, 0.33, "#384c60")
    b.eyes(0.075, 0.047, 0.006)


def _whale_shark(b: Brush) -> None:
    _shark_fins(b, 0.1, "#34648c", "#5c90b4")
    side = [(0, 0.04), (0.01, 0.085), (0.13, 0.105), (0.3, 0.12), (0.58, 0.065), (0.9, 0.01)]
    b.body(side, back="#244c74", flank="#4c84ac")
    b.mark("#a0d0e8", 0.22 * ramp(np.cos(b.flank * 15), 0.75, 1) * ramp(b.s, 0.18, 0.3))
    b.mark("#c0e4f4", 0.3 * ramp(np.cos((b.s - 0.015 * b.flank**2) * 140), 0.8, 1) * ramp(b.s, 0.2, 0.28))
    rng = np.random.default_rng(3)
    skin = np.zeros_like(b.s)
    for s in [*np.arange(0.025, 0.22, 0.02), *np.arange(0.247, 0.84, 0.0449)]:
        half_width = float(np.interp(s, *np.transpose(side)))
        for flank in (0.1, 0.3, 0.48, 0.66, 0.82) if s < 0.22 else (0.21, 0.6, 0.84):
            ds, dv, size = rng.uniform(-1, 1, 3)
            radius = (0.0038 if s < 0.22 else 0.0075 - 0.004 * s) * (1 + 0.2 * size)
            skin += b.disc(s + 0.005 * ds, half_width * flank + 0.003 * dv, radius)
    b.mark("#f0fcff", 0.9 * np.minimum(skin, 1))
    for s, v in (0.29, 0.145), (0.32, 0.14), (0.315, 0.172), (0.343, 0.19), (0.365, 0.215):
        b.paint(rgb("#f0fcff"), 0.7 * b.disc(s, v, 0.0042))
    b.light(gloss=0.16, shade=0.45)
    _dorsal_fin(b, 0.46, "#6ca0c4")


def _manta(b: Brush) -> None:
    b.paint(rgb("#142438"), b.shape([(0.5, 0.016), (1, 0.002), (1, -0.002), (0.5, -0.016)]))
    b.paint(rgb("#a8c4d8"), b.shape([(0.14, 0.05), (0.02, 0.05), (0, 0.075), (0.07, 0.1), (0.16, 0.1)]))
    b.paint(rgb("#1c3048"), b.shape([(0.5, 0), (0.66, 0.01), (0.64, 0.075), (0.5, 0.07)]))
    wing = [(0.08, 0.04), (0.085, 0.1), (0.14, 0.16), (0.2, 0.38), *[(0.42, 0.6)] * 2, (0.38, 0.36)]
    b.body([*wing, (0.5, 0.15), (0.6, 0.06), (0.6, 0.01)], back="#182c44", flank="#203c5c")
    b.mark("#4c7ca4", 0.7 * ramp(b.s - 0.55 * b.v, 0.1, -0.02) * ramp(b.v, 0.08, 0.2))
    shoulder = b.shape([(0.14, 0.03), (0.15, 0.13), *[(0.25, 0.31)] * 2, (0.25, 0.14), (0.36, 0.035)])
    b.mark("#e8f4fc", 0.9 * shoulder * ramp(b.s, 0.4, 0.16))
    b.mark("#d0e8f8", 0.85 * ramp(b.v, 0.42, 0.58))
    b.mark("#b0d0e8", 0.4 * ramp(abs(b.s - 0.5 + b.v * 0.7), 0.035, 0) * ramp(b.v, 0.22, 0.03))
    b.mark("#78a8d0", 0.25 * np.exp(-((b.v / 0.05) ** 2) - ((b.s - 0.3) / 0.18) ** 2))


SPECIES = {
    "sardine": Species(_sardine, length=16, span=0.5, layer=0, stride=1.8),
    "anthias": Species(_anthias, length=20, span=0.52, layer=1),
    "gramma": Species(_gramma, length=23, span=0.52, layer=2),
    "fusilier": Species(_fusilier, length=27, span=0.5, layer=3),
    "tang": Species(_tang, length=36, span=0.56, layer=6, stride=1.1, sway=0.09),
    "clownfish": Species(_clownfish, length=38, span=0.64, layer=6, stride=0.9, sway=0.09),
    "lionfish": Species(_lionfish, length=66, span=1.12, layer=4, stride=0.6, sway=0.06, flap=0.14, steps=32),
    "shark": Species(_shark, length=150, span=0.5, layer=7, stride=0.8, sway=0.08, steps=40),
    "manta": Species(_manta, length=200, span=1.24, layer=8, stride=0.7, sway=0.012, flap=0.2, steps=56),
    "whale_shark": Species(_whale_shark, length=340, span=0.54, layer=5, stride=0.4, sway=0.06, steps=64),
    "fry": Species(_fry, length=9, span=0.56, layer=0, stride=3, steps=8),
}
"""Every species, by the name that scene files use."""
