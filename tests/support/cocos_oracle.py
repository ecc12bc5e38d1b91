# /// script
# requires-python = ">=3.11"
# dependencies = ["cocos2d==0.6.10", "pyglet<2", "setuptools<80", "six"]
# ///
"""Plays actions in the real cocos2d, which needs an environment of its own.

Reads JSON [[expression, steps], ...] and prints each node's state after each step.
"""

import json
import sys

import pyglet

pyglet.options["shadow_window"] = False

import cocos  # noqa: E402


def play(expression, steps):
    node, calls, states = cocos.cocosnode.CocosNode(), [], []
    node.position, node.rotation, node.scale, node.opacity = (30, -20), 25, 1.5, 255
    node.do(eval(expression, {**vars(cocos.actions), "path": cocos.path.Bezier, "f": lambda: calls.append(1)}))
    for dt in steps:
        node._step(dt)
        states.append([node.x, node.y, node.rotation, node.scale, node.opacity, node.visible, len(calls)])
    return states


if __name__ == "__main__":
    cocos.director.director.get_window_size = lambda: (640, 480)
    print(json.dumps([play(*job) for job in json.load(sys.stdin)]))
