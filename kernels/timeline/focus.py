"""The entities that are *in focus*, at a callback's own moment, while the others are met at the step's end.

They are the callback's own, those that it has spawned, and for an `on_done` the members of its run.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push, resize
from shoal.kernels.storage.records import NO_ROW, QUEUED, ROW_BITS
from shoal.kernels.storage.rows import row_of
from shoal.kernels.timeline.records import Standing, Turn
from shoal.kernels.world import Cursor


@inline
def next_serial(c: Cursor) -> int:
    c.timeline.serial += 1
    return c.timeline.serial


@inline
def _focused_at(c: Cursor, row: int) -> int:
    return c.timeline.standings[row].focused if row < c.timeline.standings.count else 0


@kernel
def _standing_of(c: Cursor, row: int) -> Standing:
    if c.timeline.standings.count <= row:
        resize(c.timeline.standings, c.state.rows.top)
    return c.timeline.standings[row]


@inline
def in_focus(c: Cursor, row: int) -> bool:
    call, entity = c.state.timeline.call, c.store.ids[row]
    return call.entity != 0 and (
        entity == call.entity or entity >> ROW_BITS > call.newest or _focused_at(c, row) == c.timeline.callback
    )


@inline
def note_ahead(c: Cursor, row: int) -> None:
    """A callback is bringing an entity to the step's end."""
    _standing_of(c, row).ahead = c.timeline.segment


@inline
def is_ahead(c: Cursor, row: int) -> bool:
    return _standing_of(c, row).ahead == c.timeline.segment


@inline
def take_into_focus(c: Cursor, row: int) -> None:
    """An entity that is at the callback's moment loses any turn that it has, and gets another after the callback."""
    timeline = c.state.timeline
    _standing_of(c, row).focused, index = c.timeline.callback, push(timeline.focused)
    timeline.focused[index] = c.store.ids[row]
    c.store.flags[row] &= ~QUEUED


@inline
def row_for(c: Cursor, turn: Turn) -> int:
    """The row of a turn's entity; NO_ROW if that has since been removed, or has lost the turn."""
    row = row_of(c, turn.entity)
    return NO_ROW if row == NO_ROW or turn.serial < _focused_at(c, row) else row
