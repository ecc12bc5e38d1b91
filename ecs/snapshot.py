"""`Snapshot`: a world's whole state, copied."""

from typing import Any

from shoal.ecs.events import Events
from shoal.ecs.storage import BATCH_WORDS, PROGRAM, Storage, padded
from shoal.kernels import commands, layout, vectors


class Snapshot:
    """Every entity, column, run, follower and clock of a world at one time; see `World.snapshot`.

    It can be restored any number of times, and pickles if its callbacks and traced functions do.
    """

    def __init__(self, storage: Storage, events: Events, origin: int) -> None:
        self.origin = origin
        self._state = vectors.dump(layout.State, storage.state)
        self._arrays = {name: array[: storage.state.top].copy() for name, array in storage.arrays.items()}
        self._capacity, self._batch_serial = storage.capacity, storage.batch_serial
        self._specs, self._clocks = dict(storage.specs), dict(storage.clocks)
        self._batches, self._free_batches = storage.batches[:], list(storage.free_batches)
        self._started = storage.started.copy()
        self._emissions = list(events.emissions)
        self._moved = False  # whether the addresses in it are another process's

    @property
    def nbytes(self) -> int:
        """How much was copied."""
        return (
            sum(map(len, self._state)) + sum(array.nbytes for array in self._arrays.values()) + 8 * len(self._batches)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_moved": True}

    def apply(self, storage: Storage, events: Events) -> None:
        """Put a world in this state. Columns and clocks that it has gained since stay, at their defaults."""
        state = vectors.load(layout.State, self._state)
        state.serial = max(state.serial, storage.state.serial)  # so that newer handles stay dead
        storage.batch_serial = max(storage.batch_serial, self._batch_serial)
        if not self._specs.items() <= storage.specs.items():
            storage.specs = dict(self._specs)
        if not self._clocks.items() <= storage.clocks.items():
            storage.clocks = dict(self._clocks)
        storage.arrays = {name: padded(array, self._capacity) for name, array in self._arrays.items()}
        storage.batches = self._batches[:]
        storage.free_batches = list(self._free_batches)
        storage.started = self._started.copy()
        storage.adopt(state)
        storage.publish()
        commands.add_clocks(storage.cursor, len(storage.clocks) + layout.WORLD_CLOCK + 1)
        events.emissions = list(self._emissions)
        if self._moved:
            for slot, motion in enumerate(self._started):
                if motion is not None:
                    storage.batches[slot * BATCH_WORDS + PROGRAM] = storage.program(motion).address
            commands.relink(storage.cursor)
