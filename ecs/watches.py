"""The functions that wait for runs to end: `Run.on_done`.

Each has a *witness*, one member whose run is still going. The kernels report only when the witness's run ends, and then
another is looked for. So a large group costs few stops in a step.
"""

from collections.abc import Callable
from typing import NamedTuple

from shoal.ecs.storage import Ids, Storage
from shoal.kernels.commands import watching
from shoal.kernels.storage.records import EVERY_MEMBER


class Watch(NamedTuple):
    """A function, and the members of a batch that it waits for."""

    slot: int
    ids: Ids
    function: Callable[[], object] | None
    """None for the run of a tween or a timer, whose entity is to go with it."""
    witness: int
    """Its index among the `ids`. Those after it have been seen to end."""


def add(storage: Storage, slot: int, serial: int, ids: Ids, function: Callable[[], object] | None) -> None:
    """Have a function wait. The caller must then read the log, and look for the `due`."""
    storage.watches[serial] = (*storage.watches.get(serial, ()), Watch(slot, ids, function, len(ids) - 1))
    if storage.batches.is_open(slot, serial):
        storage.batches.watch(slot, EVERY_MEMBER)
        storage.call(watching.watch, serial, ids, len(ids))


def due(storage: Storage, serial: int) -> list[Watch]:
    """Take the watches on a batch whose members have all ended."""
    ended, left = [], []
    for watch in storage.watches.get(serial, ()):
        witness = watching.last_running(storage.cursor, serial, watch.ids, watch.witness + 1)
        if witness < 0:  # a seek may have taken one of the others back
            witness = watching.last_running(storage.cursor, serial, watch.ids, len(watch.ids))
        if witness < 0:
            ended.append(watch)
        else:
            left.append(watch._replace(witness=witness))
    if left:
        witnesses = {int(watch.ids[watch.witness]) for watch in left}
        storage.batches.watch(left[0].slot, witnesses.pop() if len(witnesses) == 1 else EVERY_MEMBER)
        storage.watches[serial] = tuple(left)
    elif ended:
        if storage.batches.is_open(ended[0].slot, serial):
            storage.batches.watch(ended[0].slot, 0)
        del storage.watches[serial]
    return ended
