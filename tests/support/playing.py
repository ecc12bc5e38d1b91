"""Short ways to play a motion and look at the result."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import formulas
import numpy as np

from shoal import World


def started(motion, n=1, world=None, **columns):
    """A world, a group in it and their run."""
    world = world or World()
    group = world.spawn(n, **columns)
    return world, group, group.do(motion)


def played(motion, *steps, n=1, **columns):
    """A group after some steps."""
    world, group, _ = started(motion, n, **columns)
    for dt in steps:
        world.step(dt)
    return group


def place(source):
    """Positions as complex numbers."""
    return np.asarray(source.x) + 1j * np.asarray(source.y)


def assert_near(found, expected, tolerance=2e-3):
    np.testing.assert_allclose(np.asarray(found), expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_angle(found, expected, tolerance=0.01):
    assert_near(formulas.wrapped(np.asarray(found) - expected), 0, tolerance)


def run_python(source, *arguments, cwd=None, timeout=240, **environment):
    """What a script prints in a new process, which can import the tests' helpers."""
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": path, **environment}
    command = [sys.executable, "-c", textwrap.dedent(source), *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=environment, timeout=timeout)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout.strip()


def step_for(world, seconds, rate):
    """Step at a frame rate, the last frame being short if need be. A rate of 0 takes one step."""
    frames = int(seconds * rate)
    for dt in [1 / (rate or 1)] * frames + [max(seconds - frames / (rate or 1), 0)]:
        world.step(dt)
    world._storage.validate()


def shown(group, name):
    """What a renderer is given for a group's members."""
    return group.world.column(name)[group.rows]
