"""Starting the reactions of runs that `do` has just made, so that they show before the next step."""

from shoal.kernels.commands.present import enter
from shoal.kernels.commands.refresh import refresh
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.structs import Array, i64
from shoal.kernels.reactive.turns import play_and_react
from shoal.kernels.step import start_ticking
from shoal.kernels.timeline.bytecode import REMOVE
from shoal.kernels.timeline.interpreter import full_budget
from shoal.kernels.timeline.parting import remove_entity
from shoal.kernels.timeline.programs import instruction_of
from shoal.kernels.timeline.records import JOINING_LATE
from shoal.kernels.timeline.runs import settle
from shoal.kernels.world import Cursor


@kernel
def start_reactions(c: Cursor, count: int, ids: Array[i64]) -> None:
    """Outside a callback, play entities through the reactions that are due.

    Calls, Emits and Fires are left for a step.
    """
    if not c.state.ticks.is_ticking:
        refresh(c)
        start_ticking(c)
    for i in range(count):
        if enter(c, ids[i]):
            c.playhead.mode, c.playhead.budget = JOINING_LATE, full_budget(c)
            fiber = play_and_react(c)
            if fiber and instruction_of(c, fiber).op == REMOVE:
                remove_entity(c, False)
            else:
                settle(c, True)
