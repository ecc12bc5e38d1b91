"""Flocks, and shots that are swept against what they may hit."""

from functools import partial

import numpy as np
from harness import at_least, at_most, count, lead, listed, main, race
from peers.flocks import ArrayHell, GridFlock, TreeFlock

from shoal import Circle, Emit, Fire, Outside, Remove, Touching, Wait, WaitUntil, World
from shoal.workload import DT, school


def flock(options):
    """A frame of a flock with about 20 neighbours each."""
    for n in options.each(10_000, 100_000):
        fish = school(n)
        world, start = fish.world, (fish.position, fish.velocity)
        peers = {"cKDTree": TreeFlock(*start), "numba grid": GridFlock(*start)}
        frames = {"Shoal": partial(world.step, DT)} | {name: peer.step for name, peer in peers.items()}
        for frame in 2 * list(frames.values()):
            frame()
        for name, peer in peers.items():
            if (error := np.percentile(abs(peer.velocities.T - fish.velocity), 99.9)) > 0.1:
                raise AssertionError(f"{name}'s velocities differ from Shoal's by {error:.3g}")
        times = race(frames, options.seconds)
        for name, target in ("cKDTree", 5), ("numba grid", 2 if n < 100_000 else 3):
            yield at_least(f"{count(n)}, against {name}", times[name] / times["Shoal"], target, listed(times, n))


def hell(n):
    """A world and a peer in which about n shots are in flight, and whose results have been compared."""
    emitters, volley, orbit, period, speed, turn, half_side = n // 1500, 10, 100, 4, 400, 20, 900
    centres, angles = 150 * np.exp(2j * np.pi * np.arange(emitters) / emitters), np.arange(997) * 137.5 % 360
    world = World()
    player = world.spawn(x=0, y=-700, radius=8)
    arc = Circle(90 / turn, (0, -speed / np.radians(turn)), turns=-0.25, face=True).oriented()
    flight = arc.until(Outside((-half_side, -half_side, half_side, half_side))) + Remove()
    shot = flight | (WaitUntil(Touching(player)) + Emit("hit") + Remove())
    guns = world.spawn(emitters, x=centres.real - orbit, y=centres.imag)
    firing = Fire(volley, shot, angle=angles, radius=4, tags="shots") + Wait(DT)
    guns.do(Circle(period, (orbit, 0), turns=-1).forever() | firing.forever())
    settings = {"orbit": orbit, "period": period, "speed": speed, "turn": turn, "half_side": half_side}
    peer, hits = ArrayHell(n + n // 8, centres, angles, volley, **settings, player=np.complex64(-700j), reach=12), 0
    for _ in range(240):
        world.step(DT)
        peer.step()
        hits += len(world.emitted("hit"))
    shots, theirs = world.tagged("shots")[: -emitters * volley], peer.place[peer.alive]
    ours = [len(shots), hits, shots.x.std(), shots.y.std(), *shots.position.mean(0)]
    found = [len(theirs), peer.hits, theirs.real.std(), theirs.imag.std(), theirs.real.mean(), theirs.imag.mean()]
    if not np.allclose(ours, found, rtol=[1e-3, 0.05, 1e-3, 1e-3, 0, 0], atol=0.5):
        raise AssertionError(f"NumPy has shots, hits, spread and centre {found}, and Shoal {ours}")
    return world, peer


def bullets(options):
    """A bullet hell: curving shots from moving emitters, culled, with a player to hit."""
    for n in options.each(30_000):
        world, peer = hell(n)
        times = race({"Shoal": partial(world.step, DT), "NumPy": peer.step}, options.seconds)
        yield lead(f"{count(n)}, against float32 NumPy", times, 2, len(world))


def growth(options):
    """The time for each entity at ten times the size."""
    worlds = {"flock": (lambda n: school(n).world, 100_000), "bullet hell": (lambda n: hell(n)[0], 30_000)}
    for name, (make, usual) in worlds.items():
        n = options.one(usual)
        times = race({count(size): partial(make(size).step, DT) for size in (n, 10 * n)}, options.seconds)
        yield at_most(name, times[count(10 * n)] / times[count(n)] / 10, 1.5, listed(times))


if __name__ == "__main__":
    main(flock, bullets, growth)
