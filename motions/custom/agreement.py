"""Checking a compiled path function against plain Python calls of it.

They differ if it looks at its arguments' types, keeps state, or counts on integers that never overflow.
"""

import ctypes
from collections.abc import Callable, Sequence

import numpy as np

from shoal.kernels.evaluate.curves import Curve
from shoal.kernels.evaluate.records import POINT, SHAPE, Block
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.storage import records
from shoal.motions.values.checks import Floats, Number

_US = (np.arange(1, 13) * (5**0.5 - 1) / 2 % 1).tolist()
"""None is a round number, where a function may jump and rounding would choose the side."""
_MOST_MEMBERS = 6
_TOLERANCE = 2e-6
_Kernel = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
"""numba's convention: places for the result and for an exception, then the arguments."""


def _members(operands: Sequence[Number]) -> list[list[float]]:
    """The operands of a few members, among them those with the extremes."""
    arrays = [operand for operand in operands if np.ndim(operand) and len(operand)]
    chosen = dict.fromkeys(int(i) for array in arrays for i in (0, array.argmin(), array.argmax(), len(array) // 2))
    return [[float(o[i % len(o)] if np.ndim(o) else o) for o in operands] for i in list(chosen)[:_MOST_MEMBERS]]


def _compiled(curve: type[Curve], operands: list[float]) -> Floats:
    """A kernel's point and tangent at each u."""
    kind, (narrow, wide, unused) = records.Kind.new(), np.zeros((3, WIDTH * records.MAX_OPERANDS))
    block = Block.new(kind=ctypes.addressof(kind), track=narrow.ctypes.data, wide=wide.ctypes.data)
    block.start.operands[: len(operands)] = operands
    kernel, spare, found = _Kernel(curve.code.address), unused.ctypes.data, []
    point, outline = block.point, block.outline
    for block.op, point.u in [(SHAPE, 0.0), *((POINT, u) for u in _US)]:
        kernel(spare, spare, ctypes.addressof(block))
        found.append([(outline.home_x + point.x, outline.home_y + point.y), (point.vx, point.vy)])
    return np.array(found[1:])


def agrees(curve: type[Curve], operands: Sequence[Number], plain: Callable[[float, list[float]], object]) -> bool:
    """Whether a curve gives what `plain(u, operands)` does wherever that is finite: a point, and perhaps a tangent."""
    for member in _members(operands):
        if np.isnan(np.array(plain(0.0, member))[0]).any():  # it has no curve, as all points are taken from this
            continue
        expected = np.array([plain(u, member) for u in _US])
        error = abs(_compiled(curve, member)[:, : expected.shape[1]] - expected)
        allowed = _TOLERANCE * np.nan_to_num(abs(expected)).max(axis=(0, 2), keepdims=True) + 1e-9
        if not ((error <= allowed) | np.isnan(expected)).all():
            return False
    return True
