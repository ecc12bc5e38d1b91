"""One step of a world, as a list of stages. Each costs nothing in a world that does not use it.

    timeline    boundaries: first those that affect others, in order of time, with their callbacks; then the rest
    evaluate    running tracks, to local values
    dynamics    free motion
    hierarchy   local values to world values
    events      what has happened, for Python

From the second half of the timeline to the hierarchy, one thread takes a chunk through all of them.
"""

from shoal.kernels.dynamics.stage import move_freely
from shoal.kernels.evaluate.stage import evaluate_chunk
from shoal.kernels.evaluate.sums import store_sums
from shoal.kernels.events.log import free_vacated_rows, has_news
from shoal.kernels.hierarchy.stage import carry_followers, find_leader_poses
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.storage.clocks import apply_speeds, set_time
from shoal.kernels.storage.compaction import compact, needs_compaction
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, POSITION
from shoal.kernels.timeline.boundaries import cross_boundaries
from shoal.kernels.timeline.fallbacks import mark_shown, settle_fallbacks, settle_leftovers
from shoal.kernels.timeline.ordering import abandon_queue, end_call, fill_queue, play_in_order
from shoal.kernels.world import Cursor

DONE, HAS_NEWS, AT_CALL = range(3)
"""What a step gives: it is over; it is over and Python must read the log; or it has stopped at `Timeline.call`."""
_BOUNDARY_LOAD = 30
"""A boundary costs about as much as evaluating this many tracks."""


@kernel
def show_chunk(c: Cursor) -> None:
    """The stages that take a chunk from its running tracks to the values that it shows."""
    chunk = c.chunk
    load, summing = evaluate_chunk(c)
    if chunk.free_movers:
        load += move_freely(c, summing)
    if chunk.followers:
        load += carry_followers(c)
    if summing:
        store_sums(c, POSITION)
    c.worker.load += load


@kernel
def _step_chunk(c: Cursor) -> None:
    c.worker.load += _BOUNDARY_LOAD * cross_boundaries(c)
    show_chunk(c)
    if c.evaluate.fallbacks.count:
        settle_fallbacks(c)
    if c.chunk.unshown:
        mark_shown(c)


@inline
def _begin(c: Cursor, dt: float) -> None:
    state = c.state
    state.steps, state.is_stepping = state.steps + 1, 1
    state.log.emitted.count = state.log.recordings.count = state.timeline.has_runaway = 0
    if state.log.vacated.count:
        free_vacated_rows(c)
    if needs_compaction(c):
        compact(c)
    gain = dt + state.time_carry
    time = state.time + gain
    state.time_carry = gain - (time - state.time)
    set_time(c, time)


@entry
def finish_step(c: Cursor) -> int:
    """Take the world through all the stages after the timeline's queue."""
    state, c.state.is_stepping = c.state, 0
    if state.hierarchy.follower_count:
        find_leader_poses(c)
    state.hierarchy.stale = state.rows.has_unshown = state.timeline.previewed = state.timeline.played.count = 0
    for_each_chunk(c, address_of(_step_chunk))
    state.load = c.worker.load
    if state.hierarchy.follower_count:
        settle_leftovers(c)
    if state.log.vacated.count:
        free_vacated_rows(c)
    if state.clocks_changed:
        state.clocks_changed = 0
        apply_speeds(c, FIRST_NAMED_CLOCK, state.clocks.count)
    return HAS_NEWS if has_news(c) else DONE


@entry
def step(c: Cursor, dt: float) -> int:
    """Advance a world.

    After AT_CALL, Python runs callbacks for as long as `next_call` finds them, then `finish_step`.
    """
    _begin(c, dt)
    if c.state.timeline.has_ordered:
        fill_queue(c)
        if play_in_order(c, c.state.time):
            return AT_CALL
    return finish_step(c)


@entry
def next_call(c: Cursor, urgency: int) -> bool:
    """Go on from a callback. What it has started has some `urgency`. True if the step has stopped at another."""
    end_call(c, urgency)
    return play_in_order(c, c.state.time)


@entry
def abandon_step(c: Cursor) -> int:
    """`finish_step` without the callbacks that are left. They are run in the next."""
    abandon_queue(c)
    return finish_step(c)
