"""Taking and leaving leaders."""

from shoal.kernels.commands.present import in_callback, now_of
from shoal.kernels.hierarchy.nodes import add_follower, leader_above, leader_in, make_leader
from shoal.kernels.hierarchy.poses import PLACE, frame_of, leader_pose
from shoal.kernels.jit.compiler import entry, inline, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.storage.records import FOLLOWS, IN_HIERARCHY, NO_ROW
from shoal.kernels.storage.rows import has_flag, move_to, row_of
from shoal.kernels.storage.seats import reseat_all, update_biases
from shoal.kernels.timeline.focus import in_focus
from shoal.kernels.timeline.interpreter import full_budget
from shoal.kernels.timeline.ordering import catch_up
from shoal.kernels.timeline.parting import detach, set_origins, shift_frame
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.queue import enqueue_afresh
from shoal.kernels.world import Cursor

_NOBODY = -1


@kernel
def _makes_cycle(c: Cursor, rows: Array[i64], count: int, leaders: Array[i64], stride: int) -> bool:
    """Walk up from each row, by its wanted leader if it has one. A walk that meets itself has found a cycle."""
    visits, cycle = c.hierarchy.visits, False
    if visits.count < c.state.rows.top:
        resize(visits, c.state.rows.top)
    for i in range(count):
        if rows[i] != NO_ROW and visits[rows[i]].wanted <= 0:  # a row that is there twice takes its first leader
            visits[rows[i]].wanted = leaders[i * stride] + 1 if leaders[i * stride] != NO_ROW else _NOBODY
    unseen = c.hierarchy.walks
    for i in range(count):
        c.hierarchy.walks += 1
        row = rows[i]
        while row >= 0 and visits[row].walk <= unseen:
            visits[row].walk, slot = c.hierarchy.walks, leader_above(c, row)
            row = visits[row].wanted - 1 if visits[row].wanted else leader_in(c, slot).row if slot else NO_ROW
        cycle |= row >= 0 and visits[row].walk == c.hierarchy.walks
    for i in range(count):
        if rows[i] != NO_ROW:
            visits[rows[i]].wanted = 0
    return cycle


@kernel
def join_the_order(c: Cursor) -> None:
    """The cursor's entity has entered the hierarchy, or its run is watched: its boundaries now go in order of time."""
    c.state.timeline.has_ordered = 1
    reseat_all(c)
    if in_callback(c) and not in_focus(c, c.row):
        enqueue_afresh(c, full_budget(c))


@kernel
def become_leader(c: Cursor, row: int) -> int:
    """A row's slot as a leader, which must be given a follower."""
    move_to(c, row)
    is_new, slot = not has_flag(c, IN_HIERARCHY), make_leader(c, row)
    if is_new:
        join_the_order(c)
    return slot


@inline
def _attach(c: Cursor, row: int, leader_row: int, inherits: int, moment: float) -> None:
    slot, columns = become_leader(c, leader_row), c.store.columns
    visit(c, row, moment)
    leader = leader_pose(c, slot)
    follower = add_follower(c, row, slot, inherits)
    follower.rest_angle, follower.rest_sin, follower.rest_cos = leader.angle, leader.sin, leader.cos
    follower.rest_scale_x = leader.scale_x if abs(leader.scale_x) > 1e-15 else 1.0
    follower.rest_scale_y = leader.scale_y if abs(leader.scale_y) > 1e-15 else 1.0
    shift_frame(c, columns[0].bases[row] - leader.x, columns[1].bases[row] - leader.y)
    update_biases(c, PLACE)
    set_origins(c, 0.0, 0.0, 0.0)
    join_the_order(c)


@inline
def _detach_all(c: Cursor, rows: Array[i64], count: int, moment: float) -> None:
    """No pose changes by it, so those found beforehand are kept, and a whole chain takes linear time."""
    tree = c.state.hierarchy
    version = tree.version
    for detaching in (False, True):
        for i in range(count):
            if rows[i] != NO_ROW and c.store.flags[rows[i]] & FOLLOWS:
                visit(c, rows[i], moment)
                if detaching:
                    detach(c, c.store.ids[c.row] != c.state.timeline.call.entity)
                    tree.version = version
                else:
                    frame_of(c)
            elif detaching and rows[i] != NO_ROW and c.store.ids[rows[i]] == c.state.timeline.call.entity:
                visit(c, rows[i], moment)
                set_origins(c, 0.0, 0.0, 0.0)  # its leader may have gone before it could leave
    tree.version += 1


@entry
def follow(c: Cursor, ids: Array[i64], count: int, leaders: Array[i64], stride: int, inherits: int) -> bool:
    """Put entities on leaders, or on none where a leader is dead. False, changing nothing, for a cycle.

    The ids in both arrays are replaced by rows. The word NODE, and the columns that are inherited, must exist.
    """
    moment, tree = now_of(c), c.state.hierarchy
    for entities, total in ((ids, count), (leaders, count if stride else 1)):
        for i in range(total):
            row = row_of(c, entities[i])
            entities[i] = row if row != NO_ROW and (not in_callback(c) or catch_up(c, row, moment)) else NO_ROW
    if _makes_cycle(c, ids, count, leaders, stride):
        return False
    tree.inherited |= inherits
    tree.version += 1
    _detach_all(c, ids, count, moment)
    for i in range(count):
        if ids[i] != NO_ROW and leaders[i * stride] != NO_ROW and not c.store.flags[ids[i]] & FOLLOWS:
            _attach(c, ids[i], leaders[i * stride], inherits, moment)
    tree.version += 1
    return True
