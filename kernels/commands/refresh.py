"""Bringing the values that are shown up to date, after commands that have put that off."""

from shoal.kernels.commands.present import in_callback, present_of
from shoal.kernels.commands.preview import preview_entity, preview_world
from shoal.kernels.hierarchy.stage import find_leader_poses, show_follower
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.math.elementary import NAN
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.step import show_chunk
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.records import FOLLOWS, HIDDEN, NO_ROW, UNSHOWN, VISIBLE
from shoal.kernels.storage.rows import has_flag, move_to, next_flagged, row_of, rows_in_chunk
from shoal.kernels.timeline.fallbacks import mark_shown, settle_fallbacks, settle_leftovers
from shoal.kernels.timeline.focus import in_focus
from shoal.kernels.timeline.ordering import show_entity, show_moving
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor

_SCALAR_COST = 16
"""Showing one entity by itself costs about as much as putting so many through the SIMD stages."""


@kernel
def _show_new_tracks(c: Cursor) -> None:
    chunk = c.chunk
    if _SCALAR_COST * chunk.unshown > max(rows_in_chunk(c), 4 * _SCALAR_COST):
        show_chunk(c)
        settle_fallbacks(c)
    elif chunk.unshown:
        row = next_flagged(c, chunk.first, UNSHOWN)
        while row != NO_ROW:
            visit(c, row, c.state.time)
            show_moving(c)
            row = next_flagged(c, row + 1, UNSHOWN)
    if chunk.unshown:
        mark_shown(c)


@inline
def _veil_hidden(c: Cursor) -> None:
    """Show hidden entities as free rows are shown, and forget those that are gone."""
    hidden, kept = c.state.rows.hidden, 0
    for i in range(hidden.count):
        row = row_of(c, hidden[i])
        if row != NO_ROW:
            move_to(c, row)
            show(c, 0, NAN)
            show(c, 1, NAN)
            if c.store.channels >> VISIBLE & 1:
                show(c, 2 * VISIBLE, 0.0)
            hidden[kept], kept = hidden[i], kept + 1
    hidden.count = kept


@entry
def refresh(c: Cursor) -> None:
    """Have every column show every entity at its present."""
    state, followers = c.state, c.state.hierarchy.followers
    if in_callback(c):
        preview_world(c)
    elif state.rows.has_unshown:
        find_leader_poses(c)
        for_each_chunk(c, address_of(_show_new_tracks))
        settle_leftovers(c)
        state.rows.has_unshown = 0
    if state.hierarchy.stale:
        for slot in range(1, followers.count):
            if followers[slot].row != NO_ROW:
                visit(c, followers[slot].row, state.time)
                show_follower(c)
        state.hierarchy.stale = 0
    _veil_hidden(c)


@inline
def needs_care(c: Cursor) -> bool:
    """Whether any row's values may be other than they seem."""
    state = c.state
    return state.rows.has_unshown | state.hierarchy.follower_count | state.rows.hidden.count != 0 or in_callback(c)


@kernel
def refresh_entity(c: Cursor, row: int, is_refreshed: bool) -> bool:
    """`visit` an entity at its present, and have it shown there. The world may be `is_refreshed` already.

    False if it is gone by then.
    """
    visit(c, row, present_of(c, row))
    if in_callback(c) and not in_focus(c, row):
        if has_flag(c, HIDDEN) or not is_refreshed:
            preview_entity(c, row)
            visit(c, row, c.state.time)
    elif has_flag(c, UNSHOWN | HIDDEN) or (has_flag(c, FOLLOWS) and c.state.hierarchy.stale):
        show_entity(c)
    return c.store.ids[row] != 0
