"""Long runs, in which cost and memory must stay level. `--sizes` is the number of frames."""

import itertools
import random
from collections import deque
from functools import partial

import numpy as np
from harness import at_most, count, main, resident_bytes, span
from rich.console import Console
from rich.progress import track

from shoal import Bezier, Call, Circle, Emit, FadeOut, MoveTo, Polyline, Remove, RotateBy, Sine, Spline, World
from shoal.workload import DT, time_frames

PARTS = 10


def _motion(number):
    """A motion that no earlier frame has made, with its own closure and tag."""

    def points(n):
        return [(number(-300, 300), number(-300, 300)) for _ in range(n)]

    d = number(1, 4)
    return (
        lambda: Bezier(d, *points(3), face=True).eased("quad_in_out") + Remove(),
        lambda: Circle(d, *points(1), face=True).forever(),
        lambda: (Sine(d, *points(1), number(5, 40)) | FadeOut(d)) + Emit(f"left after {d}") + Remove(),
        lambda: Spline(d, points(5), face=True) + Call(lambda fish: fish.do(RotateBy(d, 90) + Remove())),
        lambda: Polyline(d, points(3)).yoyo() * 2,
    )[int(number(0, 5))]()


def play(world, groups, number):
    """One frame: three entities arrive, some are cloned or set following, and the oldest go."""
    group = world.spawn(3, x=number(0, 1280), y=number(0, 720))
    group.do(_motion(number), stagger=0.05)
    if groups and (chance := number(0, 1)) < 0.1:
        if chance < 0.05:
            groups.append(groups[-1].clone())
        else:
            group.follow(groups[-1][0])
    groups.append(group)
    while len(groups) > 400:
        groups.popleft().remove()
    world.step(DT)


def _level(frame, frames, allowance=2.0):
    """The last tenth of some frames against the second. `allowance` is in MB."""
    times, sizes = [], []
    for _ in track(range(PARTS), "Soaking", console=Console(stderr=True), transient=True, auto_refresh=False):
        times.append(np.median([np.median(time_frames(frame, 0, frames // PARTS // 10)) for _ in range(10)]))
        sizes.append(resident_bytes() / 1e6)
    yield at_most(f"{count(frames)} frames: median frame", times[-1] / times[1], 1.15, ", ".join(map(span, times)))
    history = ", ".join(f"{size:.1f}" for size in sizes) + " MB"
    yield at_most(f"{count(frames)} frames: memory gained", sizes[-1] - sizes[1], allowance, history, unit=" MB")


def soak(options):
    """Churn and ever-new motion objects: the last tenth of the frames against the second."""
    yield from _level(partial(play, World(), deque(), random.Random(0).uniform), options.one(1_000_000))


def _steering(runs, rolls_back=False):
    """A frame that gives 20 entities a new goal, which they never reach, and adds the run to `runs`."""
    world, number, saved, frames = World(), random.Random(0).uniform, [], itertools.count()
    fish = world.spawn(20)

    def frame():
        runs.append(fish.do(MoveTo(None, (number(-1e6, 1e6), 1e7), speed=90)))
        world.step(DT)
        place = next(frames) % 10
        if rolls_back and place == 4:
            saved[:] = [world.snapshot()]
        elif rolls_back and place == 9:
            world.restore(saved[0])

    return frame


def retarget(options):
    """A new MoveTo in every frame, whose handle is dropped."""
    yield from _level(_steering(deque(maxlen=0)), options.one(200_000))


def rollback(options):
    """The same, keeping the latest handle and going back five frames in every ten."""
    yield from _level(_steering(deque(maxlen=1), rolls_back=True), options.one(200_000))


def kept(options):
    """The same, keeping every handle. Each can still seek, so each is allowed 10 kB."""
    frames = options.one(20_000)
    yield from _level(_steering([]), frames, allowance=frames * 0.01)


if __name__ == "__main__":
    main(soak, retarget, rollback, kept)
