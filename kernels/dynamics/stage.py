"""Free motion for a whole chunk, a tile of neighbouring rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.kernels.dynamics.drag import responses_of_tile
from shoal.kernels.evaluate.progress import STILL_RATE
from shoal.kernels.evaluate.records import PRESENT, RUNNING, Sums
from shoal.kernels.evaluate.stage import mark_channel
from shoal.kernels.evaluate.sums import sums_of
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.simd import DOUBLE, SINGLE, WIDTH, joined
from shoal.kernels.jit.structs import at
from shoal.kernels.jit.tracing import bytes_at, either, repeat, traced
from shoal.kernels.limits import LARGEST
from shoal.kernels.math.elementary import clamp, greater
from shoal.kernels.storage.records import (
    ACCELERATION,
    ANGLE,
    DRAG,
    EPOCH,
    FREE,
    FREE_CLOCK,
    POSITION,
    VELOCITY,
    WORLD_CLOCK,
    Clock,
    Word,
)
from shoal.kernels.storage.rows import rows_in_chunk
from shoal.kernels.world import Cursor


def _tiles_with_free_rows(flags: Any, first: Any, count: Any) -> Iterator[tuple[Any, Any]]:
    """Loop over the tiles that have a FREE row: each one's place after the first row, and which of its rows are."""
    words = flags.shifted(first, Word.layout.fields["values"].layout)
    for tile in repeat(count + (WIDTH - 1) >> 3):
        for has_any in either(words[tile] & FREE * 0x0101010101010101):
            if has_any:
                yield tile * WIDTH, (bytes_at(flags, first + tile * WIDTH) & FREE) != 0


@traced
def _move(c: Cursor, sums: Sums, clocks: Clock, count: int) -> None:
    store, first = c.store, c.chunk.first
    x, y, vx, vy, ax, ay, drag = (
        store.columns[index]
        for index in (0, 1, 2 * VELOCITY, 2 * VELOCITY + 1, 2 * ACCELERATION, 2 * ACCELERATION + 1, 2 * DRAG)
    )
    shown, bases = by_tile(x.values, y.values), by_tile(x.bases, y.bases)
    velocity, acceleration = by_tile(vx.values, vy.values), by_tile(ax.values, ay.values)
    drags, epochs = by_tile(drag.values, store.words[EPOCH].values)
    flags, numbers, now = store.flags, store.words[FREE_CLOCK].values, clocks[WORLD_CLOCK].now
    for summing in either(sums.exists()):  # type: ignore[attr-defined]
        for has_clocks in either(numbers.exists()):  # type: ignore[attr-defined]
            for place, is_free in _tiles_with_free_rows(flags, first, count):
                row = first + place
                own: list[Any] = [clocks[numbers[row + lane]] for lane in range(WIDTH * has_clocks)]
                reading = joined([clock.now for clock in own]) if has_clocks else now
                seconds = greater((reading - epochs[row].bits(DOUBLE)).to(SINGLE), 0.0)
                left, by_velocity, by_acceleration = responses_of_tile(drags[row], seconds)
                rate = greater(joined([clock.rate for clock in own]), STILL_RATE) if has_clocks and summing else 1.0
                for axis in range(2):
                    v, a = velocity[axis][row], acceleration[axis][row]
                    position = clamp(
                        bases[axis][row].to(SINGLE) + (v * by_velocity + a * by_acceleration), -LARGEST, LARGEST
                    )
                    if summing:
                        positions, velocities, paces = by_tile(
                            *((sums.y, sums.vy) if axis else (sums.x, sums.vx)), sums.pace
                        )
                        speed = np.where(is_free, (v * left + a * by_velocity) * rate, 0.0)
                        positions[place] += np.where(is_free, position, 0.0)
                        velocities[place] += speed
                        paces[place] += abs(speed)
                    else:
                        shown[axis][row] = np.where(is_free, position, shown[axis][row])
                if summing:
                    (marks,) = by_tile(sums.flags)
                    marks[place] = np.where(is_free, marks[place] | (PRESENT | RUNNING), marks[place])


@kernel
def move_freely(c: Cursor, summing: bool) -> int:
    """Show the positions of the chunk's FREE rows; or add them to the sums, if it is `summing`. Gives its load."""
    _move(c, sums_of(c) if summing else at(Sums, 0, 0), c.state.clocks[0], rows_in_chunk(c))
    mark_channel(c, POSITION)
    if summing:
        mark_channel(c, ANGLE)
    return rows_in_chunk(c)
