"""Lookup tables: piecewise quadratic functions on [0, 1]. They hold inverse arc lengths, and users' eases.

A table is a `Table`, its `Knot`s, then an index whose entry for the top bits of an input is the offset of a knot at or
just before it. An arc-length table's first and last knots are straight, and serve for overshoot however far it goes.
"""

from shoal.kernels.jit.compiler import entry, inline
from shoal.kernels.jit.intrinsics import bits_of, copy, top_bit
from shoal.kernels.jit.structs import Array, Struct, address, at, f64, i32, ints, longs
from shoal.kernels.math.elementary import INF

_ONE = 0x3FF << 52


class Knot(Struct):
    """At d past its start, the function is value + slope·d + bend·d²."""

    start: f64  # plus one, so that its bits are a fixed-point number
    value: f64
    slope: f64
    bend: f64


class Table(Struct):
    size: i32
    shift: i32
    index: i32
    padding: i32  # keeps the knots aligned


_HEAD, _KNOT = Table.layout.size, Knot.layout.size


@inline
def knots_of(table: Table) -> Knot:
    return at(Knot, table, _HEAD)


@inline
def _index_bits(count: int, shared: bool) -> int:
    """A shared table can afford an index so fine that a lookup almost never has to walk."""
    return top_bit(count) + (6 if shared and count < 256 else 4 if shared and count < 2048 else 2)


@inline
def table_size(count: int, shared: bool) -> int:
    """Bytes in a table of `count` knots."""
    return _HEAD + (count + 1) * _KNOT + (4 << _index_bits(count, shared)) + 8


@entry
def write_table(table: Table, knots: Knot, count: int, shared: bool) -> None:
    """Lay out a table from knots that cover [0, 1] in order."""
    bits, kept = _index_bits(count, shared), knots_of(table)
    table.size, table.shift, table.index = table_size(count, shared), 52 - bits, _HEAD + (count + 1) * _KNOT
    copy(address(kept), address(knots), count * _KNOT)
    kept[count].start = INF
    knot = 0
    for bucket in range((1 << bits) + 1):
        while bits_of(kept[knot + 1].start) <= _ONE + (bucket << table.shift):
            knot += 1
        ints(table, table.index)[bucket] = _HEAD + knot * _KNOT


@inline
def knot_within(table: Table, index: Array[i32], shift: int, x: float) -> Knot:
    """The knot for an x in [0, 1]. The table's `index` and `shift` are given, so that a loop loads them once."""
    fixed = bits_of(x + 1.0)
    knot = at(Knot, table, index[fixed - _ONE >> shift])
    while longs(knot, _KNOT)[0] <= fixed:
        knot = knot[1]
    return knot


@inline
def number_of(table: Table, knot: Knot) -> int:
    """A knot's place among the `knots_of` its table."""
    return (address(knot) - address(knots_of(table))) // _KNOT


@inline
def knot_near(table: Table, last: Knot, x: float) -> Knot:
    """`knot_within`, which has no need of the index if x is within two knots of the `last` one."""
    knot = last
    for _ in range(2):  # without branches, which would be mispredicted
        knot = knot[(knot[1].start <= x + 1.0) - (knot.start > x + 1.0)]
    if knot.start <= x + 1.0 < knot[1].start:
        return knot
    return knot_within(table, ints(table, table.index), table.shift, x)


@inline
def knot_beyond(table: Table, x: float) -> Knot:
    """The knot for an x that the index does not cover."""
    knots, low, high = knots_of(table), 0, (table.index - _HEAD) // _KNOT - 1
    while high - low > 1:
        middle = low + high >> 1
        low, high = (middle, high) if knots[middle].start <= x + 1.0 else (low, middle)
    return knots[low]


@inline
def value_and_slope(knot: Knot, x: float) -> tuple[float, float]:
    """A knot's function and its derivative."""
    past = (x + 1.0) - knot.start
    mean_slope = knot.slope + knot.bend * past
    return knot.value + mean_slope * past, mean_slope + knot.bend * past
