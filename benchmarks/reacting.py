"""Chasing, firing, springs, and what the other reactive motions cost."""

import itertools
from functools import partial

import numpy as np
from harness import at_least, at_most, check_same, count, lead, listed, main, pose_of, race
from peers import homing

from shoal import Chase, Confine, Face, FadeOut, Fire, Remove, Spring, TrailBehind, Wait, World
from shoal.workload import DT, five_curves, populated

SPEED, TURN = 100, 90
RANGE = 1e5
"""So far that no chaser arrives while it is timed."""


def _chasers(n, moving):
    """Shoal's frame and its peers', once they have been seen to agree. `moving` targets are entities."""
    rng, world = np.random.default_rng(0), World()
    (x, y), angles, bearings = rng.uniform(0, 2000, (2, n)), rng.uniform(-180, 180, n), rng.uniform(0, 2 * np.pi, n)
    targets = np.float32([x + RANGE * np.cos(bearings), y + RANGE * np.sin(bearings)])
    velocities = np.float32(rng.integers(-2, 3, (2, n)) * 15)  # whose steps float32 adds up exactly
    chasers = world.spawn(n, x=x, y=y, angle=angles)
    chasers.do(Chase(world.spawn(n, position=targets.T, velocity=velocities.T) if moving else targets.T, SPEED, TURN))
    sin, cos = np.float32([np.sin(np.radians(TURN * DT)), np.cos(np.radians(TURN * DT))])

    def frame(steer, state, targets, steps):
        if moving:
            targets += steps
        steer(state, targets, np.float32(SPEED * DT), sin, cos)

    frames, states = {"Shoal": partial(world.step, DT)}, {}
    for name, steer in homing.PEERS.items():
        states[name] = np.float32([x, y, np.cos(np.radians(angles)), -np.sin(np.radians(angles)), angles])
        steer(states[name], targets, np.float32(0), sin, cos)
        frames[name] = partial(frame, steer, states[name], targets.copy(), velocities / 60)
    for _, step in itertools.product(range(30), frames.values()):
        step()
    sure = abs((angles + np.degrees(bearings)) % 360 - 180) > 0.1  # with its target right behind, either way will do
    for name, state in states.items():
        check_same(name, pose_of(chasers[sure]), tuple(state[[0, 1, 4]][:, sure]), distance=0.01)
    return frames


def chase(options):
    """Chasing their own targets, turning and facing."""
    for n, moving in itertools.product(options.each(100_000, 1_000_000), (False, True)):
        times = race(_chasers(n, moving), options.seconds)
        yield lead(f"{count(n)}, after {'moving entities' if moving else 'points'}", times, 2, n)


def fountain(options):
    """Fading particles under gravity, with their births and deaths."""
    from arcade import make_circle_texture, particles

    life, rng = 3.5, np.random.default_rng(0)
    vx, vy = rng.normal(0, 40, 1000), rng.normal(180, 25, 1000)
    for n in options.each(10_000, 100_000):
        world, dealt, texture = (
            World(),
            itertools.cycle(zip(vx / 60, vy / 60, strict=True)),
            make_circle_texture(4, (255,) * 4),
        )
        world.spawn().do((Fire(1, FadeOut(life) + Remove(), vx=vx, vy=vy, ay=-90) + Wait(life / n)).forever())

        def fall(particle):
            particle.change_y -= 90 * DT * DT

        def particle(_, dealt=dealt, texture=texture):
            return particles.FadeParticle(texture, tuple(map(float, next(dealt))), life, mutation_callback=fall)

        emitter = particles.Emitter((0, 0), particles.EmitInterval(life / n), particle)
        frames = {"Shoal": partial(world.step, DT)} | ({"arcade": partial(emitter.update, DT)} if n <= 10_000 else {})
        for _, step in itertools.product(range(220), frames.values()):
            step()
        if "arcade" not in frames:
            times = race(frames, options.seconds)
            yield at_most(f"{count(n)}, for each particle", times["Shoal"] / n * 1e9, None, unit=" ns")
            continue
        theirs = np.array([(sprite.center_y, sprite.alpha) for sprite in emitter._particles])
        ours = np.column_stack([world.everyone.y, world.everyone.alpha])
        if abs(len(theirs) / len(ours) - 1) > 0.01 or abs(theirs.mean(0) - ours.mean(0)).max() > 3:
            raise AssertionError("arcade's fountain is not Shoal's")
        times = race(frames, options.seconds)
        yield at_least(f"{count(n)}, against arcade's emitter", times["arcade"] / times["Shoal"], 100, listed(times))


def _against_a_lone_path(worlds, n, seconds):
    worlds = worlds | {"a lone path": populated(five_curves(n))}
    times = race({name: partial(world.step, DT) for name, world in worlds.items()}, seconds)
    path = times.pop("a lone path")
    for name, time in times.items():
        yield f"{count(n)}, {name}", time / path, listed({"this": time, "a lone path": path}, n)


def _doing(n, motion_of, **columns):
    world = World()
    group = world.spawn(n, position=np.random.default_rng(0).uniform(0, 2000, (n, 2)), **columns)
    group.do(motion_of(world))
    return world


def springs(options):
    """Springs to fixed points, each with its own period and bounce, in lone paths."""
    for n in options.each(100_000, 1_000_000):
        rng = np.random.default_rng(1)
        goals, periods, bounces = rng.uniform(0, 2000, (n, 2)), rng.uniform(500, 1000, n), rng.uniform(0, 0.8, n)
        motions = {"bouncing": Spring(periods, goals, bounces), "creeping": Spring(periods, goals, -bounces)}
        worlds = {name: _doing(n, lambda _, motion=motion: motion) for name, motion in motions.items()}
        for measure, ratio, detail in _against_a_lone_path(worlds, n, options.seconds):
            yield at_most(measure, ratio, 2, detail)


def others(options):
    """The other motions that need ticks, in lone paths."""
    n, box = options.one(100_000), (0, 0, 2000, 2000)
    velocity = np.random.default_rng(1).normal(0, 60, (n, 2))
    worlds = {
        "bouncing off walls": _doing(n, lambda _: Confine(box), velocity=velocity),
        "steering clear and facing": _doing(n, lambda _: Confine(box, "steer") | Face(), velocity=velocity),
        "facing while still": _doing(n, lambda _: Face()),
        "facing a target": _doing(n, lambda world: Face(world.spawn(vx=50), 90)),
        "springing after a target": _doing(n, lambda world: Spring(0.5, world.spawn(vx=50))),
        "trailing a leader": _doing(n, lambda world: TrailBehind(world.spawn(vx=50), 0.001)),
    }
    for measure, ratio, detail in _against_a_lone_path(worlds, n, options.seconds):
        yield at_most(measure, ratio, None, detail)


if __name__ == "__main__":
    main(chase, fountain, springs, others)
