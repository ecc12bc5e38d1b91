"""Beginning tracks.

A track adds its whole travel to the base when it begins, and then shows how far it still has to go. So ending one
changes no number, nothing accumulates from frame to frame, and ends are exact.
"""

from shoal.kernels.dynamics.free import fold_bases, local_sum
from shoal.kernels.dynamics.walls import is_on_a_path
from shoal.kernels.evaluate.arclength import measure
from shoal.kernels.evaluate.scalar import no_tracks
from shoal.kernels.hierarchy.jumps import note_own_jump
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import at, floats
from shoal.kernels.limits import REACHED
from shoal.kernels.math.elementary import INF, NAN, clamp, floor, greater, lesser
from shoal.kernels.math.lookup import table_size, write_table
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import Seat, set_due, track_at
from shoal.kernels.storage.records import (
    ABSOLUTE,
    ANGLE,
    BOTH_AXES,
    BY_LENGTH,
    CONFINED,
    DRIVES,
    FACE,
    FIXED_GOAL,
    IN_YOYO,
    INSTANT,
    KEEPS_SPEED,
    LOOPING,
    MAY_FAIL,
    MULTIPLIES,
    OWN_TABLE,
    POSITION,
    RATE,
    RETRACES,
    SCALE,
    SEPARABLE,
    VISIBLE,
    Column,
    Fiber,
    Kind,
    Run,
    Track,
)
from shoal.kernels.storage.rows import has_flag
from shoal.kernels.storage.run_lists import newest_retired
from shoal.kernels.storage.runs import fibers_of, is_alone, is_shared, pool_of, run_of
from shoal.kernels.storage.seats import claim_slot, due_of, new_own_table, park, schedule, seat_fiber, set_bias
from shoal.kernels.timeline.bases import inverse, multiply, rebase, scale_units, shift, stretch, take_units
from shoal.kernels.timeline.bytecode import Origin, Recall, SpringRecall, TrackOp
from shoal.kernels.timeline.endings import unit_of
from shoal.kernels.timeline.headings import has_been_facing, keep_heading
from shoal.kernels.timeline.loops import horizon
from shoal.kernels.timeline.momentum import take_free_velocity, velocity_of_tracks
from shoal.kernels.timeline.playhead import time_limit
from shoal.kernels.timeline.programs import orientation_of, passes_of, program_of, recall_of, track_op_of, value_for
from shoal.kernels.timeline.records import REWINDING
from shoal.kernels.timeline.shaping import extra_of, fill_extra, loose_seat, shape_track
from shoal.kernels.timeline.takeover import axes_left, silenced_axes, take_over
from shoal.kernels.world import Cursor

_OPEN_PASSES, _CLOSED_PASSES = 16.0, 4096.0
"""Passes that a LOOPING track plays at a time. An open one multiplies its float32 travel by the count."""
_NOT_PLAIN = IN_YOYO | KEEPS_SPEED | OWN_TABLE | BY_LENGTH | MAY_FAIL


@inline
def _open_track(
    c: Cursor, run: Run, fiber: Fiber, op: TrackOp, moves: bool, x: float, y: float
) -> tuple[Seat, float, float, float, float, float]:
    """Shape a track. It gets a slot if it `moves` anything for any time.

    Gives where it is, what `shape_track` does, and the seconds in a pass.
    """
    kind, member = op.kind, run.member
    seconds = value_for(op, op.duration, member)
    has_slot = moves and (seconds > 0.0 or kind.flags & (FACE | MAY_FAIL) != 0)
    seat = claim_slot(c, run, fiber, kind) if has_slot else loose_seat(c, kind)
    dx, dy, goal_x, goal_y = shape_track(c, seat, op, member, x, y, orientation_of(c, run, op))
    if kind.flags & (OWN_TABLE | BY_LENGTH):
        size, knots = c.block.outline.pace, c.evaluate.knots
        if kind.flags & OWN_TABLE:
            size = measure(c.block, knots)
            if has_slot:
                write_table(new_own_table(c, fiber, table_size(knots.count, False)), knots[0], knots.count, False)
        seconds *= size if kind.flags & BY_LENGTH else 1.0
    return seat, dx, dy, goal_x, goal_y, seconds


@inline
def _set_going(c: Cursor, run: Run, fiber: Fiber, op: TrackOp, seat: Seat, seconds: float, passes: float) -> None:
    """Have a track take its time. A fiber whose track has no slot waits that out, if there is any."""
    fiber.time = time = fiber.time + passes * seconds
    if seat.pool:
        seat.wide[RATE] = run.speed / greater(seconds, 1e-9)
        set_due(seat, due_of(run, time))
        c.playhead.dirty |= 1 << op.kind.channel
        if op.kind.channel == POSITION:
            c.playhead.heading_kept = NAN
    else:
        fiber.pc += op.size
        if seconds > 0.0:
            park(c, fiber)


@inline
def _note_if_jump(c: Cursor, channel: int, seconds: float, dx: float, dy: float) -> None:
    """A replay is one jump as a whole, which its caller notes."""
    if seconds == 0.0 and channel == POSITION and not c.replayed and c.state.ticks.is_ticking:
        note_own_jump(c, dx, dy)


@inline
def _passes_at_a_time(c: Cursor, run: Run, fiber: Fiber, op: TrackOp, seconds: float, is_closed: bool) -> float:
    """How many passes a LOOPING track plays before it is begun again.

    A long step takes a whole multiple of the usual.
    """
    passes = _CLOSED_PASSES if is_closed else _OPEN_PASSES
    if seconds == 0.0:
        passes = INF
    elif time_limit(c, run) - fiber.time >= passes * seconds:
        passes *= 1.0 + floor(greater(horizon(c, fiber) - fiber.time, 0.0) / (passes * seconds))
    count = value_for(op, op.count, run.member)
    if count < INF:
        counted = passes_of(c, run, op)
        passes = lesser(passes, count - counted.played)
        counted.played = 0.0 if counted.played + passes == count else counted.played + passes
    return passes


@inline
def _keep_travel(track: Track, kind: Kind, dx: float, dy: float) -> None:
    """Tell a LOOPING track how far one pass goes."""
    floats(track, 0)[kind.travel * WIDTH], floats(track, 0)[(kind.travel + 1) * WIDTH] = dx, dy


@inline
def _add_travel(
    c: Cursor, run: Run, fiber: Fiber, op: TrackOp, track: Track, dx: float, dy: float, seconds: float
) -> float:
    """Add to the bases the passes that a relative track is about to play, and give how many those are."""
    passes, (x, y) = 1.0, bases_of(c, op.kind.channel)
    if op.kind.flags & LOOPING:
        passes = _passes_at_a_time(c, run, fiber, op, seconds, dx == 0.0 and dy == 0.0)
        _keep_travel(track, op.kind, dx, dy)
    rebase(c, run, op.kind.channel, x + passes * dx, y + passes * dy, False)
    return passes


@inline
def _begin_relative(c: Cursor, run: Run, fiber: Fiber, op: TrackOp) -> None:
    kind = op.kind
    if kind.factor:
        multiply(c, run, extra_of(op, kind.factor, run.member), extra_of(op, kind.factor + 1, run.member))
    adds_to_scale = kind.channel == SCALE and not kind.flags & MULTIPLIES
    unit_x, unit_y = take_units(c, run, op) if adds_to_scale else (1.0, 1.0)
    seat, dx, dy, _, _, seconds = _open_track(c, run, fiber, op, True, 0.0, 0.0)
    if adds_to_scale:
        stretch(seat.track, unit_x, unit_y)
        dx, dy = dx * unit_x, dy * unit_y
    passes = _add_travel(c, run, fiber, op, seat.track, dx, dy, seconds)
    _note_if_jump(c, kind.channel, seconds, passes * dx, passes * dy)
    _set_going(c, run, fiber, op, seat, seconds, passes)


@inline
def _origin_of(c: Cursor, run: Run, channel: int) -> tuple[float, float]:
    offset = program_of(c, run).origin
    if not offset or channel > ANGLE:
        return 0.0, 0.0
    origin = at(Origin, run, offset)
    return (origin.x, origin.y) if channel == POSITION else (origin.angle, 0.0)


@inline
def _is_replaying(c: Cursor, fiber: Fiber, recall: Recall) -> bool:
    """A backward seek plays the run again, and must take the course that was taken before."""
    return c.playhead.mode == REWINDING and recall.has_begun != 0 and abs(recall.began - fiber.time) <= REACHED


@kernel
def _keep_speed(c: Cursor, fiber: Fiber, op: TrackOp, axes: int, vx: float, vy: float) -> None:
    """Have a spring remember the velocity that it has taken over, given that of the channel's tracks before."""
    run, channel = run_of(fiber), op.kind.channel
    (left_x, left_y), (free_x, free_y) = velocity_of_tracks(c, channel), take_free_velocity(c, channel, axes)
    rate, tangent = c.state.clocks[run.clock].rate * run.speed, at(SpringRecall, recall_of(c, run, op), 0).tangent
    scale = value_for(op, op.duration, run.member) / rate if rate > 0.0 else 0.0
    unit_x, unit_y = scale_units(c) if channel == SCALE else (1.0, 1.0)
    tangent[0], tangent[1] = (vx - left_x + free_x) * scale / unit_x, (vy - left_y + free_y) * scale / unit_y


@inline
def _recall_speed(c: Cursor, op: TrackOp, recall: Recall) -> None:
    if op.kind.flags & KEEPS_SPEED:
        tangent = at(SpringRecall, recall, 0).tangent
        c.block.start.vx, c.block.start.vy = tangent[0], tangent[1]


@inline
def _note_start(recall: Recall, column: Column, fiber: Fiber, x: float, y: float) -> None:
    recall.start[0], recall.start[1] = clamp(x, column.low, column.high), clamp(y, column.low, column.high)
    recall.began, recall.has_begun = fiber.time, 1


@kernel
def _begin_absolute(c: Cursor, run: Run, fiber: Fiber, op: TrackOp) -> None:
    """A To-motion is shaped in its own terms: a value v of it stands for origin + v·unit on the base."""
    kind, channel = op.kind, op.kind.channel
    recall, axes, debt_x, debt_y = recall_of(c, run, op), axes_left(kind, silenced_axes(c, run, channel)), 0.0, 0.0
    has_rivals = not is_alone(c, run) or newest_retired(c.chunk, c.row) != 0
    keeps_speed = kind.flags & KEEPS_SPEED != 0 and axes != 0 and not _is_replaying(c, fiber, recall)
    vx, vy = velocity_of_tracks(c, channel) if keeps_speed else (0.0, 0.0)
    if axes and has_rivals and channel != VISIBLE:  # a Hide must not cancel the Show that is meant to follow it
        debt_x, debt_y = take_over(c, run, op, axes)
    if keeps_speed:
        _keep_speed(c, fiber, op, axes, vx, vy)
    if axes and channel == ANGLE and has_been_facing(c, run):
        keep_heading(c, run)
    others = local_sum(c, channel) if is_shared(c, run, channel) else no_tracks()
    (base_x, base_y), (origin_x, origin_y) = bases_of(c, channel), _origin_of(c, run, channel)
    others_x, others_y = others.x, others.y
    unit_x, unit_y = take_units(c, run, op) if channel == SCALE else (1.0, 1.0)
    start, column = recall.start, c.store.columns[2 * channel]
    if _is_replaying(c, fiber, recall):
        others_x, others_y = origin_x + start[0] * unit_x - base_x, origin_y + start[1] * unit_y - base_y
    else:
        x, y = (base_x + others_x - origin_x) * inverse(unit_x), (base_y + others_y - origin_y) * inverse(unit_y)
        _note_start(recall, column, fiber, x, y)
        if kind.flags & IN_YOYO and kind.flags & FIXED_GOAL:
            recall.inherited[0] = start[0] - clamp(x - debt_x * inverse(unit_x), column.low, column.high)
            recall.inherited[1] = start[1] - clamp(y - debt_y * inverse(unit_y), column.low, column.high)
    recall.lost = kind.axes & ~axes
    _recall_speed(c, op, recall)
    seat, dx, dy, goal_x, goal_y, seconds = _open_track(c, run, fiber, op, axes != 0, start[0], start[1])
    if kind.flags & SEPARABLE:
        stretch(seat.track, unit_x if axes & 1 else 0.0, unit_y if axes & 2 else 0.0)
    if kind.flags & IN_YOYO:
        recall.owed[0] = recall.inherited[0] + dx if axes & 1 else 0.0
        recall.owed[1] = recall.inherited[1] + dy if axes & 2 else 0.0
    x = origin_x + goal_x * unit_x - others_x if axes & 1 else base_x
    y = origin_y + goal_y * unit_y - others_y if axes & 2 else base_y
    rebase(c, run, channel, x, y, True)
    _note_if_jump(c, channel, seconds, x - base_x, y - base_y)
    _set_going(c, run, fiber, op, seat, seconds, 1.0)


@kernel
def _retrace(c: Cursor, run: Run, fiber: Fiber, op: TrackOp) -> None:
    """Begin a yoyo's To-motion again, between the home and the goal that it found on its first way out."""
    kind, recall = op.kind, recall_of(c, run, op)
    axes = axes_left(kind, silenced_axes(c, run, kind.channel) | recall.lost)
    home_x, home_y = recall.start[0] - recall.inherited[0], recall.start[1] - recall.inherited[1]
    _recall_speed(c, op, recall)
    seat, dx, dy, _, _, seconds = _open_track(c, run, fiber, op, axes != 0, home_x, home_y)
    dx, dy = dx if axes & 1 else 0.0, dy if axes & 2 else 0.0
    unit_x, unit_y = unit_of(c, run, op, 0), unit_of(c, run, op, 1)
    if kind.flags & SEPARABLE:
        stretch(seat.track, unit_x if axes & 1 else 0.0, unit_y if axes & 2 else 0.0)
    recall.owed[0] += dx
    recall.owed[1] += dy
    shift(c, run, kind.channel, dx * unit_x, dy * unit_y, True)
    _set_going(c, run, fiber, op, seat, seconds, 1.0)


@kernel
def begin_track(c: Cursor, run: Run, fiber: Fiber, op: TrackOp) -> None:
    """The fiber is left in a pool, or ready to go on if the track took no time."""
    flags = op.kind.flags
    if has_flag(c, CONFINED) and op.kind.channel == POSITION:
        goes_on = flags & LOOPING and fiber.time > 0.0
        if flags & ABSOLUTE or not (goes_on or is_on_a_path(c)):  # it sets off from where the entity is shown
            fold_bases(c)
    if flags & RETRACES:
        _retrace(c, run, fiber, op)
    elif flags & ABSOLUTE:
        _begin_absolute(c, run, fiber, op)
    elif flags & LOOPING and value_for(op, op.count, run.member) == 0.0:
        fiber.pc += op.size
    else:
        _begin_relative(c, run, fiber, op)


@inline
def is_plain(c: Cursor, op: TrackOp) -> bool:
    """Whether a track needs none of the care that `begin_plain_track` leaves out."""
    kind = op.kind
    all_axes = BOTH_AXES if c.store.columns[2 * kind.channel + 1].bases else 1
    return not (kind.flags & _NOT_PLAIN or kind.channel == SCALE or kind.axes != all_axes or op.orientation)


@inline
def begin_plain_track(c: Cursor, run: Run, op: TrackOp, pool: int) -> None:
    """`begin_track` for a new run of an entity that does nothing else, in a known pool. Its passes must take time."""
    fiber, channel, is_absolute, x, y = fibers_of(run), op.kind.channel, op.kind.flags & ABSOLUTE, 0.0, 0.0
    seat, recall, passes = seat_fiber(c, fiber, pool), recall_of(c, run, op), 1.0
    seconds = value_for(op, op.duration, run.member)
    if is_absolute:
        x, y = bases_of(c, channel)
        _note_start(recall, c.store.columns[2 * channel], fiber, x, y)
        x, y = recall.start[0], recall.start[1]
    dx, dy, goal_x, goal_y = shape_track(c, seat, op, run.member, x, y, at(Recall, 0, 0))
    if is_absolute:
        rebase(c, run, channel, goal_x, goal_y, True)
    else:
        passes = _add_travel(c, run, fiber, op, seat.track, dx, dy, seconds)
    _set_going(c, run, fiber, op, seat, seconds, passes)
    x, y = bases_of(c, channel)
    set_bias(c, seat.track, channel, x, y)


@kernel
def begin_reaction(c: Cursor, fiber: Fiber, op: TrackOp) -> None:
    """Give a fiber a track with its behaviour's parameters. It lasts until a tick ends it, unless it is INSTANT."""
    kind, run = op.kind, run_of(fiber)
    if kind.curve:
        begin_track(c, run, fiber, op)
        if not pool_of(c, fiber).behaviour:  # it has been silenced, and only waits
            fiber.time = INF
            schedule(c, fiber)
        return
    seat = claim_slot(c, run, fiber, kind)
    for plane in range(kind.extras, kind.wides):
        fill_extra(seat.wide, op, plane, run.member)
    seat.wide[RATE] = run.speed / value_for(op, op.duration, run.member)
    fiber.time = fiber.time if kind.flags & INSTANT else INF
    set_due(seat, due_of(run, fiber.time))
    c.playhead.has_new_driver |= kind.flags & DRIVES


@kernel
def resume_track(c: Cursor, fiber: Fiber, rate: float) -> bool:
    """Shape again the track that a ready fiber is part way through, changing no base.

    False if the fiber's time or the track's rate is not one that it could have.
    """
    run, op, time = run_of(fiber), track_op_of(c, fiber), fiber.time
    kind, x, y, seconds = op.kind, 0.0, 0.0, value_for(op, op.duration, run.member)
    if not kind.curve:
        begin_reaction(c, fiber, op)
    else:
        if kind.flags & ABSOLUTE:
            recall = recall_of(c, run, op)
            x, y = recall.start[0], recall.start[1]
            _recall_speed(c, op, recall)
            if kind.flags & RETRACES:
                x, y = x - recall.inherited[0], y - recall.inherited[1]
        seat, dx, dy, _, _, seconds = _open_track(c, run, fiber, op, True, x, y)
        if kind.channel == ANGLE and kind.flags & ABSOLUTE and rate * seconds > run.speed:  # see `headings`
            seconds, rate = run.speed / rate, min(rate, 1e9 * run.speed)
        left = time - (reading(c, run.clock) - run.epoch) * run.speed
        most = 1e18 * seconds if kind.flags & LOOPING else seconds
        if fiber.pool < 0 or not left <= most + 1e-6 * (1.0 + seconds) + 1e-12 * abs(time) < INF:
            return False
        if kind.flags & LOOPING:
            _keep_travel(seat.track, kind, dx, dy)
    fiber.time, track_at(pool_of(c, fiber), fiber.slot)[1][RATE] = time, rate
    schedule(c, fiber)
    return abs(rate * max(seconds, 1e-9) / run.speed - 1.0) < 1e-3
