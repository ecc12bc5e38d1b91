"""Checking and laying out the arrays of a program's per-member numbers."""

from shoal.kernels.jit.compiler import entry, inline
from shoal.kernels.jit.intrinsics import from_bits
from shoal.kernels.jit.structs import Array, address, doubles, f64, longs
from shoal.kernels.layout import BLOCK
from shoal.kernels.math.elementary import INF, greater, lesser

_NAN_BITS, _PAYLOAD = 0x7FF8 << 48, (1 << 51) - 1


@inline
def numbers_behind(operands: Array[f64], index: int) -> Array[f64]:
    """The members' values of an operand that is not one number for all."""
    return doubles(longs(operands, 0)[index] & _PAYLOAD, 0)


@entry
def all_within(numbers: Array[f64], count: int, low: float, high: float) -> bool:
    """False if one of some numbers is NaN or out of bounds."""
    sound = 0
    for i in range(count):
        sound += (low <= numbers[i]) & (numbers[i] <= high)
    return sound == count


@entry
def copy_within(parts: Array[f64], rows: Array[f64], count: int, width: int, low: float, high: float) -> bool:
    """Copy a table of so many rows a column at a time, and say whether they are `all_within` bounds."""
    for i in range(count if width == 2 else 0):
        parts[i], parts[count + i] = rows[2 * i], rows[2 * i + 1]
    for part in range(0 if width == 2 else width):
        for i in range(count):
            parts[part * count + i] = rows[i * width + part]
    return all_within(parts, count * width, low, high)


@entry
def size_range(numbers: Array[f64], count: int) -> tuple[float, float]:
    """The smallest and the largest size among some finite numbers."""
    least, most = INF, 0.0
    for i in range(count):
        least, most = lesser(least, abs(numbers[i])), greater(most, abs(numbers[i]))
    return least, most


@entry
def operand_for(numbers: Array[f64], count: int) -> float:
    """The operand that stands for the members' numbers; 0 if one is NaN, which would be taken for an address."""
    return from_bits(_NAN_BITS | address(numbers)) if all_within(numbers, count, -INF, INF) else 0.0


@entry
def interleave(table: Array[f64], count: int, width: int, operands: Array[f64], total: int) -> None:
    """Move the numbers behind `width` of some operands into a table with a row for each member."""
    for first in range(0, count, BLOCK):
        column = 0
        for index in range(total):
            if operands[index] != operands[index]:
                numbers = numbers_behind(operands, index)
                for member in range(first, first + BLOCK if first + BLOCK < count else count):
                    table[member * width + column] = numbers[member]
                if first + BLOCK >= count:
                    operands[index] = from_bits(_NAN_BITS | address(table) + 8 * column)
                column += 1
