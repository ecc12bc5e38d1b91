"""Putting a plan on eased time."""

from collections.abc import Iterator

import numpy as np

from shoal.kernels.storage.records import ABSOLUTE, LOOPING, MARGINS, OWN_TABLE, REVERSED, VISIBLE
from shoal.kernels.timeline.bytecode import WAIT
from shoal.motions.compile.plans import Beat, Chain, Fork, Plan, Track, chain, window_warp, written_out
from shoal.motions.values.checks import Number
from shoal.motions.values.eases import Ease


def _timeline(plan: Plan, start: Number) -> Iterator[tuple[Number, Track | Beat]]:
    if isinstance(plan, Chain | Fork):
        for part in plan.parts:
            yield from _timeline(part, start)
            if isinstance(plan, Chain):
                start = start + part.duration
    elif isinstance(plan, Track) or (isinstance(plan, Beat) and plan.op != WAIT):
        yield start, plan


def _with_margins(track: Track, ease: Ease) -> Track:
    """A track that is measured when it starts is measured further if the ease will take it further."""
    if track.flags & OWN_TABLE and track.curve.periodic and np.ptp(ease(np.linspace(0, 1, 1025))) > 1 + 1e-9:
        return track._replace(flags=track.flags | MARGINS)
    return track


def _limits(track: Track) -> tuple[float, float]:
    """Where a track's time stands while eased time is outside its window. A Blink stands past its hidden last half."""
    hair = 1e-6 * (track.channel == VISIBLE and not track.flags & ABSOLUTE)
    return (-hair, 1.0) if track.flags & REVERSED else (0.0, 1.0 + hair)


def eased(plan: Plan, ease: Ease) -> Plan:
    """A plan on eased time.

    Each leaf becomes a branch of its own: a window on the eased time, alive from when that first
    enters the window until it has left for good. Leaves at either end take the overshoot.
    """
    if isinstance(plan, Track) and not plan.flags & LOOPING:
        return _with_margins(plan, ease)._replace(warps=ease.warps + plan.warps)
    events = list(_timeline(written_out(plan), 0.0))
    if not events or not ease.warps:
        return plan
    whole = plan.duration
    bounds = [time for start, leaf in events for time in (start, start + leaf.duration)]
    shares = np.array(np.broadcast_arrays(*bounds, whole)[:-1]) / np.where(whole > 0, whole, 1.0)
    shares[shares > 1 - 1e-12] = 1.0
    shares[shares < 1e-30] = 0.0  # a window's scale must stay finite
    opens, closes = shares[::2], shares[1::2]
    births = ease.crossings(opens, last=False)
    deaths = np.where(closes > opens, np.fmax(ease.crossings(closes, last=True), births), births)
    branches: list[Plan] = [Beat(WAIT, whole)]
    shared = object()
    for (_, leaf), low, high, birth, death in zip(events, opens, closes, births, deaths, strict=True):
        if isinstance(leaf, Track):
            scale = 1 / np.where(high > low, high - low, np.inf)
            shift = np.where(high > low, -low * scale, 1.0)
            leaf, (least, most) = _with_margins(leaf, ease), _limits(leaf)
            window = window_warp(scale, shift, np.where(low > 0, least, -np.inf), np.where(high < 1, most, np.inf))
            seconds = (death - birth) * whole
            warps = (window_warp(death - birth, birth), *ease.warps, window, *leaf.warps)
            leaf = leaf._replace(ease=shared, duration=seconds, seconds=seconds, warps=warps)
        branches.append(chain([Beat(WAIT, birth * whole), leaf]))
    return Fork(branches, whole)
