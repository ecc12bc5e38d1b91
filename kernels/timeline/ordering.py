"""The first half of the timeline stage: playing, in order of time and on one thread, the entities that affect others.

Those are the ones with a Call, a Fire or a reaction, and those in the hierarchy. No entity is played past the turn that
is being played. So whatever a turn asks about another entity has an exact answer, once `catch_up` has played that one
as far.
"""

from shoal.kernels.dynamics.free import show_local
from shoal.kernels.hierarchy.stage import carried_channels, show_follower
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.structs import at
from shoal.kernels.limits import MOST_PASSES, REACHED, TIE
from shoal.kernels.math.elementary import lesser
from shoal.kernels.storage.records import FOLLOWS, LEADS, NO_CHANNEL, NO_ROW, POSITION, QUEUED, Fiber
from shoal.kernels.storage.rows import has_flag, row_of
from shoal.kernels.storage.runs import channel_of, first_fiber, next_fiber, run_of
from shoal.kernels.storage.seats import schedule
from shoal.kernels.timeline.boundaries import list_due_tracks
from shoal.kernels.timeline.bytecode import CallOp
from shoal.kernels.timeline.focus import next_serial, row_for
from shoal.kernels.timeline.interpreter import advance, full_budget
from shoal.kernels.timeline.parting import remove_entity
from shoal.kernels.timeline.playhead import visit
from shoal.kernels.timeline.programs import instruction_of
from shoal.kernels.timeline.queue import dequeue, enqueue, enqueue_afresh, needs_turn
from shoal.kernels.timeline.records import NO_FUNCTION, STEPPING
from shoal.kernels.timeline.runs import settle
from shoal.kernels.world import Cursor


@kernel
def fill_queue(c: Cursor) -> None:
    """Give a turn to every entity that has an ORDERED boundary due."""
    state, tracks = c.state, c.timeline.tracks
    state.timeline.shared_budget, c.timeline.segment = MOST_PASSES, next_serial(c)
    for index in range(state.chunks.count):
        c.chunk = state.chunks[index]
        list_due_tracks(c, True)
        for i in range(tracks.count):
            c.row = c.chunk.first + tracks[i].row
            enqueue_afresh(c, MOST_PASSES)


@inline
def note_played(c: Cursor) -> None:
    """The values of the cursor's entity are about to be those of some moment before the step's end."""
    if c.state.timeline.previewed:
        index = push(c.state.timeline.played)
        c.state.timeline.played[index] = c.row


@kernel
def catch_up(c: Cursor, row: int, moment: float) -> bool:
    """`visit` an entity, played up to a moment that no turn in the queue comes before. False if it is gone by then."""
    visit(c, row, moment)
    is_held = c.store.ids[row] == c.state.timeline.call.entity or (has_flag(c, QUEUED) and needs_turn(c))
    if c.store.heads[row] and not is_held:
        note_played(c)
        advance(c, False)
        visit(c, row, moment)
    return c.store.ids[row] != 0


@kernel
def show_entity(c: Cursor) -> None:
    """Show all the values of the cursor's entity, as they are at the cursor's moment."""
    show_local(c, c.store.channels & ~carried_channels(c))
    if has_flag(c, FOLLOWS):
        show_follower(c)
    c.fault = 0  # the evaluate stage will come upon it


@kernel
def show_moving(c: Cursor) -> None:
    """`show_entity` for one that is settled, and so already shows the channels that nothing moves."""
    if has_flag(c, FOLLOWS):
        show_entity(c)
        return
    moving, fiber = 1 << POSITION, first_fiber(c)
    while fiber:
        if channel_of(c, fiber) != NO_CHANNEL:
            moving |= 1 << channel_of(c, fiber)
        fiber = next_fiber(c, fiber)
    show_local(c, moving)
    c.fault = 0


@kernel
def show_played(c: Cursor) -> None:
    """Show again the entities that have been played since the world was shown at this moment."""
    timeline = c.state.timeline
    for i in range(timeline.played.count):
        row = timeline.played[i]
        if row != NO_ROW and c.store.ids[row]:
            visit(c, row, c.state.time)
            show_moving(c)
    timeline.previewed = timeline.played.count = 0


@inline
def stop_at_call(c: Cursor, fiber: Fiber) -> None:
    """End a turn at the Call that a fiber has come to, which is then `Timeline.call`."""
    call, op = c.state.timeline.call, at(CallOp, instruction_of(c, fiber), 0)
    call.entity, call.batch, call.function = c.store.ids[c.row], run_of(fiber).batch, op.function
    call.moment, call.newest, c.state.timeline.has_called = c.moment, c.state.rows.serial, 1
    c.timeline.callback = next_serial(c)
    fiber.pc += op.size
    _charge_turn(c)
    settle(c, False)
    show_entity(c)


@inline
def _stop_at_end(c: Cursor, entity: int) -> None:
    """An entity's watched run has ended, and perhaps the entity too."""
    call = c.state.timeline.call
    call.entity, call.function, call.moment, call.newest = entity, NO_FUNCTION, c.moment, c.state.rows.serial
    c.state.timeline.has_called, c.timeline.callback = 1, next_serial(c)
    if c.store.ids[c.row]:
        show_entity(c)


@inline
def begin_turn(c: Cursor, until: float) -> bool:
    """Ready the cursor to `play` the queue's next turn. False if none comes by a moment."""
    timeline, playhead = c.state.timeline, c.playhead
    queue, turn = timeline.queue, timeline.call.turn
    while queue.count and queue[0].moment <= until + REACHED:
        dequeue(c, turn)
        row = row_for(c, turn)
        if row != NO_ROW:
            visit(c, row, turn.moment)
            c.store.flags[row] &= ~QUEUED
            note_played(c)
            playhead.leap_until = lesser(until, queue[0].moment) if timeline.observers else until
            playhead.budget = timeline.granted = min(turn.budget, full_budget(c), max(timeline.shared_budget, 1))
            return True
    return False


@inline
def _charge_turn(c: Cursor) -> None:
    timeline = c.state.timeline
    timeline.call.turn.budget -= timeline.granted - c.playhead.budget
    timeline.shared_budget -= timeline.granted - c.playhead.budget


@inline
def end_turn(c: Cursor, at_remove: bool) -> bool:
    """Remove the cursor's entity, or give it its next turn. A leader leaves last of all at an instant.

    True if a watched run has ended, which is then `Timeline.call`.
    """
    timeline, ended = c.state.timeline, c.log.ended.count
    queue, turn = timeline.queue, timeline.call.turn
    _charge_turn(c)
    if at_remove and (turn.leaves or not (has_flag(c, LEADS) and queue.count and queue[0].moment <= c.moment + TIE)):
        remove_entity(c, False)
    else:
        settle(c, False)
    if c.log.ended.count > ended and timeline.mode == STEPPING:
        _stop_at_end(c, turn.entity)
        return True
    if c.store.ids[c.row]:
        enqueue(c, at_remove, 0, turn.budget)
    return False


@kernel
def end_call(c: Cursor, urgency: int) -> None:
    """After a callback: those in its focus get their next turns."""
    timeline, call = c.state.timeline, c.state.timeline.call
    for i in range(timeline.focused.count + 1):
        row = row_of(c, timeline.focused[i - 1] if i else call.entity)
        if row != NO_ROW:
            visit(c, row, call.moment)
            note_played(c)
            enqueue(c, False, urgency, MOST_PASSES if i else call.turn.budget)
    call.entity = timeline.focused.count = 0


@kernel
def abandon_queue(c: Cursor) -> None:
    """Leave the rest of the queue to the next step."""
    timeline = c.state.timeline
    end_call(c, 0)
    for i in range(timeline.queue.count):
        row = row_of(c, timeline.queue[i].entity)
        if row != NO_ROW:
            visit(c, row, c.state.time)
            c.store.flags[row] &= ~QUEUED
            fiber = first_fiber(c)
            while fiber:
                if fiber.pool >= 0:
                    schedule(c, fiber)
                fiber = next_fiber(c, fiber)
    timeline.queue.count = timeline.observers = 0
