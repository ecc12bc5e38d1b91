"""Where entities will be, if no callback intervenes."""

from shoal.kernels.commands.present import present_of
from shoal.kernels.commands.sandbox import copy_in, empty_sandbox, open_sandbox, sandbox_of, set_off
from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.jit.compiler import entry, kernel
from shoal.kernels.jit.containers import resize
from shoal.kernels.jit.structs import Array, doubles, f64, i64
from shoal.kernels.math.elementary import NAN, greater
from shoal.kernels.reactive.turns import play_in_order
from shoal.kernels.storage.records import FOLLOWS, NO_ROW
from shoal.kernels.storage.rows import row_of
from shoal.kernels.timeline.ordering import catch_up
from shoal.kernels.world import Cursor


@kernel
def play_copy(s: Cursor, row: int, moment: float) -> bool:
    """Leave a sandbox's cursor on a copy at a moment, no earlier than the last.

    False if it has been removed by then.
    """
    play_in_order(s, moment)
    return catch_up(s, row, moment)


@kernel
def _locate(s: Cursor, row: int, moment: float, point: Array[f64]) -> None:
    if play_copy(s, row, moment):
        pose = world_pose(s)
        point[0], point[1] = pose.x, pose.y


@entry
def predict(c: Cursor, ids: Array[i64], count: int, seconds: Array[f64], order: Array[i64], points: Array[f64]) -> None:
    """Fill `points` with where entities will be in some seconds; NaN if removed.

    `order` sorts them by those seconds.
    """
    s, followers, end = open_sandbox(c, 1, False), 0, c.state.time
    for i in range(count):
        row, points[2 * i], points[2 * i + 1] = row_of(c, ids[i]), NAN, NAN
        if row != NO_ROW:
            moment = present_of(c, row) + seconds[i]
            if c.store.flags[row] & FOLLOWS:
                followers, end = followers + 1, greater(end, moment)
            else:
                copy_in(s, c, row)
                s.state.time = moment
                if c.state.ticks.ever:  # a velocity must end with its driver
                    set_off(s, moment)
                _locate(s, 0, moment, doubles(points, 16 * i))
                empty_sandbox(s)
    if not followers:
        return
    s, copies = open_sandbox(c, followers, True), sandbox_of(c).copies
    resize(copies, count)
    for i in range(count):
        row = row_of(c, ids[i])
        copies[i] = copy_in(s, c, row) if row != NO_ROW and c.store.flags[row] & FOLLOWS else NO_ROW
    set_off(s, end)
    for place in range(count):
        i = order[place]
        if copies[i] != NO_ROW:
            _locate(s, copies[i], present_of(c, row_of(c, ids[i])) + seconds[i], doubles(points, 16 * i))
    empty_sandbox(s)
