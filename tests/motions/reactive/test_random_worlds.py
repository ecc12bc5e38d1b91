"""Random worlds of all the reactive motions have the same bits at each tick, however they are played."""

import zlib
from functools import reduce
from operator import or_

import numpy as np
import pytest

import shoal as s
from shoal.kernels.storage.records import CHUNK

SEA, TICK, TICKS = (0, 0, 400, 300), 1 / 60, 90
TAGS = "red", "blue"
COLUMNS = "x", "y", "angle", "vx", "vy", "scale_x", "alpha"


class Maker:
    """Random motions for some number of members."""

    def __init__(self, random, leaders, n):
        self.random, self.leaders, self.n = random, leaders, n

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def number(self, low, high):
        return self.random.uniform(low, high, self.pick(None, self.n))

    def point(self, low=0, high=300):
        return self.random.uniform(low, high, self.pick(2, (self.n, 2)))

    def entity(self):
        return self.pick(self.leaders[self.random.integers(len(self.leaders))], *TAGS)

    def target(self):
        return self.pick(self.point(), self.entity())

    def seconds(self):
        return self.number(0.02, 0.6)

    def shots(self):
        shot = Maker(self.random, self.leaders, 3).step(fires=False).until(0.3) + s.Emit("spent") + s.Remove()
        return s.Fire(2, shot, vx=[50, 200, 900], angle=[-20, 0, 20], radius=2, tags=self.pick(*TAGS), shuffle=True)

    def step(self, fires=True):
        pick, number, seconds = self.pick, self.number, self.seconds
        return pick(
            lambda: s.Chase(self.target(), number(50, 900), number(90, 900), number(0, 20), pick(False, True)),
            lambda: s.Chase(self.target(), number(50, 200), number(90, 900)),
            lambda: s.Confine(SEA, pick("bounce", "wrap", "clamp", "steer"), number(0, 1)),
            lambda: s.Face(pick(None, None, self.target()), pick(np.inf, number(30, 900))),
            lambda: s.Spring(seconds(), self.target(), number(-0.5, 0.7)),
            lambda: s.Spring(seconds(), number(0, 200), 0.3, pick("angle", "scale", "alpha", "x")),
            lambda: s.TrailBehind(self.entity(), number(1, 9)),
            lambda: s.Flock(number(20, 80), number(40, 200), mates=pick(None, *TAGS)),
            lambda: s.Seek(self.target(), number(40, 300)) | s.Flee(self.target(), 80, 200),
            lambda: s.Wander(number(40, 300)),
            lambda: s.Aim(self.target(), pick(None, 500)) + s.MoveBy(seconds(), (80, 0)).oriented(),
            lambda: (s.Aim(self.target()) + (self.shots() if fires else s.Emit("no")) + s.Wait(number(0.1, 0.3))) * 3,
            lambda: reduce(or_, [s.MoveBy(seconds(), self.point(-90, 90)) * 3 for _ in range(3)]),
            lambda: s.Circle(seconds(), (30, 5)) | s.Sine(seconds(), (90, 0), 20) | s.Shake(seconds(), 4),
            lambda: s.MoveTo(seconds(), self.point()).eased("quad_out") | s.RotateBy(seconds(), 100),
        )()

    def motion(self):
        def ended():
            end = self.pick(self.seconds(), self.seconds(), s.Outside(SEA), s.Touching(self.entity()))
            return self.step().until(end).faster(self.pick(1, 1, 1.7)) + s.Wait(self.number(0.001, 0.05))

        branches = [self.pick(self.step(), (ended() + ended()).forever()) for _ in range(self.pick(1, 2, 3))]
        return reduce(or_, branches)


def make(seed, threads):
    """A world, and a function that acts on it at some ticks."""
    random, world = np.random.default_rng(seed), s.World(threads)
    world.clock("slow").speed = 0.7
    leaders = world.spawn(4, position=random.uniform(0, 300, (4, 2)), velocity=random.normal(0, 90, (4, 2)), radius=9)
    leaders.do(Maker(random, leaders, 4).motion())
    for index in range(8):
        n = int(random.integers(1, 20))
        if seed % 4 == 0 and index % 4 == 0:  # enough for several chunks and threads
            world.spawn(CHUNK + 9, y=-1e4).do(
                s.Circle(0.3, (9, 0)).forever().until(random.uniform(0.5, 3)) + s.Remove()
            )
        columns = {"position": random.uniform(0, 300, (n, 2)), "angle": random.uniform(-180, 180, n), "radius": 3}
        columns |= {"velocity": random.normal(0, 150, (n, 2)), "ay": -200 * (index == 0), "drag": index == 3}
        columns["velocity"] *= index % 3 == 0
        group = world.spawn(n, **columns, tags=TAGS[index % 2], **{"clock": "slow"} if index == 5 else {})
        if index in (2, 6):
            group.follow(leaders[index // 2], turn=index == 6, inherit="scale" if seed % 2 else ())
        group.do(Maker(random, leaders, n).motion())
    return world


def interfere(world, tick):
    """What a game might do between two steps that meet at a tick."""
    some = world.tagged("red")[tick % 3 :: 5]
    action = {15: some.pause, 30: some.resume, 45: some.clone, 60: some.remove}.get(tick)
    if action:
        action()
    elif tick == 75:
        some.velocity = 30, -40


def play(seed, threads, random=None):
    """A checksum for each tick. With a generator, the frames are ragged and some are rolled back."""
    world, sums = make(seed, threads), {}

    def note(_):
        everyone = world.everyone
        state = zlib.crc32(np.array([getattr(everyone, name) for name in COLUMNS]).tobytes())
        assert np.isfinite(everyone.position).all()
        assert sums.setdefault(round(world.time / TICK), state) == state

    world.on_tick(note)
    for tick in range(15, TICKS + 1, 15):
        cuts = [] if random is None else np.sort(random.uniform(tick - 15, tick, random.integers(40)))
        for cut in cuts:
            world.step(max(cut * TICK - world.time, 0))
            if random.random() < 0.1:
                snapshot = world.snapshot()
                world.step(random.uniform(0, tick - cut) * TICK)
                world.restore(snapshot)
            elif random.random() < 0.2:
                world.everyone.predict(0.1)
            world._storage.validate()
        world.step(tick * TICK - world.time)
        interfere(world, tick)
    return sums


@pytest.mark.parametrize("seed", range(24))
def test_frames_threads_and_rollbacks_change_no_bit(seed):
    expected = play(seed, 1)
    assert len(expected) == TICKS
    assert play(seed, 2, np.random.default_rng(seed)) == expected
