"""A world's batches: one for each call of `do` that still has runs, and the count of the handles on it."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.kernels.storage.records import ORDERED, REACTIVE, Batch
from shoal.motions.compile.programs import Program
from shoal.motions.motion import Motion

_FIELDS = list(Batch.layout.fields)
_WORDS = len(_FIELDS)
_LIVE, _PROGRAM, _SERIAL, _HELD, _HAS_RETIRED = map(_FIELDS.index, ("live", "program", "serial", "held", "has_retired"))
_TRAITS, _WATCHED = map(_FIELDS.index, ("traits", "watched"))
_FIRST_CHILD, _NEXT_SIBLING = map(_FIELDS.index, ("first_child", "next_sibling"))
_write = struct.Struct(f"{_WORDS}q").pack_into


class Batches:
    """A batch is known by its slot, which is reused, together with its serial number, which is not."""

    def __init__(self) -> None:
        self._words = array("q")
        self.motions: list[Any] = []
        """By slot: the motion, which keeps its program alive; or None."""
        self.free: list[int] = []
        self.serial = 0
        self.handles: dict[int, int] = {}
        """By serial number: how many `Hold`s there are on it. It is no part of a snapshot."""
        self.garbage, self.garbage_allowed = 0, 256
        """How many retired runs may have lost their handles, and how many are worth a sweep."""

    @property
    def address(self) -> int:
        """Where the kernels' records are."""
        return self._words.buffer_info()[0]

    @property
    def nbytes(self) -> int:
        return 8 * len(self._words)

    def table(self) -> NDArray[Any]:
        """The kernels' records themselves, by slot. Let go of it before the batches change."""
        return np.frombuffer(self._words, Batch.dtype())

    def grow(self, store: Any) -> None:
        """Have more free slots, and tell a store where the records now are."""
        count, more = len(self.motions), len(self.motions) + 4
        words = self._words + array("q", bytes(more * Batch.layout.size))
        self._words, store.batches = words, words.buffer_info()[0]
        self.motions += [None] * more
        self.free = list(range(count + more - 1, count - 1, -1))

    def open(
        self, motion: Motion, program: Program, clock: int, name: int, traits: int, children: Sequence[int]
    ) -> int:
        """Take a free slot, with one use counted. It takes over one use of each of the batches of its Fires."""
        slot, child = self.free.pop(), -1
        self.serial = serial = self.serial + 1
        for earlier in reversed(children):
            self._words[earlier * _WORDS + _NEXT_SIBLING], child = child, earlier
        head = 1, program.address, program.run_size, serial, clock, name, traits
        _write(self._words, slot * Batch.layout.size, *head, 0, 0, 0, 0, child, -1)
        self.motions[slot] = motion
        return slot

    def count_use(self, slot: int) -> None:
        self._words[slot * _WORDS + _LIVE] += 1

    def watch(self, slot: int, watched: int) -> None:
        """Set whose run of a batch is logged when it ends. From now on its runs are played in order of time."""
        self._words[slot * _WORDS + _TRAITS] |= ORDERED
        self._words[slot * _WORDS + _WATCHED] = watched

    def is_reactive(self, slot: int) -> bool:
        return bool(self._words[slot * _WORDS + _TRAITS] & REACTIVE)

    def children(self, slot: int) -> Iterator[int]:
        """The batches of an open batch's Fires."""
        child = -1 if self.motions[slot] is None else self._words[slot * _WORDS + _FIRST_CHILD]
        while child >= 0:
            yield child
            child = self._words[child * _WORDS + _NEXT_SIBLING]

    def close(self, slots: Iterable[int]) -> None:
        """Free the slots of batches that have no runs left. It can be done twice."""
        for slot in sorted(slots):
            if self.motions[slot] is not None:
                children = list(self.children(slot)) if self._words[slot * _WORDS + _FIRST_CHILD] >= 0 else ()
                self.motions[slot] = None
                self.free.append(slot)
                for child in children:
                    self._words[child * _WORDS + _LIVE] -= 1
                    self.close([] if self._words[child * _WORDS + _LIVE] else [child])

    def is_open(self, slot: int, serial: int) -> bool:
        """Whether a batch still has its slot."""
        return (
            slot < len(self.motions)
            and self._words[slot * _WORDS + _SERIAL] == serial
            and self.motions[slot] is not None
        )

    def serial_in(self, slot: int) -> int:
        return self._words[slot * _WORDS + _SERIAL]

    def slot_of(self, serial: int) -> int | None:
        serials = self._words[_SERIAL::_WORDS]
        return serials.index(serial) if serial in serials else None

    def relink(self, programs: Mapping[int, Program]) -> None:
        for slot, program in programs.items():
            self._words[slot * _WORDS + _PROGRAM] = program.address

    def copy(self) -> "Batches":
        """The same batches, for a snapshot."""
        copied = Batches()
        copied._words, copied.motions, copied.free, copied.serial = (
            self._words[:],
            self.motions[:],
            self.free[:],
            self.serial,
        )
        return copied

    def succeed(self, old: "Batches") -> None:
        """Take the place of a world's batches. Its handles hold what they can here, and newer ones stay dead."""
        self.serial, self.handles, self.garbage_allowed = max(self.serial, old.serial), old.handles, old.garbage_allowed
        table = np.array(self._words).reshape(-1, _WORDS)
        table[:, _HELD] = [serial in self.handles for serial in table[:, _SERIAL].tolist()]
        self.garbage = int(table[:, _LIVE] @ (table[:, _HAS_RETIRED] > table[:, _HELD]))
        self._words = array("q", table.tobytes())


class Hold:
    """While one exists, a batch's finished runs are kept so that they can seek. A `Run` and its parts share one."""

    __slots__ = ("serial", "slot", "world")

    def __init__(self, world: Any, slot: int, serial: int) -> None:
        if not hasattr(world, "_storage"):  # in a pickled cycle, a run may be complete before its world is
            vars(world).setdefault("_early_holds", []).append((self, slot, serial))
            return
        batches = world._storage.batches
        count, is_open = batches.handles.get(serial, 0), batches.is_open(slot, serial)
        self.world, self.slot, self.serial, batches.handles[serial] = world, slot, serial, count + 1
        if is_open:
            batches._words[slot * _WORDS + _HELD] = 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Hold, (self.world, self.slot, self.serial)

    def __del__(self) -> None:
        if not hasattr(self, "serial"):
            return
        batches, first = self.world._storage.batches, self.slot * _WORDS
        words = batches._words
        if left := batches.handles.pop(self.serial) - 1:
            batches.handles[self.serial] = left
        elif first < len(words) and words[first + _SERIAL] == self.serial:
            words[first + _HELD] = 0
            batches.garbage += words[first + _LIVE] * words[first + _HAS_RETIRED]
