"""Changing where an entity will rest, and noting each run's part in that so that a seek can undo it."""

from shoal.kernels.evaluate.scalar import sum_tracks
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, doubles, f32, f64, floats
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.pools import track_at
from shoal.kernels.storage.records import MULTIPLIES, SCALE, TRACK_PLANES, Run, Track
from shoal.kernels.storage.run_lists import newest_retired, retired_at
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.timeline.bytecode import TrackOp
from shoal.kernels.timeline.programs import gain_of, program_of, totals_of
from shoal.kernels.timeline.records import REWINDING
from shoal.kernels.world import Cursor

_LARGEST_GAIN = 1e200


@inline
def rebase(c: Cursor, run: Run, channel: int, x: float, y: float, absolute: bool) -> None:
    """Move a channel's bases on behalf of one of a run's relative or `absolute` tracks."""
    columns, totals, (old_x, old_y) = c.store.columns[2 * channel], totals_of(c, run, channel), bases_of(c, channel)
    columns.bases[c.row] = x = clamp(x, -LARGEST, LARGEST)
    if columns[1].bases:
        columns[1].bases[c.row] = y = clamp(y, -LARGEST, LARGEST)
    if totals:
        added = totals.absolute if absolute else totals.relative
        added[0] += x - old_x
        added[1] += y - old_y
    c.playhead.dirty |= 1 << channel


@kernel
def shift(c: Cursor, run: Run, channel: int, dx: float, dy: float, absolute: bool) -> None:
    """`rebase` by an amount."""
    x, y = bases_of(c, channel)
    rebase(c, run, channel, x + dx, y + dy, absolute)


@inline
def slopes_of(track: Track) -> Array[f32]:
    """The fields of a ramp, which are its change on each axis. The second is item WIDTH."""
    return floats(track, 4 * WIDTH * TRACK_PLANES)


@kernel
def stretch(track: Track, x: float, y: float) -> None:
    """Multiply what a ramp does to each axis."""
    slopes = slopes_of(track)
    track.end_x, slopes[0] = clamp(track.end_x * x, -LARGEST, LARGEST), clamp(slopes[0] * x, -LARGEST, LARGEST)
    track.end_y, slopes[WIDTH] = clamp(track.end_y * y, -LARGEST, LARGEST), clamp(slopes[WIDTH] * y, -LARGEST, LARGEST)


@inline
def inverse(factor: float) -> float:
    return 1.0 / factor if 1e-200 < abs(factor) < 1e200 else 1.0


@kernel
def scale_units(c: Cursor) -> tuple[float, float]:
    """What adds 1 to the scale that is shown, on each axis, when it is added to the base."""
    others = sum_tracks(c, SCALE)
    return inverse(others.factor_x), inverse(others.factor_y)


@inline
def is_recalled(c: Cursor, run: Run, gain: int) -> bool:
    """Whether a backward seek is to use a gain as it is, so that what other runs have multiplied stays multiplied."""
    return c.playhead.mode == REWINDING and not program_of(c, run).start_scale and gain_of(c, run, gain)[0] != 0.0


@kernel
def take_units(c: Cursor, run: Run, op: TrackOp) -> tuple[float, float]:
    """What one unit of a track that begins on the scale adds to the base. It is kept as the track's gain."""
    if op.loop_gain or is_recalled(c, run, op.gain):
        gain = gain_of(c, run, op.loop_gain if op.loop_gain else op.gain)
        x, y = gain[0], gain[1]
    else:
        x, y = scale_units(c)
    if op.gain:
        gain_of(c, run, op.gain)[0], gain_of(c, run, op.gain)[1] = x, y
    return x, y


@inline
def multiply_pair(pair: Array[f64], x: float, y: float) -> None:
    pair[0], pair[1] = (
        clamp(pair[0] * x, -_LARGEST_GAIN, _LARGEST_GAIN),
        clamp(pair[1] * y, -_LARGEST_GAIN, _LARGEST_GAIN),
    )


@kernel
def multiply_memory(c: Cursor, run: Run, x: float, y: float) -> None:
    """The scale has been multiplied, and so has all that a run remembers of it."""
    program, totals = program_of(c, run), totals_of(c, run, SCALE)
    if totals:
        multiply_pair(totals.relative, x, y)
        if program.silenced:
            multiply_pair(totals.absolute, x, y)
        for offset in range(program.factors + 16, program.totals, 16):
            multiply_pair(doubles(run, offset), x, y)


@kernel
def multiply(c: Cursor, run: Run, x: float, y: float) -> None:
    """Multiply the scale, and with it all that has been or is being added to it; on a run's behalf, unless that is
    null.
    """
    columns, row = c.store.columns[2 * SCALE], c.row
    columns.bases[row] = clamp(columns.bases[row] * x, -LARGEST, LARGEST)
    columns[1].bases[row] = clamp(columns[1].bases[row] * y, -LARGEST, LARGEST)
    if run:
        multiply_pair(gain_of(c, run, 0), x, y)
    fiber = first_fiber(c)
    while fiber:
        if fiber.index == 0:
            multiply_memory(c, run_of(fiber), x, y)
        if channel_of(c, fiber) == SCALE and not pool_of(c, fiber).kind.flags & MULTIPLIES:
            stretch(track_at(pool_of(c, fiber), fiber.slot)[0], x, y)
        fiber = next_fiber(c, fiber)
    if newest_retired(c.chunk, row):
        multiply_pair(retired_at(c, newest_retired(c.chunk, row)).factors, x, y)
    c.playhead.dirty |= 1 << SCALE
