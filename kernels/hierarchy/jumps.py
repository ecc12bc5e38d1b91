"""Jumps. They are no travel to be swept, so they are added to where an entity and its followers were last seen."""

from shoal.kernels.hierarchy.frames import to_world_axes
from shoal.kernels.hierarchy.nodes import follower_of, leader_in, node_of
from shoal.kernels.hierarchy.poses import frame_of
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.storage.records import CONFINED, LEADS, NO_ROW, POSITION
from shoal.kernels.storage.sight import note_tags_changed, seen_at, seen_before
from shoal.kernels.world import Cursor


@inline
def _next_below(c: Cursor, top: int, row: int, descends: bool) -> int:
    """The row after one in a walk of those below `top`, or NO_ROW. It goes to the row's followers if it `descends`."""
    followers = c.state.hierarchy.followers
    if descends and c.store.flags[row] & LEADS:
        return followers[leader_in(c, node_of(c, row).leader).first_follower].row
    while row != top and not follower_of(c, row).next:
        row = leader_in(c, follower_of(c, row).leader).row
    return NO_ROW if row == top else followers[follower_of(c, row).next].row


@inline
def _shift_sight(c: Cursor, row: int, dx: float, dy: float, is_seen: bool) -> None:
    seen, before = seen_at(c, row), seen_before(c, row)
    before.x, before.y = before.x + dx, before.y + dy
    if not is_seen:
        seen.x, seen.y = seen.x + dx, seen.y + dy
        note_tags_changed(c, row)


@kernel
def jump_followers(c: Cursor, leader: int, dx: float, dy: float, is_seen: bool) -> None:
    """Note a row's jump for all below it that no walls hold. If it `is_seen`, it came before the latest tick."""
    row = _next_below(c, leader, leader, dx != 0.0 or dy != 0.0)
    while row != NO_ROW:
        is_carried = not c.store.flags[row] & CONFINED
        if is_carried:
            _shift_sight(c, row, dx, dy, is_seen)
        row = _next_below(c, leader, row, is_carried)


@inline
def note_jump(c: Cursor, row: int, dx: float, dy: float) -> None:
    """A row's position has changed in no time."""
    if c.state.ticks.is_ticking:
        _shift_sight(c, row, dx, dy, False)
        if c.store.flags[row] & LEADS:
            jump_followers(c, row, dx, dy, False)


@kernel
def note_own_jump(c: Cursor, dx: float, dy: float) -> None:
    """`note_jump` for the cursor's entity, along its own axes."""
    follower, leader = frame_of(c)
    if follower:
        dx, dy = to_world_axes(follower, leader, dx, dy)
    note_jump(c, c.row, dx, dy)


@inline
def note_write(c: Cursor, row: int, index: int, value: float) -> None:
    """A row's shown value in some column is about to be written. For a position, that is a jump."""
    if c.state.ticks.is_ticking and index >> 1 == POSITION:
        change = value - c.store.columns[index].values[row]
        note_jump(c, row, 0.0 if index else change, change if index else 0.0)
