"""Showing a callback the other entities as they will be at the step's end.

Those that have boundaries before then are played as copies, so that looking at them changes nothing that follows.
"""

from shoal.kernels.commands.prediction import play_copy
from shoal.kernels.commands.present import is_waiting, present_of
from shoal.kernels.commands.sandbox import copy_in, empty_sandbox, open_sandbox, sandbox_of, set_off
from shoal.kernels.hierarchy.stage import find_leader_poses
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.math.elementary import INF
from shoal.kernels.step import show_chunk
from shoal.kernels.storage.columns import show
from shoal.kernels.storage.entities import column_count
from shoal.kernels.storage.records import FOLLOWS, IN_HIERARCHY, NO_ROW
from shoal.kernels.storage.rows import has_flag, move_to, row_of
from shoal.kernels.storage.runs import fiber_at, first_fiber, next_fiber
from shoal.kernels.storage.seats import schedule
from shoal.kernels.timeline.boundaries import list_due_tracks
from shoal.kernels.timeline.fallbacks import restore_positions
from shoal.kernels.timeline.focus import in_focus
from shoal.kernels.timeline.interpreter import moment_due
from shoal.kernels.timeline.ordering import catch_up, note_played, show_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.world import Cursor


@inline
def has_boundary_left(c: Cursor) -> bool:
    """Whether the cursor's entity has a boundary in the rest of the step."""
    fiber = first_fiber(c)
    while fiber and moment_due(c, fiber, c.state.time) == INF:
        fiber = next_fiber(c, fiber)
    return bool(fiber)


@kernel
def _show_copy(c: Cursor, row: int, s: Cursor, copy: int) -> None:
    """Show an entity as its copy is at the step's end. One that will be gone by then is let go now, if it can be."""
    if play_copy(s, copy, c.state.time):
        show_entity(s)
        move_to(c, row)
        for index in range(column_count(c)):
            if c.store.columns[index].values:
                show(c, index, s.store.columns[index].values[copy])
    elif not is_waiting(c, row):
        catch_up(c, row, c.state.time)


@kernel
def preview_entity(c: Cursor, row: int) -> None:
    """Show one living entity at its present."""
    visit(c, row, present_of(c, row))
    if in_focus(c, row) or not (has_flag(c, FOLLOWS) or has_boundary_left(c)):
        show_entity(c)
        return
    s = open_sandbox(c, 1, has_flag(c, FOLLOWS))
    copy = copy_in(s, c, row)
    set_off(s, c.state.time)
    _show_copy(c, row, s, copy)
    empty_sandbox(s)


@inline
def _is_hierarchy_unsettled(c: Cursor) -> bool:
    timeline = c.state.timeline
    for i in range(timeline.queue.count + timeline.focused.count + 1):
        late = i - timeline.queue.count
        row = row_of(
            c, timeline.queue[i].entity if late < 0 else timeline.focused[late - 1] if late else timeline.call.entity
        )
        if row != NO_ROW and c.store.flags[row] & IN_HIERARCHY:
            move_to(c, row)
            if has_boundary_left(c):
                return True
    return False


@kernel
def _preview_followers(c: Cursor) -> None:
    followers, copied = c.state.hierarchy.followers, _is_hierarchy_unsettled(c)
    s, copies = open_sandbox(c, followers.count if copied else 0, copied), sandbox_of(c).copies
    if copied:
        resize(copies, followers.count)
        for slot in range(1, followers.count):
            if followers[slot].row != NO_ROW:
                copies[slot] = copy_in(s, c, followers[slot].row)
        set_off(s, c.state.time)
    for slot in range(1, followers.count):
        row = followers[slot].row
        if row != NO_ROW and copied and not in_focus(c, row):
            _show_copy(c, row, s, copies[slot])
        elif row != NO_ROW:
            visit(c, row, present_of(c, row))
            show_entity(c)
    empty_sandbox(s)


@inline
def _evaluate_all(c: Cursor) -> None:
    """Put every chunk through the SIMD stages, and note as played the entities for which that is not enough."""
    timeline, tracks, fallbacks = c.state.timeline, c.timeline.tracks, c.evaluate.fallbacks
    timeline.previewed = c.state.hierarchy.stale = 1
    find_leader_poses(c)
    for index in range(c.state.chunks.count):
        c.chunk = c.state.chunks[index]
        show_chunk(c)
        restore_positions(c)
        list_due_tracks(c, False)
        for i in range(tracks.count + fallbacks.count):
            if i < tracks.count:
                schedule(c, fiber_at(c, tracks[i].fiber))
            c.row = c.chunk.first + tracks[i].row if i < tracks.count else fallbacks[i - tracks.count].row
            note_played(c)
        fallbacks.count = 0
    for i in range(timeline.queue.count):
        c.row = row_of(c, timeline.queue[i].entity)
        note_played(c)


@kernel
def preview_world(c: Cursor) -> None:
    """Show every entity at its present. After the first time in a step, only those that have been played are redone."""
    timeline = c.state.timeline
    if not timeline.previewed:
        _evaluate_all(c)
    for i in range(timeline.focused.count + 1):
        c.row = row_of(c, timeline.focused[i - 1] if i else timeline.call.entity)
        note_played(c)
    while timeline.played.count:
        row = timeline.played[timeline.played.count - 1]
        timeline.played.count -= 1
        if row != NO_ROW and c.store.ids[row]:
            if c.store.flags[row] & FOLLOWS:
                c.state.hierarchy.stale = 1
            else:
                preview_entity(c, row)
    if c.state.hierarchy.stale and c.state.hierarchy.follower_count:
        _preview_followers(c)
    c.state.hierarchy.stale = 0
