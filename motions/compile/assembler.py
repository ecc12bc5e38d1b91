"""Assembling a plan into the bytes that the interpreter plays."""

import ctypes
import math
from array import array
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from shoal.kernels.evaluate.curves import Fields
from shoal.kernels.jit.structs import Struct
from shoal.kernels.reactive.records import AIM
from shoal.kernels.storage import records
from shoal.kernels.storage.records import ABSOLUTE, ANGLE, FACE, IN_YOYO, LOOPING, POSITION, SCALE
from shoal.kernels.timeline import bytecode
from shoal.motions.compile import plans
from shoal.motions.compile.kinds import kind_of
from shoal.motions.compile.lines import Line, Ramp
from shoal.motions.compile.operands import pack, spell
from shoal.motions.compile.plans import Beat, Chain, Fork, Loop, Plan, Race, Tag, Track, Volley
from shoal.motions.values.checks import for_all
from shoal.motions.values.tables import as_operand

Columns = Mapping[str | Tag, tuple[int, ...]]
"""The places of the columns that a plan names, and the number of each of its tags."""

TRACK_HEAD = bytecode.TrackOp.layout.fields["duration"].offset
"""Bytes before a track's operands."""
_CLAMPED = 1 << records.ALPHA | 1 << records.RED_GREEN | 1 << records.BLUE | 1 << records.SHAPE
_PAIRS = POSITION, SCALE, records.RED_GREEN
"""The channels on which built-in motions move two columns."""
_LEAPS = {
    bytecode.WAIT: bytecode.LEAP_ALWAYS,
    bytecode.REMOVE: bytecode.LEAP_NEVER,
    bytecode.ORIENT: bytecode.LEAP_NEVER,
}
_POSED = "x", "y", "angle", "vx", "vy"
"""The columns that a Fire sets relative to a pose, in the order of `bytecode.FireOp`."""


def is_counted(track: Track) -> bool:
    """Whether a track has to count its passes."""
    return bool(track.flags & LOOPING) and (not isinstance(track.count, float) or track.count != math.inf)


class Assembler:
    """Writes the `code` of a `Program`, and fills in its `head` as it goes."""

    def __init__(self, plan: Plan, columns: Columns, kept: list[object]) -> None:
        self.code, self.head = bytearray(bytecode.START), bytecode.Program.layout.ctype(only_takes=1)
        self.calls: list[Callable[[Any], object]] = []
        self.sources: dict[int, Any] = {}
        self.fires = False
        self.children: list[Any] = []
        """The motions of its Fires."""
        self.traits = self.also_writes = 0  # the channels that it needs besides those of its tracks
        self._columns, self._kept = columns, kept
        self._shared: dict[object, int] = {}  # the memory of a Fire or an orientation
        self._oriented: set[object] = set()
        self._recalls: dict[object, tuple[int, int]] = {}  # a To-motion's memory and gain
        self._eases: dict[object, int] = {None: 0}
        self._memory = self._gains = self._loop_gain = 0
        self._contested = 0  # the channels that a branch beside the present one moves
        self._fought = 0  # those on which both have To-motions
        self._has_loops = False
        self._multiplies: set[bool] = set()  # whether each track on the scale does
        self.head.fibers = self._add(plan, 0, 1)
        if self.head.faces and not isinstance(plan, Track):
            self.head.channels |= 1 << ANGLE
        self._emit(bytecode.EndOp, bytecode.END)
        self._lay_out_run()
        self.code[: bytecode.START] = self.head

    def _lay_out_run(self) -> None:
        head = self.head
        takes = head.takes[0] | head.takes[1]
        head.length, head.only_takes = len(self.code), head.only_takes and takes != 0
        head.run_size = records.RUN_SIZE + head.fibers * records.FIBER_SIZE
        for part, size in {
            "silenced": 16 * bool(takes),
            "origin": bytecode.Origin.layout.size * bool(takes & (1 << POSITION | 1 << ANGLE)),
            "quiet": 8 * head.fibers * self._has_loops,
            "start_scale": 16 * (len(self._multiplies) == 2),
            "factors": 16 * ((head.channels >> SCALE & 1) + self._gains),
            "totals": head.channels.bit_count() * (32 if takes else 16),
            "memory": self._memory,
        }.items():
            if size:
                setattr(head, part, head.run_size)
                head.run_size += size

    def _emit(self, form: type[Struct], op: int, tail: bytes = b"", before: str = "", **fields: Any) -> int:
        """Add an instruction and give its place.

        The `tail` takes the place of the field it is `before`, and the rest.
        """
        place, size = len(self.code), form.layout.fields[before].offset if before else form.layout.size
        self.code += bytes(form.layout.ctype(op=op, size=size + len(tail), **fields))[:size] + tail
        return place

    def _emit_with(self, form: type[Struct], op: int, first: str, operands: list[Any], **fields: Any) -> int:
        """Add an instruction whose last fields, from the `first` on, are operands."""
        # Members come to a later step one by one, and should then find all their numbers in one place.
        packed, stride, table = pack(operands, self._kept, together=bool(self.head.channels or self._has_loops))
        if form is bytecode.TrackOp:
            fields["table"] = table
        return self._emit(form, op, packed.tobytes(), first, stride=stride, **fields)

    def _jump_here(self, place: int, form: type[Struct], field: str) -> None:
        start = place + form.layout.fields[field].offset
        self.code[start : start + 4] = array("i", [len(self.code)])

    def _reserve(self, record: type[Struct]) -> int:
        self._memory += record.layout.size
        return self._memory - record.layout.size

    def _share(self, key: object, record: type[Struct]) -> int:
        if key not in self._shared:
            self._shared[key] = self._reserve(record)
        return self._shared[key]

    def _new_gain(self) -> int:
        self._gains += 1
        return self._gains

    def _add(self, plan: Plan, fiber: int, spare: int, then: Plan | None = None, is_aimed: bool = False) -> int:
        """Add a plan for a fiber to play. It may use fibers from `spare` on; gives the first that it has left free.

        `then` is what the fiber is sure to play next. The entity `is_aimed` if it has just been given an angle.
        """
        if isinstance(plan, Track):
            plan = plans.in_laps(plan)
            self._add_track(plan, None if plan.flags & LOOPING else then)
        elif isinstance(plan, Chain):
            free = spare
            for part, after in zip(plan.parts, [*plan.parts[1:], then], strict=False):
                free, is_aimed = max(free, self._add(part, fiber, spare, after, is_aimed)), _aims(part, is_aimed)
            return free
        elif isinstance(plan, Fork):
            return self._add_fork(plan, fiber, spare, is_aimed)
        elif isinstance(plan, Race):
            return self._add_race(plan, fiber, spare, is_aimed)
        elif isinstance(plan, Loop):
            return self._add_loop(plan, fiber, spare)
        else:
            self._add_beat(plan, is_aimed)
        return spare

    def _add_beat(self, beat: Beat, is_aimed: bool) -> None:
        if beat.op == bytecode.WAIT:
            self._emit_with(bytecode.WaitOp, beat.op, "duration", [beat.duration])
            return
        self.head.observes, self.head.only_takes = 1, 0
        if beat.op == bytecode.CALL:
            self._emit(bytecode.CallOp, beat.op, function=len(self.calls))
            self.calls.append(beat.payload)
            self.traits |= records.ORDERED
        elif beat.op == bytecode.FIRE:
            self._add_fire(beat.payload, is_aimed)
        elif beat.op == bytecode.ORIENT:
            if beat.payload not in self._oriented:  # a yoyo's way back is turned as its way out was
                memory = self._share(beat.payload, bytecode.Recall)
                self._emit(bytecode.OrientOp, beat.op, memory=memory, is_aimed=is_aimed)
            self._oriented.add(beat.payload)
        elif beat.op == bytecode.EMIT:
            tag, names = beat.payload
            places = array("q", [place for name in names for place in self._columns[name]])
            self._emit(bytecode.EmitOp, beat.op, places.tobytes(), "columns", tag=tag, column_count=len(places))
        else:
            self._emit(bytecode.Instruction, beat.op)

    def _add_fire(self, volley: Volley, is_aimed: bool) -> None:
        own = {name: value for name, value in volley.values.items() if name not in _POSED}
        posed = [volley.values.get(name, 0.0) for name in _POSED]
        packed = pack([volley.number, *posed, *own.values()], self._kept)[0]
        tail, split = bytearray(), 1 + len(posed)
        for name in volley.inherited:
            tail += array("i", [self._columns[name][0], 1, 0, 0])
        for i, name in enumerate(own, split):
            tail += array("i", [self._columns[name][0], 0]).tobytes() + packed[i : i + 1].tobytes()
        self._emit(
            bytecode.FireOp,
            bytecode.FIRE,
            packed[:split].tobytes() + tail + array("q", [self._columns[Tag(name)][0] for name in volley.tags]),
            "count",
            stride=1,
            memory=self._share(volley.memory, bytecode.Passes),
            has_motion=volley.motion is not None,
            child=len(self.children),
            shuffles=volley.shuffles,
            setting_count=len(volley.inherited) + len(own),
            tag_count=len(volley.tags),
            period=volley.period,
            is_brief=bool(volley.is_brief),
            is_aimed=is_aimed,
        )
        self.children += [volley.motion] if volley.motion else []
        self.traits |= records.ORDERED
        self.fires = True
        for name in (*volley.inherited, *volley.values):
            self.also_writes |= 1 << (self._columns[name][0] >> 1)

    def _parameters(self, track: Track) -> list[Any]:
        return [
            as_operand(self._columns[value][0] + 1) if isinstance(value, Tag) else value
            for value in (track.parameters or {}).values()
        ]

    def _channel(self, track: Track) -> tuple[int, int]:
        """A track's channel, and a bit for each axis of it that it moves."""
        if isinstance(track.channel, str):
            places = self._columns[track.channel]
            return places[0] >> 1, sum(1 << (place & 1) for place in places)
        return track.channel, records.BOTH_AXES if track.channel in _PAIRS else 1

    def _channels(self, plan: Plan, flags: int = 0) -> int:
        """A bit for each channel of a plan's tracks that have some flags."""
        return sum({1 << self._channel(track)[0] for track in plans.tracks(plan) if track.flags & flags == flags})

    def _add_track(self, track: Track, then: Plan | None = None) -> None:
        (channel, axes), flags, head, fields = self._channel(track), track.flags, self.head, {}
        if isinstance(track.channel, str):
            pair = (track.operands[0] if axes >> axis & 1 else 0.0 for axis in range(2))
            track = track._replace(operands=(*pair, *track.operands[2:]))
        if track.entry:
            self._add_track(
                Track(Line, channel, 0, 0.0, 0.0, track.entry, matrix=track.matrix, orientation=track.orientation)
            )
        if flags & ABSOLUTE:
            flags |= IN_YOYO * track.paired | records.FIXED_GOAL * (track.outcome == plans.SETS)
            flags |= records.SEPARABLE * issubclass(track.curve, Ramp)
            if track.memory not in self._recalls:
                recall = bytecode.YoyoRecall if track.paired else bytecode.Recall
                memory = self._reserve(bytecode.SpringRecall if flags & records.KEEPS_SPEED else recall)
                self._recalls[track.memory] = memory, self._new_gain() if channel == SCALE else 0
            fields["memory"], fields["gain"] = self._recalls[track.memory]
            fields["loop_gain"] = self._loop_gain if channel == SCALE else 0
            fields["ease"] = self._eases.setdefault(track.ease, len(self._eases))
            for axis in range(2):
                head.takes[axis] |= (axes >> axis & 1) << channel
        else:
            head.only_takes = 0
            if is_counted(track):
                fields["memory"] = self._reserve(bytecode.Passes)
            if channel == SCALE and track.memory in self._recalls:  # the way back of a yoyo
                fields["loop_gain"] = self._recalls[track.memory][1]
            elif channel == SCALE and not track.factor:
                fields["loop_gain"], fields["gain"] = self._loop_gain, self._new_gain()
                if track.paired:
                    self._recalls[track.memory] = 0, fields["gain"]
        extras, warps, operands = spell(track)
        parameters = self._parameters(track)
        kind = kind_of(track.curve, channel, axes, flags, extras, warps, track.behaviour, len(parameters))
        fields["kind"] = ctypes.addressof(kind)
        if track.orientation:
            fields["orientation"] = self._share(track.orientation, bytecode.Recall) + 1
        fields["hands_on_heading"] = bool(flags & FACE and then and _sets_heading(then))
        op = bytecode.REACT if track.behaviour else bytecode.TRACK
        place = self._emit_with(bytecode.TrackOp, op, "duration", operands + parameters, **fields)
        head.channels |= (channel != records.NO_CHANNEL) << channel
        if track.behaviour:
            head.observes, head.only_takes = 1, 0
            self.traits |= records.ORDERED | records.REACTIVE
            self.also_writes |= bool(flags & records.DRIVES) << records.VELOCITY
        if channel == SCALE:
            self._multiplies.add(bool(track.factor))
        head.faces |= bool(flags & FACE)
        if track.source is not None:
            self.sources[place], head.may_fail = track.source, 1

    def _rivalry(self, fork: Fork) -> tuple[int, int]:
        """The channels that several of a fork's branches move, and those on which several have To-motions."""
        contested = fought = moved = taken = 0
        for part in fork.parts:
            moves, takes = self._channels(part), self._channels(part, ABSOLUTE)
            contested, fought, moved, taken = (
                contested | moved & moves,
                fought | taken & takes,
                moved | moves,
                taken | takes,
            )
        return contested, fought

    def _add_fork(self, plan: Fork, fiber: int, spare: int, is_aimed: bool) -> int:
        """The fiber plays the first branch itself. Earlier branches get lower fibers, which go first."""
        first = child = spare + _width(plan.parts[0]) - 1
        outer = self._contested, self._fought
        if not all(isinstance(part, Track | Beat) for part in plan.parts):  # only loops ask
            contested, fought = self._rivalry(plan)
            self._contested, self._fought = self._contested | contested, self._fought | fought
        for part in plan.parts[1:]:
            place = self._emit(bytecode.ForkOp, bytecode.FORK, fiber=child)
            child = self._add(part, child, child + 1, None, is_aimed)
            self._emit(bytecode.EndOp, bytecode.END, parent=fiber)
            self._jump_here(place, bytecode.ForkOp, "resume")
        self._add(plan.parts[0], fiber, spare, None, is_aimed)
        self._emit(bytecode.JoinOp, bytecode.JOIN, first=first, last=child)
        self._contested, self._fought = outer
        return child

    def _add_race(self, plan: Race, fiber: int, spare: int, is_aimed: bool) -> int:
        """The fiber plays the motion. The wait has the last of the race's fibers, so at one instant it goes last."""
        (motion, wait), self.head.only_takes = plan.parts, 0
        waiter = spare + _width(motion) - 1
        fork = self._emit(bytecode.ForkOp, bytecode.FORK, fiber=waiter)
        self._add(wait, waiter, waiter + 1)
        ends = [self._emit(bytecode.CancelOp, bytecode.CANCEL, first=spare, last=waiter, parent=fiber)]
        self._jump_here(fork, bytecode.ForkOp, "resume")
        self._add(motion, fiber, spare, None, is_aimed)
        ends.append(self._emit(bytecode.CancelOp, bytecode.CANCEL, first=waiter, last=waiter + 1, parent=fiber))
        for place in ends:
            self._jump_here(place, bytecode.CancelOp, "resume")
        return waiter + 1

    def _is_tangled(self, body: Plan) -> bool:
        """Whether something in the same run upsets a loop's To-motions, so that each pass depends on the one before."""
        takes, contested, fought = self._channels(body, ABSOLUTE), self._contested, self._fought
        for fork in plans.nodes(body) if takes else ():
            eases = {track.ease for track in plans.tracks(fork)} if isinstance(fork, Fork) else set()
            if isinstance(fork, Fork) and (len(eases) > 1 or None in eases):
                inner = self._rivalry(fork)
                contested, fought = contested | inner[0], fought | inner[1]
        return bool(takes & (fought | _CLAMPED & contested))

    def _add_loop(self, plan: Loop, fiber: int, spare: int) -> int:
        body, outer_gain = plan.body, self._loop_gain
        on_scale = [track for track in plans.tracks(body) if self._channel(track)[0] == SCALE]
        multiplies = any(track.factor for track in on_scale)
        if on_scale and not (outer_gain or multiplies):
            self._loop_gain = self._new_gain()
            self._emit(bytecode.ResetGainOp, bytecode.RESET_GAIN, gain=self._loop_gain)
        memory, self._has_loops = self._reserve(bytecode.Passes), True
        place = self._emit_with(bytecode.LoopOp, bytecode.LOOP, "count", [plan.count], memory=memory)
        start = len(self.code)
        spare = self._add(body, fiber, spare, body if for_all(plan.count == np.inf) else None)
        self._loop_gain, leaps, sets = outer_gain, bytecode.LEAP_ALWAYS, [0, 0]
        for leaf in plans.leaves(body):
            if isinstance(leaf, Beat):
                leaps = min(leaps, _LEAPS.get(leaf.op, bytecode.LEAP_IF_MUTED))
            elif leaf.flags & ABSOLUTE and not leaf.paired:
                (channel, axes), leaps = (
                    self._channel(leaf),
                    bytecode.LEAP_NEVER if leaf.outcome == plans.DEPENDS else leaps,
                )
                sets = [sets[axis] | (leaf.outcome == plans.SETS and axes >> axis & 1) << channel for axis in range(2)]
        if any(isinstance(node, Race) or (isinstance(node, Track) and node.behaviour) for node in plans.nodes(body)):
            leaps = bytecode.LEAP_NEVER
        if multiplies and any(not (track.factor or track.flags & ABSOLUTE) for track in on_scale):
            leaps = bytecode.LEAP_NEVER  # adding and multiplying do not commute
        self._emit_with(
            bytecode.AgainOp,
            bytecode.AGAIN,
            "period",
            [-1.0 if body.duration is None else body.duration, plan.count],
            memory=memory,
            body=start,
            leaps=leaps,
            tangled=self._is_tangled(body),
            sets=tuple(sets),
            clamped=self._channels(body, ABSOLUTE) & _CLAMPED,
        )
        self._jump_here(place, bytecode.LoopOp, "exit")
        return spare


def _aims(plan: Plan, was_aimed: bool) -> bool:
    """Whether, as a plan ends, the entity has been given its angle at that very instant."""
    if not isinstance(plan, Track):
        return was_aimed and isinstance(plan, Beat) and plan.op != bytecode.WAIT
    if plan.channel == ANGLE and plan.duration is not None and for_all(plan.duration == 0):
        return was_aimed or bool(plan.flags & ABSOLUTE)
    return plan.behaviour == AIM


def _sets_heading(plan: Plan) -> bool:
    """Whether a plan starts with a facing path that is sure to move, so that the heading before it is moot."""
    if isinstance(plan, Chain):
        return bool(plan.parts) and _sets_heading(plan.parts[0])
    if not isinstance(plan, Track) or plan.behaviour or plan.flags & (FACE | ABSOLUTE) != FACE or not plan.curve.smooth:
        return False
    a, b, c, d, _, _ = plan.matrix or (1, 0, 0, 1, 0, 0)
    with np.errstate(all="ignore"):
        pace = plan.curve.shape(Fields(x=0.0, y=0.0), *map(np.asarray, plan.operands)).pace
    return for_all((pace > 1e-20) & (plan.count > 0) & (a * d != b * c))


def _width(plan: Plan) -> int:
    """How many fibers a plan needs."""
    widths = list(map(_width, plans.parts_of(plan)))
    return sum(widths) if isinstance(plan, Fork | Race) else max(widths, default=1)
