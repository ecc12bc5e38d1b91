import numpy as np
import pytest

from shoal.kernels.jit import checks, structs
from shoal.kernels.jit.checks import check
from shoal.kernels.jit.compiler import Compiled, inline, kernel, prepare
from shoal.kernels.jit.structs import Array, Struct, Vec, i64


class Shelf(Struct):
    items: Vec[i64]


def build(monkeypatch, checked, function):
    prepare()
    for module in checks, structs:
        monkeypatch.setattr(module, "CHECKED_BUILD", checked)
    compiled = Compiled(function, None, wrapped=True)
    compiled.load()
    return compiled.call


def summing(monkeypatch, checked):
    @inline
    def counted(calls):
        check(calls, "there is a counter")
        calls[0] += 1
        return True

    def total(count: int, calls: Array[i64]) -> int:
        result = 0
        for i in range(count):
            check(counted(calls) and (0 <= i < 5 or count == 9), "at most five, or else nine")
            result += i
        check(result != 3 if count else True, "not three")
        return result

    return build(monkeypatch, checked, total)


def test_a_checked_build_raises_with_the_message(monkeypatch):
    total, calls = summing(monkeypatch, True), np.zeros(1, np.int64)
    assert (total(5, calls), total(9, calls), calls[0]) == (10, 36, 14)
    for arguments, message in ((6, calls), "at most five"), ((3, calls), "not three"), ((1, 0), "a counter"):
        with pytest.raises(AssertionError, match=message):
            total(*arguments)


def test_a_plain_build_does_not_evaluate_conditions(monkeypatch):
    total, calls = summing(monkeypatch, False), np.zeros(1, np.int64)
    assert (total(6, calls), total(3, calls), calls[0]) == (15, 3, 0)


def test_a_message_must_be_a_literal(monkeypatch):
    def vague(count: int) -> None:
        check(count > 0, count)

    with pytest.raises(TypeError, match="string literal"):
        build(monkeypatch, False, vague)


@pytest.mark.parametrize("index", [-1, 0])
def test_a_checked_build_tests_a_vecs_bounds(monkeypatch, index):
    def read(shelf: Shelf, index: int) -> int:
        return shelf.items[index]

    with pytest.raises(IndexError, match="out of bounds"):
        build(monkeypatch, True, read)(Shelf.new(), index)


def test_python_cannot_call_a_kernel_that_is_no_entry():
    @kernel
    def inner() -> None:
        pass

    with pytest.raises(TypeError, match="entry"):
        inner()
