"""Where the named numbers of a run's progress lie in its transcript; see `kernels.commands.saving`.

This is the only part of saves that knows how a run is laid out. A *step* is one instruction of a program, counted from
0, and a *branch* is a fiber.
"""

import functools
import math
import struct
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.saves.entities import LATEST
from shoal.ecs.saves.reactions import STATES
from shoal.kernels.commands.saving import PLAYS, TRACK_NUMBERS
from shoal.kernels.jit.structs import Struct
from shoal.kernels.storage import records
from shoal.kernels.storage.records import FIBER_SIZE, RUN_SIZE, Fiber, Run
from shoal.kernels.timeline import bytecode
from shoal.kernels.timeline.bytecode import Passes, Recall, SpringRecall, YoyoRecall
from shoal.motions.compile.programs import Program

_VAST, _HUGE = 1e201, 3e38
_head_of = struct.Struct("h2xi").unpack_from


def _offset(record: type[Struct], field: str) -> int:
    return record.layout.fields[field].offset


def _reader(record: type[Struct], *names: str) -> Any:
    """A function that takes some fields, which must be in their order, from a record's bytes."""
    form, end = "=", 0
    for name in names:
        dtype = record.dtype()[name]
        form, end = (
            f"{form}{_offset(record, name) - end}x{dtype.char.replace('l', 'q')}",
            _offset(record, name) + dtype.itemsize,
        )
    return struct.Struct(form).unpack_from


_track = _reader(bytecode.TrackOp, "kind", "memory", "count")
_STRUCTURE = {
    bytecode.FORK: _reader(bytecode.ForkOp, "fiber", "resume"),
    bytecode.JOIN: _reader(bytecode.JoinOp, "first", "last"),
    bytecode.CANCEL: _reader(bytecode.CancelOp, "first", "last"),
    bytecode.LOOP: _reader(bytecode.LoopOp, "memory"),
    bytecode.FIRE: _reader(bytecode.FireOp, "memory"),
    bytecode.ORIENT: _reader(bytecode.OrientOp, "memory"),
}

Structure = tuple[bytes, tuple[tuple[int, ...], ...]]
"""A program less its operands: its head; and each instruction's op, its place and a few of its fields."""


def structure_of(program: Program) -> Structure:
    code, place = program.code, bytecode.START
    steps: list[tuple[int, ...]] = []
    while place < len(code):
        op, size = _head_of(code, place)
        if op in (bytecode.TRACK, bytecode.REACT):
            kind, memory, count = _track(code, place)
            steps.append((op, place, kind, memory, count != math.inf))
        else:
            steps.append((op, place, *_STRUCTURE[op](code, place)) if op in _STRUCTURE else (op, place))
        place += size
    return code[: bytecode.START].tobytes(), tuple(steps)


class Field(NamedTuple):
    """Numbers that each run has."""

    dtype: Any
    offsets: NDArray[np.int64]  # in bytes; its shape is that of one run's numbers
    low: float
    high: float


def _field(dtype: Any, offsets: Any, low: float, high: float) -> Field:
    return Field(dtype, np.array(offsets, np.int64), low, high)


def _pairs(starts: Iterable[int], high: float) -> Field:
    return _field(np.float64, [(start, start + 8) for start in starts], -high, high)


def _course_numbers(kind: Any) -> int:
    return int(kind.narrows - records.TRACK_PLANES + 1) if kind.curve else 0


class Outline:
    """What the runs of programs with one structure have in common.

    Attributes:
        places: By step, where its instruction is.
        rules: By step: its branch; the branch that started that, or -1; and the first and last steps at which that one
            can be meanwhile.
        states: For each step with a behaviour, its branch and where each number of that behaviour's state is.
        silenced: For each column that To-motions move, by name: the offset of a word, and a bit in it.
    """

    def __init__(self, structure: Structure, columns: tuple[tuple[str, int], ...]) -> None:
        head, self._steps = bytecode.Program.layout.ctype.from_buffer_copy(structure[0]), structure[1]
        self.branches, self.ops = head.fibers, np.array([step[0] for step in self._steps])
        self.places = np.array([step[1] for step in self._steps])
        self.rules = self._rules()
        self._kinds = {
            index: records.Kind.layout.ctype.from_address(step[2])
            for index, step in enumerate(self._steps)
            if step[0] in (bytecode.TRACK, bytecode.REACT)
        }
        reactions = {index: kind for index, kind in self._kinds.items() if kind.behaviour}
        self.width = TRACK_NUMBERS + max(
            (kind.wides - kind.parameters + _course_numbers(kind) for kind in reactions.values()), default=0
        )
        self.size = head.run_size + 8 * self.width * self.branches
        self.fibers = RUN_SIZE + FIBER_SIZE * np.arange(self.branches)
        self.tracks = head.run_size + 8 * self.width * np.arange(self.branches)
        self.states = {index: self._state(index, kind) for index, kind in reactions.items()}
        self.silenced = {
            name: (head.silenced + 8 * (place & 1), place >> 1)
            for name, place in columns
            if (head.takes[0] | head.takes[1]) >> (place >> 1) & 1
        }
        fields = self._progress(head) | self._totals(head, columns) | self._memory(head.memory)
        self.fields = {name: field for name, field in fields.items() if field.offsets.size}

    def _rules(self) -> NDArray[np.int64]:
        numbers = {step[1]: index for index, step in enumerate(self._steps)}
        stack: list[tuple[list[int], int, list[list[int]]]] = [([0, -1, 0, 0], len(numbers), [])]
        rules = []  # a branch's steps share one list, whose last item is filled in when the branch is joined
        for index, (op, _, *given) in enumerate(self._steps):
            if stack[-1][1] == index:
                stack.pop()
            rule, _, started = stack[-1]
            rules.append(rule)
            if op == bytecode.FORK:
                started.append([given[0], rule[0], numbers[given[1]], -1])
                stack.append((started[-1], numbers[given[1]], []))
            elif op in (bytecode.JOIN, bytecode.CANCEL):
                while started and given[0] <= started[-1][0] < given[1]:
                    started.pop()[3] = index
        return np.array(rules)

    def _state(self, step: int, kind: Any) -> tuple[int, dict[str, Field]]:
        branch, (record, ranges) = self.rules[step, 0], STATES.get(kind.behaviour, (Struct, {}))
        start, fields = self.tracks[branch] + 8 * TRACK_NUMBERS, {}
        for name, (low, high) in ranges.items():
            offset = start + 8 * list(record.layout.fields).index(name)
            fields[name] = _field(np.dtype(record.layout.fields[name].layout.ctype), offset, low, high)
        if kind.curve:
            first = start + 8 * (kind.wides - kind.parameters)
            fields["course"] = _field(np.float64, first + 8 * np.arange(_course_numbers(kind)), -_HUGE, _HUGE)
        return branch, fields

    def _progress(self, head: Any) -> dict[str, Field]:
        return {
            "member": _field(np.int32, _offset(Run, "member"), 0, (1 << 31) - 1),
            "epoch": _field(np.float64, _offset(Run, "epoch"), -LATEST, LATEST),
            "speed": _field(np.float64, _offset(Run, "speed"), 1e-12, 1e9),
            "halted": _field(np.int16, _offset(Run, "clock"), 0, records.FIRST_NAMED_CLOCK - 1),
            "step": _field(np.int32, self.fibers + _offset(Fiber, "pc"), -1, len(self._steps) - 1),
            "doing": _field(np.int16, self.fibers + _offset(Fiber, "pool"), 0, PLAYS),
            "until": _field(np.float64, self.fibers + _offset(Fiber, "time"), -LATEST, math.inf),
            "rate": _field(np.float64, self.tracks, 0, LATEST),
            "ramp_end": _pairs(self.tracks + 8, _HUGE),
            "ramp_change": _pairs(self.tracks + 24, _HUGE),
            "quiet": _field(
                np.float64, range(head.quiet, head.quiet + 8 * self.branches * bool(head.quiet), 8), -_VAST, math.inf
            ),
            "origin": _field(np.float64, range(head.origin, head.origin + 24 * bool(head.origin), 8), -_HUGE, _HUGE),
            "start_scale": _pairs([head.start_scale] if head.start_scale else [], _VAST),
            "gains": _pairs(range(head.factors, head.totals, 16) if head.factors else [], _VAST),
        }

    def _totals(self, head: Any, columns: tuple[tuple[str, int], ...]) -> dict[str, Field]:
        fields = {}
        for name, place in columns:
            if head.channels >> (place >> 1) & 1:
                before = (head.channels & (1 << (place >> 1)) - 1).bit_count()
                start = head.totals + before * (32 if head.silenced else 16) + 8 * (place & 1)
                fields[f"added.{name}"] = _field(
                    np.float64, [start, start + 16][: 1 + bool(head.silenced)], -_VAST, _VAST
                )
        return fields

    def _memory(self, start: int) -> dict[str, Field]:
        found: dict[str, dict[int, None]] = {name: {} for name in ("to", "yoyo", "spring", "oriented", "fire", "loop")}
        for index, (op, _, *given) in enumerate(self._steps):
            flags = self._kinds[index].flags if index in self._kinds else 0
            if flags & records.ABSOLUTE:
                found["to"][start + given[1]] = None
            if flags & records.IN_YOYO:
                found["yoyo"][start + given[1]] = None
            if flags & records.KEEPS_SPEED:
                found["spring"][start + given[1]] = None
            if flags & records.LOOPING and given[2]:
                found["loop"][start + given[1]] = None
            if name := {bytecode.LOOP: "loop", bytecode.FIRE: "fire", bytecode.ORIENT: "oriented"}.get(op):
                found[name][start + given[0]] = None
        to, yoyo, spring, oriented, fire, loop = (np.array(list(offsets), np.int64) for offsets in found.values())
        fields = {
            "to.lost": _field(np.int32, to + _offset(Recall, "lost"), 0, records.BOTH_AXES),
            "yoyo.inherited": _pairs(yoyo + _offset(YoyoRecall, "inherited"), _HUGE),
            "yoyo.owed": _pairs(yoyo + _offset(YoyoRecall, "owed"), _HUGE),
            "spring.tangent": _pairs(spring + _offset(SpringRecall, "tangent"), _HUGE),
            "loop.played": _field(np.float64, loop + _offset(Passes, "played"), 0, 1e100),
            "fire.fired": _field(np.float64, fire + _offset(Passes, "played"), 0, 1e18),
            "loop.began": _field(np.float64, loop + _offset(Passes, "began"), -LATEST, LATEST),
        }
        for name, offsets, high in ("to", to, _HUGE), ("oriented", oriented, 1.001):
            fields[f"{name}.start"] = _pairs(offsets + _offset(Recall, "start"), high)
            fields[f"{name}.began"] = _field(np.float64, offsets + _offset(Recall, "began"), -LATEST, LATEST)
            fields[f"{name}.has_begun"] = _field(np.int32, offsets + _offset(Recall, "has_begun"), 0, 1)
        return fields


outline_of = functools.lru_cache(maxsize=256)(Outline)
