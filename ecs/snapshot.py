"""`Snapshot`: a world's whole state, copied."""

from copy import copy
from typing import Any

from shoal.ecs.events import Events
from shoal.ecs.storage import Storage, padded
from shoal.kernels import commands, layout
from shoal.kernels.jit import containers


def _copies(records: dict[int, Any]) -> dict[int, Any]:
    return {key: copy(record) for key, record in records.copy().items()}  # a finaliser may drop one meanwhile


class Snapshot:
    """Every entity, column, run, follower and clock of a world at one time; see `World.snapshot`.

    It can be restored any number of times, and pickles if its callbacks and traced functions do.
    """

    def __init__(self, storage: Storage, events: Events, origin: int, keepsake: object) -> None:
        self.origin, self.keepsake = origin, keepsake
        self._state = containers.dump(layout.State, storage.state)
        self._arrays = {name: array[: storage.state.top].copy() for name, array in storage.arrays.items()}
        self._capacity, self._batch_serial = storage.capacity, storage.batch_serial
        self._specs, self._clocks = dict(storage.specs), dict(storage.clocks)
        self._batches, self._free_batches = storage.batches[:], list(storage.free_batches)
        self._started = storage.started.copy()
        self._records = _copies(storage.records)
        self._emissions = list(events.emissions)
        self._python_paths = list(storage.python_paths)
        self._moved = False  # whether the addresses in it are another process's

    @property
    def nbytes(self) -> int:
        """How much was copied."""
        return (
            sum(map(len, self._state)) + sum(array.nbytes for array in self._arrays.values()) + 8 * len(self._batches)
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_python_paths": [], "_moved": True}

    def apply(self, storage: Storage, events: Events, link: bool = True) -> None:
        """Put a world in this state, wholly or not at all.

        Columns and clocks that it has gained since stay, at their defaults. Without `link`, `Storage.link` is to come.
        """
        draft = Storage(containers.load(layout.State, self._state))
        draft.state.serial = max(draft.state.serial, storage.state.serial)  # so that newer handles stay dead
        draft.batch_serial = max(storage.batch_serial, self._batch_serial)
        draft.clocks = dict(storage.clocks if self._clocks.items() <= storage.clocks.items() else self._clocks)
        draft.batches, draft.free_batches = self._batches[:], list(self._free_batches)
        draft.started, draft.records = self._started.copy(), _copies(self._records)
        draft.publish(
            {name: padded(array, self._capacity) for name, array in self._arrays.items()},
            storage.specs if self._specs.items() <= storage.specs.items() else self._specs,
        )
        commands.add_clocks(draft.cursor, len(draft.clocks) + layout.WORLD_CLOCK + 1)
        if link and (paths := draft.link() if self._moved else self._python_paths):
            storage.guard(paths)
        emissions = list(self._emissions)
        storage.swap(draft)
        events.emissions = emissions
        draft.release()
