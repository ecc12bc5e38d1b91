"""What components, systems and scenes need from a world beyond its public API."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Set
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import columns
from shoal.ecs.batches import Hold
from shoal.ecs.group import Group
from shoal.ecs.interrupts import protected
from shoal.ecs.labels import labels_in, labels_of
from shoal.ecs.passes import Passes, passes_of
from shoal.ecs.run import Run
from shoal.ecs.specs import BUILT_IN, ColumnSpec
from shoal.ecs.storage import Ids
from shoal.kernels.commands import control, reading, writing
from shoal.kernels.jit.compiler import compiled_of
from shoal.kernels.storage.records import DRAG, EPOCH, HIDDEN, MARK, REACTIVE, SUSPENDED, VELOCITY
from shoal.motions.motion import Motion
from shoal.motions.values import checks
from shoal.motions.values.checks import Floats, NumberLike

if TYPE_CHECKING:
    from shoal.ecs.world import World

Result = TypeVar("Result")
Columns = dict[str, NDArray[Any]]
"""By column or label, a value for each of some entities."""
RunKey = tuple[int, int]
READ_ONE, WRITE_ONE = compiled_of(reading.read_one), compiled_of(writing.write_one)


def origin(world: World) -> int:
    """A number that a world shares with its copies, and with no other world."""
    return world._origin


def specs(world: World) -> Mapping[str, ColumnSpec]:
    """Every column, built in or added."""
    return world._storage.specs


def spec(world: World, name: str) -> ColumnSpec:
    """One column. An unknown name raises ValueError, with a hint."""
    return world._storage.spec(name)


def read(world: World, ids: Ids, name: str) -> Floats:
    """A column's plain numbers, with NaN for the dead."""
    with world._storage.lock:
        return columns.read_plain(world._storage, world._events, ids, name)


def read_one(world: World, entity: int, name: str) -> float:
    """`read` for one entity and a column that the world has."""
    if world._events.stepping:
        return float(read(world, np.array([entity]), name)[0])
    storage = world._storage
    with storage.lock:
        return READ_ONE.call(storage.cursor, storage.specs[name].place, entity)  # type: ignore[no-any-return]


def write_one(world: World, entity: int, name: str, value: float) -> None:
    """Give one entity a checked value, in a column that the world has."""
    storage = world._storage
    place = storage.specs[name].place
    if world._events.stepping or place not in storage.arrays or VELOCITY <= place >> 1 <= DRAG:
        setattr(Group(world, np.array([entity])), name, value)
    else:
        with storage.lock:
            WRITE_ONE.call(storage.cursor, place, entity, value)


def current_values(world: World, ids: Ids) -> Columns:
    """Some entities' values in all the columns and labels that are in use; defaults for the dead."""
    arrays = world._storage.arrays
    used = [name for name, column in specs(world).items() if column.place in arrays or name not in BUILT_IN]
    values = {name: read(world, ids, name) for name in used}
    if (dead := np.isnan(values["x"])).any():
        values = {name: np.where(dead, spec(world, name).default, column) for name, column in values.items()}
    return values | labels_of(Group(world, ids))


def values_at_removal(world: World, removed: Passes) -> Columns:
    """The values that removed entities left in their rows; defaults where a row is in use again."""
    arrays, rows = world._storage.arrays, removed._rows
    is_free = arrays["ids"][rows] == 0
    values = {
        name: np.where(is_free, arrays[~column.place][rows].clip(column.low, column.high), column.default)
        for name, column in specs(world).items()
        if column.place in arrays and name not in ("x", "y")
    }
    return values | {"x": removed.x, "y": removed.y} | labels_in(world._storage, arrays, rows, is_free)


def values_before_restore(world: World, ids: Ids, old_arrays: Mapping[Any, Any]) -> Columns:
    """Some entities' values in the arrays that `Host.restored` is given."""
    order = old_arrays["ids"].argsort(kind="stable")
    rows = order.take(old_arrays["ids"].searchsorted(ids, sorter=order), mode="clip")
    values = {name: old_arrays[c.place][rows] for name, c in specs(world).items() if c.place in old_arrays}
    return values | labels_in(world._storage, old_arrays, rows)


def removal_log(world: World) -> list[Any]:
    """The removals that listeners have yet to hear of. The list grows until they are told, and is then replaced."""
    world._events.read_log()
    return world._events.removals


def logged_removals(world: World, entry: Any) -> Passes:
    """One entry of a `removal_log`."""
    return passes_of(world, entry)


def remove_unheard_by_host(group: Group) -> None:
    """Remove entities that the host has let go of. If it is the only listener, no report is made.

    A world with followers always reports, as some of those may go with their leaders.
    """
    events, has_followers = group.world._events, group.world._storage.state.hierarchy.follower_count
    listeners = events.listeners
    try:
        events.listeners = [] if len(listeners) == 1 and not has_followers else listeners
        group.remove()
    finally:
        events.listeners = listeners


def is_hidden(group: Group) -> NDArray[np.bool_]:
    """Which of some living entities only drive an object of the game's."""
    return group.world._storage.arrays["flags"][group.rows] & HIDDEN != 0  # type: ignore[no-any-return]


def has_proxies(world: World) -> bool:
    """Whether it has any tween, timer or binding."""
    return bool(world._storage.proxies)


def stop_runs(group: Group) -> None:
    """Stop all the members' runs, and have their free motion go on, even if it was paused with those."""
    group._control(control.STOP, control.ANY, 1.0)
    group.resume()


def call_watches(world: World) -> None:
    """Call the `on_done` functions that came due while the host was busy."""
    if world._storage.watches:
        with world._storage.lock:
            world._events.after_command(True)


def forget_watches(world: World, entities: Set[int]) -> None:
    """Never call the `on_done` functions that wait only for some entities."""
    for by_witness in world._storage.watches.values():
        for alike in by_witness.values():
            alike[:] = [watch for watch in alike if not entities >= set(watch.ids.tolist())]


def step_count(world: World) -> int:
    """How many steps have begun."""
    return int(world._storage.state.steps)


def has_reactions(world: World) -> bool:
    """Whether any run's motion reacts, or fires something that does."""
    storage = world._storage
    with storage.lock:
        if not storage.state.ticks.ever:
            return False
        table = storage.batches.table()
        return bool(table["live"][table["traits"] & REACTIVE != 0].any())


def tick_listeners(world: World) -> list[Callable[[float], object]]:
    """What `on_tick` has been given."""
    return world._events.tick_listeners


def stop_listening(world: World, listener: Callable[[float], object]) -> None:
    """Undo an `on_tick`, at a tick."""
    listeners, storage = world._events.tick_listeners, world._storage
    listeners.remove(listener)
    storage.reports_ticks = storage.store.reports_ticks = bool(listeners)


def mark(group: Group) -> None:
    """Mark living entities as the host's. Snapshots and copies of the world keep the marks."""
    group.world._storage.word(MARK)[group.rows] = group.ids


def marked(world: World) -> Ids:
    """The ids of the marked entities."""
    ids = world._storage.arrays["ids"]
    return ids[(world._storage.word(MARK) == ids) & (ids != 0)]  # type: ignore[no-any-return]


def has_marks(world: World) -> bool:
    """Whether a host has ever marked entities in this world, or in the one that it is a copy of."""
    return ("word", MARK) in world._storage.arrays


def clear_marks(world: World) -> None:
    """Unmark every entity."""
    if has_marks(world):
        world._storage.word(MARK)[:] = 0


def spawn_all_or_none(
    world: World, work: Callable[[], Result], undo: Callable[[BaseException], None] | None = None
) -> Result:
    """Do work that spawns entities. If it raises or is interrupted, `undo` the rest of it and remove them."""

    def remove(error: BaseException) -> None:
        if undo is not None:
            undo(error)
        world._born_since(serial).remove()

    with world._storage.lock:
        serial = world._storage.state.rows.serial
        return protected(work, remove)


def records(world: World) -> dict[int, Any]:
    """Plain data that goes back with a snapshot, which takes `copy.copy` of each value.

    For saves, each has an `identity`, gives its data by `as_saved()`, and makes another by `from_saved(data)`.
    """
    return world._storage.records


class Unclaimed(NamedTuple):
    """One of the `records` from a save, which nothing in the world has taken up yet."""

    identity: str
    data: Any

    def as_saved(self) -> Any:
        return self.data


def claim_record(world: World, identity: str) -> Any:
    """Take the data of a loaded record that had nothing in the world to go to; None if there is none."""
    for key, record in list(records(world).items()):
        if type(record) is Unclaimed and record.identity == identity:
            return records(world).pop(key).data
    return None


def run_key(run: Run) -> RunKey:
    """Plain data from which `run_from_key` finds a run again, also in a snapshot or a copy of its world."""
    return run._hold.slot, run._hold.serial


def run_from_key(group: Group, key: RunKey) -> Run:
    """A new handle on a run. Like the first, it lets the run go when it is dropped."""
    return Run(group, Hold(group.world, *key))


def motion_from_key(world: World, key: RunKey) -> Motion | None:
    """A run's motion, unless the world has let go of the run."""
    batches = world._storage.batches
    return batches.motions[key[0]] if batches.is_open(*key) else None


def join_late(group: Group, motion: Motion, elapsed: NumberLike, clock: str | None) -> Run:
    """`Group.do` with `elapsed`, for any motion. An `Aim` in the past is skipped, and any other reaction begins now."""
    return group._start(motion, group._each("elapsed", elapsed), 0, clock, None)


def set_off(group: Group, elapsed: NumberLike) -> None:
    """Have the free motion of new entities be so many seconds old. Where that is negative, they wait."""
    storage, ages = group.world._storage, checks.each("elapsed", elapsed, len(group))
    with storage.lock:
        storage.word(EPOCH)
        storage.call(writing.set_off, *columns.strided(ages), len(group), group._ids)


def start_count(world: World) -> int:
    """How many times `do` has been called."""
    return world._storage.batches.serial


def interrupted_start(group: Group, count: int) -> Run | None:
    """The run of the call of `do` that came after `count` others, if it got as far as starting the group."""
    batches = group.world._storage.batches
    for serial in range(count + 1, batches.serial + 1):  # the batches of its Fires come first
        if (slot := batches.slot_of(serial)) is not None:
            run = run_from_key(group, (slot, serial))
            if not np.isnan(run.time).all():
                return run
    return None


def suspend(group: Group, is_suspended: bool) -> None:
    """Hold all the members' runs still, or let them go on, whether or not the game has paused them."""
    group._control(control.HALT if is_suspended else control.RELEASE, control.ANY, SUSPENDED)
