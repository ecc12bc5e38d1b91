"""One entity's free motion, and its local values with that counted in."""

from shoal.kernels.dynamics.drag import responses
from shoal.kernels.dynamics.walls import fold, walls_of
from shoal.kernels.evaluate.progress import STILL_RATE
from shoal.kernels.evaluate.scalar import Sum, direction_at_cusp, has_direction, sum_tracks
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import top_bit
from shoal.kernels.jit.structs import Array, doubles, f64
from shoal.kernels.jit.tracing import traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp, direction, greater, wrapped
from shoal.kernels.reactive.records import Walls
from shoal.kernels.storage.clocks import reading
from shoal.kernels.storage.columns import bases_of, show
from shoal.kernels.storage.records import (
    ACCELERATION,
    ANGLE,
    CONFINED,
    DRAG,
    EPOCH,
    FACE,
    FALLBACK_CLOCK,
    FOLLOWS,
    FORWARD,
    FREE,
    FREE_CLOCK,
    OWN_CLOCK,
    POSITION,
    VELOCITY,
)
from shoal.kernels.storage.rows import has_flag, word_of
from shoal.kernels.storage.runs import tracks_on
from shoal.kernels.storage.seats import update_biases
from shoal.kernels.timeline.records import SAMPLING
from shoal.kernels.world import Cursor


@traced
def _responses(drag: float, t: float) -> tuple[float, float, float]:
    return responses(drag, t)


@inline
def epochs_of(c: Cursor) -> Array[f64]:
    return doubles(c.store.words[EPOCH].values, 0)


@inline
def free_clock(c: Cursor) -> int:
    """The clock that the entity's free motion is on."""
    return word_of(c, FREE_CLOCK, c.row)


@inline
def usual_free_clock(c: Cursor) -> int:
    """The clock that the entity's free motion is on while nothing halts or drives it."""
    return word_of(c, OWN_CLOCK, c.row) or word_of(c, FALLBACK_CLOCK, c.row)


@inline
def responses_after(drag: float, t: float) -> tuple[float, float, float]:
    """`drag.responses`, with all their digits."""
    return _responses(drag, t) if drag else (1.0, t, 0.5 * t * t)


@inline
def drift_after(
    responses: tuple[float, float, float], vx: float, vy: float, ax: float, ay: float
) -> tuple[float, float, float, float]:
    """The way that a velocity and an acceleration cover in some time, and the velocity then."""
    left, first, second = responses
    return vx * first + ax * second, vy * first + ay * second, vx * left + ax * first, vy * left + ay * first


@kernel
def drift(c: Cursor) -> tuple[float, float, float, float]:
    """How far free motion has taken a FREE entity from its bases, and its velocity now."""
    (vx, vy), (ax, ay) = bases_of(c, VELOCITY), bases_of(c, ACCELERATION)
    t, drag = reading(c, free_clock(c)) - epochs_of(c)[c.row], c.store.columns[2 * DRAG].bases[c.row]
    if c.playhead.mode == SAMPLING:  # in any other replay, only the one run goes back in time
        t -= c.lag
    return drift_after(responses_after(drag, greater(t, 0.0)), vx, vy, ax, ay)


@kernel
def _confined_drift(c: Cursor, tracks: Sum, walls: Walls) -> tuple[float, float, float, float, float, float]:
    """`drift` for any entity, with what its walls add; and by axis, what they multiply the velocity of its paths by."""
    (dx, dy, vx, vy), ax, ay = drift(c) if has_flag(c, FREE) else (0.0, 0.0, 0.0, 0.0), 0.0, 0.0
    x, y = bases_of(c, POSITION)
    if not walls or has_flag(c, FOLLOWS):  # a follower is folded in the world
        return dx, dy, vx, vy, 1.0, 1.0
    if has_flag(c, FREE):
        ax, ay = bases_of(c, ACCELERATION)
    x, y = x + tracks.x, y + tracks.y
    (to_x, vx, across), (to_y, vy, up) = fold(walls, 0, x + dx, vx, ax), fold(walls, 1, y + dy, vy, ay)
    return to_x - x, to_y - y, vx, vy, across, up


@kernel
def free_velocity(c: Cursor) -> tuple[float, float]:
    """A FREE entity's velocity now."""
    if has_flag(c, CONFINED):
        return _confined_drift(c, sum_tracks(c, POSITION), walls_of(c))[2:4]
    return drift(c)[2:]


@inline
def set_pair(c: Cursor, channel: int, x: float, y: float) -> None:
    """Set both bases and values of a channel that no track moves."""
    columns, row = c.store.columns[2 * channel], c.row
    columns.values[row] = columns.bases[row] = x
    columns[1].values[row] = columns[1].bases[row] = y


@kernel
def _fold_bases_by(c: Cursor, walls: Walls) -> None:
    (dx, dy, vx, vy, _, _), columns = _confined_drift(c, sum_tracks(c, POSITION), walls), c.store.columns
    columns[0].bases[c.row] += dx
    columns[1].bases[c.row] += dy
    if has_flag(c, FREE):
        set_pair(c, VELOCITY, vx, vy)
        epochs_of(c)[c.row] = reading(c, free_clock(c))
    update_biases(c, 1 << POSITION)


@inline
def fold_bases(c: Cursor) -> None:
    """Have a CONFINED entity go on from where its walls have put it, as though it had come there by itself."""
    _fold_bases_by(c, walls_of(c))


@kernel
def change_walls(c: Cursor, old: Walls, new: Walls) -> None:
    """Have the entity go on from where its old walls have put it, unless the new ones put it there too."""
    tracks = sum_tracks(c, POSITION)
    if _confined_drift(c, tracks, old) != _confined_drift(c, tracks, new):
        _fold_bases_by(c, old)
        c.store.flags[c.row] &= ~CONFINED  # until it has been brought inside the new ones


@inline
def restart_free_motion(c: Cursor) -> None:
    """Reckon the entity's free motion from the cursor's moment, so that its terms can be changed."""
    if has_flag(c, CONFINED):
        fold_bases(c)
    elif has_flag(c, FREE):
        (dx, dy, vx, vy), (x, y), columns = drift(c), bases_of(c, POSITION), c.store.columns
        columns[0].bases[c.row], columns[1].bases[c.row] = (
            clamp(x + dx, -LARGEST, LARGEST),
            clamp(y + dy, -LARGEST, LARGEST),
        )
        set_pair(c, VELOCITY, vx, vy)
    epochs_of(c)[c.row] = reading(c, free_clock(c))


@kernel
def _toggle_free(c: Cursor) -> None:
    change = -1 if has_flag(c, FREE) else 1
    c.store.flags[c.row] ^= FREE
    c.chunk.free_movers += change
    if c.store.heads[c.row] and tracks_on(c, POSITION)[0]:
        c.chunk.overlaps[POSITION] += change
        update_biases(c, 1 << POSITION)


@inline
def update_free_flag(c: Cursor) -> None:
    """After `restart_free_motion` and a change of velocity or acceleration: an entity with neither costs nothing."""
    (vx, vy), (ax, ay) = bases_of(c, VELOCITY), bases_of(c, ACCELERATION)
    if (vx != 0.0 or vy != 0.0 or ax != 0.0 or ay != 0.0) != has_flag(c, FREE):
        _toggle_free(c)


@kernel
def stop_free_motion(c: Cursor) -> None:
    """Leave the entity where it is, with no velocity and no acceleration."""
    if has_flag(c, FREE):
        restart_free_motion(c)
        set_pair(c, VELOCITY, 0.0, 0.0)
        set_pair(c, ACCELERATION, 0.0, 0.0)
        _toggle_free(c)


@kernel
def set_free_clock(c: Cursor, clock: int) -> None:
    """Have the entity's free motion go on from the cursor's moment on some clock."""
    if clock != free_clock(c):
        if has_flag(c, FREE):
            restart_free_motion(c)
        c.store.words[FREE_CLOCK].values[c.row] = clock
        if has_flag(c, FREE):
            epochs_of(c)[c.row] = reading(c, clock)


@kernel
def local_sum(c: Cursor, channel: int) -> Sum:
    """What the entity's tracks, free motion and walls together do to a channel."""
    total = sum_tracks(c, channel)
    if channel != POSITION or not has_flag(c, FREE | CONFINED):
        return total
    rate, across, up = greater(c.state.clocks[free_clock(c)].rate, STILL_RATE), 1.0, 1.0
    if has_flag(c, CONFINED):
        dx, dy, vx, vy, across, up = _confined_drift(c, total, walls_of(c))
    else:
        dx, dy, vx, vy = drift(c)
        if vx == 0.0 and vy == 0.0:  # it is setting off along its acceleration
            (vx, vy), rate = bases_of(c, ACCELERATION), 1e-12 * rate
    vx, vy = vx * rate, vy * rate
    return Sum(
        total.x + dx,
        total.y + dy,
        1.0,
        1.0,
        total.vx * across + vx,
        total.vy * up + vy,
        total.pace + abs(vx) + abs(vy),
        total.heaviest,
        total.ending,
        total.flags,
    )


@inline
def values_from(c: Cursor, channel: int, total: Sum) -> tuple[float, float]:
    """A channel's local values, given its `local_sum`."""
    (x, y), column = bases_of(c, channel), c.store.columns[2 * channel]
    low, high = column.low, column.high
    return clamp((x + total.x) * total.factor_x, low, high), clamp((y + total.y) * total.factor_y, low, high)


@kernel
def local_values(c: Cursor, channel: int) -> tuple[float, float]:
    """The entity's own values on a channel, at the cursor's moment. Facing is not counted."""
    column = c.store.columns[2 * channel]
    if not column.bases:
        return column.default, column[1].default
    if not (c.store.heads[c.row] or has_flag(c, FREE)):
        return bases_of(c, channel)
    return values_from(c, channel, local_sum(c, channel))


@inline
def forward_of(c: Cursor) -> float:
    """Where the entity's art points at angle 0."""
    forward = c.store.columns[2 * FORWARD].bases
    return forward[c.row] if forward else 0.0


@inline
def less_forward(c: Cursor, travel: float) -> float:
    """The angle at which the entity's art points along a direction."""
    return wrapped(travel - forward_of(c))


@inline
def local_heading(c: Cursor, total: Sum) -> float:
    """The direction in which the entity's own motion takes it, in degrees; NaN if nothing moves it."""
    return (
        direction(total.vx, total.vy) if has_direction(total.vx, total.vy, total.pace) else direction_at_cusp(c, total)
    )


@kernel
def show_local(c: Cursor, channels: int) -> None:
    """Show the entity's own values on some channels. If a path has failed, the position is left as it was."""
    if channels & (1 << POSITION | 1 << ANGLE) and tracks_on(c, POSITION)[1] & FACE:
        channels |= 1 << POSITION | 1 << ANGLE
    while channels:
        channel = top_bit(channels)
        channels ^= 1 << channel
        total = local_sum(c, channel)
        if c.fault and channel == POSITION:
            return
        x, y = values_from(c, channel, total)
        show(c, 2 * channel, x)
        if c.store.columns[2 * channel + 1].values:
            show(c, 2 * channel + 1, y)
        if total.flags & FACE:
            travel = local_heading(c, total)
            if travel == travel:
                show(c, 2 * ANGLE, less_forward(c, travel))
