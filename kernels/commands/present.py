"""Bringing an entity to the world's time, for a command.

Between steps every entity is there already. In a callback the world's time is the callback's moment, and the others
are played up to that only when a command comes to them.
"""

from shoal.kernels.events.log import free_vacated_rows, has_news
from shoal.kernels.jit.compiler import inline
from shoal.kernels.storage.records import HIDDEN, NO_ROW, UNSHOWN
from shoal.kernels.storage.rows import has_flag, row_of
from shoal.kernels.timeline.ordering import catch_up, show_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor


@inline
def in_callback(c: Cursor) -> bool:
    return c.state.timeline.call.entity != 0


@inline
def enter_row(c: Cursor, row: int) -> bool:
    """`visit` a row at the world's time, played up to that. False if it is NO_ROW, or its entity is gone by then."""
    if row == NO_ROW:
        return False
    if in_callback(c):
        return catch_up(c, row, c.state.time)
    visit(c, row, c.state.time)
    return True


@inline
def enter(c: Cursor, entity: int) -> bool:
    return enter_row(c, row_of(c, entity))


@inline
def may_be_unshown(c: Cursor) -> bool:
    """Whether the values of the cursor's entity may be other than those at the world's time."""
    return has_flag(c, UNSHOWN | HIDDEN) or (in_callback(c) and c.store.heads[c.row] | c.store.flags[c.row] != 0)


@inline
def enter_shown(c: Cursor, entity: int) -> bool:
    """`enter`, for a command that looks at the values that the entity shows."""
    if not enter(c, entity):
        return False
    if may_be_unshown(c):
        show_entity(c)
    return True


@inline
def conclude(c: Cursor) -> bool:
    """End a command. True if Python must read the log. In a step, rows stay vacated until its end."""
    if c.state.log.vacated.count and not in_callback(c):
        free_vacated_rows(c)
    return has_news(c)
