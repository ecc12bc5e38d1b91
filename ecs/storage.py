"""A world's memory: its columns, its programs, and the records through which kernels reach them."""

import ctypes
import struct
import weakref
from array import array
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from fastrlock.rlock import FastRLock
from numpy.typing import NDArray

from shoal.kernels import commands, layout
from shoal.kernels.jit import containers
from shoal.kernels.jit.compiler import prepare
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.rows import NO_ROW, find_rows
from shoal.motions.compile.kinds import WAITS
from shoal.motions.compile.programs import CALLS_PYTHON, Program
from shoal.motions.motion import Motion
from shoal.motions.values.spelling import unknown_name

MAX_ENTITIES = 50_000_000
MAX_ADDED_COLUMNS = layout.TARGETS - layout.FIRST_ADDED
MAX_CLOCKS = 10_000

Ids = NDArray[np.int64]


class ColumnSpec(NamedTuple):
    """A column's place among the kernels' columns, its default, and the range it is clamped to."""

    place: int
    default: float
    low: float = -layout.LARGEST
    high: float = layout.LARGEST


BUILT_IN = {
    "x": ColumnSpec(2 * layout.POSITION, 0),
    "y": ColumnSpec(2 * layout.POSITION + 1, 0),
    "angle": ColumnSpec(2 * layout.ANGLE, 0),
    "scale_x": ColumnSpec(2 * layout.SCALE, 1),
    "scale_y": ColumnSpec(2 * layout.SCALE + 1, 1),
    "alpha": ColumnSpec(2 * layout.ALPHA, 255, 0, 255),
    "red": ColumnSpec(2 * layout.RED_GREEN, 255, 0, 255),
    "green": ColumnSpec(2 * layout.RED_GREEN + 1, 255, 0, 255),
    "blue": ColumnSpec(2 * layout.BLUE, 255, 0, 255),
    "visible": ColumnSpec(2 * layout.VISIBLE, 1, 0, 1),
    "forward": ColumnSpec(2 * layout.FORWARD, 0),
}
COMPOUND = {"scale": ("scale_x", "scale_y"), "color": ("red", "green", "blue")}
"""Names that stand for several columns."""

BATCH_WORDS = len(layout.Batch.layout.fields)
LIVE, PROGRAM, SERIAL, _, HELD, _ = range(BATCH_WORDS)
_BATCH_SIZE, _write_batch = layout.Batch.layout.size, struct.Struct(f"{BATCH_WORDS}q").pack_into


class Storage:
    """A column's arrays exist only once something has used it, so an entity pays for what its game does.

    Ctrl-C can come at any call or loop. So what kernels point at is built aside, and put in place by plain assignments.
    """

    store: Any
    specs: dict[str, ColumnSpec]
    arrays: dict[Any, NDArray[Any]]
    """`ids`, `heads`, `phases` and perhaps `marks`. Also, under a column's place, its values, and under that number
    negated less one, its bases."""
    capacity: int
    targets: int
    guard: Callable[[Sequence[object]], None]
    """Told of paths that call Python, before they are played; see `gates`."""

    def __init__(self, state: Any) -> None:
        """It comes to own the kernels' `state`, and has no arrays until `publish`."""
        prepare()
        self.lock: Any = FastRLock()
        self.plain_lock = self.lock
        self.python_paths = weakref.WeakSet[object]()
        self.clocks: dict[str, int] = {}
        self.batches = array("q")
        """The words of each `layout.Batch`."""
        self.started: list[Any] = []
        """The motion of each batch, which keeps its program alive."""
        self.free_batches: list[int] = []
        self.batch_serial = 0
        self.records: dict[int, Any] = {}
        """Plain data that others, such as scene players, keep here. A snapshot takes `copy.copy` of each."""
        self.state, self._owned = state, [state]
        shared = {"state": ctypes.addressof(state), "waits": ctypes.addressof(WAITS)}
        self._cursor, self.crew = layout.Cursor.new(**shared), layout.Crew.new(**shared)
        self._cursor.log, self._cursor.job.finite = ctypes.addressof(state.log), state.finite
        self.crew.errand, self._cursor.crew = ctypes.addressof(self._cursor.errand), ctypes.addressof(self.crew)
        self.cursor: Any = ctypes.addressof(self._cursor)
        self.release = weakref.finalize(self, _release, self._owned, self._cursor)
        self.release.atexit = False

    @classmethod
    def empty(cls, finite: bool) -> "Storage":
        """A new world's."""
        storage = cls(layout.State.new(finite=finite))
        commands.add_clocks(storage.cursor, layout.WORLD_CLOCK + 1)
        storage.specs = BUILT_IN
        storage.arrays = {"ids": np.zeros(1, np.int64), "heads": np.zeros(1, np.int32), "phases": np.zeros(1, np.int8)}
        storage.use(1 << layout.POSITION | 1 << layout.ANGLE)
        return storage

    def swap(self, other: "Storage") -> None:
        """Take over all that another holds, at one stroke. It gets the old state, to `release`."""
        cursor, theirs = self._cursor, other._cursor
        self.started, other.started = other.started, self.started  # letting go of motions here could run any code
        self.state, self._owned[0], other._owned[0] = other.state, other.state, self.state
        self.store, self.arrays, self.specs, self.clocks = other.store, other.arrays, other.specs, other.clocks
        self.batches, self.free_batches, self.batch_serial = other.batches, other.free_batches, other.batch_serial
        self.capacity, self.targets, self.records = other.capacity, other.targets, other.records
        cursor.state = self.crew.state = theirs.state
        cursor.store = self.crew.store = theirs.store
        cursor.log, cursor.job.finite = theirs.log, theirs.job.finite

    def publish(self, arrays: dict[Any, NDArray[Any]], specs: dict[str, ColumnSpec]) -> None:
        """Have these arrays and columns, and tell the kernels where they are."""
        store = layout.Store.new(capacity=len(arrays["ids"]) - 1, batches=self.batches.buffer_info()[0])
        store.ids, store.heads, store.phases = (arrays[name].ctypes.data for name in ("ids", "heads", "phases"))
        store.marks = arrays["marks"].ctypes.data if "marks" in arrays else 0
        for place, default, low, high in specs.values():
            column = store.columns[place]
            column.default, column.low, column.high, column.changed = default, low, high, 1
            if place in arrays:
                column.values, column.bases = arrays[place].ctypes.data, arrays[~place].ctypes.data
                store.targets |= 1 << (place >> 1)
        address = ctypes.addressof(store)
        self._cursor.store = self.crew.store = address
        self.store, self.arrays, self.specs = store, arrays, specs
        self.capacity, self.targets = store.capacity, store.targets

    def use(self, targets: int) -> None:
        """Make sure that the columns of these targets, a bit for each, exist."""
        arrays = dict(self.arrays)
        for place, default, _, _ in self.specs.values():
            if targets >> (place >> 1) & 1 and place not in arrays:
                arrays[~place] = np.full(len(arrays["ids"]), default, np.float64)
                arrays[place] = arrays[~place].astype(np.float32)
                if place == 2 * layout.VISIBLE:
                    arrays[place][arrays["ids"] == 0] = 0
        self.publish(arrays, self.specs)

    def make_room(self, count: int) -> None:
        """Have rows for `count` more entities."""
        needed = self.state.alive + count
        if needed > self.capacity:
            if needed > MAX_ENTITIES:
                raise ValueError(f"a world holds at most {MAX_ENTITIES:,} entities, and n would make it {needed:,}")
            spare = max(min(needed + 256, 1 << 16), self.capacity // 4)  # growing copies every array
            capacity = -(-min(needed + spare, MAX_ENTITIES) // WIDTH) * WIDTH
            arrays = {name: padded(rows[: self.state.top], capacity) for name, rows in self.arrays.items()}
            self.publish(arrays, self.specs)

    def spec(self, name: str) -> ColumnSpec:
        """A column by name."""
        if name not in self.specs:
            raise ValueError(unknown_name("column", str(name), [*self.specs, *COMPOUND]))
        return self.specs[name]

    def tween_targets(self, motion: Motion) -> dict[str, int]:
        """The target of each column that a motion tweens."""
        targets = {name: self.spec(name if name not in COMPOUND else "x").place >> 1 for name in motion._traits.columns}
        for name, target in targets.items():
            if target < layout.FIRST_ADDED and name not in ("angle", "alpha"):
                raise ValueError(f"Tween is for added columns; {name!r} is built in and has motions of its own")
        return targets

    def clock(self, name: str) -> int:
        """A named clock's number. The first use of a name makes the clock."""
        if not isinstance(name, str):
            raise TypeError(f"a clock's name must be a string, not {name!r}")
        if name not in self.clocks:
            if len(self.clocks) >= MAX_CLOCKS:
                raise ValueError(f"a world has at most {MAX_CLOCKS:,} named clocks")
            commands.add_clocks(self.cursor, len(self.clocks) + layout.WORLD_CLOCK + 2)
            self.clocks[name] = len(self.clocks) + layout.WORLD_CLOCK + 1
        return self.clocks[name]

    def clock_record(self, number: int) -> Any:
        """The kernels' record of a clock."""
        return layout.Clock.layout.ctype.from_address(self.state.clocks.data + number * layout.Clock.layout.size)

    def program(self, motion: Motion) -> Program:
        """A motion's code for this world."""
        return motion._program(self.tween_targets(motion) if motion._traits.columns else {})

    def link(self) -> list[object]:
        """Point batches and leaves at this process's code. Gives the paths among them that call Python."""
        programs = {slot: self.program(motion) for slot, motion in enumerate(self.started) if motion is not None}
        for slot, program in programs.items():
            self.batches[slot * BATCH_WORDS + PROGRAM] = program.address
        commands.relink(self.cursor)
        return [path for program in programs.values() for path in program.python_paths()]

    def open_batch(self, motion: Motion, clock: int) -> int:
        """A slot for one call of `do`, with one use counted, which `commands.start` gives back."""
        program = motion._code or self.program(motion)
        if program.targets & ~self.targets:
            if program.targets & ~(self.targets | CALLS_PYTHON):
                self.use(program.targets)
            if program.targets & CALLS_PYTHON:
                self.guard(program.python_paths())
        if not self.free_batches:
            count, more = len(self.started), len(self.started) + 16
            batches = self.batches + array("q", bytes(more * _BATCH_SIZE))
            self.batches, self.store.batches = batches, batches.buffer_info()[0]
            self.started += [None] * more
            self.free_batches = list(range(count + more - 1, count - 1, -1))
        slot = self.free_batches.pop()
        self.batch_serial = serial = self.batch_serial + 1
        _write_batch(self.batches, slot * _BATCH_SIZE, 1, program.address, serial, clock, 1, program.size)
        self.started[slot] = motion
        return slot

    def rows(self, ids: Ids) -> Ids:
        """The rows of some ids; NO_ROW for the dead."""
        rows = np.empty(len(ids), np.int64)
        find_rows(self.cursor, ids, len(ids), rows)
        return rows

    def alive(self, ids: Ids) -> NDArray[Any]:
        """Which of some ids are living entities."""
        return np.asarray(self.rows(ids) != NO_ROW)

    def marks(self) -> Ids:
        """A number for each row that the world's host may use. Snapshots keep them, and they move with the rows."""
        if "marks" not in self.arrays:
            self.publish(self.arrays | {"marks": np.zeros_like(self.arrays["ids"])}, self.specs)
        return self.arrays["marks"]


def _release(states: list[Any], cursor: Any) -> None:
    containers.release(layout.State, states[0])
    containers.release(layout.Cursor, cursor)


def padded(rows: NDArray[Any], capacity: int) -> NDArray[Any]:
    """A copy with room for `capacity` rows and the spare one."""
    grown = np.zeros(capacity + 1, rows.dtype)
    grown[: len(rows)] = rows
    return grown
