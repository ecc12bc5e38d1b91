"""The functions that wait for runs to end: `Run.on_done`.

Each has a *witness*, one member whose run is still going. The kernels report only when the witness's run ends, and then
another is looked for. So a large group costs few stops in a step.
"""

from collections.abc import Callable, Iterable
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


Watches = dict[int, dict[int, list[Watch]]]
"""By a batch's serial number, and then by the id of their witness."""
_UNKNOWN = 0
"""In place of that id, until one has been looked for."""


def add(storage: Storage, slot: int, serial: int, ids: Ids, function: Callable[[], object] | None) -> None:
    """Have a function wait. The caller must then read the log, and look for the `due`."""
    storage.watches.setdefault(serial, {}).setdefault(_UNKNOWN, []).append(Watch(slot, ids, function, len(ids) - 1))
    if storage.batches.is_open(slot, serial):
        storage.batches.watch(slot, EVERY_MEMBER)
        storage.call(watching.watch, serial, ids, len(ids))


def due(storage: Storage, serial: int, entities: Iterable[int]) -> list[Watch]:
    """Take the watches on a batch whose members have all ended, given the entities whose runs just have."""
    by_witness, ended = storage.watches.get(serial, {}), []
    changes: dict[int, list[Watch]] = {entity: [] for entity in (*entities, _UNKNOWN) if entity in by_witness}
    looked_at = [watch for entity in changes for watch in by_witness[entity]]
    for watch in looked_at:
        witness = watching.last_running(storage.cursor, serial, watch.ids, watch.witness + 1)
        if witness < 0:  # a seek may have taken one of the others back
            witness = watching.last_running(storage.cursor, serial, watch.ids, len(watch.ids))
        if witness < 0:
            ended.append(watch)
        else:
            entity = int(watch.ids[witness])
            changes[entity] = [*changes.get(entity, by_witness.get(entity, ())), watch._replace(witness=witness)]
    by_witness.update(changes)  # at one stroke, in case of Ctrl-C
    for entity, left in changes.items():
        if not left:
            del by_witness[entity]
    if looked_at and storage.batches.is_open(looked_at[0].slot, serial):
        storage.batches.watch(looked_at[0].slot, EVERY_MEMBER if len(by_witness) > 1 else next(iter(by_witness), 0))
    if not by_witness:
        storage.watches.pop(serial, None)
    return ended


def listed(watches: Watches) -> list[tuple[int, Watch]]:
    """Each watch, after its batch's serial number."""
    return [(serial, watch) for serial, each in watches.items() for alike in each.values() for watch in alike]


def copied(watches: Watches) -> Watches:
    return {serial: {entity: alike[:] for entity, alike in each.items()} for serial, each in watches.items()}
