"""Spawning, removing and cloning entities."""

from shoal.kernels.commands.present import conclude, in_callback, now_of
from shoal.kernels.hierarchy.nodes import copy_follower, follower_of
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.intrinsics import touch
from shoal.kernels.jit.structs import Array, address, at, f64, i8, i64
from shoal.kernels.reactive.steering import renumber_steering
from shoal.kernels.scheduler.jobs import for_each_entity
from shoal.kernels.storage.entities import add_entities, copy_row, has_room
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import (
    CHUNK_BITS,
    CONFINED,
    FREE,
    HIDDEN,
    IN_HIERARCHY,
    NO_ROW,
    ROW_MASK,
    UNSHOWN,
    Run,
)
from shoal.kernels.storage.rows import has_flag, row_of
from shoal.kernels.storage.run_copies import copy_retired, copy_runs
from shoal.kernels.storage.runs import fibers_of
from shoal.kernels.storage.sight import note_birth, note_tags_changed
from shoal.kernels.timeline.ordering import catch_up, show_entity
from shoal.kernels.timeline.parting import remove_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor

_FETCHED = 64
"""Entities whose data is fetched together, before they are removed."""


@entry
def spawn(c: Cursor, ids: Array[i64], count: int, xs: Array[f64], x_stride: int, ys: Array[f64], y_stride: int) -> bool:
    """Fill `ids` with new entities at some points. False if the arrays have no room."""
    if not has_room(c, count):
        return False
    add_entities(c, ids, count, False)
    for axis in range(2):
        column, given, stride = c.store.columns[axis], ys if axis else xs, y_stride if axis else x_stride
        values, bases, column.changed = column.values, column.bases, 1
        for i in range(count):
            values[ids[i] & ROW_MASK] = bases[ids[i] & ROW_MASK] = given[i * stride]
    for i in range(count if c.state.ticks.is_ticking else 0):
        note_birth(c, ids[i] & ROW_MASK, now_of(c))
    if in_callback(c):
        for i in range(count):
            index = push(c.state.timeline.focused)
            c.state.timeline.focused[index] = ids[i]
    return True


@entry
def hide(c: Cursor, entity: int) -> None:
    """Keep a new entity out of queries and renderers."""
    index = push(c.state.rows.hidden)
    c.state.rows.hidden[index] = entity
    c.store.flags[entity & ROW_MASK] |= HIDDEN


@inline
def must_go_alone(c: Cursor, ids: Array[i64], count: int) -> bool:
    """Whether a command on some entities may change more than their own chunks, and so cannot be shared out."""
    if c.state.hierarchy.follower_count and not in_callback(c):
        for i in range(count):
            row = row_of(c, ids[i])
            if row != NO_ROW and c.store.flags[row] & IN_HIERARCHY:
                return True
    return in_callback(c)


@inline
def _fetch(c: Cursor, first: int, last: int) -> None:
    """Fetch what removing some of a job's entities takes. Each sweep reads what the one before it fetched."""
    job, store = c.worker.job, c.store
    for sweep in range(3):
        for i in range(first, last):
            row = job.ids[job.order[i]] & ROW_MASK
            if row < c.state.rows.top:
                chunk = c.state.chunks[row >> CHUNK_BITS]
                fiber = fibers_of(at(Run, chunk.runs.bytes.data, store.heads[row]))
                if sweep == 0:
                    for place in (
                        address(store.ids) + 8 * row,
                        address(store.flags) + row,
                        address(store.heads) + 4 * row,
                    ):
                        touch(place)
                    touch(address(store.columns[0].values) + 4 * row)
                    touch(address(store.columns[1].values) + 4 * row)
                elif store.heads[row] and sweep == 1:
                    touch(address(fiber))
                elif store.heads[row] and fiber.pool >= 0:
                    touch(address(track_at(chunk.pools[fiber.pool], fiber.slot)[0]) + 32)


@kernel
def _remove_part(c: Cursor) -> None:
    job, first, last = c.worker.job, c.worker.part.first, c.worker.part.last
    for i in range(last - 1, first - 1, -1):  # so that their holes are filled in order
        if (last - 1 - i) % _FETCHED == 0 and i > first:
            _fetch(c, max(first, i + 1 - _FETCHED), i + 1)
        row = row_of(c, job.ids[job.order[i]])
        if row != NO_ROW and (not in_callback(c) or catch_up(c, row, now_of(c))):
            visit(c, row, now_of(c))
            remove_entity(c, not (in_callback(c) or has_flag(c, UNSHOWN | HIDDEN)))


@entry
def remove(c: Cursor, ids: Array[i64], count: int) -> bool:
    """Remove entities. In a callback, that is at its moment."""
    for_each_entity(c, address_of(_remove_part), 0, ids, count, must_go_alone(c, ids, count))
    return conclude(c)


@entry
def find_living(c: Cursor, ids: Array[i64], count: int, living: Array[i8]) -> None:
    """Say which of some entities are alive. In a callback, that is at its moment."""
    for i in range(count):
        row = row_of(c, ids[i])
        living[i] = row != NO_ROW and (not in_callback(c) or catch_up(c, row, now_of(c)))


@entry
def clone(c: Cursor, ids: Array[i64], count: int, clones: Array[i64]) -> None:
    """Copy living entities onto ones just spawned. In a callback, that is at its moment."""
    for i in range(count):
        source, row = row_of(c, ids[i]), row_of(c, clones[i])
        if in_callback(c):
            catch_up(c, source, now_of(c))
        visit(c, row, now_of(c))
        copy_row(c, c, source, FREE | CONFINED | UNSHOWN)
        note_tags_changed(c, row)
        follower, chunk = follower_of(c, source), c.state.chunks[source >> CHUNK_BITS]
        if follower:
            copy_follower(c, row, follower.leader, follower)
        copy_runs(c, chunk, c.store.heads[source])
        copy_retired(c, chunk, source)
        if c.state.ticks.steerings:
            renumber_steering(c)
        if in_callback(c) or c.store.flags[source] & HIDDEN:
            show_entity(c)
