"""The frames that `revisions.py` compares. They use only the public API, so that any revision can play them.

Run as a script, it serves one side of that comparison. Each line of its input is a frame's name and size, to build
it, or a number of seconds, to time it. Each is answered with a line.
"""

import json
import sys
from collections import deque
from functools import partial
from itertools import cycle

import esper
import numpy as np
from features import EACH_FRAME, MOTIONS, ONCE, frame_of, sample_frame
from irregular import ChurnedWorld, churn_frame, churn_plan, shuffled
from language import WORLDS, crossing
from worlds import followers, started_singly

from shoal import Action, Bezier, Call, FadeOut, MotionSystem, MoveBy, MoveTo, Remove, Transform, World
from shoal.workload import DT, five_curves, populated, time_frames


def _stepping(build):
    return lambda n: partial(build(n).step, DT)


def _feature(name, n):
    group = World().spawn(n)
    return frame_of(name, group, group.world.step)


def _churn(n):
    swarms = five_curves(n)
    return partial(churn_frame, ChurnedWorld(swarms), cycle(churn_plan(swarms, 50)))


def _bezier():
    return Bezier(3, (150, 200), (350, -200), (600, 0), face=True)


def _bulk_start(motion, n):
    def frame():
        world = World()
        world.spawn(n).do(motion)
        world.step(DT)

    return frame


def _single_starts(motion_of, n):
    def frame():
        world = World()
        for _ in range(n // 10):
            world.spawn(x=200.0, y=300.0).do(motion_of())

    return frame


def _callbacks(function_for, n):
    """A hundredth of a world calls a function about once a second; the rest swim."""
    world, callers = populated(five_curves(n)), max(1, n // 100)
    lap = MoveBy(np.linspace(0.5, 1.5, callers), (50, 0)) + Call(function_for(world))
    world.spawn(callers).do(lap.forever(), elapsed=np.linspace(0, 0.5, callers))
    return world


def _reading_another(world):
    other = world.everyone[0]
    return lambda entity: other.x


def _under_esper(work, n):
    """A hundredth as many esper entities on Beziers, and some work on their list after each frame."""
    esper.switch_world(f"{work.__name__} {n}")
    esper.add_processor(MotionSystem())
    motion = _bezier().forever()
    entities = deque(esper.create_entity(Transform(i, 0), Action(motion)) for i in range(max(n // 100, 1)))
    return lambda: (esper.process(DT), work(entities, motion))


def _read_transforms(entities, motion):
    return [(transform.x, transform.y) for _, transform in esper.get_component(Transform)]


def _write_transforms(entities, motion):
    for _, transform in esper.get_component(Transform):
        transform.x += 1


def _replace_ten(entities, motion):
    for _ in range(10):
        entities.append(esper.create_entity(Transform(5, 0), Action(motion)))
        esper.delete_entity(entities.popleft())


FRAMES = {
    "mix": _stepping(lambda n: populated(five_curves(n))),
    "mix, finite": _stepping(lambda n: populated(five_curves(n), tangents="finite")),
    "interleaved": _stepping(lambda n: shuffled(five_curves(n)).world),
    "started singly": _stepping(lambda n: started_singly(five_curves(n // 10))),
    **{f"feature: {name}": partial(_feature, name) for name in (*MOTIONS, *ONCE, *EACH_FRAME)},
    **{f"language: {name}": _stepping(build) for name, build in WORLDS.items()},
    "language: a new curve each frame": _stepping(lambda n: crossing(n, DT, True)),
    "language: a new lap each frame": _stepping(lambda n: crossing(n, DT, False)),
    "churn": _churn,
    "start: the mix": lambda n: partial(populated, five_curves(n)),
    "start: a To-motion, and a step": partial(_bulk_start, MoveTo(2, (100, 50))),
    "start: a shot, and a step": partial(_bulk_start, (_bezier() | FadeOut(3)) + Remove()),
    "start: singly, one motion": partial(_single_starts, partial(next, cycle([_bezier()]))),
    "start: singly, a motion each": partial(_single_starts, _bezier),
    "callback: idle": _stepping(partial(_callbacks, lambda world: id)),
    "callback: reads its entity": _stepping(partial(_callbacks, lambda world: lambda entity: entity.x)),
    "callback: reads another": _stepping(partial(_callbacks, _reading_another)),
    "callback: queries the world": _stepping(partial(_callbacks, lambda world: lambda _: world.within(0, 0, 50))),
    "esper: idle": partial(_under_esper, lambda entities, motion: None),
    "esper: reading transforms": partial(_under_esper, _read_transforms),
    "esper: writing transforms": partial(_under_esper, _write_transforms),
    "esper: churn": partial(_under_esper, _replace_ten),
    "follow: at rest": _stepping(followers),
    "follow: with paths": _stepping(partial(followers, has_paths=True)),
    "follow: in chains of ten": _stepping(partial(followers, depth=10)),
    **{
        f"sample: {name}": partial(sample_frame, name)
        for name in ("bezier", "bezier, even", "move to, yoyo", "sequence", "eased sequence", "parallel")
    },
}
"""By name: a function from a number of entities to a frame."""


def _serve():
    for line in sys.stdin:
        request = json.loads(line)
        if isinstance(request, list):
            frame = FRAMES[request[0]](request[1])
            request = 0.0
        frame()  # refills the caches that the other side emptied
        print(time_frames(frame, request).mean(), flush=True)


if __name__ == "__main__":
    _serve()
