"""Near misses, for errors about a name that a user typed."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 30
_LONGEST_QUOTE = 60


def quoted(value: object) -> str:
    """The repr of a user's value, cut short enough for a message."""
    text = repr(value)
    return text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + "..."


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is most like, if any is close."""
    by_spelling = {choice.lower(): choice for choice in known}
    near = difflib.get_close_matches(name.lower()[:_LONGEST_QUOTE], by_spelling, n=1)
    return by_spelling[near[0]] if near else None


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """A message that `name` is not a known `kind`, with the nearest known name or else all of them."""
    choices, problem = sorted(set(known)), f"unknown {kind} {quoted(name)}"
    if near := nearest_name(name, choices):
        return f"{problem}; did you mean {quoted(near)}?"
    if not choices:
        return f"{problem}; there are none"
    more = ", ..." if len(choices) > _MOST_LISTED else ""
    return f"{problem}; the choices are {', '.join(choices[:_MOST_LISTED])}{more}"
