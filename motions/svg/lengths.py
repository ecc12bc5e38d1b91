"""SVG's lengths, and what their units stand for at one place in a document."""

import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from xml.etree.ElementTree import Element

from shoal.motions.svg.path_data import NUMBER
from shoal.motions.values.spelling import quoted

Size = tuple[float, float]

FONT_SIZES = {"xx-small": 9, "x-small": 10, "small": 13, "medium": 16, "large": 18, "x-large": 24, "xx-large": 32}
FONT_SIZES |= {"xxx-large": 48, "initial": 16}
_FIXED_UNITS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "q": 96 / 101.6, "pt": 96 / 72, "pc": 16}
_LENGTH = re.compile(f"({NUMBER}) ?(%|[a-z]*)")
_HORIZONTAL = ("x", "x1", "x2", "cx", "rx", "width")


def split_length(text: str) -> tuple[float, str]:
    """A length's number and unit. The number is NaN if the text is no length."""
    found = _LENGTH.fullmatch(text.strip().lower())
    return (float(found[1]), found[2]) if found else (math.nan, "")


@dataclass(frozen=True)
class Units:
    """What relative lengths are measured against. The default size is that of a picture that gives none."""

    viewport: Size = (300, 150)
    page: Size = (300, 150)
    font_size: float = 16
    root_font_size: float = 16

    @cached_property
    def pixels(self) -> dict[str, float]:
        """The size of each unit. With no font to measure, `ex` and `ch` are half an `em`, as CSS says."""
        width, height = self.page[0] / 100, self.page[1] / 100
        page = {"vw": width, "vh": height, "vmin": min(width, height), "vmax": max(width, height)}
        font = {"em": self.font_size, "ex": self.font_size / 2, "ch": self.font_size / 2, "rem": self.root_font_size}
        return _FIXED_UNITS | page | font

    def length(self, node: Element, name: str, default: float = 0) -> float:
        """An attribute in pixels."""
        text = node.get(name, "")
        if text.strip().lower() in ("", "auto", "initial", "unset"):
            return default
        whole = math.hypot(*self.viewport) / math.sqrt(2) if name == "r" else self.viewport[name not in _HORIZONTAL]
        value = self._measure(text, whole)
        if not math.isfinite(value):
            raise ValueError(f"{name}={quoted(text)} is not a length")
        return value

    def with_font_of(self, node: Element) -> "Units":
        """The units inside an element. A font size that makes no sense is passed over, as in a browser."""
        text = node.get("font-size", "")
        keywords = FONT_SIZES | {"larger": self.font_size * 1.2, "smaller": self.font_size / 1.2}
        size = keywords[text] if text in keywords else self._measure(text, self.font_size)
        return replace(self, font_size=size) if 0 <= size < math.inf else self

    def _measure(self, text: str, whole: float) -> float:
        number, unit = split_length(text)
        return number / 100 * whole if unit == "%" else number * self.pixels.get(unit, math.nan)
