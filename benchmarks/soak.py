"""A long run with churn and ever-new motion objects. `--sizes` is the number of frames."""

import random
from collections import deque
from functools import partial

import numpy as np
from harness import at_most, count, main, resident_bytes, span
from rich.console import Console
from rich.progress import track

from shoal import Bezier, Call, Circle, Emit, FadeOut, Polyline, Remove, RotateBy, Sine, Spline, World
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


def soak(options):
    """Churn and ever-new motion objects: the last tenth of the frames against the second."""
    frames = options.one(1_000_000)
    frame = partial(play, World(), deque(), random.Random(0).uniform)
    times, sizes = [], []
    for _ in track(range(PARTS), "Soaking", console=Console(stderr=True), transient=True, auto_refresh=False):
        times.append(np.median([np.median(time_frames(frame, 0, frames // PARTS // 10)) for _ in range(10)]))
        sizes.append(resident_bytes() / 1e6)
    yield at_most(f"{count(frames)} frames: median frame", times[-1] / times[1], 1.15, ", ".join(map(span, times)))
    history = ", ".join(f"{size:.1f}" for size in sizes) + " MB"
    yield at_most(f"{count(frames)} frames: memory gained", sizes[-1] - sizes[1], 2, history, unit=" MB")


if __name__ == "__main__":
    main(soak)
