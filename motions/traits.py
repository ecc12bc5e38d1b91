"""What is known about a motion without walking it, and the limits on its size."""

import functools
from typing import Any, NamedTuple

MAX_DEPTH = 100
"""How deeply combinators may nest. A sequence of sequences, or parallel of parallels, is one level."""
MAX_STEPS = 200_000
"""The most leaves in a motion."""
MAX_BRANCHES = 4_000
"""The most branches at once. Every step under one ease is a branch, with its repeats written out."""
MAX_EASES = 30
"""How deeply eases may nest."""


class Traits(NamedTuple):
    steps: float = 1
    written_out: float = 1  # steps with every repeat written out
    branches: float = 1
    depth: int = 1
    eases: int = 0
    endless: bool = False
    takes: bool = False  # it has To-motions, or adds to the scale: a yoyo must retrace each pass of those
    placed: bool = False  # it has world points
    removes: bool = False
    one_way: str = ""  # the To-motion that stops it being reversed
    columns: frozenset[str] = frozenset()  # the columns that it names
    tags: frozenset[str] = frozenset()
    worlds: frozenset[int] = frozenset()  # the origins of the worlds whose entities it names
    reacts: str = ""  # the name of a reactive motion in it
    races: bool = False  # it has an `until`


def _within_limits(traits: Traits) -> Traits:
    for value, limit, what in (
        (traits.depth, MAX_DEPTH, "levels of nesting"),
        (traits.steps, MAX_STEPS, "steps"),
        (traits.branches, MAX_BRANCHES, "branches at once (each step under one ease is a branch)"),
        (traits.eases, MAX_EASES, "nested eases"),
    ):
        if value > limit:
            raise ValueError(f"a motion may have at most {limit:,} {what}, and this would have {value:,.0f}")
    return traits


@functools.lru_cache(maxsize=256)
def wrapped_traits(traits: Traits, **changes: Any) -> Traits:
    """The traits of a motion that changes another."""
    return _within_limits(traits._replace(depth=traits.depth + 1, **changes))


@functools.lru_cache(maxsize=256)
def joined_traits(in_turn: bool, *parts: tuple[Traits, bool]) -> Traits:
    """The traits of a sequence or parallel, from each part's and whether that part is one of the same sort."""
    each = dict(zip(Traits._fields, zip(*(traits for traits, _ in parts), strict=True), strict=True))
    if in_turn and any(each["endless"][:-1]):
        raise ValueError(
            "nothing can follow an endless motion in a sequence; end it with .until(), or run them side by side with |"
        )
    joined = {name: max(values) for name, values in each.items()}
    joined |= {name: sum(each[name]) for name in ("steps", "written_out", "branches")[: 2 if in_turn else 3]}
    joined |= {name: frozenset().union(*each[name]) for name in ("columns", "tags", "worlds")}
    joined["depth"] = max(traits.depth + (not merges) for traits, merges in parts)
    return _within_limits(Traits(**joined))
