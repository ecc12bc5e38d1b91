"""Pointing a cursor at an entity, to play it."""

from shoal.kernels.jit.compiler import inline
from shoal.kernels.math.elementary import NAN
from shoal.kernels.storage.clocks import reading_at
from shoal.kernels.storage.records import Run
from shoal.kernels.storage.rows import move_to
from shoal.kernels.world import Cursor


@inline
def visit(c: Cursor, row: int, moment: float) -> None:
    """Point the cursor at an entity, to look at it at a moment or to play it up to that."""
    move_to(c, row)
    playhead = c.playhead
    c.moment = playhead.until = playhead.leap_until = moment
    c.replayed = c.fault = playhead.dirty = playhead.has_spent_runs = playhead.has_new_driver = 0
    c.lag, playhead.mode, playhead.heading_kept = 0.0, c.state.timeline.mode, NAN


@inline
def instant(c: Cursor) -> float:
    """A number that stays the same while the interpreter is at one boundary, also in a replay."""
    return c.moment - c.lag


@inline
def time_limit(c: Cursor, run: Run) -> float:
    """The run's time beyond which the interpreter will not leap."""
    return (reading_at(c.state.clocks[run.clock], c.playhead.leap_until) - run.epoch) * run.speed
