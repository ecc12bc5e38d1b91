"""Assembling a plan into the bytes that the interpreter runs."""

import ctypes
import functools
import math
import struct
from array import array
from collections.abc import Callable, Mapping
from typing import Any, cast

import numpy as np

from shoal.kernels import layout
from shoal.kernels.curves import Fields
from shoal.kernels.jit.compiler import compiled_of
from shoal.kernels.layout import ABSOLUTE, FACE, LOOPING, OWN_RULER
from shoal.kernels.operands import interleave, operand_for
from shoal.motions.compile import plans
from shoal.motions.compile.kinds import kind_of
from shoal.motions.compile.lines import Line, Ramp
from shoal.motions.compile.plans import Beat, Chain, Fork, Loop, Plan, Stroke
from shoal.motions.values.checks import BIGGEST, Number, for_all
from shoal.motions.values.tables import Table

_HEAD = struct.Struct("<q8i")
_FIELDS = struct.Struct("<2h3iq")
END = _FIELDS.pack(layout.END, 1, _FIELDS.size + 16, 0, 0, 0) + bytes(16)
"""The last instruction of every program."""
OPENING = layout.START + _FIELDS.size
"""Bytes before the first instruction's operands."""
_operand_for, _as_array = compiled_of(operand_for), np.asarray
_CLAMPED = 1 << layout.ALPHA | 1 << layout.RED_GREEN | 1 << layout.BLUE
_FLOAT = np.dtype(np.float64)
_TOO_EXTREME = "the motion's durations, rates and matrices combine to numbers too large or too small to work with"


@functools.lru_cache(maxsize=256)
def _head(targets: int, fibers: int, faces: bool, takes: bool, loops: bool, factors: int, registers: int) -> bytes:
    """A `layout.Program`, which says where the parts of a run's record are."""
    size, offsets = layout.RUN_SIZE + fibers * layout.FIBER_SIZE, []
    for room in (
        8 * takes,
        8 * fibers * loops,
        16 * factors,
        targets.bit_count() * (32 if takes else 16),
        8 * registers,
    ):
        offsets.append(size if room else 0)
        size += room
    return _HEAD.pack(targets, size, fibers, faces, *offsets)


def is_counted(stroke: Stroke) -> bool:
    """Whether a stroke has to count its passes."""
    return bool(stroke.flags & LOOPING) and (not isinstance(stroke.count, float) or stroke.count != math.inf)


def spell(stroke: Stroke) -> tuple[tuple[bool, ...], tuple[int, ...], list[Any]]:
    """A stroke's extras and stages, as `kind_of` takes them, and all its operands."""
    operands, matrix, stages = [stroke.seconds, stroke.count, *stroke.operands], stroke.matrix, stroke.stages
    laned, ruled = stroke.lane is not None, bool(stroke.ruler or stroke.flags & OWN_RULER)
    if matrix:
        if not all(for_all(abs(entry) <= BIGGEST) for entry in matrix):
            raise ValueError(_TOO_EXTREME)
        operands += matrix
    if laned:
        operands.append(stroke.lane)
    if stroke.factor:
        operands += stroke.factor
    if ruled:
        operands.append(stroke.ruler or 0.0)
    codes: tuple[int, ...] = ()
    for code, given in stages:
        codes += (code,)
        operands += given
    return (matrix is not None, laned, stroke.factor is not None, ruled), codes, operands


def pack(operands: list[Any], kept: list[object]) -> "array[float]":
    """Operands as `layout.Instruction` holds them. What they point at is added to `kept`."""
    for i, value in enumerate(operands):
        if type(value) is not float:
            if type(value) is Table:
                kept.append(value)
                value = value.addresses()
            value = _as_array(value, _FLOAT, "C")
            if value.size != 1:  # an array of one serves every member
                kept.append(value)
                operands[i] = operand = _operand_for.call(value, len(value))
                if operand:
                    continue
                raise ValueError(_TOO_EXTREME)
            operands[i] = value = value.item()
        if value != value:
            raise ValueError(_TOO_EXTREME)
    return array("d", operands)


class Assembler:
    """Writes the `code` of a `Program`."""

    def __init__(self, plan: Plan, columns: Mapping[str, int], kept: list[object]) -> None:
        self.code, self.targets = bytearray(layout.START), 0
        self.calls: list[Callable[[Any], object]] = []
        self.sources: dict[int, Any] = {}
        self._columns, self._kept = columns, kept
        self._memories: dict[object, int] = {}
        self._gains: dict[object, int] = {}
        self._registers = 0
        self._contested = 0  # the targets that a branch beside the present one moves
        self._fought = 0  # those on which both have To-motions
        self._takes = self._loops = self._faces = False
        fibers = self._add(plan, 0, 1)
        if self._faces and not isinstance(plan, Stroke):
            self.targets |= 1 << layout.ANGLE
        factors = (self.targets >> layout.SCALE & 1) + len(self._gains)
        self.code += END
        self.code[: layout.START] = _head(
            self.targets, fibers, self._faces, self._takes, self._loops, factors, self._registers
        )
        self.size: int = _HEAD.unpack_from(self.code)[1]

    def _operands(self, operands: list[Any]) -> tuple[Any, int]:
        """`pack`, and how many numbers lie between one member's and the next's."""
        kept: list[Any] = []
        code = pack(operands, kept)
        arrays = [item for item in kept if type(item) is not Table]
        if len(arrays) < 2 or not (self.targets or self._loops):
            self._kept += kept
            return code, 1
        # Members come to a later step one by one, and then should find all their numbers in one place.
        table = np.empty((len(arrays[0]), len(arrays)))
        interleave(table, *table.shape, code, len(code))
        self._kept += table, *(item for item in kept if type(item) is Table)
        return code, len(arrays)

    def _emit(self, op: int, register: int = 0, jump: int = 0, key: int = 0, operands: list[Any] | None = None) -> int:
        """Add an instruction, whose first two operands are its duration and count, and give its place."""
        place, (code, stride) = len(self.code), self._operands(operands or [0.0, 0.0])
        self.code += _FIELDS.pack(op, stride, _FIELDS.size + 8 * len(code), register, jump, key)
        self.code += code
        return place

    def _jump_here(self, place: int) -> None:
        struct.pack_into("<i", self.code, place + layout.Instruction.layout.fields["jump"].offset, len(self.code))

    def _reserve(self, count: int) -> int:
        self._registers += count
        return self._registers - count

    def _add(self, plan: Plan, fiber: int, spare: int, then: Plan | None = None) -> int:
        """Add a plan for a fiber to play. It may use fibers from `spare` on; gives the first it left free.

        `then` is what the fiber is sure to play next.
        """
        if isinstance(plan, Stroke):
            self._add_stroke(plan, None if plan.flags & LOOPING else then)
        elif isinstance(plan, Chain):
            steps = zip(plan.parts, [*plan.parts[1:], then], strict=False)
            return max((self._add(part, fiber, spare, after) for part, after in steps), default=spare)
        elif isinstance(plan, Fork):
            return self._add_fork(plan, fiber, spare)
        elif isinstance(plan, Loop):
            return self._add_loop(plan, fiber, spare)
        elif plan.op == layout.CALL:
            self._emit(layout.CALL, jump=len(self.calls))
            self.calls.append(plan.payload)
        else:
            self._emit(plan.op, key=plan.payload or 0, operands=[plan.duration, 0.0])
        return spare

    def _target(self, stroke: Stroke) -> int:
        return self._columns[stroke.target] if isinstance(stroke.target, str) else stroke.target

    def _targets(self, plan: Plan, flags: int = 0) -> int:
        """A bit for each target of a plan's strokes that have some flags."""
        strokes = (leaf for leaf in plans.leaves(plan) if isinstance(leaf, Stroke) and leaf.flags & flags == flags)
        return sum({1 << self._target(stroke) for stroke in strokes})

    def _add_stroke(self, stroke: Stroke, then: Plan | None = None) -> None:
        flags, target, register = stroke.flags, self._target(stroke), -1
        extras, stages, operands = spell(stroke)
        if stroke.entry:
            self._add_stroke(Stroke(Line, target, 0, 0.0, 0.0, stroke.entry, matrix=stroke.matrix))
        if flags & ABSOLUTE:
            if stroke.memory not in self._memories:
                self._memories[stroke.memory] = self._reserve(3)
            register, self._takes = self._memories[stroke.memory], True
            if target == layout.SCALE and stroke.paired:
                flags |= layout.GAINS
                operands[1] = float(self._gains.setdefault(stroke.memory, len(self._gains) + 1))
        elif is_counted(stroke):
            register = self._reserve(1)
        kind = ctypes.addressof(kind_of(cast(Any, stroke.curve), target, flags, extras, stages))
        place = self._emit(layout.LEAF, register, bool(flags & FACE and then and _sets_heading(then)), kind, operands)
        self.targets |= 1 << target
        self._faces |= bool(flags & FACE)
        if stroke.source is not None:
            self.sources[place] = stroke.source

    def _add_fork(self, plan: Fork, fiber: int, spare: int) -> int:
        """The fiber plays the first branch itself. Earlier branches get lower fibers, which go first."""
        first = child = spare + _width(plan.parts[0]) - 1
        outer, moved, taken = (self._contested, self._fought), 0, 0
        for part in plan.parts if not all(isinstance(part, Stroke | Beat) for part in plan.parts) else ():
            moves, takes = self._targets(part), self._targets(part, ABSOLUTE)
            self._contested, self._fought = self._contested | moved & moves, self._fought | taken & takes
            moved, taken = moved | moves, taken | takes
        for part in plan.parts[1:]:
            place = self._emit(layout.FORK, child)
            child = self._add(part, child, child + 1)
            self._emit(layout.END, fiber)
            self._jump_here(place)
        self._add(plan.parts[0], fiber, spare)
        self._emit(layout.JOIN, first, child)
        self._contested, self._fought = outer
        return child

    def _endless_body(self, body: Plan) -> Plan:
        """The body of an endless loop, as one stroke that needs no boundaries if it can be; see `kernels.coasting`."""
        stroke = plans.swing(body) or body
        if not isinstance(stroke, Stroke) or not issubclass(stroke.curve, Ramp):
            return body
        target = self._target(stroke)
        if not stroke.flags & ABSOLUTE:
            return stroke
        if target in (layout.ANGLE, layout.VISIBLE) or self._contested >> target & 1:
            return body
        return stroke._replace(flags=stroke.flags | layout.COASTS)

    def _add_loop(self, plan: Loop, fiber: int, spare: int) -> int:
        endless = for_all(plan.count == np.inf)
        played = self._endless_body(plan.body) if endless else plan.body
        if isinstance(played, Stroke) and played.flags & (layout.FOLDED | ABSOLUTE) == layout.FOLDED:
            return self._add(plans.loop(played, math.inf), fiber, spare)
        register, self._loops = self._reserve(2), True
        place = self._emit(layout.LOOP, register, operands=[0.0, plan.count])
        body = len(self.code)
        spare = self._add(played, fiber, spare, played if endless else None)
        skip, taken = layout.SKIP_ALWAYS, 0
        for leaf in plans.leaves(plan.body):
            if isinstance(leaf, Beat):
                limit = {layout.WAIT: layout.SKIP_ALWAYS, layout.REMOVE: layout.SKIP_NEVER}
                skip = min(skip, limit.get(leaf.op, layout.SKIP_MUTED))
            elif leaf.flags & ABSOLUTE and not leaf.paired:
                skip = layout.SKIP_NEVER if leaf.outcome == plans.DEPENDS else skip
                taken |= (leaf.outcome == plans.SETS) << self._target(leaf)
        takes = self._targets(plan.body, ABSOLUTE)
        clamped = takes & _CLAMPED
        tangled = bool(takes & self._fought or clamped & self._contested)
        period: Number = -1.0 if plan.body.duration is None else plan.body.duration
        self._emit(
            layout.AGAIN, register, body, taken, [period, plan.count, float(skip), float(tangled), float(clamped)]
        )
        self._jump_here(place)
        return spare


def _sets_heading(plan: Plan) -> bool:
    """Whether a plan starts with a facing path that is sure to move, so that the heading before it is moot."""
    if isinstance(plan, Chain):
        return bool(plan.parts) and _sets_heading(plan.parts[0])
    if not isinstance(plan, Stroke) or plan.flags & (FACE | ABSOLUTE) != FACE or not plan.curve.smooth:
        return False
    a, b, c, d, _, _ = plan.matrix or (1, 0, 0, 1, 0, 0)
    with np.errstate(all="ignore"):
        pace = plan.curve.shape(Fields(x=0.0, y=0.0), *map(np.asarray, plan.operands)).pace
    return for_all((pace > 1e-20) & (plan.count > 0) & (a * d != b * c))


def _width(plan: Plan) -> int:
    """How many fibers a plan needs."""
    if isinstance(plan, Fork):
        return sum(map(_width, plan.parts))
    if isinstance(plan, Chain):
        return max(map(_width, plan.parts), default=1)
    return _width(plan.body) if isinstance(plan, Loop) else 1
