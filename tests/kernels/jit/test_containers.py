import random

import pytest

from shoal.kernels.jit import containers
from shoal.kernels.jit.compiler import entry
from shoal.kernels.jit.containers import fit, push, reserve, resize
from shoal.kernels.jit.structs import Struct, Vec, i32

RESIZE, FIT, RESERVE, PUSH, FILL = range(5)


class Shelf(Struct):
    items: Vec[i32]


class Cupboard(Struct):
    shelves: Vec[Shelf]


@entry
def change(shelf: Shelf, how: int, number: int) -> int:
    if how == RESIZE:
        resize(shelf.items, number)
    elif how == FIT:
        fit(shelf.items, number)
    elif how == RESERVE:
        reserve(shelf.items, number)
    elif how == PUSH:
        return push(shelf.items)
    else:
        for index in range(shelf.items.count):
            shelf.items[index] = number
    return -1


@entry
def add_shelf(cupboard: Cupboard, count: int) -> None:
    index = push(cupboard.shelves)
    change(cupboard.shelves[index], RESIZE, count)
    change(cupboard.shelves[index], FILL, count)


@pytest.fixture
def shelf():
    shelf = Shelf.new()
    yield shelf
    containers.release(Shelf, shelf)


def items(shelf):
    return list(memoryview(containers.dump(Shelf, shelf)[1]).cast("i"))


def test_a_vec_behaves_as_a_list_whose_new_items_are_zero(shelf):
    choose, model = random.Random(0), []
    for _ in range(2000):
        how, number = choose.randrange(5), choose.choice([0, 1, 2, 7, 100, 3000])
        result = change(shelf, how, number)
        if how in (RESIZE, FIT):
            model = (model + [0] * number)[:number]
        elif how == PUSH:
            assert result == len(model)
            model.append(0)
        elif how == FILL:
            model = [number] * len(model)
        assert items(shelf) == model
        assert shelf.items.capacity >= max(len(model), number if how == RESERVE else 0)
        assert how != FIT or shelf.items.capacity == number


def test_pushing_reallocates_seldom_and_emptying_gives_the_memory_back(shelf):
    capacities = set()
    for _ in range(10_000):
        change(shelf, PUSH, 0)
        capacities.add(shelf.items.capacity)
    assert len(capacities) < 30
    change(shelf, RESIZE, 0)
    assert (shelf.items.data, shelf.items.capacity) == (0, 0)


@pytest.mark.parametrize("how", [RESIZE, FIT, RESERVE])
@pytest.mark.parametrize("count", [2**52, 2**62, 2**62 + 1, 2**63 - 1])
def test_a_vec_that_cannot_grow_stays_as_it_was(shelf, how, count):
    change(shelf, RESIZE, 3), change(shelf, FILL, 7)
    before = bytes(shelf)
    with pytest.raises(MemoryError):
        change(shelf, how, count)
    assert bytes(shelf) == before and items(shelf) == [7, 7, 7]


def test_a_copy_of_nested_vecs_outlives_the_original():
    original = Cupboard.new()
    for count in 2, 0, 1:
        add_shelf(original, count)
    copy = containers.load(Cupboard, containers.dump(Cupboard, original))
    containers.release(Cupboard, original)
    add_shelf(copy, 3)
    assert [list(memoryview(part).cast("i")) for part in containers.dump(Cupboard, copy)[2:]] == [
        [2, 2],
        [],
        [1],
        [3, 3, 3],
    ]
    containers.release(Cupboard, copy)
