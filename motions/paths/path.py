"""`Path`: what all motions along a curve share."""

import threading
from typing import Any, TypedDict

import numpy as np

from shoal.kernels.commands.upkeep import measure_lengths
from shoal.kernels.evaluate.curves import Curve
from shoal.kernels.jit import containers
from shoal.kernels.jit.compiler import prepare
from shoal.kernels.math.lookup import Knot
from shoal.kernels.storage import records
from shoal.kernels.timeline import bytecode
from shoal.kernels.world import Cursor
from shoal.motions.compile import plans
from shoal.motions.compile.plans import Track
from shoal.motions.compile.programs import Program
from shoal.motions.motion import Motion
from shoal.motions.traits import Traits
from shoal.motions.values import checks, tables
from shoal.motions.values.checks import Floats, Number, NumberLike, Point
from shoal.motions.values.tables import Table

MOST_TURNS = 100_000
MOST_MEASURED_TURNS = 1e4
"""A periodic curve is measured turn by turn, for `even`, `speed` and `length`."""
_KNOT_NUMBERS = len(Knot.layout.fields)


class PathOptions(TypedDict, total=False):
    """The keywords that every path takes; see `Path`."""

    face: bool
    even: bool
    absolute: bool
    speed: NumberLike | None
    lane: NumberLike | None


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.cursor = Cursor.new()


_scratch = _Scratch()


class Path(Motion):
    """A motion along a curve, lasting `d` seconds.

    `face` turns the entity along its direction of travel. `even` keeps its speed constant. With
    `absolute`, points are world points, not offsets from the entity. `speed`, with `d=None`, sets the
    duration from the length, and implies `even`. `lane` is how far to the left of the curve the entity rides.
    """

    _curve: type[Curve]
    _operands: tuple[Any, ...]
    _absolute = False  # whether it has world points, and so is a To-motion
    _anchored = False  # whether, though absolute, its shape is the same wherever the entity is
    _always_even = False
    _outcome = plans.SETS
    _turns: Number = 0.0
    _entry: Point | None = None
    _timing: Table | None = None  # its own map from time to the curve's progress, unless it is even
    _checked = False
    _measured: tuple[Number, Table | None, tuple[Any, ...]] | None = None

    def __init__(
        self,
        d: NumberLike | None,
        arguments: dict[str, Any],
        *,
        face: bool = False,
        even: bool = False,
        absolute: bool = False,
        speed: NumberLike | None = None,
        lane: NumberLike | None = None,
    ) -> None:
        if (d is None) == (speed is None):
            raise ValueError("give a path either a duration d, or d=None and speed=")
        options: dict[str, Any] = {}
        for name, given in ("face", face), ("even", even), ("absolute", absolute):
            if given is not False and checks.flag(name, given):
                options[name] = True
        if speed is not None:
            options["speed"] = checks.positive("speed", speed)
        if lane is not None:
            options["lane"] = checks.number("lane", lane)
        duration = None if d is None else checks.number("the duration d", d, 0)
        self._arguments = {"d": duration, **arguments, **options}
        self._duration, self._arrays = duration, checks.members(self._arguments)
        self._absolute = "absolute" in options
        self._build(arguments)
        if self._absolute:
            self._traits = Traits(takes=True, placed=True, one_way=type(self).__name__ + " to world points")
        self._even = "even" in options or speed is not None or self._always_even
        if self._even:
            self._check_measurable()
        if speed is not None and not self._depends_on_start():
            self._duration = self.length / options["speed"]

    def _build(self, arguments: dict[str, Any]) -> None:
        """Set `_curve` and `_operands`, and whatever else differs, from the checked arguments."""
        raise NotImplementedError

    def _depends_on_start(self) -> bool:
        return self._absolute and not self._anchored

    def _varies(self) -> bool:
        return any(isinstance(o, np.ndarray) or (isinstance(o, Table) and o.each) for o in self._operands)

    def _check_measurable(self) -> None:
        if not self._curve.uniform and checks.sizes(self._turns)[1] > MOST_MEASURED_TURNS:
            raise ValueError(
                f"a path can be measured over at most {MOST_MEASURED_TURNS:,.0f} turns; repeat a shorter one with *"
            )

    def _measure(self) -> tuple[Number, Table | None, tuple[Any, ...]]:
        """The length; and if all members can share them, the table and operands that give an even pace."""
        if self._measured is None:
            self._check_measurable()
            prepare()
            cursor, uniform = _scratch.cursor, self._curve.uniform
            each = self._varies()
            flags = records.MARGINS * (self._curve.periodic and not each)
            program = Program(Track(self._curve, records.POSITION, flags, 0.0, 0.0, self._operands), {})
            lengths = np.empty(self._arrays[0] if each and self._arrays else 1)
            measure_lengths(cursor, program.address + bytecode.START, len(lengths), uniform, lengths)
            table, operands, knots = None, self._operands, containers.contents(cursor.evaluate.knots, Knot.layout.size)
            if not each and not uniform:
                table, operands = self._evened(np.frombuffer(knots).reshape(-1, _KNOT_NUMBERS), lengths[0])
            self._measured = checks.frozen(lengths if each else lengths[0]), table, operands
        return self._measured

    def _evened(self, knots: Floats, length: float) -> tuple[Table | None, tuple[Any, ...]]:
        return tables.lookup_table(knots), self._operands

    @property
    def length(self) -> Any:
        """The curve's length: a float, an array of them, or None if it depends on where the entity is."""
        return None if self._depends_on_start() else self._measure()[0]

    def _plan(self) -> Track:
        given, curve, table, operands = self._arguments, self._curve, self._timing, self._operands
        flags = records.PATH | records.FACE * ("face" in given) | records.MAY_FAIL * self._checked
        flags |= plans.turn_flags(self._turns)
        if self._even and not curve.uniform:
            shared = not self._depends_on_start() and not self._varies()
            table, operands = self._measure()[1:] if shared else (None, operands)
            flags |= records.NUDGED if shared else records.NUDGED | records.OWN_TABLE
        if not curve.smooth:
            flags |= records.NUDGED
        seconds, lane = self._duration, given.get("lane")
        if seconds is None:
            flags, seconds = flags | records.BY_LENGTH, 1 / given["speed"]
        return Track(
            curve,
            records.POSITION,
            flags | records.ABSOLUTE * self._absolute,
            self._duration,
            seconds,
            operands,
            lateral=lane,
            table=table,
            entry=self._entry,
            outcome=self._outcome if lane is None or self._anchored else plans.DEPENDS,
            memory=object(),
            source=self if self._checked else None,
        )

    def _failure(self) -> Exception:
        """The error to raise when the curve has given no finite point."""
        return ValueError(f"{self!r} gave a point that is not finite")
