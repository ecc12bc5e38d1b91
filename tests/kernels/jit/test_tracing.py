"""A traced formula gives what NumPy gives for the same formula on arrays."""

import numpy as np
import pytest

from shoal.kernels.jit.compiler import Compiled
from shoal.kernels.jit.simd import WIDTH, Lanes, as_bits, counting, every, fetched, joined, least, transposed
from shoal.kernels.jit.structs import Array, f32, f64
from shoal.kernels.jit.tracing import Variable, either, one_of, repeat, traced

A = np.array([-2.5, -1, -0.0, 0.3, 0.5, 1, 2.5, 1e9])
B = np.array([4, -1, 2, np.nan, -0.5, 1e-9, 2.5, 3])


def run(body, count=0):
    """What `body(a, b, singles, out, count)` leaves in `out`. Its arrays load and store eight lanes at a time."""

    @traced
    def trace(a: Array[f64], b: Array[f64], singles: Array[f32], out: Array[f64], count: int) -> None:
        body(*(array.shifted(width=WIDTH) for array in (a, b, singles, out)), count)

    def code(a: Array[f64], b: Array[f64], singles: Array[f32], out: Array[f64], count: int) -> None:
        trace(a, b, singles, out, count)

    compiled, out = Compiled(code, None, wrapped=True), np.zeros((32, WIDTH))
    compiled.load()
    compiled.call(A, B, A.astype(np.float32), out, count)
    return out


def rows_of(formulas):
    def body(a, b, singles, out, _):
        for row, result in enumerate(formulas(a[0], b[0], singles[0])):
            out[row * WIDTH] = result

    return run(body)


def test_operators_and_ufuncs_match_numpy():
    def formulas(a, b, _):
        unary = [f(a) for f in (np.negative, abs, np.floor, np.ceil, np.trunc, np.rint)]
        binary = [f(a, b) for f in (np.fmin, np.fmax, np.minimum, np.maximum, np.copysign)]
        truths = [a < b, a <= b, a > b, a >= b, a == b, a != b, (a > 0) & (b > 0), (a > 0) | (b > 0), ~(a > 0)]
        return [a + b, 1 - b, a * b, a / b, np.sqrt(abs(a)), np.where(a < b, a, 7), *unary, *binary, *truths]

    expected = np.array(formulas(A, B, None), float)
    np.testing.assert_array_equal(rows_of(formulas)[: len(expected)], expected)


def test_float32_wins_where_it_meets_float64():
    singles = A.astype(np.float32)
    np.testing.assert_array_equal(rows_of(lambda a, b, single: [single * b])[0], singles * B.astype(np.float32))


def test_operations_across_lanes():
    def formulas(a, b, _):
        fours = [joined([lane + k for k in range(4)]) for lane in a.split()]
        reductions = [least(a), every(a > -3), every(a > 0), as_bits(a > 0)]
        return [counting(), joined(a.split()[::-1]), *transposed(fours), *reductions, *fetched([1.5, 2.5], a)]

    expected = [range(8), A[::-1], A, A + 1, A + 2, A + 3, -2.5, 1, 0, 0b11111000, 1.5, 2.5]
    np.testing.assert_array_equal(rows_of(formulas)[: len(expected)], np.broadcast_arrays(*expected))


@pytest.mark.parametrize("count, chosen", [(0, 10), (3, 20), (4, 30)])
def test_loops_and_branches_run_in_the_compiled_code(count, chosen):
    def body(a, b, singles, out, count):
        total = Variable(a[0])
        for index in repeat(count):
            total.set(total.get() + index)
        out[0] = total.get()
        for holds in either(count > 3):
            out[WIDTH] = 1.0 if holds else -1.0
        for choice in one_of(count, {0: 10, 3: 20, 99: 30}):
            out[2 * WIDTH] = choice

    expected = np.broadcast_arrays(A + sum(range(count)), 1 if count > 3 else -1, chosen)
    np.testing.assert_allclose(run(body, count)[:3], expected, rtol=1e-15)


def test_a_formula_cannot_branch_on_lanes():
    def body(a, b, singles, out, count):
        assert isinstance(count, Lanes)
        out[0] = 1.0 if count > 0 else 0.0

    with pytest.raises(TypeError, match=r"np\.where"):
        run(body)
