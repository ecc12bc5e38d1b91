"""Whether a shape's fill or stroke leaves a mark."""

import functools
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

import tinycss2
from tinycss2.color4 import parse_color

from shoal.motions.svg.lengths import split_length

Style = Mapping[str, str]
"""The inherited properties that have been set on an element or its ancestors."""

_COLORS = {"fill": "black", "stroke": "none", "color": "black"}
_AMOUNTS = ("fill-opacity", "stroke-opacity", "stroke-width")
INHERITED = (*_COLORS, *_AMOUNTS, "visibility")
_LONGEST_PAINT = 500
_NOT_COLORS = ("none", "context-fill", "context-stroke")


def inherit(style: Style, node: Element) -> dict[str, str]:
    """The style inside an element. As in a browser, a colour that makes no sense is passed over."""
    inside = dict(style)
    for name in INHERITED:
        value = node.get(name, "")
        if value == "initial":
            inside.pop(name, None)
        elif value not in ("", "inherit", "unset") and (name not in _COLORS or _is_paint(value)):
            inside[name] = value
    return inside


def is_zero(amount: str) -> bool:
    """Whether an opacity or a width amounts to nothing."""
    return split_length(amount[:_LONGEST_PAINT])[0] <= 0


def paints(style: Style, part: str, ids: Mapping[str, Element]) -> bool:
    """Whether a shape's `"fill"` or `"stroke"` leaves a mark. `ids` has the document's gradients and patterns."""
    if any(is_zero(style.get(f"{part}-{amount}", "1")) for amount in ("opacity", "width")):
        return False
    for token in _tokens(style.get(part, _COLORS[part])):  # a colour, or a link and then its fallback
        if (link := _link(token)) is not None:
            if not link.startswith("#") or link[1:] in ids:
                return True
        elif token.type == "ident" and token.lower_value == "none":
            return False
        else:
            color = parse_color(token)
            if color == "currentcolor":
                color = parse_color(_tokens(style.get("color", "black"))[0])
            return bool(getattr(color, "alpha", 1) > 0)
    return False


def _is_paint(text: str) -> bool:
    return any(
        text in _NOT_COLORS or first.type in ("url", "function") or parse_color(first) is not None
        for first in _tokens(text)[:1]
    )


@functools.lru_cache(maxsize=256)
def _tokens(text: str) -> list[Any]:
    tokens = tinycss2.parse_component_value_list(text[:_LONGEST_PAINT], skip_comments=True)
    return [token for token in tokens if token.type != "whitespace"]


def _link(token: Any) -> str | None:
    """What is in `url(...)`."""
    if token.type == "function" and token.lower_name == "url":
        return "".join(part.value for part in token.arguments if part.type == "string")
    return str(token.value) if token.type == "url" else None
