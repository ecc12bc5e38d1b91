"""ArcadeActions: a custom action on each sprite, which costs less than its `ParametricMotionUntil`."""

import numpy as np
import pyglet

from peers.objects import pose_at
from peers.tables import rows

pyglet.options.shadow_window = False

import arcade  # noqa: E402
from actions import Action  # noqa: E402


class Swim(Action):
    def __init__(self, kind, rate, gone, c):
        super().__init__(condition=None)
        self.kind, self.rate, self.gone, self.c = kind, rate, gone, c

    def update_effect(self, delta_time):
        self.gone += self.rate * delta_time
        x, y, self.target.angle = pose_at(self.kind, self.c, self.gone)
        self.target.position = x, y

    def clone(self):
        return Swim(self.kind, self.rate, self.gone, self.c)


class ArcadeActionsPeer:
    """The library has one global list of actions, so a new peer takes over from the last."""

    def __init__(self, swarms):
        Action.stop_all()
        self.sprites = arcade.SpriteList(lazy=True)
        for row in rows(swarms):
            self.sprites.append(arcade.Sprite())
            Swim(*row).apply(self.sprites[-1])

    def step(self, dt):
        Action.update_all(dt)

    def pose(self):
        return np.array([(*sprite.position, sprite.angle) for sprite in self.sprites]).T
