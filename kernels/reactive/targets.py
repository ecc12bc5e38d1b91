"""Finding a behaviour's target: a point, an entity, or the nearest member of a tag."""

import math
from typing import NamedTuple

from shoal.kernels.hierarchy.poses import world_pose
from shoal.kernels.hierarchy.velocity import velocity_in_world
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import address
from shoal.kernels.math.elementary import INF, NAN
from shoal.kernels.reactive.nearest import expect_searches, nearest_with_tag
from shoal.kernels.reactive.records import Targeted
from shoal.kernels.storage.records import NO_ROW
from shoal.kernels.storage.rows import move_to, row_of
from shoal.kernels.storage.sight import seen_at, seen_before, seen_since
from shoal.kernels.timeline.ordering import catch_up
from shoal.kernels.timeline.records import Playhead
from shoal.kernels.world import Cursor

_PLAYHEAD_SIZE = Playhead.layout.size


class Sight(NamedTuple):
    """A target's position, and its velocity in the world's time. The position is NaN if there is no target."""

    x: float
    y: float
    vx: float
    vy: float
    entity: int  # 0 for a point


@inline
def _no_sight() -> Sight:
    return Sight(NAN, NAN, 0.0, 0.0, 0)


@inline
def other_than_itself(c: Cursor, target: Sight) -> Sight:
    """No target, in place of the cursor's own entity."""
    return _no_sight() if target.entity == c.store.ids[c.row] else target


@inline
def sight_of(c: Cursor, row: int) -> Sight:
    """At a tick: a row as it is seen, with its mean velocity since the tick before."""
    if row == NO_ROW:
        return _no_sight()
    now, before, seconds = seen_at(c, row), seen_before(c, row), c.state.ticks.latest - seen_since(c, row)
    rate = 1.0 / seconds if seconds > 1e-6 else 0.0
    return Sight(now.x, now.y, (now.x - before.x) * rate, (now.y - before.y) * rate, c.store.ids[row])


@inline
def target_at_tick(c: Cursor, of: Targeted, x: float, y: float) -> Sight:
    """The target of the cursor's entity, which is at (x, y)."""
    if of.target_tag:
        return sight_of(c, nearest_with_tag(c, of.target_tag - 1, x, y, INF))
    return sight_of(c, row_of(c, of.target)) if of.target else Sight(of.target_x, of.target_y, 0.0, 0.0, 0)


@inline
def _sight_between_ticks(c: Cursor, target: int) -> Sight:
    row, moment, sight = c.row, c.moment, _no_sight()
    copy(address(c.reactive.playhead), address(c.playhead), _PLAYHEAD_SIZE)
    if target == row or catch_up(c, target, moment):
        (vx, vy), pose = velocity_in_world(c), world_pose(c)
        sight = Sight(pose.x, pose.y, vx, vy, c.store.ids[target])
    copy(address(c.playhead), address(c.reactive.playhead), _PLAYHEAD_SIZE)
    move_to(c, row)
    c.moment, c.fault = moment, 0
    return sight


@kernel
def target_at_start(c: Cursor, of: Targeted, x: float, y: float) -> Sight:
    """`target_at_tick` at any moment. The nearest is chosen as of the last tick, and is then found exactly.

    It may play the target, so pointers to runs and tracks go stale.
    """
    tag, entity = of.target_tag, of.target
    if not (tag or entity):
        return Sight(of.target_x, of.target_y, 0.0, 0.0, 0)
    while True:
        if tag:
            expect_searches(c, tag - 1, 1)
        row = nearest_with_tag(c, tag - 1, x, y, INF) if tag else row_of(c, entity)
        if row == NO_ROW:
            return _no_sight()
        sight = _sight_between_ticks(c, row)
        if sight.entity:
            return sight


@inline
def meeting_point(target: Sight, x: float, y: float, speed: float) -> tuple[float, float]:
    """Where something that leaves (x, y) at some speed can first meet a target; or where that is, if it cannot."""
    dx, dy = target.x - x, target.y - y
    square, along = dx * dx + dy * dy, dx * target.vx + dy * target.vy
    root = math.sqrt(along * along + square * (speed * speed - target.vx * target.vx - target.vy * target.vy))
    seconds = square / (root - along) if root > along else 0.0
    return target.x + target.vx * seconds, target.y + target.vy * seconds


@inline
def first_approach(dx: float, dy: float, wx: float, wy: float, reach: float, slack: float) -> float:
    """The share of a relative travel w after which an offset d is first within reach; NaN if it never is.

    An approach that misses by no more than some slack counts, where it is closest.
    """
    excess, along, travel = dx * dx + dy * dy - reach * reach, dx * wx + dy * wy, wx * wx + wy * wy
    if excess <= 0.0:
        return 0.0
    if not along < 0.0:
        return 0.0 if dx * dx + dy * dy <= (reach + slack) ** 2 else NAN
    discriminant = along * along - travel * excess
    if discriminant >= 0.0:
        share = excess / (math.sqrt(discriminant) - along)
        if share <= 1.0:
            return share
    share = -along / travel
    x, y = dx + wx * min(share, 1.0), dy + wy * min(share, 1.0)
    near = slack if share <= 1.0 else 1e-3 * slack  # one that is still closing will be found by the next tick
    return min(share, 1.0) if x * x + y * y <= (reach + near) ** 2 else NAN
