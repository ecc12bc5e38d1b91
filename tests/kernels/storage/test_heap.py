import ctypes
import random

import pytest

from shoal.kernels.jit.compiler import entry
from shoal.kernels.storage.heap import Heap, allocate, free


@entry
def take(heap: Heap, size: int) -> int:
    return allocate(heap, size)


@entry
def give_back(heap: Heap, offset: int, size: int) -> None:
    free(heap, offset, size)


def test_blocks_start_as_zeros_and_keep_their_bytes_until_they_are_freed():
    heap, choose, blocks = Heap.new(), random.Random(0), {}

    def free_one():
        offset = choose.choice(list(blocks))
        data = blocks.pop(offset)
        assert ctypes.string_at(heap.bytes.data + offset, len(data)) == data
        give_back(heap, offset, len(data))

    for turn in range(6000):
        if blocks and choose.random() < (0.3 if turn // 500 % 2 == 0 else 0.65):
            free_one()
        else:
            size = choose.choice([4, 48, 52, 256, 260, 512, 516, 5000])
            offset = take(heap, size)
            assert offset > 0 and ctypes.string_at(heap.bytes.data + offset, size) == bytes(size)
            blocks[offset] = choose.randbytes(size)
            ctypes.memmove(heap.bytes.data + offset, blocks[offset], size)
        assert heap.live == len(blocks)
    while blocks:
        free_one()
    assert bytes(heap) == bytes(Heap.new())


def test_freed_blocks_are_used_again():
    heap = Heap.new()
    kept, *offsets = (take(heap, 64) for _ in range(100))
    for offset in offsets:
        give_back(heap, offset, 64)
    assert sorted(take(heap, 64) for _ in offsets) == offsets
    for offset in kept, *offsets:
        give_back(heap, offset, 64)


@pytest.mark.parametrize("size", [2**30 + 4, 2**31, 2**60])
def test_a_block_past_the_limit_is_refused_and_changes_nothing(size):
    heap = Heap.new()
    with pytest.raises(MemoryError, match="2 GiB"):
        take(heap, size)
    assert bytes(heap) == bytes(Heap.new())
