import array
import sys

import numpy as np
import pytest

from shoal.kernels.jit.compiler import Compiled
from shoal.kernels.jit.structs import Array, f64


def loaded(function, **options):
    compiled = Compiled(function, None, wrapped=True, **options)
    compiled.load()
    return compiled.call


@pytest.fixture(scope="module", params=[False, True], ids=["with the GIL", "without"])
def pick(request):
    def pick(items: Array[f64], index: int, scale: float, negate: bool) -> float:
        if index > 99:
            raise IndexError("too far")
        return items[index] * (-scale if negate else scale)

    return loaded(pick, nogil=request.param)


ITEMS = np.array([1.0, 2.0, 3.0])


def test_a_pointer_is_an_address_an_array_or_a_buffer(pick):
    for items in ITEMS.ctypes.data, ITEMS, array.array("d", ITEMS), ITEMS.tobytes(), ITEMS.view(np.recarray):
        assert pick(items, 2, 0.5, False) == 1.5


def test_numpys_scalars_and_minus_one_are_ordinary_numbers(pick):
    assert pick(ITEMS[1:], -1, -1.0, np.True_) == 1
    assert pick(ITEMS, np.int8(1), np.float32(4), 0) == 8
    assert pick(ITEMS, True, 3, None) == 6


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((ITEMS[::2], 0, 1.0, False), ValueError),
        ((None, 0, 1.0, False), TypeError),
        ((1 << 70, 0, 1.0, False), OverflowError),
        ((ITEMS, None, 1.0, False), TypeError),
        ((ITEMS, 1 << 63, 1.0, False), OverflowError),
        ((ITEMS, 0, None, False), TypeError),
        ((ITEMS, 0, 1.0, ITEMS), ValueError),
        ((ITEMS, 0, 1.0), TypeError),
    ],
)
def test_bad_arguments_are_refused(pick, arguments, error):
    with pytest.raises(error):
        pick(*arguments)


def test_what_a_kernel_raises_reaches_python(pick):
    with pytest.raises(IndexError, match="too far"):
        pick(ITEMS, 100, 1.0, False)


def test_a_call_keeps_no_reference_or_buffer(pick):
    items, index = bytearray(8 * 1001), int("-1000")
    with memoryview(items)[8000:] as last:
        before = sys.getrefcount(last), sys.getrefcount(index)
        pick(last, index, 1.0, False)
        assert (sys.getrefcount(last), sys.getrefcount(index)) == before
    items.clear()


def test_each_kind_of_result():
    def whole(x: int) -> int:
        return x

    def truth(x: int) -> bool:
        return x > 0

    def nothing(x: int) -> None:
        pass

    def pair(x: int) -> tuple[int, int]:
        return x, x

    assert [repr(loaded(function)(-(1 << 63))) for function in (whole, truth, nothing)] == [
        "-9223372036854775808",
        "False",
        "None",
    ]
    with pytest.raises(TypeError, match="only a number"):
        loaded(pair)
