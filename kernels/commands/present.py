"""The moment at which a command finds an entity.

That is the world's time. In a callback it is the step's end, except for the entities that are `in_focus`.
"""

from shoal.kernels.events.log import free_vacated_rows, has_news
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.storage.records import HIDDEN, IN_HIERARCHY, NO_ROW, QUEUED, UNSHOWN
from shoal.kernels.storage.rows import has_flag, row_of
from shoal.kernels.timeline.focus import in_focus, note_ahead
from shoal.kernels.timeline.ordering import catch_up, show_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor


@inline
def in_callback(c: Cursor) -> bool:
    return c.state.timeline.call.entity != 0


@inline
def present_of(c: Cursor, row: int) -> float:
    return c.state.timeline.call.moment if in_focus(c, row) else c.state.time


@inline
def now_of(c: Cursor) -> float:
    """The moment of the running callback, or else the world's time."""
    return c.state.timeline.call.moment if in_callback(c) else c.state.time


@inline
def is_waiting(c: Cursor, row: int) -> bool:
    """Whether an entity cannot be played to the step's end yet, so that commands on it have to wait for that."""
    return in_callback(c) and c.store.flags[row] & (QUEUED | IN_HIERARCHY) != 0 and not in_focus(c, row)


@kernel
def _bring_to_the_end(c: Cursor, row: int) -> bool:
    note_ahead(c, row)
    if catch_up(c, row, c.state.time):
        show_entity(c)
    return c.store.ids[row] != 0


@inline
def enter(c: Cursor, entity: int) -> bool:
    """`visit` an entity at its present, played up to that unless it `is_waiting`. False if it is not alive then."""
    row = row_of(c, entity)
    if row == NO_ROW:
        return False
    if in_callback(c) and not (in_focus(c, row) or is_waiting(c, row)):
        return _bring_to_the_end(c, row)
    visit(c, row, present_of(c, row))
    return True


@inline
def enter_shown(c: Cursor, entity: int) -> bool:
    """`enter`, for a command that looks at the values that the entity shows."""
    if not enter(c, entity):
        return False
    if has_flag(c, UNSHOWN | HIDDEN):
        show_entity(c)
    return True


@inline
def conclude(c: Cursor) -> bool:
    """End a command. True if Python must read the log. In a step, rows stay vacated until its end."""
    if c.state.log.vacated.count and not in_callback(c):
        free_vacated_rows(c)
    return has_news(c)
