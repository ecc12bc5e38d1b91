"""Laying out the arrays of a program's per-member numbers."""

from shoal.kernels.compiler import entry
from shoal.kernels.memory import Array, address, doubles, f64, i64


@entry
def address_of(numbers: Array[f64], count: int) -> int:
    """Where some numbers are; 0 if one is NaN, which `pools.operand` would take for an address."""
    sound = True
    for i in range(count):
        sound &= numbers[i] == numbers[i]
    return address(numbers) if sound else 0


@entry
def interleave(table: Array[f64], count: int, sources: Array[i64], width: int) -> int:
    """Fill a table with a row for each member, from the arrays at some addresses. Gives its own address."""
    for member in range(count):
        for i in range(width):
            table[member * width + i] = doubles(sources[i], 0)[member]
    return address(table)
