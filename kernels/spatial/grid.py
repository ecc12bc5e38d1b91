"""An endless grid of square cells, hashed into buckets.

Cells that are side by side have buckets that are side by side, and each row of cells starts a golden section of the
table further on. So the grid needs no bounds, strays cost nothing, and both a line and a block of cells spread evenly.
"""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.containers import reserve
from shoal.kernels.jit.intrinsics import bits_of, top_bit, zero
from shoal.kernels.jit.simd import WIDTH, Number, fused
from shoal.kernels.jit.structs import address
from shoal.kernels.jit.tracing import traced
from shoal.kernels.spatial.records import Circle, Grid

_FEWEST_BUCKETS = 64
"""Enough that the rows round a cell share none."""


@traced
def _rounded(x: float, density: float) -> Number:
    """A float whose low bits are the whole number nearest to x·density."""
    return fused(x, density, 1.5 * 2**52)


@inline
def density_for(reach: float) -> float:
    """Cells in a unit of length, if points that are `reach` apart must be in neighbouring cells."""
    return 0.999 / reach if reach > 0 else 1e6 / 3


@inline
def size_for(count: int) -> int:
    """A number of buckets from `count` up."""
    return 2 << top_bit(count - 1 | _FEWEST_BUCKETS - 1)


@inline
def stride_of(size: int) -> int:
    """From a cell's bucket to that of the cell above it."""
    return size * 40503 >> 16 | 1


@inline
def bucket_of(x: float, y: float, density: float, size: int) -> int:
    """The bucket of the cell that holds a point."""
    return bits_of(_rounded(x, density)) + bits_of(_rounded(y, density)) * stride_of(size) & size - 1


@kernel
def fill_grid(grid: Grid, circles: Circle, count: int, reach: float) -> None:
    """Sort circles into cells so wide that all centres within `reach` of a point are in the nine round it.

    A bucket keeps the order in which its circles were given. The first two buckets are repeated after the last, so
    any three in a row are one stretch, and a vector may be loaded from anywhere in it.
    """
    density, size = density_for(reach), size_for(max(count, 1))
    grid.density, grid.size = density, size
    reserve(grid.starts, size + 3)
    reserve(grid.buckets, count)
    starts, buckets = grid.starts.data, grid.buckets.data
    zero(address(starts), 4 * (size + 1))
    for i in range(count):
        bucket = buckets[i] = bucket_of(circles[i].x, circles[i].y, density, size)
        starts[bucket + 1] += 1
    repeated, total = starts[1] + starts[2], 0
    starts[size + 1], starts[size + 2] = count + starts[1], count + repeated
    for bucket in range(1, size + 1):  # each holds the start of the one before, and grows to its own
        starts[bucket], total = total, total + starts[bucket]
    for numbers in (grid.xs, grid.ys, grid.radii):
        reserve(numbers, count + repeated + WIDTH)
    reserve(grid.keys, count + repeated + WIDTH)
    xs, ys, radii, keys = grid.xs.data, grid.ys.data, grid.radii.data, grid.keys.data
    for i in range(count):
        circle, slot = circles[i], starts[buckets[i] + 1]
        starts[buckets[i] + 1] = slot + 1
        xs[slot], ys[slot], radii[slot], keys[slot] = circle.x, circle.y, circle.radius, circle.key
    for i in range(repeated):
        xs[count + i], ys[count + i], radii[count + i], keys[count + i] = xs[i], ys[i], radii[i], keys[i]


@inline
def stretch_at(grid: Grid, bucket: int, rows_up: int) -> tuple[int, int]:
    """The first slot of the three cells that are centred some rows above a bucket's, and one past their last."""
    first = bucket + rows_up * stride_of(grid.size) - 1 & grid.size - 1
    return grid.starts.data[first], grid.starts.data[first + 3]
