"""Worlds that more than one benchmark builds."""

from functools import partial
from time import perf_counter

import numpy as np
from harness import PATIENCE, at_most, listed, race, resident_bytes, unstolen_frames

from shoal import Sequence, World
from shoal.workload import DT, five_curves, populated


def started_singly(swarms):
    """The same world as `populated(swarms)`, but each entity has its own `spawn`, motion object and `do`."""
    world = World()
    for swarm in swarms:
        columns = swarm.x, swarm.y, swarm.elapsed, swarm.duration, *swarm.arguments
        for x, y, elapsed, *arguments in zip(*(column.tolist() for column in columns), strict=True):
            world.spawn(x=x, y=y).do(swarm.curve(*arguments, face=True).forever(), elapsed=elapsed)
    return world


def churned(n, threads=None):
    """A world of n, a tenth of which has been replaced at random thirty times over."""
    rng, world = np.random.default_rng(0), World(threads)
    world.spawn(n)
    for _ in range(30):
        world.everyone[rng.permutation(n)[: n // 10]].remove()
        world.step(DT)
        world.spawn(n // 10)
    return world


def touring(legs, eases=None):
    """A world in which entity i loops through the i-th curve of every leg, from anywhere in its loop."""
    paths = [leg.path() for leg in legs]
    tour = Sequence(*(path.eased(ease) for path, ease in zip(paths, eases, strict=True)) if eases else paths)
    world, first = World(), legs[0]
    world.spawn(len(first), x=first.x, y=first.y).do(
        tour.forever(), elapsed=sum_of_laps(legs) * first.elapsed / first.duration
    )
    return world


def sum_of_laps(legs):
    return sum(leg.duration for leg in legs)


def followers(n, has_paths=False, depth=1):
    """A hundredth of a world swims. The rest follow and turn with them, in chains of some depth."""
    world = populated(five_curves(max(5, n // 100)))
    above, each = world.everyone, max(1, (n - len(world)) // depth)
    for _ in range(depth):
        layer = world.spawn(each, x=10, y=20)
        layer.follow(above[np.arange(each) * len(above) // each], turn=True)
        if has_paths:
            for start, swarm in zip(np.linspace(0, each, 6).astype(int), five_curves(each - each % 5), strict=False):
                layer[start : start + len(swarm)].do(swarm.path().forever(), elapsed=swarm.elapsed)
        above = layer
    return world


def age(world, seconds):
    """Play on, so that entities change curve in a scattered order and shuffle the storage."""
    for _ in range(round(seconds * 10)):
        world.step(0.1)
    return world


def cost(measure, world, target, seconds, baseline=None):
    """A world's step as a multiple of a baseline's: by default the five-curve mix at the same size."""
    baseline = baseline or populated(five_curves(len(world)))
    times = race({"this": partial(world.step, DT), "baseline": partial(baseline.step, DT)}, seconds)
    return at_most(measure, times["this"] / times["baseline"], target, listed(times, len(world)))


def footprint(n):
    """Resident bytes and seconds a step, for each entity."""
    swarms = five_curves(n)
    populated(five_curves(5)).step(DT)
    before = resident_bytes()
    world = populated(swarms)
    frames = unstolen_frames(partial(world.step, DT), 0.3, perf_counter() + PATIENCE, least=10)
    return (resident_bytes() - before) / n, float(np.median(frames)) / n
