"""Panda3D: a `LerpFunc` interval on each node, stepped directly, without the interval manager's overhead."""

import numpy as np
from direct.interval.LerpInterval import LerpFunc
from panda3d.core import NodePath

from peers.objects import pose_at
from peers.tables import rows

LAPS = 1e6


def _place(gone, node, kind, c):
    x, y, heading = pose_at(kind, c, gone)
    node.setPosHpr(x, y, 0, heading, 0, 0)


class PandaPeer:
    def __init__(self, swarms):
        self.time, self.nodes, self.intervals = 0.0, [], []
        for kind, rate, gone, c in rows(swarms):
            self.nodes.append(NodePath("fish"))
            self.intervals.append(LerpFunc(_place, LAPS / rate, gone, gone + LAPS, extraArgs=[self.nodes[-1], kind, c]))

    def step(self, dt):
        self.time = time = self.time + dt
        for interval in self.intervals:
            interval.privStep(time)

    def pose(self):
        return np.array([(node.getX(), node.getY(), node.getH()) for node in self.nodes]).T
