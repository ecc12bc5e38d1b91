"""What the action language costs. The baseline is a lone path: the five-curve mix at the same size."""

from functools import partial

import numpy as np
from harness import at_most, count, listed, main
from worlds import age, cost, started_singly, touring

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


def sequences(options):
    """Looping five-step sequences with eases, a minute after the start, against a lone path."""
    n = options.one(N)
    yield cost("five curves in turn", age(touring(five_curves(5 * n), EASES), 60), 2, options.seconds)
    yield cost("path, turn, scale, fade, path", age(_doing(n, _five_actions)[0], 60), 2, options.seconds)


def parallel(options):
    """Motions in parallel, against a lone path."""

    def motion(fade_of, swarm):
        wiggle = Sine(swarm.duration, (0, 0), 6, waves=8)
        return (swarm.path() | wiggle | fade_of(swarm.duration)).forever()

    fades = {"a fade": FadeOut, "a fade that goes and returns": lambda duration: FadeTo(duration / 2, 80).yoyo()}
    for name, fade_of in fades.items():
        world, _ = _doing(options.one(N), partial(motion, fade_of))
        yield cost(f"a path, a wiggle and {name}", age(world, 10), 3, options.seconds)


def boundary(options):
    """A frame in which every entity crosses a boundary, against an ordinary frame."""
    n, period = options.one(N), 10
    paths = [leg.curve(period * DT, *leg.arguments, face=True) for leg in five_curves(5 * n)]
    for measure, motion in ("to another curve", sum(paths[1:], paths[0])), ("to a loop's next lap", paths[3]):
        world = World()
        world.spawn(n).do(motion.forever(), elapsed=DT / 2)
        frames = time_frames(partial(world.step, DT), options.seconds, least=10 * period)
        crossing = np.arange(len(frames)) % period == period - 1
        times = {"crossing": np.median(frames[crossing]), "ordinary": np.median(frames[~crossing])}
        yield at_most(measure, times["crossing"] / times["ordinary"], 15, listed(times, n))


def resting(options):
    """Entities that are not moving, against moving ones."""
    n, seconds = options.one(N), options.seconds / 2
    yield cost("finished", age(_doing(n, lambda swarm: swarm.path())[0], 7), 0.2, seconds)
    yield cost("in a Wait", _doing(n, lambda swarm: Wait(1e6) + swarm.path())[0], 0.2, seconds)
    world, runs = _doing(n, lambda swarm: swarm.path().forever())
    for run in runs:
        run.pause()
    yield cost("paused runs", world, 0.2, seconds)
    world, _ = _doing(n, lambda swarm: swarm.path().forever(), clock="swim")
    world.clock("swim").pause()
    yield cost("on a paused clock", world, 0.2, seconds)


def singly(options):
    """Entities started singly, each with its own motion object, against the same swarm started in bulk."""
    n = options.one(20_000)
    swarms = five_curves(n)
    yield cost(count(n), started_singly(swarms), 1.5, options.seconds, populated(swarms))


if __name__ == "__main__":
    main(sequences, parallel, boundary, resting, singly)
