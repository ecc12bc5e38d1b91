# /// script
# requires-python = ">=3.11,<3.14"
# dependencies = ["cocos2d==0.6.10", "pyglet<2", "setuptools<81"]
# ///
"""Runs cocos2d without a window for `peers.with_cocos`: one JSON request a line, and one answer."""

import json
import sys
from time import perf_counter

import pyglet
from peers.objects import pose_at

pyglet.options["shadow_window"] = False

from cocos import actions, path  # noqa: E402
from cocos.cocosnode import CocosNode  # noqa: E402
from cocos.director import director  # noqa: E402

director.get_window_size = lambda: (1280, 720)
nodes = []


class Swim(actions.Action):
    """It loops by itself, because `Repeat` copies its action at every lap and drops the leftover time."""

    def init(self, kind, rate, gone, c):
        self.kind, self.rate, self.gone, self.c = kind, rate, gone, c

    def step(self, dt):
        self.gone += self.rate * dt
        x, y, self.target.rotation = pose_at(self.kind, self.c, self.gone)
        self.target.position = x, y


def populate(rows):
    for row in rows:
        nodes.append(CocosNode())
        nodes[-1].do(Swim(*row))


def populate_beziers(curves, duration):
    """Nodes on the library's own `Bezier`, which does not face."""
    for first, second, end in curves:
        nodes.append(CocosNode())
        nodes[-1].do(actions.Bezier(path.Bezier((0, 0), end, first, second), duration))


def step(dt):
    for node in nodes:
        node._step(dt)


def pose():
    return [(*node.position, node.rotation) for node in nodes]


def time_steps(dt, seconds):
    start, frames = perf_counter(), 0
    while not frames or perf_counter() - start < seconds:
        step(dt)
        frames += 1
    return (perf_counter() - start) / frames


def _bezier():
    return actions.Bezier(path.Bezier((0, 0), (600, 0), (150, 200), (350, -200)), 3)


def time_starts(which, seconds):
    """Seconds to start an action on a node that exists already."""
    bezier, spent, started = _bezier(), 0.0, 0
    swim = nodes[0].actions[0]
    make = {
        "swim": lambda: Swim(swim.kind, swim.rate, swim.gone, swim.c),
        "same bezier": lambda: bezier,
        "new bezier": _bezier,
        "looping bezier": lambda: actions.Repeat(bezier),
    }[which]
    while spent < seconds:
        idle = [CocosNode() for _ in range(50)]
        start = perf_counter()
        for node in idle:
            node.do(make())
        spent, started = spent + perf_counter() - start, started + len(idle)
    return spent / started


if __name__ == "__main__":
    requests = {
        function.__name__: function for function in (populate, populate_beziers, step, pose, time_steps, time_starts)
    }
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(requests[name](*arguments)), flush=True)
