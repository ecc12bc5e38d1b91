"""`Snapshot`: a world's whole state, copied."""

from copy import copy
from pickle import UnpicklingError
from typing import Any, Self

from shoal.ecs import watches
from shoal.ecs.storage import Storage, padded
from shoal.kernels.commands import upkeep
from shoal.kernels.jit import containers
from shoal.kernels.jit.cache import build_id
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK
from shoal.kernels.world import State


def _copies(records: dict[int, Any]) -> dict[int, Any]:
    return {key: copy(record) for key, record in records.copy().items()}  # a finaliser may drop one meanwhile


class Snapshot:
    """Every entity, column, run, follower and clock of a world at one time; see `World.snapshot`.

    It can be restored any number of times. It pickles if its callbacks and traced functions do, for another process of
    the same build of Shoal.
    """

    def __new__(cls, source: Storage | str = "an earlier one", *_: object) -> Self:
        """Unpickling comes here with the name of the build that pickled it, before it reads anything that is in it."""
        if isinstance(source, str) and source != build_id():
            raise UnpicklingError(
                f"this world or snapshot was pickled by another build of Shoal ({source}), and this is {build_id()}; "
                "a pickle only passes a world between processes of one build"
            )
        return super().__new__(cls)

    def __init__(self, storage: Storage, origin: int, host_state: object) -> None:
        self.origin, self.host_state = origin, host_state
        self._state = containers.dump(State, storage.state)
        self._arrays = {name: array[: storage.state.rows.top].copy() for name, array in storage.arrays.items()}
        self._capacity, self._specs, self._clocks = storage.capacity, dict(storage.specs), dict(storage.clocks)
        self._batches, self._records = storage.batches.copy(), _copies(storage.records)
        self._tags, self._proxies = dict(storage.tags), dict(storage.proxies)
        self._watches = watches.copied(storage.watches)
        self._python_paths = list(storage.python_paths)
        self._moved = False  # whether the addresses in it are another process's

    @property
    def nbytes(self) -> int:
        """How much was copied."""
        return sum(map(len, self._state)) + sum(array.nbytes for array in self._arrays.values()) + self._batches.nbytes

    def __getnewargs__(self) -> tuple[str]:
        return (build_id(),)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_python_paths": [], "_moved": True}

    def apply(self, storage: Storage, link: bool = True) -> None:
        """Put a world in this state, wholly or not at all.

        Columns, tags and clocks that it has gained since stay, at their defaults. Without `link`, `Storage.link` is to
        come.
        """
        draft = Storage(containers.load(State, self._state))
        draft.state.rows.serial = max(draft.state.rows.serial, storage.state.rows.serial)  # so newer handles stay dead
        draft.clocks = dict(storage.clocks if self._clocks.items() <= storage.clocks.items() else self._clocks)
        draft.batches, draft.records, draft.reports_removals = (
            self._batches.copy(),
            _copies(self._records),
            storage.reports_removals,
        )
        draft.reports_ticks = storage.reports_ticks
        draft.tags = dict(storage.tags if self._tags.items() <= storage.tags.items() else self._tags)
        draft.watches, draft.proxies = watches.copied(self._watches), dict(self._proxies)
        draft.batches.succeed(storage.batches)
        draft.arrays = {name: padded(array, self._capacity) for name, array in self._arrays.items()}
        channels = sum({1 << (place >> 1) for place in self._arrays if isinstance(place, int) and place >= 0})
        draft.use(channels, storage.specs if self._specs.items() <= storage.specs.items() else self._specs)
        if draft.reports_ticks:
            draft.need_ticks()
        upkeep.add_clocks(draft.cursor, FIRST_NAMED_CLOCK + len(draft.clocks))
        if link and self._moved:
            draft.link()
        storage.python_paths.update(draft.python_paths)
        storage.guard(self._python_paths)
        storage.swap(draft)
        draft.release()
