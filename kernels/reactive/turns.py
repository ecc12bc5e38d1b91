"""The queue's turns, with the instructions that the interpreter leaves to its caller: reactions, Fire and Call."""

from shoal.kernels.hierarchy.poses import PLACE, frame_of
from shoal.kernels.hierarchy.stage import note_change
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.reactive.behaviours import start_behaviour
from shoal.kernels.reactive.contacts import touches_on_leaving
from shoal.kernels.reactive.firing import fire
from shoal.kernels.storage.records import Fiber
from shoal.kernels.storage.runs import fiber_at, offset_of, pool_of
from shoal.kernels.timeline.beginnings import begin_reaction
from shoal.kernels.timeline.bytecode import CALL, FIRE, REACT, REMOVE, TrackOp
from shoal.kernels.timeline.interpreter import play
from shoal.kernels.timeline.ordering import begin_turn, end_turn, stop_at_call
from shoal.kernels.timeline.programs import instruction_of
from shoal.kernels.world import Cursor

OVER, AT_CALL, NEEDS_ROOM = range(3)
"""Why `play_in_order` returns."""


@inline
def _is_at(c: Cursor, fiber: Fiber, op: int) -> bool:
    return bool(fiber) and instruction_of(c, fiber).op == op


@kernel
def play_and_react(c: Cursor) -> Fiber:
    """`play` the entity, and start the reactions that it comes to."""
    while True:
        fiber = play(c)
        offset = offset_of(c, fiber)
        if _is_at(c, fiber, REACT):
            begin_reaction(c, fiber, at(TrackOp, instruction_of(c, fiber), 0))
            note_change(c, PLACE)
            frame_of(c)
            start_behaviour(c, pool_of(c, fiber).behaviour, offset)
            c.playhead.dirty |= PLACE
        elif not _is_at(c, fiber, REMOVE):
            return fiber
        elif not touches_on_leaving(c, offset):
            return fiber_at(c, offset)  # the sweep may have moved the chunk's runs


@kernel
def play_in_order(c: Cursor, until: float) -> int:
    """Play the queue's turns up to a moment, or until Python is needed: for `Timeline.call`, or for `rows_wanted`."""
    while begin_turn(c, until):
        fiber, has_room = play_and_react(c), True
        if _is_at(c, fiber, CALL):
            stop_at_call(c, fiber)
            return AT_CALL
        if _is_at(c, fiber, FIRE):
            budget, has_room = c.playhead.budget, fire(c, fiber)
            c.playhead.budget, fiber = budget, at(Fiber, 0, 0)
        if end_turn(c, bool(fiber)):
            return AT_CALL
        if not has_room:
            return NEEDS_ROOM
    return OVER
