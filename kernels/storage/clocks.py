"""Clocks: from moments of the world's time to their readings, and back.

A reading is worked out from the moment at which the clock's rate last changed, so it does not depend on the frames.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, WORLD_CLOCK, Clock
from shoal.kernels.world import Cursor

_SLOWEST = 1e-12
"""A slower clock or run stands still."""


@inline
def reading_at(clock: Clock, moment: float) -> float:
    """A clock's reading at a moment."""
    return clock.start + clock.rate * (moment - clock.since)


@inline
def reading(c: Cursor, clock: int) -> float:
    """A clock's reading at the cursor's moment."""
    return reading_at(c.state.clocks[clock], c.moment)


@inline
def moment_of(clock: Clock, value: float) -> float:
    """The moment at which a running clock has some reading."""
    return clock.since + (value - clock.start if clock.rate == 1.0 else (value - clock.start) / clock.rate)


@inline
def is_still(speed: float) -> bool:
    """Whether a speed counts as none."""
    return speed < _SLOWEST


@inline
def halt_of(clock: int) -> int:
    """Why whatever is on a clock has been halted, as bits such as PAUSED; 0 if it has not."""
    return clock if clock < FIRST_NAMED_CLOCK else 0


@kernel
def apply_speeds(c: Cursor, first: int, last: int) -> None:
    """Have some named clocks go on from the world's time at the speeds that the game has set."""
    for index in range(first, last):
        clock = c.state.clocks[index]
        rate = 0.0 if clock.paused or is_still(clock.speed) else clock.speed
        if rate != clock.rate:
            clock.start, clock.since, clock.rate = clock.now, c.state.time, rate
            c.state.hierarchy.version += 1
            c.state.hierarchy.stale = 1  # a leader that faces may have turned


@inline
def set_time(c: Cursor, time: float) -> None:
    """Move the world's time, and every clock with it."""
    clocks = c.state.clocks
    c.state.time = clocks[WORLD_CLOCK].now = time
    for index in range(FIRST_NAMED_CLOCK, clocks.count):
        clocks[index].now = reading_at(clocks[index], time)
