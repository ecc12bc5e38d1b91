"""Random motion trees against the reference evaluator. SHOAL_LONG=1 tries twenty times as many."""

import os
from collections import defaultdict

import numpy as np
import pytest
import reference
from comparing import COLUMNS, assert_agree, columns_of, is_coarse
from motion_trees import KINDS, Effects, Trees, for_reference, for_shoal

from shoal import World, sample

SEEDS = range(4000 if os.environ.get("SHOAL_LONG") else 200)
START = {"angle": 25.0, "scale_x": 1.25, "scale_y": 0.9, "alpha": 120.0, "forward": 10.0, "fuel": 3.0}
COLOR = (110.0, 120.0, 130.0)
PLACES = np.array([30 - 70j, -120 + 45j, 5 + 160j])


class Trial:
    """One motion, the moments at which to look, and what the reference says of them."""

    def __init__(self, text, seed):
        self.text, self.random = text, np.random.default_rng(seed)
        self.n = 4203 if seed % 10 == 0 else 21 if seed % 2 else 3
        self.tangents = "finite" if seed % 3 == 0 else "exact"
        self.kinds = np.arange(self.n) % KINDS
        span = min(1.15 * max(for_reference(text, kind).duration for kind in range(KINDS)) + 0.01, 8)
        self.times = np.sort(self.random.uniform(0, span, 8))
        self.calls, self.emits, self.states = [], [], []
        for kind in range(KINDS):
            self._predict(kind)

    def _predict(self, kind):
        entity = reference.Entity(place=PLACES[kind], red=COLOR[0], green=COLOR[1], blue=COLOR[2], **START)
        calls, states = [], []
        entity.do(for_reference(self.text, kind, lambda tag: lambda e: calls.append((tag, e.read()))))
        for dt in np.diff(self.times, prepend=0):
            entity.step(dt)
            states.append({**entity.read(), "alive": entity.alive})
        self.calls.append(calls)
        self.emits.append([place for _, place in entity.emitted])
        self.states.append(states)

    def start(self, elapsed=0):
        self.world = World(tangents=self.tangents)
        self.world.add_column("fuel")
        places = PLACES[self.kinds]
        self.group = self.world.spawn(self.n, x=places.real, y=places.imag, color=COLOR, **START)
        self.heard = defaultdict(list)
        watched = set(self.group.ids[[0, 1, 2, -1]])

        def call(tag):
            return lambda e: self.heard[e.ids[0]].append((tag, columns_of(e) if e.ids[0] in watched else {}))

        return self.group.do(for_shoal(self.text, self.n, call), elapsed=elapsed)

    def compare(self, found, expected, context):
        assert_agree(found, expected, is_coarse(self.text), f"{context} of {self.text}")

    def expected(self, moment):
        states = [states[moment] for states in self.states]
        return {name: np.array([s[name] for s in states])[self.kinds] for name in (*COLUMNS, "alive", "peak")}

    def check(self, moment, how):
        self.world._storage.validate()
        expected = self.expected(moment)
        alive = expected["alive"]
        assert (self.group.alive == alive).all(), self.text
        living = {name: values[alive] for name, values in expected.items()}
        self.compare(columns_of(self.group[alive]), living, f"{how} to {self.times[moment]}")


def check_stepping(trial):
    trial.start()
    emits = defaultdict(list)
    for moment, dt in enumerate(np.diff(trial.times, prepend=0)):
        for share in trial.random.dirichlet(np.ones(trial.random.integers(1, 5))):
            trial.world.step(dt * share)
            passes = trial.world.emitted("e")
            for entity, place in zip(passes.ids.tolist(), (passes.x + 1j * passes.y).tolist(), strict=True):
                emits[entity].append(place)
        trial.check(moment, "stepping")
    for entity, kind in zip(trial.group.ids, trial.kinds, strict=True):
        assert [tag for tag, _ in trial.heard[entity]] == [tag for tag, _ in trial.calls[kind]], trial.text
        for (tag, found), (_, expected) in zip(trial.heard[entity], trial.calls[kind], strict=True):
            trial.compare(found, expected, f"in call {tag}")
        assert len(emits[entity]) == len(trial.emits[kind]), trial.text
        error = abs(np.array(emits[entity]) - trial.emits[kind]).max(initial=0)
        assert error < (0.5 if is_coarse(trial.text) else 0.02), f"emitted places of {trial.text}"


def check_frames_do_not_matter(trial):
    """This covers the angles that the reference leaves open, too."""
    ends = []
    for steps in 1, 37:
        trial.start()
        for _ in range(steps):
            trial.world.step(trial.times[5] / steps)
        ends.append(columns_of(trial.group[trial.group.alive]))
    peak = trial.expected(5)["peak"][trial.group.alive]
    trial.compare(ends[0], {**ends[1], "peak": peak}, f"one step against many to {trial.times[5]}")


def check_late_join(trial):
    for moment in 1, 4, 6:
        trial.start(elapsed=trial.times[moment])
        trial.check(moment, "joining")
        assert not trial.heard
        trial.world.step(trial.times[moment + 1] - trial.times[moment])
        trial.check(moment + 1, "joining, then stepping")


def check_seeking(trial):
    if "Remove" in trial.text:
        return
    run = trial.start()
    for moment in 5, 1, 6, 3, 0:
        trial.heard.clear()
        run.seek(trial.times[moment])
        trial.check(moment, "seeking")
        assert not trial.heard
        trial.world.step(trial.times[moment + 1] - trial.times[moment])
        trial.check(moment + 1, "seeking, then stepping")


def check_sampling(trial):
    places, columns = PLACES[trial.kinds], {k: v for k, v in START.items() if k != "fuel" or k in trial.text}
    motion = for_shoal(trial.text, trial.n, lambda tag: pytest.fail)
    found = columns_of(sample(motion, trial.times, places.real, places.imag, color=COLOR, **columns))
    for moment, time in enumerate(trial.times):
        trial.compare({k: v[moment] for k, v in found.items()}, trial.expected(moment), f"sampling at {time}")


CHECKS = [check_stepping, check_frames_do_not_matter, check_late_join, check_seeking, check_sampling]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("trees", [Trees, Effects])
def test_a_random_tree_agrees_with_the_reference(trees, seed):
    trial = Trial(trees(seed).motion(depth=2 + seed % 3), seed)
    for check in CHECKS:
        check(trial)
