"""In traced code: going over a block a tile at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from shoal.kernels.jit.simd import WIDTH, Real
from shoal.kernels.jit.structs import ANYTHING
from shoal.kernels.jit.tracing import Ref, prefetch, repeat
from shoal.kernels.storage.records import REVERSED


def by_tile(*arrays: Any) -> list[Any]:
    """Arrays seen a tile at a time."""
    return [array.shifted(width=WIDTH) for array in arrays]


def tiles(block: Any, prefetches: bool = False) -> Iterator[tuple[Real, Any, Any]]:
    """Loop over a block: each tile's first lane in the block's arrays, and its narrow and wide planes.

    Three stages each prefetch a third of the next block, so that it arrives while they are busy with arithmetic.
    """
    track, wide, stride, ahead, step = block.track, block.wide, block.kind.stride, block.ahead, block.ahead_step
    count = block.count + (WIDTH - 1) >> 3
    if prefetches:
        block.ahead = ahead + step * count
    for tile in repeat(count):
        for line in range(3 * prefetches):
            prefetch(Ref.to(ahead + tile * step + 64 * line, ANYTHING), keep=False)
        offset = tile * stride
        yield tile * WIDTH, track.shifted(offset, width=WIDTH), wide.shifted(offset, width=WIDTH)


def narrow_planes(track: Any) -> Any:
    """A track's float32 planes as an array, in which plane p starts at p * WIDTH."""
    return track.shifted(layout=track.layout.fields["pace"].layout)


def sense_of(block: Any) -> Real:
    """-1 for reversed tracks, and else 1."""
    return np.where(block.kind.flags & REVERSED, -1.0, 1.0)
