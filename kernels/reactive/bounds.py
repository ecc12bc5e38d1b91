"""Behaviours that keep watch on a rectangle."""

from shoal.kernels.jit.compiler import kernel
from shoal.kernels.jit.structs import at
from shoal.kernels.math.elementary import NAN
from shoal.kernels.reactive.reactions import log_verdict
from shoal.kernels.reactive.records import Bounded
from shoal.kernels.storage.pools import parameters_in, track_at
from shoal.kernels.storage.records import Pool
from shoal.kernels.storage.sight import seen_at
from shoal.kernels.world import Cursor


@kernel
def tick_outside(c: Cursor, pool: Pool) -> None:
    """End the wait of each entity whose centre is outside its rectangle."""
    for slot in range(pool.count):
        track, bounds = track_at(pool, slot)[0], at(Bounded, parameters_in(pool, slot), 0)
        seen = seen_at(c, c.chunk.first + track.row)
        if (seen.x < bounds.left) | (seen.x > bounds.right) | (seen.y < bounds.bottom) | (seen.y > bounds.top):
            c.row = c.chunk.first + track.row
            log_verdict(c, track.fiber, c.moment, NAN, NAN, 0)
