"""A swarm's parameters, reduced ahead of time to the coefficients that `peers.formulas` reads."""

from math import tau

import numpy as np

from shoal import Bezier, Circle, Cycloid, Ellipse, Sine
from shoal.workload import Swarm


def _circle(start, center, turns):
    return *(start + center), np.hypot(*center), np.arctan2(*-center[::-1]), tau * turns


def _ellipse(start, radii, turns, phase, tilt):
    (a, b), cos, sin, turn = radii, np.cos(tau * phase), np.sin(tau * phase), np.exp(-1j * np.radians(tilt))
    first, next_quarter = (a * cos + 1j * b * sin) * turn, (1j * b * cos - a * sin) * turn * np.sign(turns)
    radius = np.array([first.real, first.imag])
    return *(start - radius), *radius, next_quarter.real, next_quarter.imag, tau * abs(turns)


def _sine(start, by, amplitude, waves):
    side = amplitude / np.hypot(*by)
    return *start, *by, -by[1] * side, by[0] * side, tau * waves


def _bezier(start, first, second, end):
    return *start, *end, *(3 * first), *(3 * second - 6 * first), *(end + 3 * (first - second))


def _cycloid(start, radius, rolls, phase, by):
    angle = tau * phase
    return (
        start[0] + radius * np.sin(angle),
        start[1] + radius * np.cos(angle),
        *by,
        radius,
        angle,
        tau * rolls,
    )


_REDUCERS = {Circle: _circle, Ellipse: _ellipse, Sine: _sine, Bezier: _bezier, Cycloid: _cycloid}


def table(swarm: Swarm, dtype: type, now: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The float64 clock, where laps + u = clock[0] * time + clock[1], and a row for each coefficient."""
    coefficients = _REDUCERS[swarm.curve](np.array([swarm.x, swarm.y]), *(value.T for value in swarm.arguments))
    return np.array([1 / swarm.duration, (swarm.elapsed - now) / swarm.duration]), np.array(coefficients, dtype)


def rows(swarms: list[Swarm]) -> list[tuple[int, float, float, list[float]]]:
    """Each entity in plain Python: its kind, laps a second, laps gone and coefficients."""
    return [
        (kind, *clock, c)
        for kind, swarm in enumerate(swarms)
        for clock, c in zip(*(array.T.tolist() for array in table(swarm, np.float64)), strict=True)
    ]
