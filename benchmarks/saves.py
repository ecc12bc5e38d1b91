"""Saving and loading, to memory so that the disk is left out."""

import io
from functools import partial

import numpy as np
from harness import at_most, count, listed, main, race, span

from shoal import Bezier, World
from shoal.workload import DT, five_curves, populated


def contenders(make):
    """A world, the bytes of its save, and the three things to time."""
    world, file = make(), io.BytesIO()
    world.step(DT)
    world.save(file)
    data = file.getvalue()
    frames = {"start": make, "save": lambda: world.save(io.BytesIO()), "load": lambda: World().load(io.BytesIO(data))}
    return world, data, frames


def bulk(options):
    """The five-curve mix, against spawning it and starting its motions."""
    for n in options.each(100_000, 1_000_000):
        world, data, frames = contenders(partial(populated, five_curves(n)))
        times = race(frames, options.seconds)
        for name in "save", "load":
            yield at_most(f"{name} {count(n)}, in starts", times[name] / times["start"], 5, listed(times, n))
        yield at_most(
            "its file, against its memory", len(data) / world.snapshot().nbytes, 1, f"{len(data) / n:.0f} B each"
        )


def one_by_one(n):
    world = World()
    for first, second in np.random.default_rng(0).uniform(-99, 99, (n, 2, 2)).tolist():
        world.spawn().do(Bezier(5, tuple(first), tuple(second), face=True))
    return world


def objects(options):
    """Entities that have a motion object each."""
    n = options.one(20_000)
    times = race(contenders(partial(one_by_one, n))[2], options.seconds)
    for name in "save", "load":
        yield at_most(f"{name} {count(n)}", times[name], 1, f"starting them took {span(times['start'])}", " s")


if __name__ == "__main__":
    main(bulk, objects)
