"""Plans: motion trees with reversal, speed, maps and eases pushed down into their leaves."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from types import NoneType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.kernels.reactive.records import TOUCH, Touch
from shoal.kernels.storage.columns import MANY_DEGREES
from shoal.kernels.storage.records import (
    ABSOLUTE,
    ANGLE,
    FACE,
    INSTANT,
    LOOPING,
    MANY_TURNS,
    MIRROR,
    NO_CHANNEL,
    SCALE,
    WIDE_TIME,
    WINDOW,
)
from shoal.kernels.timeline.bytecode import ORIENT, WAIT
from shoal.motions.compile.lines import Ramp
from shoal.motions.values.checks import Number, Point, for_all, sizes
from shoal.motions.values.eases import Warp
from shoal.motions.values.tables import Table

SETS, RETURNS, DEPENDS = range(3)
"""Where a To-motion leaves its column: on a fixed value, where it began, or somewhere between."""

_SHARED_COLUMNS = {"x", "y", "angle", "scale", "scale_x", "scale_y", "alpha", "red", "green", "blue", "visible"}
"""The names by which a Tween moves what other motions move too."""
ON_SCALE = {SCALE, "scale", "scale_x", "scale_y"}
"""The ways in which a track can name the scale, which other motions may multiply as it plays."""

Matrix: TypeAlias = tuple[Number, Number, Number, Number, Number, Number]
"""a, b, c, d, then the translation: (x, y) goes to (ax + by, cx + dy) plus that."""


class Track(NamedTuple):
    """One curve played on one channel, or on the columns with some name."""

    curve: Any  # a `Curve`; None if it only has a behaviour
    channel: int | str
    flags: int
    duration: Number  # of all its passes; None if it depends on the length
    seconds: Number  # of one pass, or of one unit of length
    operands: tuple[Any, ...]
    count: Number = 1.0
    warps: tuple[Warp, ...] = ()
    matrix: Matrix | None = None
    lateral: Number = None  # how far to the left of the curve the entity rides
    factor: Point | None = None
    table: Table | None = None  # from the share of its time to its progress
    entry: Point | None = None  # a jump made once, before it first plays forwards
    outcome: int = SETS
    memory: object = None  # shared by a To-motion and its way back
    paired: bool = False  # whether it is part of a yoyo
    source: Any = None
    ease: object = None  # shared by the tracks under one ease, which may overlap and so do not take over
    orientation: object = None  # the payload of the ORIENT beat by which it is turned
    behaviour: int = 0
    parameters: dict[str, Any] | None = None  # its behaviour's, in their order: numbers, and `Tag`s


class Tag(NamedTuple):
    """A parameter that each world turns into one more than its number for a tag."""

    name: str


_BRIEF = 5.0
"""Seconds."""
_LAP, _SHORTEST_LAP = 512.0, 0.01
"""The least degrees and seconds in each part of a long turn."""


class Volley(NamedTuple):
    """What a FIRE beat makes."""

    number: Number
    motion: Any  # a `Motion`, or None
    period: int  # the length of its arrays
    values: dict[str, Number]  # by plain column
    inherited: tuple[str, ...]
    tags: tuple[str, ...]
    shuffles: bool
    memory: object  # shared by the beats that count what they fire together

    @property
    def is_brief(self) -> bool:
        """Whether what it makes is likely to be gone soon: its motion is short, or waits for something to happen."""
        return self.motion is not None and (self.motion.duration is None or np.max(self.motion.duration) < _BRIEF)


class Beat(NamedTuple):
    """A wait, or an instant that is not a change of columns."""

    op: int
    duration: Number = 0.0
    payload: Any = None


class Chain(NamedTuple):
    parts: list["Plan"]
    duration: Number


class Fork(NamedTuple):
    parts: list["Plan"]
    duration: Number


class Race(NamedTuple):
    """Two plans side by side, of which the first to end stops the other. The second only waits."""

    parts: list["Plan"]
    duration: Number


class Loop(NamedTuple):
    body: "Plan"
    count: Number
    duration: Number


Plan: TypeAlias = Track | Beat | Chain | Fork | Race | Loop


def turn_flags(turns: Number) -> int:
    """What a periodic curve needs to keep its phase: float32 holds a few turns, and differences a few hundred."""
    largest = sizes(turns)[1]
    return WIDE_TIME * (largest > 4) | MANY_TURNS * (largest > 300)


def _combined(durations: list[Number], of_floats: Callable[[list[float]], float], of_two: np.ufunc) -> Number:
    kinds = set(map(type, durations))
    return None if NoneType in kinds else reduce(of_two, durations) if np.ndarray in kinds else of_floats(durations)


def total(durations: list[Number]) -> Number:
    """Durations one after another."""
    return _combined(durations, math.fsum, np.add)


def longest(durations: list[Number]) -> Number:
    """Durations side by side."""
    return _combined(durations, max, np.maximum)


def chain(parts: list[Plan]) -> Plan:
    """Plans one after another."""
    return parts[0] if len(parts) == 1 else Chain(parts, total([part.duration for part in parts]))


def fork(parts: list[Plan]) -> Plan:
    """Plans side by side."""
    return parts[0] if len(parts) == 1 else Fork(parts, longest([part.duration for part in parts]))


def sooner(first: Number, second: Number) -> Number:
    """The duration of a race."""
    return _combined([first, second], min, np.minimum)


def race(plan: Plan, wait: Plan) -> Plan:
    """A plan, until it or a wait ends.

    If it waits for a touch, a side that may end between ticks ends with a last sweep; see `kernels.reactive.contacts`.
    """
    parts = [plan, wait]
    if any(track.behaviour == TOUCH for part in parts for track in tracks(part)):
        sweep = Track(
            None, NO_CHANNEL, INSTANT, 0.0, 1.0, (), behaviour=TOUCH, parameters=dict.fromkeys(Touch.layout.fields, 0.0)
        )
        parts = [plan if np.all(plan.duration == math.inf) else chain([plan, sweep])]
        parts.append(chain([wait, sweep]) if isinstance(wait, Beat) else wait)
    return Race(parts, sooner(plan.duration, wait.duration))


def nodes(plan: Plan) -> Iterator[Plan]:
    """A plan and all the plans in it, each loop's once."""
    yield plan
    for part in parts_of(plan):
        yield from nodes(part)


def parts_of(plan: Plan) -> list[Plan]:
    """The plans that another is made of."""
    return plan.parts if isinstance(plan, Chain | Fork | Race) else [plan.body] if isinstance(plan, Loop) else []


def leaves(plan: Plan) -> Iterator[Track | Beat]:
    """A plan's tracks and beats, each loop's once."""
    if isinstance(plan, Track | Beat):
        yield plan
    for part in parts_of(plan):
        yield from leaves(part)


def tracks(plan: Plan) -> list[Track]:
    """A plan's tracks, each loop's once."""
    return [leaf for leaf in leaves(plan) if isinstance(leaf, Track)]


def _keep_step(fork: Fork) -> bool:
    """Whether branches take equally long and cannot tell what the others do, so that each may loop by itself."""
    touched: Counter[int | str] = Counter()
    read = set()
    for part in fork.parts:
        own = tracks(part)
        if (
            not np.array_equal(part.duration, fork.duration)
            or any(isinstance(leaf, Beat) and leaf.op != WAIT for leaf in leaves(part))
            or any(track.entry or track.channel in _SHARED_COLUMNS for track in own)
        ):
            return False
        touched.update({track.channel for track in own} | {ANGLE for track in own if track.flags & FACE})
        read |= {track.channel for track in own if track.flags & ABSOLUTE}
    return all(touched[channel] == 1 for channel in read)


def loop(body: Plan, count: Number) -> Plan:
    """A plan over and over. A lone relative track does that by itself, unless it is on the scale."""
    duration = None if body.duration is None else count if count is math.inf else body.duration * count
    if isinstance(body, Track) and not (body.flags & ABSOLUTE or body.behaviour) and body.channel not in ON_SCALE:
        curve, channel, flags, _, seconds, operands, passes = body[:7]  # `_replace` takes several times as long
        return Track._make((curve, channel, flags | LOOPING, duration, seconds, operands, passes * count, *body[7:]))
    if isinstance(body, Fork) and for_all(count == math.inf) and duration is not None and _keep_step(body):
        return Fork([loop(part, count) for part in body.parts], duration)
    return Loop(body, count, duration)


def in_laps(track: Track) -> Track:
    """A steady turn of many degrees as a loop of smaller ones, in which float32 has the digits for the angle."""
    if track.channel not in (ANGLE, "angle") or track.curve is not Ramp or track.flags & ABSOLUTE:
        return track
    degrees = sizes(track.operands[0])[1]
    if degrees < MANY_DEGREES or any(warp[0] != MIRROR for warp in track.warps):
        return track
    wanted = min(degrees / _LAP, sizes(track.seconds)[0] / _SHORTEST_LAP)
    if wanted < 2:
        return track
    laps = 2.0 ** math.floor(math.log2(wanted))  # so that they add up exactly
    return track._replace(
        flags=track.flags | LOOPING,
        seconds=track.seconds / laps,
        operands=(track.operands[0] / laps, *track.operands[1:]),
        count=track.count * laps,
    )


def endless_periods(plan: Plan) -> Iterator[Number]:
    """How long a pass of each endless loop takes."""
    if isinstance(plan, Chain | Fork | Race):
        for part in plan.parts:
            yield from endless_periods(part)
    elif isinstance(plan, Loop | Track) and np.any(plan.count == math.inf):
        yield plan.body.duration if isinstance(plan, Loop) else plan.seconds


def rebuilt(plan: Plan, change: Callable[[Track | Beat], Plan]) -> Plan:
    """A plan with each of its tracks and beats changed."""
    if isinstance(plan, Chain):
        return chain([rebuilt(part, change) for part in plan.parts])
    if isinstance(plan, Fork):
        return fork([rebuilt(part, change) for part in plan.parts])
    if isinstance(plan, Race):
        return race(*(rebuilt(part, change) for part in plan.parts))
    return loop(rebuilt(plan.body, change), plan.count) if isinstance(plan, Loop) else change(plan)


def faster(plan: Plan, rate: Number) -> Plan:
    """A plan played `rate` times as fast."""

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Track):
            leaf = leaf._replace(seconds=leaf.seconds / rate)
        return leaf if leaf.duration is None else leaf._replace(duration=leaf.duration / rate)

    return rebuilt(plan, change)


def window_warp(scale: Number, shift: Number, low: Number = -math.inf, high: Number = math.inf) -> Warp:
    """The warp that scales, shifts and clamps progress."""
    return WINDOW, (scale, shift, low, high)


def written_out(plan: Plan) -> Plan:
    """A plan with no loops, in which each pass of a To-motion has a memory of its own."""
    if isinstance(plan, Chain | Fork | Race):
        return type(plan)([written_out(part) for part in plan.parts], plan.duration)
    if isinstance(plan, Loop):
        return Chain([_renewed(written_out(plan.body)) for _ in range(int(plan.count))], plan.duration)
    if isinstance(plan, Track) and plan.flags & LOOPING:
        once = plan._replace(flags=plan.flags & ~LOOPING, count=1.0, duration=plan.seconds)
        return Chain([once._replace(entry=None) if i else once for i in range(int(plan.count))], plan.duration)
    return plan


def _renewed(plan: Plan) -> Plan:
    memories: dict[object, object] = {None: None}

    def renewed(key: object) -> object:
        return memories.setdefault(key, object())

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Track):
            return leaf._replace(memory=renewed(leaf.memory), orientation=renewed(leaf.orientation))
        return leaf._replace(payload=renewed(leaf.payload)) if leaf.op == ORIENT else leaf

    return rebuilt(plan, change)
