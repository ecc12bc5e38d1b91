"""The queue of entities whose boundaries have to be played in order of time: a binary heap of `Turn`s."""

from shoal.kernels.hierarchy.nodes import depth_of
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import push
from shoal.kernels.jit.intrinsics import copy
from shoal.kernels.jit.structs import address
from shoal.kernels.limits import TIE
from shoal.kernels.math.elementary import INF, lesser
from shoal.kernels.storage.records import FOLLOWS, IN_HIERARCHY, NO_ROW, ORDERED, QUEUED, Fiber
from shoal.kernels.storage.rows import has_flag, row_of
from shoal.kernels.storage.runs import first_fiber, next_fiber, pool_of, run_of
from shoal.kernels.timeline.focus import next_serial
from shoal.kernels.timeline.interpreter import moment_due
from shoal.kernels.timeline.programs import program_of
from shoal.kernels.timeline.records import Turn
from shoal.kernels.world import Cursor

_TURN_SIZE = Turn.layout.size
_UNKNOWN = -1
"""A turn's depth until its instant comes, since callbacks may change who follows whom before that."""
_PASSES_EACH = 100
"""What each entity that joins the queue adds to the shared budget."""


@inline
def _comes_before(one: Turn, other: Turn) -> bool:
    """At one instant, a leader's Remove goes last.

    Otherwise what a callback has just started goes first, then leaders.
    """
    if abs(one.moment - other.moment) > TIE:
        return one.moment < other.moment
    if one.leaves != other.leaves:
        return one.leaves < other.leaves
    if one.urgency != other.urgency:
        return one.urgency > other.urgency
    return one.depth < other.depth if one.depth != other.depth else one.entity < other.entity


@inline
def _copy_turn(to: Turn, source: Turn) -> None:
    copy(address(to), address(source), _TURN_SIZE)


@inline
def _is_ordered(c: Cursor, fiber: Fiber) -> bool:
    return fiber.pool >= 0 and pool_of(c, fiber).traits & ORDERED != 0


@kernel
def needs_turn(c: Cursor) -> bool:
    """Whether the cursor's entity has an ORDERED boundary that its moment has reached."""
    fiber = first_fiber(c)
    while fiber and not (_is_ordered(c, fiber) and moment_due(c, fiber, c.moment) < INF):
        fiber = next_fiber(c, fiber)
    return bool(fiber)


@kernel
def enqueue(c: Cursor, leaves: bool, urgency: int, budget: int) -> None:
    """Give the cursor's entity a turn, unless it has one, or has no ORDERED boundary in the rest of the step."""
    timeline, moment, is_ordered, observes = c.state.timeline, INF, False, 0
    fiber = first_fiber(c)
    while fiber:
        due, program = moment_due(c, fiber, c.state.time), program_of(c, run_of(fiber))
        moment, observes = lesser(moment, due), observes | program.observes | (program.faces & has_flag(c, FOLLOWS))
        observes |= c.store.batches[run_of(fiber).batch].watched != 0
        is_ordered |= due < INF and _is_ordered(c, fiber)
        fiber = next_fiber(c, fiber)
    if not is_ordered or has_flag(c, QUEUED):
        return
    queue, place = timeline.queue, push(timeline.queue)
    turn = queue[push(queue)]  # one past the heap, where it stays while its place is found
    turn.moment, turn.leaves, turn.urgency, turn.observes = (
        moment,
        leaves,
        urgency if moment <= c.moment + TIE else 0,
        observes,
    )
    turn.depth, turn.entity, turn.budget, turn.serial = _UNKNOWN, c.store.ids[c.row], budget, next_serial(c)
    while place and _comes_before(turn, queue[place - 1 >> 1]):
        _copy_turn(queue[place], queue[place - 1 >> 1])
        place = place - 1 >> 1
    _copy_turn(queue[place], turn)
    queue.count -= 1
    c.store.flags[c.row] |= QUEUED
    timeline.observers += observes


@inline
def enqueue_afresh(c: Cursor, budget: int) -> None:
    """`enqueue` an entity that has had no turn in this step."""
    c.state.timeline.shared_budget += _PASSES_EACH
    enqueue(c, False, 0, budget)


@kernel
def _replace_first(c: Cursor) -> None:
    """Drop the first turn, and sink the last from there to its place."""
    queue, place = c.state.timeline.queue, 0
    count = queue.count - 1
    while 2 * place + 1 < count:
        child = 2 * place + 1
        child += child + 1 < count and _comes_before(queue[child + 1], queue[child])
        if not _comes_before(queue[child], queue[count]):
            break
        _copy_turn(queue[place], queue[child])
        place = child
    if place != count:
        _copy_turn(queue[place], queue[count])
    queue.count = count


@inline
def _is_first_tied(c: Cursor) -> bool:
    queue = c.state.timeline.queue
    return queue.count > 1 and lesser(queue[1].moment, queue[min(2, queue.count - 1)].moment) <= queue[0].moment + TIE


@kernel
def dequeue(c: Cursor, turn: Turn) -> None:
    """Move the first turn out of the queue. Its entity may have been removed since."""
    queue = c.state.timeline.queue
    while c.state.hierarchy.follower_count and queue[0].depth == _UNKNOWN and _is_first_tied(c):
        row, last = row_of(c, queue[0].entity), push(queue)
        _copy_turn(queue[last], queue[0])
        queue[last].depth = depth_of(c, row) if row != NO_ROW and c.store.flags[row] & IN_HIERARCHY else 0
        _replace_first(c)
    _copy_turn(turn, queue[0])
    c.state.timeline.observers -= turn.observes
    _replace_first(c)
