"""What the action language costs. The baseline is a lone path: the five-curve mix at the same size."""

from functools import partial

import numpy as np
from features import sample_frame
from harness import at_most, count, listed, main, race
from worlds import age, cost, followers, started_singly, touring

from shoal import FadeOut, FadeTo, RotateBy, ScaleTo, Sine, Wait, World
from shoal.workload import DT, five_curves, populated, time_frames

N = 100_000
EASES = "quad_in", "sine_in_out", "cubic_out", "back_out", "expo_in_out"


def _doing(n, motion_of, **options):
    """The five-curve swarms, each doing `motion_of(swarm)`; and the runs."""
    world = World()
    groups = [(swarm, world.spawn(len(swarm), x=swarm.x, y=swarm.y)) for swarm in five_curves(n)]
    return world, [group.do(motion_of(swarm), elapsed=swarm.elapsed, **options) for swarm, group in groups]


def _five_actions(swarm):
    d = swarm.duration / 2
    steps = swarm.path(), RotateBy(d, 90), ScaleTo(d, 2), FadeTo(d, 80), swarm.path()
    first, *rest = (step.eased(ease) for step, ease in zip(steps, EASES, strict=True))
    return sum(rest, first).forever()


def _in_parallel(fade_of, n):
    def motion(swarm):
        wiggle = Sine(swarm.duration, (0, 0), 6, waves=8)
        return (swarm.path() | wiggle | fade_of(swarm.duration)).forever()

    return age(_doing(n, motion)[0], 10)


def _with_paused_runs(n):
    world, runs = _doing(n, lambda swarm: swarm.path().forever())
    for run in runs:
        run.pause()
    return world


def _on_a_paused_clock(n):
    world, _ = _doing(n, lambda swarm: swarm.path().forever(), clock="swim")
    world.clock("swim").pause()
    return world


SEQUENCES = {
    "five curves in turn": lambda n: age(touring(five_curves(5 * n), EASES), 20),
    "path, turn, scale, fade, path": lambda n: age(_doing(n, _five_actions)[0], 20),
}
PARALLELS = {
    "a path, a wiggle and a fade": partial(_in_parallel, FadeOut),
    "a path, a wiggle and a pulse": partial(_in_parallel, lambda duration: FadeTo(duration / 2, 80).yoyo()),
}
RESTING = {
    "finished": lambda n: age(_doing(n, lambda swarm: swarm.path())[0], 7),
    "in a Wait": lambda n: _doing(n, lambda swarm: Wait(1e6) + swarm.path())[0],
    "paused runs": _with_paused_runs,
    "on a paused clock": _on_a_paused_clock,
}
WORLDS = SEQUENCES | PARALLELS | RESTING
"""By name: a function from a number of entities to a world."""


def crossing(n, period, changes_curve):
    """A world in which every entity crosses a boundary once in each period, and all in one frame."""
    paths, world = [leg.curve(period, *leg.arguments, face=True) for leg in five_curves(5 * n)], World()
    world.spawn(n).do((sum(paths[1:], paths[0]) if changes_curve else paths[3]).forever(), elapsed=DT / 2)
    return world


def _costs(options, worlds, target):
    for measure, build in worlds.items():
        yield cost(measure, build(options.one(N)), target, options.seconds)


def sequences(options):
    """Looping five-step sequences with eases, long after the start, against a lone path."""
    return _costs(options, SEQUENCES, None)


def parallel(options):
    """Motions in parallel, against a lone path."""
    return _costs(options, PARALLELS, None)


def boundary(options):
    """A frame in which every entity crosses a boundary, against an ordinary frame."""
    n, period = options.one(N), 10
    for measure, changes_curve in ("to another curve", True), ("to a loop's next lap", False):
        world = crossing(n, period * DT, changes_curve)
        frames = time_frames(partial(world.step, DT), options.seconds, least=10 * period)
        crosses = np.arange(len(frames)) % period == period - 1
        times = {"crossing": np.median(frames[crosses]), "ordinary": np.median(frames[~crosses])}
        yield at_most(measure, times["crossing"] / times["ordinary"], 15, listed(times, n))


def resting(options):
    """Entities that are not moving, against moving ones."""
    return _costs(options, RESTING, 0.2)


def following(options):
    """Followers that turn with their leaders, a hundred to each, against a lone path."""
    n = options.one(N)
    yield cost("at rest", followers(n), None, options.seconds)
    yield cost("with paths of their own", followers(n, has_paths=True), 5, options.seconds)


def even(options):
    """Paths at constant speed, each entity with its own shape, against a lone path."""
    n = options.one(N)
    yield cost("the five curves", _doing(n, lambda swarm: swarm.path(even=True).forever())[0], 4, options.seconds)


def samples(options):
    """`sample` of a composite motion at many times, against that of a lone path."""
    n = options.one(N)
    for name in "sequence", "eased sequence", "parallel":
        times = race({"this": sample_frame(name, n), "baseline": sample_frame("bezier", n)}, options.seconds)
        yield at_most(name, times["this"] / times["baseline"], 3, listed(times, n))


def singly(options):
    """Entities started singly, each with its own motion object, against the same swarm started in bulk."""
    n = options.one(20_000)
    swarms = five_curves(n)
    yield cost(count(n), started_singly(swarms), 1.5, options.seconds, populated(swarms))


if __name__ == "__main__":
    main(sequences, parallel, boundary, resting, following, even, samples, singly)
