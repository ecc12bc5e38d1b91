"""Behaviours that keep watch on a rectangle."""

from shoal.kernels.evaluate.stores import TileRows
from shoal.kernels.evaluate.tiles import by_tile
from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.intrinsics import low_bit
from shoal.kernels.jit.simd import SINGLE, WIDTH, as_bits
from shoal.kernels.jit.structs import at
from shoal.kernels.jit.tracing import prefetch, traced
from shoal.kernels.math.elementary import NAN
from shoal.kernels.reactive.reactions import log_verdict
from shoal.kernels.reactive.records import PLANE, Bounded
from shoal.kernels.storage.pools import lanes_from, pad, parameters_in, track_at
from shoal.kernels.storage.records import SEEN, Pool, Track
from shoal.kernels.world import Cursor


@traced
def _lanes_outside(c: Cursor, track: Track, bounds: Bounded, ahead: int) -> int:
    """A bit for each track of a tile whose entity is outside. The tile so many bytes `ahead` is fetched meanwhile."""
    track, bounds = by_tile(track, bounds)
    for place in track, *(bounds.shifted(PLANE * plane) for plane in range(4)):
        prefetch(place.shifted(ahead))
    seen = c.store.words[SEEN].values.shifted(8 * c.chunk.first)
    x, y = TileRows.apart(track).get_points(seen)
    left, bottom, right, top = (side.to(SINGLE) for side in (bounds.left, bounds.bottom, bounds.right, bounds.top))
    is_outside = (x < left) | (x > right) | (y < bottom) | (y > top)  # rounded alike, so one on a side is inside
    return as_bits(is_outside)  # type: ignore[return-value]


@kernel
def tick_outside(c: Cursor, pool: Pool) -> None:
    """End the wait of each entity whose centre is outside its rectangle."""
    pad(pool)
    for first in range(0, pool.count, WIDTH):
        bounds = at(Bounded, parameters_in(pool, first), 0)
        lanes = _lanes_outside(c, track_at(pool, first)[0], bounds, 6 * pool.kind.stride) & lanes_from(pool, first)
        while lanes:
            track, lanes = track_at(pool, first + low_bit(lanes))[0], lanes & lanes - 1
            c.row = c.chunk.first + track.row
            log_verdict(c, track.fiber, c.moment, NAN, NAN, 0)
