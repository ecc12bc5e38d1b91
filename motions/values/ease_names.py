"""The names of eases, and how other libraries spell them."""

import re
from typing import Literal, TypeAlias, get_args

from shoal.motions.values.spelling import nearest_name, quoted

# fmt: off
_OwnName: TypeAlias = Literal[
    "linear",
    "quad_in", "quad_out", "quad_in_out",
    "cubic_in", "cubic_out", "cubic_in_out",
    "quart_in", "quart_out", "quart_in_out",
    "quint_in", "quint_out", "quint_in_out",
    "sine_in", "sine_out", "sine_in_out",
    "expo_in", "expo_out", "expo_in_out",
    "circ_in", "circ_out", "circ_in_out",
    "back_in", "back_out", "back_in_out",
    "elastic_in", "elastic_out", "elastic_in_out",
    "bounce_in", "bounce_out", "bounce_in_out",
]
# fmt: on
EaseName: TypeAlias = Literal[_OwnName, "ease", "ease-in", "ease-out", "ease-in-out"]

EASES: tuple[EaseName, ...] = get_args(_OwnName)
"""The names of Shoal's own eases."""
CSS_KEYWORDS = {
    "ease": (0.25, 0.1, 0.25, 1.0),
    "ease-in": (0.42, 0.0, 1.0, 1.0),
    "ease-out": (0.0, 0.0, 0.58, 1.0),
    "ease-in-out": (0.42, 0.0, 0.58, 1.0),
}
"""The `cubic_bezier` that each stands for."""

_FAMILIES = {
    "linear": ["power0"],
    "quad": ["quadratic", "power1"],
    "cubic": ["power2"],
    "quart": ["quartic", "power3"],
    "quint": ["quintic", "power4", "strong"],
    "sine": ["sin", "sinusoidal"],
    "expo": ["exp", "exponential"],
    "circ": ["circle", "circular"],
    "back": [],
    "elastic": [],
    "bounce": [],
}
"""Each family's other names."""
_STYLES = {"in": "in", "out": "out", "inout": "in_out"}


def _spellings() -> dict[str, str]:
    """Shoal's name for each spelling, as `_bare` leaves it."""
    found = dict.fromkeys(["linear", "none", "linearnone", "power0", "power0none"], "linear")
    for family, others in _FAMILIES.items():
        for word in family, *others:
            for style, suffix in _STYLES.items():
                found[word + style] = found[style + word] = "linear" if family == "linear" else f"{family}_{suffix}"
            if word.startswith("power"):  # GSAP's ease out unless told
                found[word] = found[word + "out"]
    return found


_SPELLINGS = _spellings()


def _bare(name: str) -> str:
    """A name in lower case, without separators and the words that every ease has."""
    return re.sub(r"easing|ease|action|[-_. ]", "", name.lower())


def _hint(name: str) -> str:
    bare = _bare(name.partition("(")[0])
    if bare == "cubicbezier":
        return "call cubic_bezier(x1, y1, x2, y2)"
    if bare.startswith("step"):
        return "for n steps, give a function: lambda u: math.floor(u * n) / n"
    if bare in _STYLES:
        return f"did you mean CSS's 'ease-{_STYLES[bare].replace('_', '-')}', or 'quad_{_STYLES[bare]}'?"
    if bare not in _SPELLINGS and bare + "in" in _SPELLINGS:
        family = _SPELLINGS[bare + "in"].removesuffix("_in")
        return f"did you mean '{family}_in', '{family}_out' or '{family}_in_out'?"
    if near := nearest_name(bare, _SPELLINGS):
        return f"did you mean {_SPELLINGS[near]!r}?" + " It takes no parameters" * ("(" in name)
    return f"the choices are linear, and {', '.join(list(_FAMILIES)[1:])} with _in, _out or _in_out"


def own_name(name: str) -> str:
    """Shoal's name for an ease that may be spelt `easeInOutQuad`, `in_out_quad`, `Quad.easeInOut` or `power1.inOut`."""
    own = name if name in EASES else _SPELLINGS.get(_bare(name))
    if own is None:
        raise ValueError(f"unknown ease {quoted(name)}; {_hint(name)}")
    return own
