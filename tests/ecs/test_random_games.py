"""Random games of tags, free motion, named runs, tweens and timers, against a model that keeps plain numbers."""

import copy
import math
import pickle
from dataclasses import dataclass, field

import numpy as np
import pytest

from shoal import MoveBy, World

TAGS, NAMES, DART = ("fish", "shot"), ("swim", "dodge"), 0.83


@dataclass
class Body:
    """One entity of the model. A point is a complex number."""

    p: complex = 0j
    v: complex = 0j
    a: complex = 0j
    drag: float = 0.0
    is_slow: bool = False
    is_paused: bool = False
    tags: set = field(default_factory=set)
    runs: dict = field(default_factory=dict)
    """By name: its velocity, its seconds left, and whether it is paused."""

    def step(self, dt):
        dt /= 1 + self.is_slow
        t = 0 if self.is_paused else dt
        if self.drag:
            terminal, gone = self.a / self.drag, -math.expm1(-self.drag * t)
            self.p += terminal * t + (self.v - terminal) * gone / self.drag
            self.v += (terminal - self.v) * gone
        else:
            self.p, self.v = self.p + self.v * t + self.a * t * t / 2, self.v + self.a * t
        for run in self.runs.values():
            played = 0 if run[2] else min(dt, run[1])
            self.p, run[1] = self.p + run[0] * played, run[1] - played


class Dial:
    """A game's own object, which also counts the timers that have gone off."""

    value, rings = 0.0, 0

    def ring(self):
        self.rings += 1


class Game:
    def __init__(self, seed):
        self.rng, self.world, self.dial = np.random.default_rng(seed), World(), Dial()
        self.world.clock("slow").speed = 0.5
        self.bodies, self.alarms, self.saved = {}, [], None
        self.turn = [0.0, 0.0, 0.0]  # the dial's value, its rate and its seconds left

    def some(self):
        ids = self.rng.permutation(list(self.bodies))[: self.rng.choice([1, 5, 200])].astype(int)
        return self.world.group(ids), [self.bodies[entity] for entity in ids.tolist()]

    def spawn(self):
        tag, is_slow = TAGS[self.rng.integers(2)], self.rng.random() < 0.3
        group = self.world.spawn(self.rng.choice([1, 30]), tags=tag, clock="slow" if is_slow else None)
        self.bodies |= {entity: Body(is_slow=is_slow, tags={tag}) for entity in group.ids.tolist()}

    def remove(self):
        group = self.some()[0][:20]
        group.remove()
        for entity in group.ids.tolist():
            del self.bodies[entity]

    def clone(self):
        group, bodies = self.some()
        self.bodies |= zip(group[:9].clone().ids.tolist(), copy.deepcopy(bodies[:9]), strict=True)

    def retag(self):
        (group, bodies), tag, has_it = self.some(), TAGS[self.rng.integers(2)], self.rng.random() < 0.5
        (group.tag if has_it else group.untag)(tag)
        for body in bodies:
            (body.tags.add if has_it else body.tags.discard)(tag)

    def push(self):
        (group, bodies), name = self.some(), self.rng.choice(["position", "velocity", "acceleration"])
        points, adds = self.rng.uniform(-50, 50, (len(group), 2)) * (self.rng.random() < 0.8), self.rng.random() < 0.4
        group.add(name, points) if adds else setattr(group, name, points)
        for body, point in zip(bodies, points, strict=True):
            setattr(body, name[0], complex(*point) + adds * getattr(body, name[0]))

    def brake(self):
        (group, bodies), drag = self.some(), self.rng.choice([0, 0.4, 3])
        group.drag = drag
        for body in bodies:
            body.drag = drag

    def dart(self):
        (group, bodies), name, by = self.some(), NAMES[self.rng.integers(2)], self.rng.uniform(-50, 50, 2)
        group.do(MoveBy(DART, by), name=name)
        for body in bodies:
            body.runs[name] = [complex(*by) / DART, DART, False]

    def control(self):
        (group, bodies), command = self.some(), self.rng.choice(["stop", "pause", "resume", "resume"])
        name = (*NAMES, None)[self.rng.integers(3)]
        getattr(group, command)(name)
        for body in bodies:
            for run in [run for own, run in body.runs.items() if name in (own, None)]:
                run[1:] = run[1] * (command != "stop"), command == "pause"
            if name is None:
                body.is_paused = command == "pause"
                if command == "stop":
                    body.v = body.a = 0j

    def tween(self):
        target, seconds = self.rng.uniform(-9, 9), self.rng.uniform(0.1, 2)
        self.world.tween(self.dial, seconds, value=target).on_done(self.dial.ring)
        self.world.after(seconds / 2, self.dial.ring)
        self.turn[1:] = (target - self.turn[0]) / seconds, seconds
        self.alarms += [seconds, seconds / 2]

    def step(self):
        dt, rings = self.rng.uniform(0, 0.6), self.dial.rings
        self.world.step(dt)
        for body in self.bodies.values():
            body.step(dt)
        value, rate, left = self.turn
        self.turn = [value + rate * min(dt, left), rate, max(left - dt, 0)]
        assert self.dial.rings - rings == sum(left <= dt for left in self.alarms)
        self.alarms = [left - dt for left in self.alarms if left > dt]

    def save(self):
        self.saved = self.world.snapshot(), copy.deepcopy((self.bodies, self.alarms, self.turn))

    def roll_back(self):
        if self.saved:
            self.world.restore(self.saved[0])
            self.bodies, self.alarms, self.turn = copy.deepcopy(self.saved[1])
            if not self.turn[2]:  # it was at rest, so the snapshot knows nothing of it
                self.turn[0] = self.dial.value

    def pickle(self):
        self.world, self.dial, self.saved = pickle.loads(pickle.dumps((self.world, self.dial, self.saved)))

    def check(self):
        everyone, bodies = self.world.everyone, [self.bodies[entity] for entity in sorted(self.bodies)]
        assert everyone.ids.tolist() == sorted(self.bodies)
        assert len(self.world) == len(bodies)
        for tag in TAGS:
            assert self.world.tagged(tag) == everyone[np.array([tag in body.tags for body in bodies], bool)]
        np.testing.assert_allclose(everyone.position @ (1, 1j), [body.p for body in bodies], atol=5e-3)
        np.testing.assert_allclose(everyone.velocity @ (1, 1j), [body.v for body in bodies], atol=1e-7)
        assert self.dial.value == pytest.approx(self.turn[0], abs=1e-5)
        self.world._storage.validate()


MOVES = "spawn remove clone retag push push push brake dart dart control control tween step step step step"


@pytest.mark.parametrize("seed", range(8))
def test_a_random_game_matches_the_model(seed):
    game = Game(seed)
    for move in game.rng.choice([*MOVES.split() * 2, "save", "roll_back", "pickle"], 200):
        getattr(game, move)()
        if game.rng.random() < 0.4:
            game.check()
    game.check()
