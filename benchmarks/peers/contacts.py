"""Other ways to find the circles that meet. Each gives two arrays of indexes, in any order."""

import numba
import numpy as np
import vesin
import warp
from scipy.spatial import cKDTree

warp.config.quiet = True
warp.init()


def with_trees(a, b):
    """`a` and `b` have rows of x, y and radius."""
    trees = [cKDTree(side[:2].T, balanced_tree=False, compact_nodes=False) for side in (a, b)]
    near = trees[0].sparse_distance_matrix(trees[1], a[2].max() + b[2].max(), output_type="ndarray")
    hits = near[near["v"] <= a[2, near["i"]] + b[2, near["j"]]]
    return hits["i"], hits["j"]


@numba.njit(fastmath=True)
def _linked_cells(a, b, cell, heads, links, found):
    per_cell, count = np.float32(1) / cell, 0
    heads[:] = -1
    for j in range(b.shape[1]):
        row, column = int(b[1, j] * per_cell) + 1, int(b[0, j] * per_cell) + 1
        links[j], heads[row, column] = heads[row, column], j
    for i in range(a.shape[1]):
        x, y, radius = a[0, i], a[1, i], a[2, i]
        for row in range(int(y * per_cell), int(y * per_cell) + 3):
            for column in range(int(x * per_cell), int(x * per_cell) + 3):
                j = heads[row, column]
                while j >= 0:
                    if (b[0, j] - x) ** 2 + (b[1, j] - y) ** 2 <= (b[2, j] + radius) ** 2:
                        found[0, count], found[1, count] = i, j
                        count += 1
                    j = links[j]
    return count


def grid_finder(a, b, side):
    """The textbook grid: float32, with its bounds and largest radii known, and its memory made beforehand."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    cell = a[2].max() + b[2].max()
    heads = np.empty((int(side / cell) + 4,) * 2, np.int32)
    links, found = np.empty(b.shape[1], np.int32), np.empty((2, b.shape[1]), np.int32)
    return lambda: found[:, : _linked_cells(a, b, cell, heads, links, found)]


@warp.kernel
def _list_neighbours(
    grid: warp.uint64,
    points: warp.array(dtype=warp.vec3),
    reach: float,
    count: warp.array(dtype=int),
    found: warp.array2d(dtype=int),
):
    i = warp.hash_grid_point_id(grid, warp.tid())
    for j in warp.hash_grid_query(grid, points[i], reach):
        if j > i and warp.length_sq(points[i] - points[j]) <= reach * reach:
            slot = warp.atomic_add(count, 0, 1)
            found[0, slot] = i
            found[1, slot] = j


def all_pair_finders(points, reach, side):
    """By name, functions that give each pair of some (n, 2) points within a reach once."""
    solid = np.column_stack([points, np.zeros(len(points))])
    cells, box = vesin.NeighborList(cutoff=reach, full_list=False), np.diag([side, side, reach])
    grid = warp.HashGrid(int(side / reach) + 1, int(side / reach) + 1, 3, device="cpu")
    vectors = warp.array(np.add(solid, (0, 0, 1.5 * reach)), dtype=warp.vec3, device="cpu")
    count, found = (warp.zeros(shape, dtype=int, device="cpu") for shape in (1, (2, 10 * len(points))))

    def with_warp():
        count.zero_()
        grid.build(vectors, reach)
        warp.launch(_list_neighbours, len(points), [grid.id, vectors, reach, count, found], device="cpu")
        return found.numpy()[:, : count.numpy()[0]]

    return {
        "vesin": lambda: cells.compute(solid, box, False, "ij", copy=False),
        "Warp": with_warp,
        "cKDTree": lambda: cKDTree(points, balanced_tree=False).query_pairs(reach, output_type="ndarray").T,
    }
