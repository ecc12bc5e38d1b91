"""SVG path data, the text of a `d` attribute, as cubic Bezier pieces."""

import cmath
import math
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from shoal.motions.values.spelling import quoted

if TYPE_CHECKING:
    from svg.path import Arc, PathSegment

MAX_PIECES = 100_000

NUMBER = r"(?>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
"""A regular expression for one SVG number."""

ARGUMENT = rf"(?:{NUMBER}[\s,]*+)"
"""The same, with what separates it from the next in a list."""

_GAP = r"[ \t\r\n\f,]*+"
_ARGUMENTS = {
    command: re.compile(f"(?:{NUMBER}{_GAP}){{{count}}}")
    for command, count in {"M": 2, "L": 2, "H": 1, "V": 1, "C": 6, "S": 4, "Q": 4, "T": 2}.items()
} | {"A": re.compile(f"({NUMBER}){_GAP}({NUMBER}){_GAP}({NUMBER}{_GAP}(?:[01]{_GAP}){{2}}(?:{NUMBER}{_GAP}){{2}})")}
_COMMAND = re.compile(f"([MLHVCSQTAZmlhvcsqtaz]){_GAP}")
_NEEDS = {
    "M": "x y",
    "L": "x y",
    "H": "x",
    "V": "y",
    "C": "x1 y1 x2 y2 x y",
    "S": "x2 y2 x y",
    "Q": "x1 y1 x y",
    "T": "x y",
    "A": "two radii, a rotation, two flags of 0 or 1, and x y",
}

# A cubic strays from a sixteenth of a circle by 6.6e-8 of the radius.
_WIDEST_ARC = math.tau / 16

Pieces = NDArray[np.float64]
"""The control points of cubic Beziers, shaped (pieces, 4, 2)."""
_Piece = tuple[complex, complex, complex, complex]


class Budget:
    """What is left of `MAX_PIECES` for one drawing, which may have many paths."""

    def __init__(self) -> None:
        self._left = MAX_PIECES

    def spend(self, pieces: int) -> None:
        """Count some pieces. Raises `ValueError` past the limit."""
        self._left -= pieces
        if self._left < 0:
            raise ValueError(f"the drawing has more than {MAX_PIECES:,} curve pieces")


def numbers_in(text: str) -> list[float]:
    """The numbers in a list of them."""
    return [float(number) for number in re.findall(NUMBER, text)]


def path_pieces(text: str, budget: Budget) -> Pieces:
    """The pieces that `text` draws. There may be none."""
    pieces: list[_Piece] = []
    for made in _segments(" ".join(_checked_words(text.strip(), budget))):
        budget.spend(max(len(made) - 1, 0))
        pieces += made
    return np.array(pieces, dtype=np.complex128).view(np.float64).reshape(-1, 4, 2)


def _segments(text: str) -> Iterator[list[_Piece]]:
    from svg.path import parse_path

    try:
        yield from map(_cubics, parse_path(text.replace("\f", " ")))
    except (ArithmeticError, ValueError):
        raise ValueError("the path data has numbers too large or too small to draw") from None


def _checked_words(text: str, budget: Budget) -> Iterator[str]:
    """The commands and their arguments, with the signs of arcs' radii dropped, as the standard says.

    This refuses mistakes, since the parser would stop at the first in silence.
    """
    if text and text[0] not in "Mm":
        raise ValueError(f"path data must start with a moveto, as in 'M 0 0 L 100 0', not {quoted(text)}")
    at = 0
    while at < len(text):
        command = _COMMAND.match(text, at)
        if command is None:
            raise ValueError(f"path data, character {at + 1}: unexpected {quoted(text[at : at + 20])}")
        at, letter = command.end(), command[1].upper()
        yield command[1]
        if letter == "Z":
            budget.spend(1)
            continue
        while arguments := _ARGUMENTS[letter].match(text, at):
            budget.spend(1)
            at = arguments.end()
            if letter == "A":
                yield f"{arguments[1].lstrip('+-')} {arguments[2].lstrip('+-')} {arguments[3]}"
            else:
                yield arguments[0]
        if at == command.end() or (at < len(text) and text[at] in "0123456789+-."):
            found = quoted(text[at : at + 20]) if at < len(text) else "the end"
            raise ValueError(f"path data, character {at + 1}: {command[1]} needs {_NEEDS[letter]}; found {found}")


def _cubics(segment: "PathSegment") -> list[_Piece]:
    from svg.path import Arc, Close, CubicBezier, Move, QuadraticBezier

    start, end = segment.start, segment.end
    if isinstance(segment, Move):
        return []
    if isinstance(segment, CubicBezier):
        return [(start, segment.control1, segment.control2, end)]
    if isinstance(segment, QuadraticBezier):
        return [(start, start + (segment.control - start) * 2 / 3, end + (segment.control - end) * 2 / 3, end)]
    # Relative commands that come back to their start miss it by rounding; that is no edge to close.
    if isinstance(segment, Arc | Close) and cmath.isclose(start, end, rel_tol=1e-12, abs_tol=1e-12):
        return []
    if isinstance(segment, Arc) and segment.radius.real and segment.radius.imag:
        return _arc(segment)
    return [(start, start + (end - start) / 3, end + (start - end) / 3, end)]


def _arc(arc: "Arc") -> list[_Piece]:
    """Solve on the unit circle, where the half chord is the sine of half the swept angle, and map back."""
    tilt = cmath.rect(1, math.radians(arc.rotation))
    half = (arc.end - arc.start) / 2 / tilt
    half = complex(half.real / arc.radius.real, half.imag / arc.radius.imag)
    radii = arc.radius * max(abs(half), 1)  # radii too small to span the ends grow until they do
    swept = 2 * math.asin(min(abs(half), 1))
    swept = (math.tau - swept if arc.arc else swept) * (1 if arc.sweep else -1)
    count = max(math.ceil(abs(swept) / _WIDEST_ARC - 1e-9), 1)
    step = swept / count
    outward = half / abs(half) * cmath.rect(1, -swept / 2) * (-1j if arc.sweep else 1j)

    def stretched(z: complex) -> complex:
        return complex(z.real * radii.real, z.imag * radii.imag) * tilt

    # Measured from the start as chords, since a nearly flat arc's centre is too far away to subtract.
    turns = [cmath.rect(1, k * step / 2) for k in range(count + 1)]
    points = [arc.start + stretched(outward * turn * 2j * turn.imag) for turn in turns[:-1]] + [arc.end]
    handles = [stretched(outward * turn * turn * 4j / 3 * math.tan(step / 4)) for turn in turns]
    return [(points[k], points[k] + handles[k], points[k + 1] - handles[k + 1], points[k + 1]) for k in range(count)]
