"""Handing the angle over from a facing path to what comes after it."""

from shoal.kernels.evaluate.scalar import evaluate_track, select_track, sum_tracks, time_left
from shoal.kernels.hierarchy.poses import own_heading
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import address
from shoal.kernels.limits import REACHED, TIE
from shoal.kernels.math.elementary import floor, wrapped
from shoal.kernels.storage.columns import bases_of
from shoal.kernels.storage.records import ABSOLUTE, ANGLE, FACE, RATE, REVERSED, SHORTEST, Run
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.timeline.bases import shift, slopes_of
from shoal.kernels.timeline.playhead import instant
from shoal.kernels.timeline.programs import program_of
from shoal.kernels.world import Cursor


@inline
def _turn_afresh(c: Cursor, error: float) -> bool:
    """Have a running RotateTo make up for an error in the angle, in the time that it has left. False if none runs."""
    fiber = first_fiber(c)
    while fiber:
        if channel_of(c, fiber) == ANGLE and pool_of(c, fiber).kind.flags & ABSOLUTE and time_left(c, fiber) > REACHED:
            own, track = evaluate_track(c, fiber), c.block.track
            away = wrapped(error + own.x) if own.flags & SHORTEST else error + own.x
            slopes_of(track)[0] = away if own.flags & REVERSED else -away
            track.end_x, c.block.wide[RATE] = 0.0 if own.flags & REVERSED else -away, 1.0 / time_left(c, fiber)
            return True
        fiber = next_fiber(c, fiber)
    return False


@kernel
def keep_heading(c: Cursor, run: Run) -> None:
    """Have the angle go on from the present heading. It is done once an instant, before any path is taken away."""
    if abs(instant(c) - c.playhead.heading_kept) < TIE:
        return
    c.playhead.heading_kept, heading = instant(c), own_heading(c)
    c.playhead.dirty |= 1 << ANGLE
    if heading != heading:
        return
    base = heading - sum_tracks(c, ANGLE).x
    error = base - bases_of(c, ANGLE)[0]
    if not _turn_afresh(c, error):
        if program_of(c, run).faces:
            shift(c, run, ANGLE, error, 0.0, False)  # so that a seek can undo it
        c.store.columns[2 * ANGLE].bases[c.row] = base


@inline
def has_been_facing(c: Cursor, run: Run) -> bool:
    """Whether a path is facing, other than one that this run is just beginning: `a | b` must equal `b | a`."""
    fiber = first_fiber(c)
    while fiber:
        if fiber.pool >= 0 and pool_of(c, fiber).kind.flags & FACE:
            select_track(c, fiber)
            passes = time_left(c, fiber) * c.block.wide[RATE]
            if address(run_of(fiber)) != address(run) or abs(passes - floor(passes + 0.5)) > REACHED:
                return True
        fiber = next_fiber(c, fiber)
    return False
