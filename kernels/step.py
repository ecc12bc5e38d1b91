"""One step of a world, as a list of stages. Each costs nothing in a world that does not use it.

    timeline    boundaries: first those that affect others, in order of time, with their callbacks; then the rest
    evaluate    running tracks, to local values
    dynamics    free motion
    hierarchy   local values to world values
    reactive    only at a tick: contacts and other decisions, then the boundaries that those bring about
    events      what has happened, for Python

From the second half of the timeline to the hierarchy, one thread takes a chunk through all of them. While something
reacts, a step is cut at each tick into *segments*, and each of those goes through the list.
"""

from shoal.kernels.dynamics.stage import move_freely
from shoal.kernels.evaluate.stage import evaluate_chunk
from shoal.kernels.evaluate.sums import store_sums
from shoal.kernels.events.log import free_vacated_rows, has_news
from shoal.kernels.hierarchy.stage import carry_followers, find_leader_poses
from shoal.kernels.jit.compiler import address_of, entry, inline, kernel
from shoal.kernels.limits import MOST_ENTITIES, REACHED
from shoal.kernels.reactive import turns
from shoal.kernels.reactive.confinement import confine_chunk, see_wraps
from shoal.kernels.reactive.records import MOST_BIRTHS, MOST_TICKS
from shoal.kernels.reactive.stage import decide, finish_seeing, needs_ticks, see_chunk
from shoal.kernels.reactive.turns import play_in_order
from shoal.kernels.scheduler.jobs import for_each_chunk
from shoal.kernels.storage.clocks import apply_speeds, set_time
from shoal.kernels.storage.compaction import compact, needs_compaction
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, POSITION
from shoal.kernels.storage.rows import rows_in_use
from shoal.kernels.timeline.boundaries import cross_boundaries
from shoal.kernels.timeline.fallbacks import mark_shown, settle_fallbacks, settle_leftovers
from shoal.kernels.timeline.ordering import abandon_queue, end_call, fill_queue, show_played
from shoal.kernels.world import BETWEEN_STEPS, EVENTS, QUEUE, SEGMENT, VERDICTS, Cursor

DONE, AT_CALL, NEEDS_ROOM = turns.OVER, turns.AT_CALL, turns.NEEDS_ROOM
HAS_NEWS, AT_TICK, AT_PAUSE, TOO_MANY_TICKS = range(3, 7)
"""What a step gives. DONE and HAS_NEWS, for which Python reads the log, mean that it is over; so does TOO_MANY_TICKS,
short of its end. After the others Python does its part, and has the step `proceed`."""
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
    if c.state.ticks.ever:
        confine_chunk(c)
    c.worker.load += load


@kernel
def _step_chunk(c: Cursor) -> None:
    c.worker.load += _BOUNDARY_LOAD * cross_boundaries(c)
    show_chunk(c)
    if c.evaluate.fallbacks.count:
        settle_fallbacks(c)
    if c.chunk.unshown:
        mark_shown(c)
    if c.state.ticks.is_seeing and not c.state.hierarchy.follower_count:
        see_chunk(c)
        see_wraps(c)


@inline
def _see_chunks(c: Cursor) -> None:
    for index in range(c.state.chunks.count):
        c.chunk = c.state.chunks[index]
        see_chunk(c)
    for index in range(c.state.chunks.count):  # a leader's wrap reaches its followers, in any chunk
        c.chunk = c.state.chunks[index]
        see_wraps(c)


@kernel
def _step_chunks(c: Cursor, sees: bool) -> None:
    state, c.state.ticks.is_seeing = c.state, sees
    if state.hierarchy.follower_count:
        find_leader_poses(c)
    state.hierarchy.stale = state.rows.has_unshown = state.timeline.previewed = state.timeline.played.count = 0
    for_each_chunk(c, address_of(_step_chunk))
    state.load, state.ticks.is_seeing = c.worker.load, 0
    if state.hierarchy.follower_count:
        settle_leftovers(c)
        if sees:  # only now are they all shown
            _see_chunks(c)
    if sees:
        finish_seeing(c)


@kernel
def start_ticking(c: Cursor) -> None:
    """See everybody as they are shown, and stop at the ticks from now on. The words that ticks need must exist."""
    _see_chunks(c)
    _see_chunks(c)  # so that nobody seems to have travelled
    finish_seeing(c)
    c.state.ticks.is_ticking = 1


@inline
def _has_too_many_ticks(c: Cursor, end: float) -> bool:
    return end - c.state.time > MOST_TICKS * c.state.ticks.length and needs_ticks(c)


@inline
def _begin_segment(c: Cursor) -> bool:
    """Move the world's time to the next tick or to the step's end. False if that is too many ticks away."""
    state, ticks = c.state, c.state.ticks
    if ticks.ever or c.store.reports_ticks:
        if _has_too_many_ticks(c, state.end):
            return False
        if not ticks.is_ticking and needs_ticks(c):
            _step_chunks(c, False)
            start_ticking(c)
    set_time(c, ticks.next if ticks.is_ticking and ticks.next <= state.end + REACHED else state.end)
    if state.timeline.has_ordered:
        fill_queue(c)
    return True


@inline
def _end_segment(c: Cursor) -> None:
    """While there are ticks, rows are freed and moved only at those, so that no row depends on the frames."""
    state, ticks = c.state, c.state.ticks
    if state.clocks_changed:
        state.clocks_changed = 0
        apply_speeds(c, FIRST_NAMED_CLOCK, state.clocks.count)
    if ticks.is_ticking and ticks.latest == state.time:
        free_vacated_rows(c)
        if needs_compaction(c):
            compact(c)
            ticks.sight_version += 1
        ticks.is_ticking = needs_ticks(c)
    elif state.log.vacated.count and not ticks.is_ticking and state.time >= state.end - REACHED:
        free_vacated_rows(c)


@entry
def proceed(c: Cursor) -> int:
    """Go on with the step that is under way."""
    state, ticks = c.state, c.state.ticks
    while True:
        if state.phase == SEGMENT:
            if not _begin_segment(c):
                state.phase = BETWEEN_STEPS
                return TOO_MANY_TICKS
            state.phase = QUEUE
        if state.timeline.queue.count:
            reason = play_in_order(c, state.time)
            if reason:
                return reason
        if state.phase == QUEUE:
            is_tick = ticks.is_ticking != 0 and state.time == ticks.next
            state.phase = VERDICTS if is_tick else EVENTS
            _step_chunks(c, is_tick)
            if is_tick:
                decide(c)
                continue
        if state.phase == VERDICTS:
            show_played(c)
            state.phase = EVENTS
            if c.store.reports_ticks or state.log.removed.count or state.timeline.has_called:
                state.timeline.has_called = 0
                return AT_TICK
        _end_segment(c)
        if state.time >= state.end - (REACHED if ticks.latest == state.time else 0.0):
            state.time_carry += state.end - state.time
            state.phase = BETWEEN_STEPS
            return HAS_NEWS if has_news(c) else DONE
        state.phase = SEGMENT


@entry
def step(c: Cursor, dt: float) -> int:
    """Advance a world."""
    state = c.state
    gain = dt + state.time_carry
    end = max(state.time + gain, state.time)
    if (state.ticks.ever or c.store.reports_ticks) and _has_too_many_ticks(c, end):
        return TOO_MANY_TICKS
    state.end, state.time_carry, state.steps, state.phase = end, gain - (end - state.time), state.steps + 1, SEGMENT
    state.log.emitted.count = state.log.recordings.count = state.timeline.has_runaway = state.timeline.has_called = 0
    if not state.ticks.is_ticking and needs_compaction(c):
        free_vacated_rows(c)
        compact(c)
    state.ticks.row_limit = min(rows_in_use(c) + MOST_BIRTHS, MOST_ENTITIES)
    return proceed(c)


@entry
def next_call(c: Cursor, urgency: int) -> int:
    """Go on from a callback, whose starts have some `urgency`, for as long as the step stays in the queue.

    If it has started the first reactive motion, the segment ends at its moment, so that the next can stop at a tick.
    """
    state, moment = c.state, c.state.timeline.call.moment
    if state.ticks.ever and not state.ticks.is_ticking and state.timeline.call.entity and needs_ticks(c):
        abandon_queue(c)
        set_time(c, min(moment, state.time))
        return AT_PAUSE
    end_call(c, urgency)
    return play_in_order(c, state.time) or AT_PAUSE


@entry
def abandon_step(c: Cursor) -> None:
    """End the step with the present segment. The callbacks that are left are run in the next step."""
    abandon_queue(c)
    _step_chunks(c, False)
    c.state.phase = BETWEEN_STEPS
