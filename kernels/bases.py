"""Changing where an entity will rest, and noting each run's part in that so that a seek can undo it."""

from shoal.kernels.jit.compiler import inline, kernel
from shoal.kernels.jit.intrinsics import count_bits
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import Array, doubles, f64, floats, longs
from shoal.kernels.layout import LARGEST, LEAF_PLANES, MULTIPLIES, SCALE, Cursor, Instruction, Leaf, Program, Run
from shoal.kernels.math.elementary import clamp
from shoal.kernels.pools import first_fiber, leaf_at, next_fiber, program_of, run_of, select_leaf, target_of


@inline
def registers(c: Cursor, run: Run, instruction: Instruction) -> Array[f64]:
    return doubles(run, program_of(c, run).registers + 8 * instruction.register)


@inline
def sums_offset(program: Program, target: int) -> int:
    place = count_bits(program.targets & ((1 << target) - 1)) if target else 0
    return program.sums + place * (32 if program.silenced else 16)


@inline
def sums(c: Cursor, run: Run, target: int) -> Array[f64]:
    """What a run has added to a target: x and y by relative motions, then by To-motions."""
    return doubles(run, sums_offset(program_of(c, run), target))


@inline
def is_silenced(c: Cursor, run: Run, target: int) -> bool:
    place = program_of(c, run).silenced
    return place != 0 and longs(run, place)[0] >> target & 1 != 0


@inline
def move_bases(xs: Array[f64], ys: Array[f64], row: int, added: Array[f64], x: float, y: float) -> tuple[float, float]:
    """Move a row's bases, and give them. The change is `added` to a run's sums, if any, so that a seek can undo it."""
    x, y = clamp(x, -LARGEST, LARGEST), clamp(y, -LARGEST, LARGEST)
    dx, dy, xs[row] = x - xs[row], 0.0, x
    if ys:
        dy, ys[row] = y - ys[row], y
    if added:
        added[0] += dx
        added[1] += dy
    return x, y


@kernel
def rebase(c: Cursor, run: Run, target: int, x: float, y: float, taken: bool) -> None:
    """Move a target's bases on a run's behalf, and mark its values as out of date."""
    columns, noted = c.store.columns[2 * target], program_of(c, run).targets >> target & 1
    added = doubles(sums(c, run, target), 16 * taken) if noted else doubles(0, 0)
    move_bases(columns.bases, columns[1].bases, c.row, added, x, y)
    c.dirty |= 1 << target


@inline
def bases_of(c: Cursor, target: int) -> tuple[float, float]:
    columns = c.store.columns[2 * target]
    return columns.bases[c.row], columns[1].bases[c.row] if columns[1].bases else 0.0


@kernel
def anchor(c: Cursor, targets: int) -> None:
    """Tell the entity's leaves on some targets where the bases now are. The first on each carries its base."""
    fiber, carried = first_fiber(c), 0
    while fiber:
        if targets >> target_of(c, fiber) & 1:
            pool = c.chunk.pools[fiber.pool]
            leaf = leaf_at(pool, fiber.slot)[0]
            x, y = (0.0, 0.0) if carried >> pool.target & 1 else bases_of(c, pool.target)
            leaf.anchor_x, leaf.anchor_y, pool.padded = x - leaf.end_x, y - leaf.end_y, 0
            carried |= 1 << pool.target
        fiber = next_fiber(c, fiber)


@inline
def shift(c: Cursor, run: Run, target: int, dx: float, dy: float, taken: bool) -> None:
    """`rebase` by an amount."""
    x, y = bases_of(c, target)
    rebase(c, run, target, x + dx, y + dy, taken)


@kernel
def stretch(leaf: Leaf, x: float, y: float) -> None:
    """Scale a leaf on SCALE, which is always a line."""
    leaf.end_x, leaf.end_y = (clamp(leaf.end_x * x, -LARGEST, LARGEST), clamp(leaf.end_y * y, -LARGEST, LARGEST))
    line = floats(leaf, 4 * WIDTH * LEAF_PLANES)
    line[0], line[WIDTH] = clamp(line[0] * x, -LARGEST, LARGEST), clamp(line[WIDTH] * y, -LARGEST, LARGEST)


@kernel
def multiply(c: Cursor, run: Run, x: float, y: float) -> None:
    """Multiply the scale on a run's behalf, and with it all that has been or is being added to it."""
    columns, factors = c.store.columns[2 * SCALE], doubles(run, program_of(c, run).factors)
    for axis in range(2):
        factor = y if axis else x
        columns[axis].bases[c.row] = clamp(columns[axis].bases[c.row] * factor, -LARGEST, LARGEST)
        factors[axis] = clamp(factors[axis] * factor, -1e200, 1e200)
    fiber = first_fiber(c)
    while fiber:
        other = run_of(fiber)
        if fiber.index == 0 and program_of(c, other).targets >> SCALE & 1:
            added = sums(c, other, SCALE)
            for i in range(4 if program_of(c, other).silenced else 2):
                added[i] = clamp(added[i] * (y if i & 1 else x), -LARGEST, LARGEST)
            program = program_of(c, other)
            gains = doubles(other, program.factors)
            for i in range(2, program.sums - program.factors >> 3):
                gains[i] = clamp(gains[i] * (y if i & 1 else x), -LARGEST, LARGEST)
        if target_of(c, fiber) == SCALE and not select_leaf(c, fiber).kind.flags & MULTIPLIES:
            stretch(c.job.leaf, x, y)
            c.chunk.pools[fiber.pool].padded = 0
        fiber = next_fiber(c, fiber)
    c.dirty |= 1 << SCALE
