"""A world's memory: its arrays, its batches, and the records through which kernels reach them."""

import ctypes
import weakref
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
from fastrlock.rlock import FastRLock
from numpy.typing import NDArray

from shoal.ecs import gates
from shoal.ecs.batches import Batches
from shoal.ecs.specs import BUILT_IN, ColumnSpec
from shoal.kernels.commands import control, reading, upkeep, validation
from shoal.kernels.commands.sandbox import Sandbox
from shoal.kernels.jit import containers
from shoal.kernels.jit.compiler import prepare
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.limits import MOST_ENTITIES, CapacityError
from shoal.kernels.reactive.records import MOST_TAGS
from shoal.kernels.scheduler.records import WorkerPool
from shoal.kernels.storage import records
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, NO_ROW
from shoal.kernels.world import Cursor, State
from shoal.motions.compile.kinds import WAITS
from shoal.motions.compile.plans import Tag
from shoal.motions.compile.programs import Program
from shoal.motions.motion import Motion
from shoal.motions.values.columns import COMPOUND
from shoal.motions.values.spelling import nearest_name, quoted, unknown_name

MAX_CLOCKS = 10_000
_FREE_MOTION = 1 << records.VELOCITY | 1 << records.ACCELERATION | 1 << records.DRAG

Ids = NDArray[np.int64]
Result = TypeVar("Result")
_NO_ORDER: tuple[Ids, int, int] = np.empty(0, np.int64), 0, 0


class Storage:
    """A column's arrays exist only once something has used it, so an entity pays for what its game does.

    Ctrl-C can come at any call or loop. So what kernels point at is built aside, and put in place by plain assignments.
    """

    store: Any
    specs: dict[str, ColumnSpec]
    arrays: dict[Any, NDArray[Any]]
    """`ids`, `heads` and `flags`; each word, under ("word", its index); and under a column's place its values, and
    under that number negated less one its bases."""
    capacity: int
    channels: int

    def __init__(self, state: Any) -> None:
        """It comes to own the kernels' `state`, and has no arrays until `publish`."""
        prepare()
        self.lock: Any = FastRLock()
        self.plain_lock = self.lock
        """The lock without any of the `gates`."""
        self.python_paths = weakref.WeakSet[object]()
        self.is_broken = self.reports_removals = self.reports_ticks = False
        self.clocks: dict[str, int] = {}
        self.tags: dict[str, int] = {}
        self.spawn_order = _NO_ORDER
        """The last result of `order.everyone`, with the newest serial number and the number of entities then."""
        self.watches: dict[int, Any] = {}
        """See `watches.Watches`."""
        self.proxies: dict[int, Any] = {}
        """By the id of each hidden entity, what it drives; see `objects.proxies`."""
        self.batches = Batches()
        self.records: dict[int, Any] = {}
        """Plain data that others, such as scene players, keep here. A snapshot takes `copy.copy` of each."""
        self.workers, self._cursor = WorkerPool.new(), Cursor.new(waits=ctypes.addressof(WAITS))
        self.cursor: Any = ctypes.addressof(self._cursor)
        self.workers.owner, self._cursor.worker.pool = self.cursor, ctypes.addressof(self.workers)
        self._cursor.worker.job = ctypes.addressof(self.workers.job)
        self._cursor.state, self._cursor.log = ctypes.addressof(state), ctypes.addressof(state.log)
        self.state, self._cursor.block.finite = state, state.finite
        self._owned = {State: state, Cursor: self._cursor, WorkerPool: self.workers}
        self.release = weakref.finalize(self, _release, self._owned)
        self.release.atexit = False

    @classmethod
    def empty(cls, finite: bool, tick: float) -> "Storage":
        """A new world's."""
        storage = cls(State.new(finite=finite))
        storage.state.ticks.length = tick
        upkeep.add_clocks(storage.cursor, FIRST_NAMED_CLOCK)
        storage.specs = BUILT_IN
        storage.arrays = {"ids": np.zeros(0, np.int64), "heads": np.zeros(0, np.int32), "flags": np.zeros(0, np.int8)}
        storage.use(1 << records.POSITION | 1 << records.ANGLE)
        return storage

    def call(self, command: Callable[..., Result], *arguments: Any) -> Result:
        """Call a kernel that changes the world."""
        try:
            return command(self.cursor, *arguments)
        except MemoryError as error:
            self.note_failure(error)
            raise

    def note_failure(self, error: BaseException) -> None:
        """A kernel has raised. If an allocation failed, it may have left the world in any state."""
        if isinstance(error, MemoryError) and not isinstance(error, CapacityError):
            self.is_broken, self.lock = True, gates.closed(self.plain_lock)

    def guard(self, paths: Sequence[object]) -> None:
        """Keep the functions of paths that call Python out of this world, before they are played."""
        self.python_paths.update(paths)
        self.lock = gates.against_paths(self.plain_lock, self.python_paths) if self.python_paths else self.plain_lock

    def swap(self, other: "Storage") -> None:
        """Take over all that another holds, at one stroke. It gets the old state, to `release`."""
        cursor, theirs = self._cursor, other._cursor
        self.batches, other.batches = other.batches, self.batches  # letting go of motions here could run any code
        self.state, self._owned[State], other._owned[State] = other.state, other.state, self.state
        self.tags, self.watches, self.proxies, self.spawn_order = other.tags, other.watches, other.proxies, _NO_ORDER
        self.store, self.arrays, self.specs, self.clocks = other.store, other.arrays, other.specs, other.clocks
        self.capacity, self.channels, self.records, self.is_broken = (
            other.capacity,
            other.channels,
            other.records,
            False,
        )
        cursor.reactive.indexes.restores += 1
        cursor.state, cursor.store, cursor.log, cursor.block.finite = (
            theirs.state,
            theirs.store,
            theirs.log,
            theirs.block.finite,
        )

    def publish(self, arrays: dict[Any, NDArray[Any]], specs: dict[str, ColumnSpec]) -> None:
        """Have these arrays and columns, and tell the kernels where they are."""
        store = records.Store.new(
            capacity=len(arrays["ids"]),
            batches=self.batches.address,
            reports_removals=self.reports_removals,
            reports_ticks=self.reports_ticks,
        )
        store.ids, store.heads, store.flags = (arrays[name].ctypes.data for name in ("ids", "heads", "flags"))
        for key, array in arrays.items():
            if isinstance(key, tuple):
                store.words[key[1]].values, store.word_count = array.ctypes.data, max(store.word_count, key[1] + 1)
        for place, default, low, high in specs.values():
            column = store.columns[place]
            column.default, column.low, column.high, column.changed = default, low, high, 1
            if place in arrays:
                column.values, column.bases = arrays[place].ctypes.data, arrays[~place].ctypes.data
                store.channels |= 1 << (place >> 1)
        address = ctypes.addressof(store)
        self._cursor.store = address
        self.store, self.arrays, self.specs = store, arrays, specs
        self.capacity, self.channels = store.capacity, store.channels

    def use(self, channels: int, specs: dict[str, ColumnSpec] | None = None) -> None:
        """Make sure that the columns of these channels, a bit for each, exist; and perhaps have new `specs`."""
        arrays, specs = dict(self.arrays), specs or self.specs
        if channels & _FREE_MOTION:
            channels |= _FREE_MOTION
            arrays.setdefault(("word", records.EPOCH), np.zeros_like(arrays["ids"]))
        for place, default, _, _ in specs.values():
            if channels >> (place >> 1) & 1 and place not in arrays:
                arrays[~place] = np.full(len(arrays["ids"]), default, np.float64)
                arrays[place] = arrays[~place].astype(np.float32)
                if place == 2 * records.VISIBLE:
                    arrays[place][arrays["ids"] == 0] = 0
        self.publish(arrays, specs)

    def word(self, index: int) -> Ids:
        """The array of one of the `records.WORDS`, which is made on first use."""
        if ("word", index) not in self.arrays:
            self.publish(self.arrays | {("word", index): np.zeros_like(self.arrays["ids"])}, self.specs)
        return self.arrays["word", index]

    def need_ticks(self) -> None:
        """Have the words that ticks keep up."""
        for index in records.OTHER, records.SEEN, records.BEFORE, records.BORN:
            self.word(index)
        self.need_seeds()

    def need_seeds(self) -> None:
        """Have the word SEED. Those who are alive are numbered in spawn order."""
        if ("word", records.SEED) not in self.arrays:
            ids = self.arrays["ids"]
            seeds, living = np.zeros_like(ids), np.flatnonzero(ids)
            seeds[living[ids[living].argsort()]] = np.arange(len(living))
            self.state.rows.seeds = len(living)
            self.publish(self.arrays | {("word", records.SEED): seeds}, self.specs)

    def need_sandbox(self) -> None:
        """Have the sandbox that looking ahead takes."""
        if not self._cursor.sandbox:
            self._cursor.sandbox = ctypes.addressof(self._owned.setdefault(Sandbox, Sandbox.new()))

    def make_room(self, count: int) -> None:
        """Have rows for `count` more entities."""
        rows = self.state.rows
        needed = rows.top - rows.free_count + count
        if needed > self.capacity:
            if needed > MOST_ENTITIES:
                raise ValueError(f"a world holds at most {MOST_ENTITIES:,} entities, and n would make it {needed:,}")
            spare = max(min(needed + 16, 1 << 16), self.capacity // 4)  # growing copies every array
            capacity = -(-min(needed + spare, MOST_ENTITIES) // WIDTH) * WIDTH
            self.publish({name: padded(array[: rows.top], capacity) for name, array in self.arrays.items()}, self.specs)

    def spec(self, name: str) -> ColumnSpec:
        """A column by name."""
        if name not in self.specs:
            known = [*self.specs, *COMPOUND]
            problem = unknown_name("column", str(name), known)
            if name in ("tag", "tags"):
                problem = f"unknown column {name!r}; tags are given with tags= or group.tag(name)"
            elif not nearest_name(str(name), known):
                problem += f". To add it, call world.add_column({quoted(name)})"
            raise ValueError(problem)
        return self.specs[name]

    def clock(self, name: str) -> int:
        """A named clock's number. The first use of a name makes the clock."""
        if not isinstance(name, str):
            raise TypeError(f"a clock's name must be a string, not {name!r}")
        if name not in self.clocks:
            if len(self.clocks) >= MAX_CLOCKS:
                raise ValueError(f"a world has at most {MAX_CLOCKS:,} named clocks")
            upkeep.add_clocks(self.cursor, FIRST_NAMED_CLOCK + len(self.clocks) + 1)
            self.clocks[name] = FIRST_NAMED_CLOCK + len(self.clocks)
        return self.clocks[name]

    def tag(self, name: str) -> int:
        """A tag's number n, which is bit n % 64 of the word FIRST_TAGS + n // 64.

        The first use of a name makes the tag.
        """
        if not isinstance(name, str):
            raise TypeError(f"a tag must be a string, not {name!r}")
        if name not in self.tags and len(self.tags) >= MOST_TAGS:
            raise ValueError(f"a world has at most {MOST_TAGS:,} tags")
        number = self.tags.setdefault(name, len(self.tags))
        self.word(records.FIRST_TAGS + number // 64)
        return number

    def tag_numbers(self, names: Sequence[str]) -> list[int]:
        """Several tags' numbers. If that would make too many tags, none is made."""
        if len(self.tags) + len(names) > MOST_TAGS and len(self.tags.keys() | names) > MOST_TAGS:
            raise ValueError(f"a world has at most {MOST_TAGS:,} tags")
        return [self.tag(name) for name in names]

    def clock_record(self, number: int) -> Any:
        """The kernels' record of a clock."""
        return records.Clock.layout.ctype.from_address(self.state.clocks.data + number * records.Clock.layout.size)

    def program(self, motion: Motion) -> Program:
        """A motion's code for this world."""
        places: dict[str | Tag, tuple[int, ...]] = {
            name: tuple(self.spec(part).place for part in COMPOUND.get(name, (name,)))
            for name in motion._traits.columns
        }
        return motion._program(places | {Tag(name): (self.tag(name),) for name in sorted(motion._traits.tags)})

    def link(self) -> None:
        """Point batches and tracks at this process's code."""
        programs = {
            slot: self.program(motion) for slot, motion in enumerate(self.batches.motions) if motion is not None
        }
        self.batches.relink(programs)
        upkeep.relink(self.cursor)
        self.python_paths.update(path for program in programs.values() for path in program.python_paths)

    def open_batch(self, motion: Motion, clock: int = records.OWN_CLOCKS, name: int = 0) -> int:
        """A slot for one call of `do`, with one use counted, which `starting.start` gives back."""
        program, batches = motion._code or self.program(motion), self.batches
        if program.channels & ~self.channels:
            self.use(program.channels)
        if program.python_paths:
            self.guard(program.python_paths)
        if batches.garbage > batches.garbage_allowed:
            batches.garbage, batches.garbage_allowed = (
                0,
                256 + self.state.rows.top // 8 + control.collect_garbage(self.cursor),
            )
        traits, children = program.traits, []
        if traits:
            children = [self.open_batch(child) for child in program.children]
            traits |= records.REACTIVE * any(map(batches.is_reactive, children))
            if traits & records.REACTIVE:
                self.need_ticks()
            if program.fires:
                self.need_seeds()
            if clock >= FIRST_NAMED_CLOCK and (program.fires or traits & records.REACTIVE):
                self.word(records.OWN_CLOCK)
                self.word(records.FREE_CLOCK)
        if not batches.free:
            batches.grow(self.store)
        return batches.open(motion, program, clock, name, traits, children)

    def rows(self, ids: Ids) -> Ids:
        """The rows of some ids; NO_ROW for the dead."""
        rows = np.empty(len(ids), np.int64)
        reading.find_rows(self.cursor, ids, len(ids), rows)
        return rows

    def alive(self, ids: Ids) -> NDArray[Any]:
        """Which of some ids are living entities."""
        return np.asarray(self.rows(ids) != NO_ROW)

    def validate(self) -> None:
        """In a checked build, raise `AssertionError` if any two of the kernels' records disagree."""
        if validation.validate:
            uses = np.zeros(len(self.batches.motions), np.int64)
            uses[[child for slot in range(len(uses)) for child in self.batches.children(slot)]] = 1
            validation.validate(self.cursor, uses, len(uses))


def _release(owned: dict[Any, Any]) -> None:
    for kind, record in owned.items():
        containers.release(kind, record)


def padded(rows: NDArray[Any], capacity: int) -> NDArray[Any]:
    """A copy with room for `capacity` rows."""
    grown = np.zeros(capacity, rows.dtype)
    grown[: len(rows)] = rows
    return grown
