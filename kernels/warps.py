"""From a clock's reading to progress along a curve: laps, eases, windows and rulers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from shoal.kernels.curves import sense_of, tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.simd import DOUBLE, SINGLE, WIDTH, Real, fetched, tracing
from shoal.kernels.jit.structs import Array, f64
from shoal.kernels.jit.tracing import one_of, traced
from shoal.kernels.layout import DUE, FIRST_PENNER, FLIP, NUDGED, RATE, REACHED, REVERSED, TABLE, WINDOW, Cursor, Job
from shoal.kernels.math.easing import PENNER, ease
from shoal.kernels.math.elementary import clamp
from shoal.kernels.rulers import look_up

_SLOPE_STEP = 1e-6
_FLATTEST = 1e-8
NUDGE = 1e-9


def progress(now: Real, due: Real, rate: Real) -> tuple[Real, Real]:
    """How far a leaf is through its current pass, and minus the number of passes after that one."""
    late = (now - due) * rate
    lap = np.fmin(np.floor(late + REACHED * rate), -1.0)
    return clamp(late - lap, 0.0, 1.0), lap + 1


@inline
def folded(u: Real) -> Real:
    """Progress that goes to 1 and back to 0."""
    return 1 - abs(2 * u - 1)


def _lanes(job: Any, *arrays: Any) -> Any:
    """Loop over a block's tiles, whichever lane the job was selected at."""
    views = [array.shifted(width=WIDTH) for array in arrays]
    back = job.first * -8
    for lane, _, wide in tiles(job):
        yield lane, wide.shifted(back), *views


@traced
def _window(job: Job, values: Array[f64], plane: int) -> None:
    for lane, wide, view in _lanes(job, values):
        scale, shift, low, high = (wide[(plane + i) * WIDTH] for i in range(4))
        view[lane] = clamp(view[lane] * scale + shift, low, high)


@traced
def _flip(job: Job, values: Array[f64]) -> None:
    for lane, _, view in _lanes(job, values):
        view[lane] = 1 - view[lane]


def _named(stage: Real) -> Iterator[Callable[[Real], Real]]:
    """Branch to the named ease of a stage."""
    with tracing(exact=False, liberties=("contract", "reassoc", "nsz")):  # so that mirrorings cancel
        for family, style in one_of(stage, dict(enumerate(PENNER.values(), FIRST_PENNER))):
            yield partial(ease, family, style)


@traced
def _penner(job: Job, values: Array[f64], stage: int) -> None:
    for eased in _named(stage):
        for lane, _, view in _lanes(job, values):
            view[lane] = eased(view[lane])


@traced
def _ease_time(job: Job, now: float, stage: int) -> None:
    u = job.narrow_u.shifted(width=WIDTH)
    for eased in _named(stage):
        for lane, _, wide in tiles(job, fetch=True):
            with tracing(liberties=("contract",)):  # the clock's reading must lose no digits
                share = (now - wide[DUE]) * wide[RATE] + next(fetched([1.0], wide[DUE]))
            u[lane] = eased(clamp(share, 0.0, 1.0))


@kernel
def tell_eased_time(job: Job, now: float) -> None:
    """Fill in the progress of a block of ONE_EASE leaves, in one pass."""
    _ease_time(job, now, job.kind.stages[0])


@kernel
def apply_penner(job: Job, values: Array[f64], stage: int) -> None:
    """Pass a block's values, which are within [0, 1], through a named ease."""
    _penner(job, values, stage)


@traced
def _set_aside(job: Job, values: Array[f64]) -> None:
    for lane, _, view, beyond in _lanes(job, values, job.beyond):
        inside = clamp(view[lane], 0.0, 1.0)
        view[lane], beyond[lane] = inside, view[lane] - inside


@traced
def _take_back(job: Job, values: Array[f64]) -> None:
    for lane, _, view, beyond in _lanes(job, values, job.beyond):
        view[lane] += beyond[lane]


def _slope_step(weight: Real) -> Real:
    """The same time for every leaf, so that slopes which vanish together keep their ratio."""
    return clamp(abs(weight.to(DOUBLE)) * _SLOPE_STEP, 1e-7, 1e-4)


def _weighed(weight: Real, slope: Real) -> Real:
    """A weight times a slope, kept well inside float32."""
    size = clamp(abs(weight.to(DOUBLE)) * slope, 1e-24, 1e15)
    return np.where(weight.to(DOUBLE) < 0.0, -size, size)


@traced
def _step_on(job: Job) -> None:
    for lane, _, u, later, weights in _lanes(job, job.u, job.later, job.weights):
        step = _slope_step(weights[lane])
        later[lane] = u[lane] + np.where(u[lane] > 1 - step, -step, step)


@traced
def _weigh_by_slope(job: Job) -> None:
    for lane, _, u, later, weights in _lanes(job, job.u, job.later, job.weights):
        slope = abs(later[lane] - u[lane]) / _slope_step(weights[lane])
        weights[lane] = _weighed(weights[lane], np.fmax(slope, _FLATTEST))


@traced
def _weigh_by_window(job: Job, plane: int) -> None:
    for lane, wide, u, weights in _lanes(job, job.u, job.weights):
        scale, shift, low, high = (wide[(plane + i) * WIDTH] for i in range(4))
        share = u[lane] * scale + shift
        inside = abs(clamp(share, low, high) - share) < 1e-6 * abs(scale)  # an ease's polynomial may miss by a hair
        weights[lane] = _weighed(weights[lane], np.where(inside, abs(scale), 1e-12))


@kernel
def _ease(c: Cursor, values: Array[f64], index: int, plane: int) -> None:
    job, stage = c.job, c.job.kind.stages[index]
    if stage == TABLE:
        look_up(c, values, plane, False, index != 0)
        return
    if index:  # outside [0, 1], where an outer ease may have taken it, an ease carries on at slope 1
        _set_aside(job, values)
    apply_penner(job, values, stage)
    if index:
        _take_back(job, values)


@kernel
def _apply_stages(c: Cursor, weigh: bool) -> None:
    """Each stage is weighed by itself, so leaves under one ease get the same slope from it, however flat."""
    job = c.job
    plane = job.kind.warp
    for i in range(job.kind.stage_count):
        stage = job.kind.stages[i]
        if stage == WINDOW:
            if weigh:
                _weigh_by_window(job, plane)
            _window(job, job.u, plane)
            plane += 4
        elif stage == FLIP:
            _flip(job, job.u)
        else:
            if weigh:
                _step_on(job)
            _ease(c, job.u, i, plane)
            if weigh:
                _ease(c, job.later, i, plane)
                _weigh_by_slope(job)
            plane += stage == TABLE


@traced
def start_weights(job: Job, clock_rate: float) -> None:
    """Set each leaf's weight to its passes per second."""
    scale = np.where(clock_rate > 0.0, clock_rate, 1e-9) * sense_of(job)
    for lane, wide, weights in _lanes(job, job.weights):
        weights[lane] = wide[RATE].to(SINGLE) * scale


@traced
def _nudge(job: Job, outward: float) -> None:
    """Push progress just past any corner it is on, but keep it inside at the ends."""
    for lane, _, view in _lanes(job, job.u):
        u = view[lane]
        view[lane] = np.where(abs(u - 0.5) < 0.5 + NUDGE, clamp(u + outward * NUDGE, NUDGE, 1 - NUDGE), u)


@kernel
def warp(c: Cursor, clock_rate: float, weigh: bool, nudged: bool) -> None:
    """Turn the job's `u` from shares of time into progress. With no stages it may be `nudged` already.

    If `weigh`, also set `weights` to progress per second: by size only under an ease, but negative
    when reversed. A stopped clock and a flat ease leave a tiny weight, so a direction remains.
    """
    job = c.job
    kind = job.kind
    outward = -1.0 if kind.flags & REVERSED else 1.0
    if weigh:
        start_weights(job, clock_rate)
    if kind.stage_count:
        _apply_stages(c, weigh)
    if kind.flags & NUDGED and not nudged:
        _nudge(job, outward)
    if kind.ruler:
        look_up(c, job.u, kind.ruler, weigh, kind.stage_count != 0)
