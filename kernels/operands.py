"""Checking and laying out the arrays of a program's per-member numbers."""

from shoal.kernels.compiler import entry
from shoal.kernels.maths import INF, greater, lesser
from shoal.kernels.memory import Array, address, doubles, f64, i64


@entry
def copy_within(parts: Array[f64], rows: Array[f64], count: int, width: int, low: float, high: float) -> bool:
    """Copy a table of so many rows a column at a time. False if a number is NaN or out of bounds."""
    sound = True
    for part in range(width):
        for i in range(count):
            number = parts[part * count + i] = rows[i * width + part]
            sound &= (low <= number) & (number <= high)
    return sound


@entry
def size_range(numbers: Array[f64], count: int) -> tuple[float, float]:
    """The smallest and the largest size among some finite numbers."""
    least, most = INF, 0.0
    for i in range(count):
        least, most = lesser(least, abs(numbers[i])), greater(most, abs(numbers[i]))
    return least, most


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
