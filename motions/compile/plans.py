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
    MARGINS,
    MIRROR,
    NO_CHANNEL,
    OWN_TABLE,
    POSITION,
    RETRACES,
    REVERSED,
    SCALE,
    VISIBLE,
    WIDE_TIME,
    WINDOW,
)
from shoal.kernels.timeline.bytecode import FIRE, ORIENT, WAIT
from shoal.motions.compile.lines import Ramp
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


def _rebuilt(plan: Plan, change: Callable[[Track | Beat], Plan]) -> Plan:
    if isinstance(plan, Chain):
        return chain([_rebuilt(part, change) for part in plan.parts])
    if isinstance(plan, Fork):
        return fork([_rebuilt(part, change) for part in plan.parts])
    if isinstance(plan, Race):
        return race(*(_rebuilt(part, change) for part in plan.parts))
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


def _image(matrix: Matrix, x: Number, y: Number, weight: float = 1.0) -> tuple[Number, Number]:
    """A mapped point; or with no weight, a mapped vector."""
    a, b, c, d, dx, dy = matrix
    return a * x + b * y + weight * dx, c * x + d * y + weight * dy


def _unturned(matrix: Matrix) -> Matrix:
    """A map as it is seen along an entity's own axes, which have been through it already."""
    angle = np.arctan2(matrix[2], matrix[0])
    cos, sin = np.round(np.cos(angle), 15), np.round(np.sin(angle), 15)
    return _compose((cos, sin, -sin, cos, 0.0, 0.0), matrix)


def _mapped_parameters(given: dict[str, Any], matrix: Matrix) -> dict[str, Any]:
    found = dict(given)
    if "target_x" in given:
        found["target_x"], found["target_y"] = _image(matrix, given["target_x"], given["target_y"])
    if "left" in given:
        a, b, c, d = map(abs, matrix[:4])
        if np.any(np.minimum(a + d, b + c) > 1e-9 * (a + b + c + d)):
            raise ValueError("a motion with a rectangle can be mapped only by a matrix that keeps its sides level")
        (x, y), (u, v) = _image(matrix, given["left"], given["bottom"]), _image(matrix, given["right"], given["top"])
        found |= {"left": np.fmin(x, u), "bottom": np.fmin(y, v), "right": np.fmax(x, u), "top": np.fmax(y, v)}
    return found


def _mapped_volley(volley: Volley, matrix: Matrix, sense: Number) -> Volley:
    if any(np.size(entry) > 1 for entry in matrix):
        raise ValueError("a motion with a Fire can be mapped only by one matrix for all members")
    values, (a, b, c, d, dx, dy) = dict(volley.values), (np.asarray(entry).item() for entry in matrix)
    for x, y, own in ("x", "y", _unturned(matrix)), ("vx", "vy", _unturned(matrix)), ("ax", "ay", matrix):
        if x in values or y in values:
            values[x], values[y] = _image(own, values.get(x, 0.0), values.get(y, 0.0), 0.0)
    if "angle" in values:
        values["angle"] = sense * values["angle"]
    return volley._replace(values=values, motion=volley.motion and volley.motion.mapped([[a, b, dx], [c, d, dy]]))


def oriented(plan: Plan) -> Plan:
    """A plan whose relative paths are turned by where the entity points as it begins."""
    key = object()

    def change(leaf: Track | Beat) -> Plan:
        if isinstance(leaf, Beat) or leaf.channel != POSITION or leaf.flags & ABSOLUTE:
            return leaf
        if leaf.orientation or leaf.behaviour:
            return leaf
        return leaf._replace(orientation=key, matrix=leaf.matrix or (1.0, 0.0, 0.0, 1.0, 0.0, 0.0))

    return chain([Beat(ORIENT, payload=key), _rebuilt(plan, change)])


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
        if isinstance(leaf, Beat):
            return leaf._replace(payload=_mapped_volley(leaf.payload, matrix, sense)) if leaf.op == FIRE else leaf
        if leaf.parameters is not None:
            return leaf._replace(parameters=_mapped_parameters(leaf.parameters, matrix))
        if leaf.channel == POSITION:
            own = _unturned(matrix) if leaf.orientation else matrix
            return leaf._replace(matrix=_compose(own, leaf.matrix) if leaf.matrix else own)
        if leaf.channel == ANGLE:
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
    if isinstance(plan, Chain) and plan.parts and isinstance(plan.parts[0], Beat) and plan.parts[0].op == ORIENT:
        return Chain([plan.parts[0], reverse(plan.parts[1], retracing)], plan.duration)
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
