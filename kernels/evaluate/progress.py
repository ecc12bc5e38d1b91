"""From a clock's reading to progress along a curve: passes, then warps such as eases, then arc length."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.kernels.evaluate.records import BLOCK, NARROW, Block
from shoal.kernels.evaluate.tiles import by_tile, sense_of, tiles
from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import touch
from shoal.kernels.jit.simd import DOUBLE, SINGLE, WIDTH, Number, Real, tracing
from shoal.kernels.jit.structs import Array, address, at, f64, ints, longs
from shoal.kernels.jit.tracing import either, one_of, prefetch, traced
from shoal.kernels.limits import REACHED
from shoal.kernels.math.easing import PENNER, ease
from shoal.kernels.math.elementary import clamp, fixed, fraction, whole, wide_fraction
from shoal.kernels.math.lookup import Table, knot_beyond, knot_near, knot_within, knots_of, number_of, value_and_slope
from shoal.kernels.storage.records import (
    DUE,
    FIRST_PENNER,
    KNOT_PLANES,
    LOOPING,
    MIRROR,
    NUDGED,
    OWN_TABLE,
    RATE,
    TABLE,
    WINDOW,
    CurrentKnot,
    OwnTable,
)
from shoal.kernels.world import Cursor

NUDGE = 1e-9
STILL_RATE = 1e-9
"""The rate at which a stopped clock is weighed, so that what is on it still has a direction."""
_SLOPE_STEP = 1e-6
_FLATTEST = 1e-8


@traced
def share_of_pass(left: float, rate: float, looping: bool) -> tuple[Number, Number]:
    """For a track with some seconds left: the share of its pass that is over, and minus the passes after that."""
    late = -left * rate
    passes = np.where(looping, np.fmin(np.floor(late + REACHED * rate), -1.0), -1.0)
    return clamp(late - passes, 0.0, 1.0), passes + 1


@traced
def shares_of_pass(block: Block, now: float) -> None:
    """`share_of_pass` for a block, in fixed point and in the precision that its op takes.

    It nudges, if no warp will.
    """
    u, narrow_u, passes, addend = by_tile(block.u, block.narrow_u, block.passes, block.addend)
    nudge = np.where(((block.kind.flags & NUDGED) != 0) & (block.kind.warp_count == 0), NUDGE, 0.0)
    for looping in either(block.kind.flags & LOOPING):
        addend[0] = fixed(nudge) if looping else 1 + nudge
        for narrow in either(block.op == NARROW):
            for lane, _, wide in tiles(block, prefetches=True):
                late = (now - wide[DUE]) * wide[RATE]
                if looping:
                    time = fixed(late, 2**-24) if narrow else late + addend[0]
                    passes[lane] = whole(time, plus=1)
                    (narrow_u if narrow else u)[lane] = fraction(time) if narrow else wide_fraction(time)
                elif narrow:
                    narrow_u[lane] = clamp((late + addend[0]).to(SINGLE), 0.0, 1.0)
                else:
                    u[lane] = clamp(late + addend[0], nudge, 1 - nudge)


def _lanes(block: Any, *arrays: Any) -> Iterator[Any]:
    """Loop over a block's whole tiles, whichever lane a single track was selected at."""
    views, back = by_tile(*arrays), block.first * -8
    for lane, _, wide in tiles(block):
        yield lane, wide.shifted(back), *views


@kernel
def _look_up(c: Cursor, values: Array[f64], plane: int, weigh: bool, overshoots: bool) -> None:
    """Pass a block's values through each track's shared table; if `weigh`, scale its weight by the slope."""
    block = c.block
    stride = block.kind.stride
    places = address(block.wide) + 8 * (plane * WIDTH - block.first)
    if block.count > WIDTH and not weigh and not overshoots:
        first, differs = longs(places, 0)[0], 0
        for tile in range(block.count + WIDTH - 1 >> 3):
            for lane in range(WIDTH):
                differs |= longs(places, tile * stride)[lane] ^ first
        if not differs:  # one shared table, as is usual
            table = at(Table, first, 0)
            index, shift = ints(table, table.index), table.shift
            for lane in range(block.count):
                values[lane] = value_and_slope(knot_within(table, index, shift, values[lane]), values[lane])[0]
            return
    for lane in range(block.first, block.count):
        table, x = at(Table, longs(places, (lane >> 3) * stride)[lane & (WIDTH - 1)], 0), values[lane]
        if 1.0 <= x + 1.0 <= 2.0:
            knot = knot_within(table, ints(table, table.index), table.shift, x)
        elif plane == block.kind.table:
            knot = knot_beyond(table, x)
        else:
            continue  # outside [0, 1] an ease carries on at slope 1
        values[lane], slope = value_and_slope(knot, x)
        if weigh:
            block.weights[lane] *= slope


@inline
def _own_table_in(block: Block, lane: int) -> tuple[OwnTable, CurrentKnot]:
    plane = block.kind.table * WIDTH + (lane & (WIDTH - 1)) - block.first
    own = at(OwnTable, block.wide, (lane >> 3) * block.kind.stride + 8 * plane)
    return own, at(CurrentKnot, own, 8 * WIDTH)


def _current_knots(block: Any, *arrays: Any) -> Iterator[Any]:
    """`_lanes`, with the tile's `CurrentKnot`s in place of its wide planes."""
    offset = 8 * WIDTH * (block.kind.table + 1)
    for lane, wide, *views in _lanes(block, *arrays):
        yield lane, wide.shifted(offset, CurrentKnot.layout), *views


@traced
def _mark_stale(block: Block) -> None:
    ahead = block.kind.stride * (BLOCK // WIDTH)
    for lane, knot, u, stale in _current_knots(block, block.u, block.stale):
        for plane in range(-1, KNOT_PLANES):  # the other stages have no time to fetch so long a tile
            prefetch(knot.shifted(ahead + 8 * WIDTH * plane))
        stale[lane] = ~((knot.start <= u[lane] + 1) & (u[lane] + 1 < knot.end))


@traced
def _apply_current_knots(block: Block, weigh: bool) -> None:
    for weighs in either(weigh):
        for lane, knot, u, weights in _current_knots(block, block.u, block.weights):
            u[lane], slope = value_and_slope(knot, u[lane])
            if weighs:
                weights[lane] = weights[lane].to(DOUBLE) * slope


@kernel
def _look_up_own(c: Cursor, weigh: bool) -> None:
    """`_look_up` for tracks that have tables of their own. Those are seldom in the cache, so few are read."""
    block, tables, count = c.block, c.chunk.tables.bytes.data, 0
    _mark_stale(block)
    for lane in range(block.first, block.count):  # without branches, which would be mispredicted
        is_stale, block.stale[count] = block.stale[lane], lane
        count += is_stale
    for i in range(count):
        own = _own_table_in(block, block.stale[i])[0]
        last = knots_of(at(Table, tables, own.offset))[own.knot]
        touch(address(last))
        touch(address(last[2]))
    for i in range(count):
        (own, current), x = _own_table_in(block, block.stale[i]), block.u[block.stale[i]]
        table = at(Table, tables, own.offset)
        knot = knot_near(table, knots_of(table)[own.knot], x) if 1.0 <= x + 1.0 <= 2.0 else knot_beyond(table, x)
        own.knot, current.start, current.end = number_of(table, knot), knot.start, knot[1].start
        current.value, current.slope, current.bend = knot.value, knot.slope, knot.bend
    _apply_current_knots(block, weigh)


def _window_of(wide: Any, plane: Real) -> list[Real]:
    return [wide[(plane + i) * WIDTH] for i in range(4)]


@traced
def _window(block: Block, plane: int) -> None:
    for lane, wide, u in _lanes(block, block.u):
        scale, shift, low, high = _window_of(wide, plane)
        u[lane] = clamp(u[lane] * scale + shift, low, high)


@traced
def _mirror(block: Block) -> None:
    for lane, _, u in _lanes(block, block.u):
        u[lane] = 1 - u[lane]


@traced
def _penner(block: Block, values: Array[f64], warp: int) -> None:
    with tracing(exact=False, liberties=("contract", "reassoc", "nsz")):  # so that mirrorings cancel
        for family, style in one_of(warp, dict(enumerate(PENNER.values(), FIRST_PENNER))):
            for lane, _, view in _lanes(block, values):
                view[lane] = ease(family, style, view[lane])


@traced
def _set_aside(block: Block, values: Array[f64]) -> None:
    for lane, _, view, overshoot in _lanes(block, values, block.overshoot):
        inside = clamp(view[lane], 0.0, 1.0)
        view[lane], overshoot[lane] = inside, view[lane] - inside


@traced
def _take_back(block: Block, values: Array[f64]) -> None:
    for lane, _, view, overshoot in _lanes(block, values, block.overshoot):
        view[lane] += overshoot[lane]


@kernel
def _ease(c: Cursor, values: Array[f64], index: int, plane: int) -> None:
    block, warp = c.block, c.block.kind.warps[index]
    if warp == TABLE:
        _look_up(c, values, plane, False, index != 0)
        return
    if index:  # outside [0, 1], where an outer ease may have taken it, an ease carries on at slope 1
        _set_aside(block, values)
    _penner(block, values, warp)
    if index:
        _take_back(block, values)


def _slope_step(weight: Real) -> Real:
    """The same time for every track, so that slopes which vanish together keep their ratio."""
    return clamp(abs(weight.to(DOUBLE)) * _SLOPE_STEP, 1e-7, 1e-4)


def _weighed(weight: Real, slope: Real) -> Real:
    """A weight times a slope, kept well inside float32."""
    size = clamp(abs(weight.to(DOUBLE)) * slope, 1e-24, 1e15)
    return np.where(weight.to(DOUBLE) < 0.0, -size, size)


@traced
def _start_weights(block: Block, clock_rate: float) -> None:
    scale = np.where(clock_rate > 0.0, clock_rate, STILL_RATE) * sense_of(block)
    for lane, wide, weights in _lanes(block, block.weights):
        weights[lane] = wide[RATE].to(SINGLE) * scale


@traced
def _step_on(block: Block) -> None:
    for lane, _, u, later, weights in _lanes(block, block.u, block.later_u, block.weights):
        step = _slope_step(weights[lane])
        later[lane] = u[lane] + np.where(u[lane] > 1 - step, -step, step)


@traced
def _weigh_by_slope(block: Block) -> None:
    for lane, _, u, later, weights in _lanes(block, block.u, block.later_u, block.weights):
        slope = abs(later[lane] - u[lane]) / _slope_step(weights[lane])
        weights[lane] = _weighed(weights[lane], np.fmax(slope, _FLATTEST))


@traced
def _weigh_by_window(block: Block, plane: int) -> None:
    for lane, wide, u, weights in _lanes(block, block.u, block.weights):
        scale, shift, low, high = _window_of(wide, plane)
        share = u[lane] * scale + shift
        inside = abs(clamp(share, low, high) - share) < 1e-6 * abs(scale)  # an ease's polynomial may miss by a hair
        weights[lane] = _weighed(weights[lane], np.where(inside, abs(scale), 1e-12))


@traced
def _nudge(block: Block) -> None:
    """Push progress just past any corner it is on, but keep it inside at the ends."""
    outward = sense_of(block)
    for lane, _, view in _lanes(block, block.u):
        u = view[lane]
        view[lane] = np.where(abs(u - 0.5) < 0.5 + NUDGE, clamp(u + outward * NUDGE, NUDGE, 1 - NUDGE), u)


@kernel
def warp(c: Cursor, clock_rate: float, weigh: bool, nudged: bool) -> None:
    """Turn the block's `u` from shares of a pass into progress, which may have been `nudged` already.

    If `weigh`, also set `weights` to progress per second: by size only under an ease, but negative when reversed.
    Each warp is weighed by itself, so tracks under one ease get the same slope from it, however flat.
    """
    block, kind = c.block, c.block.kind
    if weigh:
        _start_weights(block, clock_rate)
    plane = kind.warp_operands
    for i in range(kind.warp_count):
        if kind.warps[i] == WINDOW:
            if weigh:
                _weigh_by_window(block, plane)
            _window(block, plane)
            plane += 4
        elif kind.warps[i] == MIRROR:
            _mirror(block)
        else:
            if weigh:
                _step_on(block)
            _ease(c, block.u, i, plane)
            if weigh:
                _ease(c, block.later_u, i, plane)
                _weigh_by_slope(block)
            plane += kind.warps[i] == TABLE
    if kind.flags & NUDGED and not nudged:
        _nudge(block)
    if kind.flags & OWN_TABLE:
        _look_up_own(c, weigh)
    elif kind.table:
        _look_up(c, block.u, kind.table, weigh, kind.warp_count != 0)
