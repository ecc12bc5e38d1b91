"""An SVG document's CSS, cascaded into its elements' attributes."""

import functools
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from shoal.motions.svg.lengths import FONT_SIZES
from shoal.motions.svg.paints import INHERITED

MAX_MATCHING_STEPS = 3_000_000

_KEYWORDS = ("display", "opacity", "font-size", *INHERITED)
_TRANSFORMING = ("transform", "transform-origin", "transform-box", "translate", "rotate", "scale")
_GEOMETRY = ("x", "y", "width", "height", "cx", "cy", "r", "rx", "ry", "d")
_SIZED_BY_CSS = ("path", "rect", "circle", "ellipse")
_TOO_INTRICATE = "its CSS is too intricate; save the drawing with inline styles"

_Declaration = tuple[bool, str, str]
"""Whether it is important, its name and its value."""


def apply_styles(root: Element) -> None:
    """Set the attributes that `<style>` and `style=` override, of those that decide what is drawn and where.

    CSS writes a transform in its own way, so that goes to `css-transform`.
    """
    inline = functools.cache(_declarations)
    try:
        for node, matched in _matches(root):
            for name in node.attrib.keys() & _KEYWORDS:
                node.set(name, _lowered(node.attrib[name]))
            for _, name, value in sorted([*matched, *inline(node.get("style", ""))], key=lambda each: each[0]):
                if name not in _GEOMETRY or node.tag in _SIZED_BY_CSS or (node is root and name in ("width", "height")):
                    node.set("css-transform" if name == "transform" else name, value)
    except (RecursionError, MemoryError, SyntaxError):  # how Python refuses a deeply nested selector
        raise ValueError(_TOO_INTRICATE) from None


def _lowered(value: str) -> str:
    """CSS ignores case, except in links."""
    return value.strip() if "url(" in value.lower() else value.strip().lower()


def _is_for_screens(media: str) -> bool:
    return bool({"", "all", "screen", "only screen"} & {query.strip() for query in media.lower().split(",")})


def _matches(root: Element) -> list[tuple[Element, list[_Declaration]]]:
    """Each element with the style sheets' declarations for it, weakest first."""
    matcher, steps = cssselect2.Matcher(), 0
    for style in root.iter("style"):
        if style.get("type", "").strip().lower() in ("", "text/css") and _is_for_screens(style.get("media", "")):
            for selector, declarations in _rules(tinycss2.parse_stylesheet(style.text or "")):
                matcher.add_selector(selector, declarations)
    if not matcher.order:
        return [(node, []) for node in root.iter()]

    class Counted(cssselect2.ElementWrapper):  # type: ignore[misc]
        """Selectors backtrack, so a short one can take for ever."""

        def __getattribute__(self, name: str) -> Any:
            nonlocal steps
            value = object.__getattribute__(self, name)
            steps += 1 + (len(value) if isinstance(value, tuple) else 0)
            if steps > MAX_MATCHING_STEPS:
                raise ValueError(_TOO_INTRICATE)
            return value

    return [
        (each.etree_element, [one for *_, declarations in matcher.match(each) for one in declarations])
        for each in Counted.from_xml_root(root).iter_subtree()
    ]


def _rules(rules: list[Any]) -> Iterator[tuple[Any, list[_Declaration]]]:
    """The selectors that hold on any screen. As in a browser, a rule that makes no sense is passed over."""
    for rule in rules:
        if rule.type == "at-rule" and rule.lower_at_keyword == "media" and rule.content:
            if _is_for_screens(tinycss2.serialize(rule.prelude)):
                yield from _rules(tinycss2.parse_rule_list(rule.content))
        elif rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            with suppress(cssselect2.SelectorError, NotImplementedError):
                selectors = cssselect2.compile_selector_list(rule.prelude)
                yield from ((selector, declarations) for selector in selectors if selector.pseudo_element is None)


def _declarations(block: str | list[Any]) -> list[_Declaration]:
    found = {}
    for each in tinycss2.parse_blocks_contents(block):
        if each.type != "declaration":
            continue
        name, tokens = each.lower_name, [token for token in each.value if token.type != "comment"]
        if name == "font":
            name, tokens = "font-size", [token for token in tokens if _is_font_size(token)][:1]
        if name in (*_KEYWORDS, *_TRANSFORMING, *_GEOMETRY):
            value = _lowered(tinycss2.serialize(tokens))
            if name == "d" and value != "none":
                value = _path_data(tokens)
            if value:
                found[each.important, name] = value
    return [(*key, value) for key, value in found.items()]


def _is_font_size(token: Any) -> bool:
    return token.type in ("dimension", "percentage") or (token.type == "ident" and token.lower_value in FONT_SIZES)


def _path_data(tokens: list[Any]) -> str:
    """The text in `path("...")`."""
    calls = [token for token in tokens if token.type == "function" and token.lower_name == "path"]
    return "".join(part.value for call in calls for part in call.arguments if part.type == "string")
