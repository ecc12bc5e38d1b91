"""Against the engines that keep an object for each entity: cocos2d, ArcadeActions and Panda3D."""

from functools import partial
from time import perf_counter
from types import SimpleNamespace

import numpy as np
from harness import count, lead, main, race
from peers.arrays import check_steps
from peers.with_cocos import CocosPeer

from shoal import Bezier, World
from shoal.workload import DT, five_curves, populated


def _race_with_cocos(swarms, peers, seconds):
    world = populated(swarms)
    with CocosPeer(swarms) as cocos:
        check_steps(world.everyone, {"cocos2d": cocos, **peers})
        frames = {"Shoal": partial(world.step, DT), "cocos2d": cocos.contender("time_steps", DT)}
        return race(frames | {name: partial(peer.step, DT) for name, peer in peers.items()}, seconds)


def engines(options):
    """Five curves, against engines with an object for each entity."""
    from peers.with_arcade_actions import ArcadeActionsPeer
    from peers.with_panda import PandaPeer

    n = options.one(10_000)
    swarms = five_curves(n)
    peers = {"ArcadeActions": ArcadeActionsPeer(swarms), "Panda3D": PandaPeer(swarms)}
    times = _race_with_cocos(swarms, peers, options.seconds)
    for name in "cocos2d", *peers:
        yield lead(f"{count(n)}, against {name}", {"Shoal": times["Shoal"], name: times[name]}, None, n)


def stock(options):
    """Beziers, against those engines' own actions. `FollowPathUntil` paces itself, so it is only checked to move."""
    from peers.with_arcade_actions import Action, arcade

    from actions import FollowPathUntil, infinite  # isort: skip

    n, duration = options.one(10_000), 3600
    curves = np.random.default_rng(0).uniform(100, 400, (n, 3, 2)).cumsum(axis=1)
    world, sprites = World(), [arcade.Sprite() for _ in curves]
    fish = world.spawn(n)
    fish.do(Bezier(duration, *curves.swapaxes(0, 1), face=True))
    Action.stop_all()
    for sprite, points in zip(sprites, curves.tolist(), strict=True):
        FollowPathUntil([(0, 0), *points], 20, infinite, rotate_with_path=True).apply(sprite)
    with CocosPeer([]) as cocos:
        cocos.add_beziers(curves, duration)
        for mover in world, cocos:
            mover.step(600)
        np.testing.assert_allclose(cocos.pose()[:2], [fish.x, fish.y], atol=0.01)
        names = "cocos2d's Bezier, which does not face", "ArcadeActions' FollowPathUntil"
        peers = cocos.contender("time_steps", 1e-6), partial(Action.update_all, DT)
        times = race({"Shoal": partial(world.step, 1e-6), **dict(zip(names, peers, strict=True))}, options.seconds)
    Action.stop_all()
    if not all(sprite.center_x for sprite in sprites):
        raise AssertionError("ArcadeActions left a sprite unmoved")
    for name in names:
        yield lead(f"{count(n)}, against {name}", {"Shoal": times["Shoal"], name.split("'")[0]: times[name]}, 1000, n)


def ten(options):
    """A handful of entities."""
    n = options.one(10)
    yield lead(f"{count(n)}, against cocos2d", _race_with_cocos(five_curves(n), {}, options.seconds), 1, n)


def _bezier():
    return Bezier(3, (150, 200), (350, -200), (600, 0))


def _time_single_starts(reuse, seconds):
    world, motion, started, start = World(), _bezier(), 0, perf_counter()
    while perf_counter() - start < seconds:
        world.spawn(x=200.0, y=300.0).do(motion if reuse else _bezier())
        started += 1
    return (perf_counter() - start) / started


def starts(options):
    """`spawn` and `do`, against starting a cocos2d action on a node that exists already."""
    n = options.one(100_000)
    with CocosPeer(five_curves(5)) as cocos:
        for which, action in ("swim", "a lean custom action"), ("looping bezier", "Repeat(Bezier)"):
            bulk = {"Shoal": partial(populated, five_curves(n)), "cocos2d": cocos.contender("time_starts", which)}
            times = race(bulk, options.seconds)
            measure = f"the mix at {count(n)} in a new world, each, against {action}"
            yield lead(measure, times | {"Shoal": times["Shoal"] / n}, None, 1)
        for reuse, measure in (True, "one Bezier, made before"), (False, "one Bezier, making it too"):
            ours = SimpleNamespace(mean_frame=partial(_time_single_starts, reuse))
            theirs = cocos.contender("time_starts", "same bezier" if reuse else "new bezier")
            yield lead(measure, race({"Shoal": ours, "cocos2d": theirs}, options.seconds), None, 1)


if __name__ == "__main__":
    main(engines, stock, ten, starts)
