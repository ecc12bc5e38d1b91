"""Starting the motions that actions were given before they had rows, in bulk where they are alike."""

from collections import defaultdict

import numpy as np

from shoal.components.action import Action
from shoal.ecs import Group, Run, World, embedding
from shoal.ecs.interrupts import to_completion
from shoal.systems.esper.errors import DeferredErrors


def start_pending(world: World, actions: list[Action], errors: DeferredErrors) -> None:
    """Start the pending orders of some bound actions, each action's in the order given."""
    while actions := [action for action in actions if action._pending]:
        batches = defaultdict[object, list[Action]](list)
        for action in actions:
            order = action._pending[0]
            if order.handle is not None and order.is_stopped():
                action._pending = action._pending[1:]
            else:
                batches[order.motion, order.clock, order.name].append(action)
        for batch in batches.values():
            _start_first_orders(world, batch, errors)


def _start_first_orders(world: World, actions: list[Action], errors: DeferredErrors) -> None:
    queues, rows = [action._pending for action in actions], [action._row for action in actions]
    first, times = queues[0][0], [queue[0].elapsed for queue in queues]
    group, count = Group(world, np.array(rows)), embedding.start_count(world)
    run: Run | None = None

    def start() -> None:
        nonlocal run
        if run is None:
            run = embedding.interrupted_start(group, count)
        if run is None:
            try:
                run = group.do(first.motion, times if any(times) else 0, clock=first.clock, name=first.name)
            except Exception as error:
                errors.append(error)
        for action, queue, row in zip(actions, queues, rows, strict=True):
            if run is None:
                queue[0].run().stop()
            else:
                queue[0].start(run, row)
            action._pending = queue[1:]

    to_completion(start)
