"""Plans: motion trees with reversal, speed, maps and eases pushed down into their leaves."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from types import NoneType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from shoal.kernels.evaluate.curves import Curve
from shoal.kernels.storage.records import (
    ABSOLUTE,
    ANGLE,
    FACE,
    LOOPING,
    MANY_TURNS,
    MARGINS,
    MIRROR,
    OWN_TABLE,
    POSITION,
    RETRACES,
    REVERSED,
    SCALE,
    VISIBLE,
    WIDE_TIME,
    WINDOW,
)
from shoal.kernels.timeline.bytecode import WAIT
from shoal.motions.values.checks import Number, Point, for_all, sizes
from shoal.motions.values.eases import Ease, Warp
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

    curve: type[Curve]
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


class Loop(NamedTuple):
    body: "Plan"
    count: Number
    duration: Number


Plan: TypeAlias = Track | Beat | Chain | Fork | Loop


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


def parts_of(plan: Plan) -> list[Plan]:
    """The plans that another is made of."""
    return plan.parts if isinstance(plan, Chain | Fork) else [plan.body] if isinstance(plan, Loop) else []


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
    if isinstance(body, Track) and not body.flags & ABSOLUTE and body.channel not in ON_SCALE:
        curve, channel, flags, _, seconds, operands, passes = body[:7]  # `_replace` takes several times as long
        return Track._make((curve, channel, flags | LOOPING, duration, seconds, operands, passes * count, *body[7:]))
    if isinstance(body, Fork) and for_all(count == math.inf) and duration is not None and _keep_step(body):
        return Fork([loop(part, count) for part in body.parts], duration)
    return Loop(body, count, duration)


def endless_periods(plan: Plan) -> Iterator[Number]:
    """How long a pass of each endless loop takes."""
    if isinstance(plan, Chain | Fork):
        for part in plan.parts:
            yield from endless_periods(part)
    elif isinstance(plan, Loop | Track) and np.any(plan.count == math.inf):
        yield plan.body.duration if isinstance(plan, Loop) else plan.seconds


def _rebuilt(plan: Plan, change: Callable[[Track | Beat], Plan]) -> Plan:
    if isinstance(plan, Chain):
        return chain([_rebuilt(part, change) for part in plan.parts])
    if isinstance(plan, Fork):
        return fork([_rebuilt(part, change) for part in plan.parts])
    return loop(_rebuilt(plan.body, change), plan.count) if isinstance(plan, Loop) else change(plan)


def faster(plan: Plan, rate: Number) -> Plan:
    """A plan played `rate` times as fast."""

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Track):
            leaf = leaf._replace(seconds=leaf.seconds / rate)
        return leaf if leaf.duration is None else leaf._replace(duration=leaf.duration / rate)

    return _rebuilt(plan, change)


def _compose(outer: Matrix, inner: Matrix) -> Matrix:
    (a, b, c, d, x, y), (e, f, g, h, u, v) = outer, inner
    return a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h, a * u + b * v + x, c * u + d * v + y


def mapped(plan: Plan, matrix: Matrix) -> Plan:
    """A plan whose points and directions go through an affine map."""
    a, b, c, d = matrix[:4]
    sense = np.where(a * d < b * c, -1.0, 1.0)

    def image(degrees: Number) -> Number:
        """The mapped direction, keeping whole turns, so that RotateTo(720) still spins twice."""
        x, y = np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))
        zero = -np.degrees(np.arctan2(c + 0.0, a)) + sense * degrees  # -0.0 would wind the other way
        found = -np.degrees(np.arctan2(c * x + d * y, a * x + b * y))
        return zero + np.round((found - zero + 180) % 360 - 180, 10)

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Track) and leaf.channel == POSITION:
            return leaf._replace(matrix=_compose(matrix, leaf.matrix) if leaf.matrix else matrix)
        if isinstance(leaf, Track) and leaf.channel == ANGLE:
            degrees, *rest = leaf.operands
            return leaf._replace(operands=(image(degrees) if leaf.flags & ABSOLUTE else sense * degrees, *rest))
        return leaf

    return _rebuilt(plan, change)


def _window(scale: Number, shift: Number, low: Number = -math.inf, high: Number = math.inf) -> Warp:
    return WINDOW, (scale, shift, low, high)


def _backwards(track: Track, retracing: bool) -> Track:
    flags, warps = track.flags ^ REVERSED, track.warps
    if flags & ABSOLUTE:
        if track.channel == VISIBLE and not track.paired:
            return track._replace(operands=(1 - track.operands[0], 0.0))
        flags = flags | RETRACES if retracing or flags & REVERSED else flags & ~RETRACES
    if warps and warps[0][0] == WINDOW:
        window: Any = warps[0][1]
        warps = (_window(-window[0], window[0] + window[1], *window[2:]), *warps[1:])
    else:
        warps = warps[1:] if warps and warps[0][0] == MIRROR else ((MIRROR, ()), *warps)
    if track.factor:
        (first_x, first_y, last_x, last_y), (x, y) = track.operands, track.factor
        track = track._replace(operands=(first_x * x, first_y * y, last_x * x, last_y * y), factor=Point(1 / x, 1 / y))
    return track._replace(flags=flags, warps=warps, entry=None)


def reverse(plan: Plan, retracing: bool = False) -> Plan:
    """A plan as f(T - t). If `retracing`, it follows the plan itself, whose To-motions it undoes."""
    if isinstance(plan, Chain):
        return Chain([reverse(part, retracing) for part in reversed(plan.parts)], plan.duration)
    if isinstance(plan, Fork):
        late = [
            chain([Beat(WAIT, plan.duration - part.duration), reverse(part, retracing)])
            for part in reversed(plan.parts)
        ]
        return Fork(late, plan.duration)
    if isinstance(plan, Loop):
        return plan._replace(body=reverse(plan.body, retracing))
    return _backwards(plan, retracing) if isinstance(plan, Track) else plan


def written_out(plan: Plan) -> Plan:
    """A plan with no loops, in which each pass of a To-motion has a memory of its own."""
    if isinstance(plan, Chain | Fork):
        return type(plan)([written_out(part) for part in plan.parts], plan.duration)
    if isinstance(plan, Loop):
        return Chain([_renewed(written_out(plan.body)) for _ in range(int(plan.count))], plan.duration)
    if isinstance(plan, Track) and plan.flags & LOOPING:
        once = plan._replace(flags=plan.flags & ~LOOPING, count=1.0, duration=plan.seconds)
        return Chain([once._replace(entry=None) if i else once for i in range(int(plan.count))], plan.duration)
    return plan


def _renewed(plan: Plan) -> Plan:
    memories: dict[object, object] = {None: None}

    def change(leaf: Track | Beat) -> Plan:
        return leaf._replace(memory=memories.setdefault(leaf.memory, object())) if isinstance(leaf, Track) else leaf

    return _rebuilt(plan, change)


def yoyo(plan: Plan, takes: bool) -> Plan:
    """A plan there and back. `takes` says whether it has To-motions, each pass of which is retraced."""
    there = written_out(plan) if takes else plan
    there = _rebuilt(there, lambda leaf: leaf._replace(paired=True) if isinstance(leaf, Track) else leaf)
    return chain([there, reverse(there, retracing=True)])


def _timeline(plan: Plan, start: Number) -> Iterator[tuple[Number, Track | Beat]]:
    if isinstance(plan, Chain | Fork):
        for part in plan.parts:
            yield from _timeline(part, start)
            if isinstance(plan, Chain):
                start = start + part.duration
    elif isinstance(plan, Track) or (isinstance(plan, Beat) and plan.op != WAIT):
        yield start, plan


def _with_margins(track: Track, ease: Ease) -> Track:
    """A track that is measured when it starts is measured further if the ease will take it further."""
    if track.flags & OWN_TABLE and track.curve.periodic and np.ptp(ease(np.linspace(0, 1, 1025))) > 1 + 1e-9:
        return track._replace(flags=track.flags | MARGINS)
    return track


def _limits(track: Track) -> tuple[float, float]:
    """Where a track's time stands while eased time is outside its window. A Blink stands past its hidden last half."""
    hair = 1e-6 * (track.channel == VISIBLE and not track.flags & ABSOLUTE)
    return (-hair, 1.0) if track.flags & REVERSED else (0.0, 1.0 + hair)


def eased(plan: Plan, ease: Ease) -> Plan:
    """A plan on eased time.

    Each leaf becomes a branch of its own: a window on the eased time, alive from when that first
    enters the window until it has left for good. Leaves at either end take the overshoot.
    """
    if isinstance(plan, Track) and not plan.flags & LOOPING:
        return _with_margins(plan, ease)._replace(warps=ease.warps + plan.warps)
    events = list(_timeline(written_out(plan), 0.0))
    if not events or not ease.warps:
        return plan
    whole = plan.duration
    bounds = [time for start, leaf in events for time in (start, start + leaf.duration)]
    shares = np.array(np.broadcast_arrays(*bounds, whole)[:-1]) / np.where(whole > 0, whole, 1.0)
    shares[shares > 1 - 1e-12] = 1.0
    shares[shares < 1e-30] = 0.0  # a window's scale must stay finite
    opens, closes = shares[::2], shares[1::2]
    births = ease.crossings(opens, last=False)
    deaths = np.where(closes > opens, np.fmax(ease.crossings(closes, last=True), births), births)
    branches: list[Plan] = [Beat(WAIT, whole)]
    shared = object()
    for (_, leaf), low, high, birth, death in zip(events, opens, closes, births, deaths, strict=True):
        if isinstance(leaf, Track):
            scale = 1 / np.where(high > low, high - low, np.inf)
            shift = np.where(high > low, -low * scale, 1.0)
            leaf, (least, most) = _with_margins(leaf, ease), _limits(leaf)
            window = _window(scale, shift, np.where(low > 0, least, -np.inf), np.where(high < 1, most, np.inf))
            seconds = (death - birth) * whole
            warps = (_window(death - birth, birth), *ease.warps, window, *leaf.warps)
            leaf = leaf._replace(ease=shared, duration=seconds, seconds=seconds, warps=warps)
        branches.append(chain([Beat(WAIT, birth * whole), leaf]))
    return Fork(branches, whole)
