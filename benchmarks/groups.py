"""Free motion, and what a game does between steps, in worlds whose rows have been shuffled by churn."""

from functools import partial

import numpy as np
from harness import Row, at_most, count, listed, main, race, span
from worlds import churned

from shoal import MoveBy
from shoal.workload import DT, five_curves, populated


def swimming(n):
    """A churned world on one thread, with the five-curve mix and two tags dealt at random."""
    world, rng = churned(n, threads=1), np.random.default_rng(1)
    parts = np.array_split(rng.permutation(n), 5)
    for part, swarm in zip(parts, five_curves(n), strict=False):
        group = world.everyone[np.sort(part[: len(swarm)])]
        group.x, group.y = swarm.x, swarm.y
        group.do(swarm.path().forever(), elapsed=swarm.elapsed)
    world.everyone[rng.random(n) < 0.9].tag("fish")
    world.step(DT)
    return world


def thrown(n):
    """A churned world on one thread, in which each entity has its own velocity, acceleration and drag."""
    world, rng = churned(n, threads=1), np.random.default_rng(1)
    group = world.everyone
    group.velocity, group.acceleration, group.drag = *rng.uniform(-200, 200, (2, n, 2)), rng.uniform(0.1, 2, n)
    return world


def free(options):
    """A step of velocity, acceleration and drag, against one of a lone path for each entity."""
    n = options.one(100_000)
    worlds = {"free motion": thrown(n), "a lone path": populated(five_curves(n), threads=1)}
    times = race({name: partial(world.step, DT) for name, world in worlds.items()}, options.seconds)
    yield at_most(f"{count(n)}, on one thread", times["free motion"] / times["a lone path"], 1, listed(times, n))


def shift(group):
    group.x += 1


def after_step(world, work):
    world.step(DT)
    work()


def between(options):
    """Reading and writing on one thread, in steps of as many entities."""
    n = options.one(50_000)
    paths, flight, changing = swimming(n), thrown(n), swimming(n)
    fish, balls = paths.everyone, flight.everyone
    points, spare = np.array(fish.position), [changing.spawn(10)]

    def churn(then):
        spare.pop().remove()
        spare.append(changing.spawn(10))
        then()

    steer = partial(setattr, balls, "velocity", points)
    bare = {"step": partial(populated(five_curves(n), threads=1).step, DT)}
    bare |= {"churn": partial(churn, bool), "free step": partial(flight.step, DT)}
    work = {
        "everyone, after a change": (partial(churn, lambda: changing.everyone), "churn", 1),
        "tagged, after a change": (partial(churn, partial(changing.tagged, "fish")), "churn", 1),
        "reading x": (lambda: fish.x, None, 1),
        "reading position": (lambda: fish.position, None, None),
        "reading velocity": (lambda: balls.velocity, None, None),
        "g.x += 1": (partial(shift, fish), None, 3),
        "writing position": (partial(setattr, fish, "position", points), None, 3),
        "writing velocity": (partial(after_step, flight, steer), "free step", 3),
    }
    times = race(bare | {name: frame for name, (frame, _, _) in work.items()}, options.seconds)
    for name, (_, less, target) in work.items():
        seconds = times[name] - times.get(less, 0.0)
        yield at_most(name, seconds / times["step"], target, listed({"this": seconds, "a step": times["step"]}))


def small(options):
    """Calls on small groups of a world of 3,000."""
    world = thrown(3_000)
    world.add_column("health")
    for n in options.each(1, 300):
        group = world.everyone[np.random.default_rng(0).integers(3_000, size=n)]
        group.tag(f"few {n}")
        points, dart = np.ones((n, 2)), MoveBy(1, (1, 0))
        frames = {
            "reading x": partial(getattr, group, "x"),
            "g.x += 1": partial(shift, group),
            "writing velocity": partial(setattr, group, "velocity", points),
            "add": partial(group.add, "health", -1),
            "tagged": partial(world.tagged, f"few {n}"),
            "a named do": partial(world.spawn(n).do, dart, name="dart"),
        }
        for name, seconds in race(frames, options.seconds).items():
            yield Row(f"{name}, {n}", span(seconds))


if __name__ == "__main__":
    main(free, between, small)
