"""Predicting where a follower will be, though its leaders may be removed on the way."""

from shoal.kernels.copies import stop_looking
from shoal.kernels.following import fold, parting
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.layout import Cursor
from shoal.kernels.math.elementary import INF, NAN, greater
from shoal.kernels.pasts import MOST_STOPS, forget_newest, look_at, note_leader, remember
from shoal.kernels.poses import locate


@inline
def _keep_headings(c: Cursor, row: int, until: float) -> None:
    """Remember a follower at each coming boundary where it may keep a heading."""
    ride, located = c.state.rides[row], INF
    for _ in range(MOST_STOPS):
        stopped = look_at(c, row, until, located)
        located = c.ago
        if stopped:
            remember(c, row, c.row, located)
        stop_looking(c)
        if not stopped:
            return
        c.state.stamp += 1
        locate(c, ride.leader - 1, located)
        note_leader(c, ride)


@kernel
def foresee(c: Cursor, row: int, ago: float) -> tuple[float, float]:
    """Where a follower will be; NaN if it will have been removed.

    Where a leader on the way will have been, the chain is cut by remembering copies that have left theirs.
    """
    state, rides, spare, below, gone = c.state, c.state.rides, c.store.capacity, 0, -INF
    known, place = state.pasts.count, row
    state.foreseen = known + 1
    while place >= 0:
        rides[place].wanted, below, place = below, place + 1, rides[place].leader - 1
    while below:
        place, ride = below - 1, rides[below - 1]
        below, ride.wanted = ride.wanted, 0
        if ride.leader and ride.leads:
            _keep_headings(c, place, greater(gone, ago))
        look_at(c, place, ago, NAN)
        left, gone = gone, ride.gone if not c.store.ids[place] else -INF if c.store.ids[spare] else c.ago
        stop_looking(c)
        moment = greater(left, gone)
        if ride.leader and moment > -INF:
            state.stamp += 1
            dx, dy, turn = parting(c, place, moment)
            look_at(c, place, moment, NAN)
            fold(c, dx, dy, turn)
            remember(c, place, spare, moment)
            stop_looking(c)
    state.stamp += 1
    pose = locate(c, row, ago)
    while state.pasts.count > known:
        forget_newest(c)
    state.foreseen = 0
    return (pose.x, pose.y) if gone == -INF else (NAN, NAN)
