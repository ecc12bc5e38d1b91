"""A track's numbers, as instructions hold them."""

from array import array
from typing import Any

import numpy as np

from shoal.kernels.storage.records import KNOT_PLANES, OWN_TABLE
from shoal.kernels.timeline.programs import operand_for
from shoal.motions.compile.kinds import Extras
from shoal.motions.compile.plans import Track
from shoal.motions.values.checks import BIGGEST, for_all
from shoal.motions.values.tables import Table

_TOO_EXTREME = "the motion's durations, rates and matrices combine to numbers too large or too small to work with"


def spell(track: Track) -> tuple[Extras, tuple[int, ...], list[Any]]:
    """A track's extras and warps, as `kind_of` takes them, and all its operands from its duration on."""
    operands = [track.seconds, track.count, *track.operands]
    has_table = bool(track.table or track.flags & OWN_TABLE)
    if track.matrix:
        if not all(for_all(abs(entry) <= BIGGEST) for entry in track.matrix):
            raise ValueError(_TOO_EXTREME)
        operands += track.matrix
    if track.lateral is not None:
        operands.append(track.lateral)
    if track.factor:
        operands += track.factor
    if has_table:
        operands.append(track.table or 0.0)
    if track.flags & OWN_TABLE:
        operands += [0.0] * KNOT_PLANES
    codes: tuple[int, ...] = ()
    for code, given in track.warps:
        codes += (code,)
        operands += given
    return Extras(bool(track.matrix), track.lateral is not None, bool(track.factor), has_table), codes, operands


def pack(operands: list[Any], kept: list[object], together: bool = False) -> tuple["array[float]", int, int]:
    """Operands as `bytecode.Operand`s, their stride, and the address of their table. What they point at is `kept`.

    If they are to lie `together`, each member's numbers are a row of one table. Otherwise it gives no table.
    """
    arrays, table = {}, 0
    for i, value in enumerate(operands):
        if type(value) is not float:
            if type(value) is Table:
                kept.append(value)
                value = value.addresses()
            value = np.asarray(value, np.float64, "C")
            if value.size != 1:  # an array of one serves every member
                arrays[i] = value
                continue
            operands[i] = value = value.item()
        if value != value:
            raise ValueError(_TOO_EXTREME)
    stride = len(arrays) if together and arrays else 1
    if stride > 1:
        numbers = np.stack(list(arrays.values()), axis=1).ravel()
        arrays, table = {i: numbers[column:] for column, i in enumerate(arrays)}, numbers.ctypes.data
    for column, (i, numbers) in enumerate(arrays.items()):
        kept.append(numbers)
        operands[i] = operand_for(numbers, 0 if table and column else len(numbers))
        if not operands[i]:
            raise ValueError(_TOO_EXTREME)
    return array("d", operands), stride, table
