"""Hearing when runs end, for `Run.on_done`, and following the progress of hidden entities."""

from shoal.kernels.commands.control import wake_dormant
from shoal.kernels.commands.following import join_the_order
from shoal.kernels.commands.present import conclude, in_callback, now_of
from shoal.kernels.dynamics.free import local_values
from shoal.kernels.jit.compiler import entry, inline
from shoal.kernels.jit.structs import Array, f64, i64
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.records import NO_ROW, POSITION
from shoal.kernels.storage.rows import move_to, row_of
from shoal.kernels.storage.runs import run_at
from shoal.kernels.timeline.focus import in_focus, is_ahead, take_into_focus
from shoal.kernels.timeline.ordering import catch_up, note_played, show_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.retirement import is_finished
from shoal.kernels.world import Cursor


@inline
def _enter_now(c: Cursor, entity: int) -> bool:
    """`visit` an entity at the world's time, or in a callback at its moment. False if it is not alive then."""
    row = row_of(c, entity)
    if row == NO_ROW or (in_callback(c) and not catch_up(c, row, now_of(c))):
        return False
    visit(c, row, now_of(c))
    return True


@entry
def watch(c: Cursor, serial: int, ids: Array[i64], count: int) -> bool:
    """Have entities' runs from a batch, which has just become watched and ORDERED, end in order of time."""
    c.state.timeline.has_ordered = 1
    for i in range(count):
        if _enter_now(c, ids[i]):
            wake_dormant(c, serial)
            join_the_order(c)
    return conclude(c)


@entry
def focus_on(c: Cursor, ids: Array[i64], count: int) -> None:
    """In a callback, take entities into focus, unless they have been brought to the step's end."""
    for i in range(count if in_callback(c) else 0):
        row = row_of(c, ids[i])
        if row != NO_ROW and not (in_focus(c, row) or is_ahead(c, row)) and catch_up(c, row, now_of(c)):
            take_into_focus(c, row)
            note_played(c)
            show_entity(c)


@entry
def last_running(c: Cursor, serial: int, ids: Array[i64], count: int) -> int:
    """The index of the last of some entities whose run from a watched batch has yet to end; -1 if there is none."""
    for i in range(count - 1, -1, -1):
        row = row_of(c, ids[i])
        if row != NO_ROW:
            move_to(c, row)
            offset = c.store.heads[row]
            while offset:
                run = run_at(c, offset)
                if c.store.batches[run.batch].serial == serial and not is_finished(run):
                    return i
                offset = run.next
    return -1


@entry
def read_progress(c: Cursor, ids: Array[i64], count: int, values: Array[f64]) -> None:
    """Each entity's x with all its digits, in a callback as at its moment; NaN for the dead."""
    for i in range(count):
        values[i] = local_values(c, POSITION)[0] if _enter_now(c, ids[i]) else NAN
