"""A pool against a dictionary from each fiber to its row and the time at which it is due."""

import ctypes
import random

import pytest

from shoal.kernels.jit import containers
from shoal.kernels.jit.compiler import entry
from shoal.kernels.jit.simd import WIDTH
from shoal.kernels.jit.structs import at
from shoal.kernels.storage.heap import allocate
from shoal.kernels.storage.pools import close_holes, make_hole, pad, pool_for, set_due, take_slot, track_at
from shoal.kernels.storage.records import DUE, FIBER_SIZE, Chunk, Fiber, Kind, Pool
from shoal.motions.compile.kinds import WAITS

KIND = ctypes.addressof(WAITS)


@entry
def find_pool(chunk: Chunk, kind: Kind, clock: int, traits: int) -> int:
    return pool_for(chunk, kind, clock, traits)


@entry
def begin(chunk: Chunk, index: int, row: int, due: float) -> int:
    offset, pool = allocate(chunk.runs, FIBER_SIZE), chunk.pools[index]
    seat = take_slot(pool, row, offset)
    at(Fiber, chunk.runs.bytes.data, offset).slot = seat.slot
    set_due(seat, due)
    return offset


@entry
def end(chunk: Chunk, index: int, offset: int) -> None:
    make_hole(chunk.pools[index], at(Fiber, chunk.runs.bytes.data, offset).slot)


@entry
def tidy(chunk: Chunk, index: int) -> None:
    close_holes(chunk, chunk.pools[index])
    if chunk.pools[index].count:
        pad(chunk.pools[index])


@entry
def field_of(chunk: Chunk, index: int, slot: int, field: int) -> float:
    track, wide = track_at(chunk.pools[index], slot)
    return float(track.fiber) if field == 0 else float(track.row) if field == 1 else wide[DUE]


def track(chunk, slot):
    """A slot's fiber, row and due time."""
    return tuple(field_of(chunk, 0, slot, field) for field in range(3))


def slot_of(chunk, fiber):
    return Fiber.layout.ctype.from_address(chunk.runs.bytes.data + fiber).slot


def first_pool(chunk):
    return Pool.layout.ctype.from_address(chunk.pools.data)


@pytest.fixture
def chunk():
    chunk = Chunk.new()
    assert find_pool(chunk, KIND, 0, 0) == 0
    yield chunk
    containers.release(Chunk, chunk)


def test_tracks_keep_their_fibers_as_others_come_and_go(chunk):
    choose, tracks, pool = random.Random(0), {}, first_pool(chunk)
    for turn in range(3000):
        if tracks and choose.random() < (0.3 if turn // 200 % 2 == 0 else 0.72):
            del tracks[fiber := choose.choice(list(tracks))]
            end(chunk, 0, fiber)
        else:
            row, due = choose.randrange(4096), choose.random()
            tracks[begin(chunk, 0, row, due)] = row, due
        assert pool.count - pool.hole_count == len(tracks)
        if choose.random() < 0.1:
            tidy(chunk, 0)
            assert pool.count == len(tracks)
            assert all(track(chunk, slot_of(chunk, fiber)) == (fiber, *rest) for fiber, rest in tracks.items())
            assert all(pool.earliest <= due for _, due in tracks.values())
            for spare in range(pool.count, pool.count + -pool.count % WIDTH):
                assert track(chunk, spare) == track(chunk, pool.count - 1)


def test_rows_that_begin_again_keep_their_order(chunk):
    fibers, pool = {row: begin(chunk, 0, row, 1.0) for row in range(10, 30)}, first_pool(chunk)
    for row in 25, 12, 17:
        end(chunk, 0, fibers[row])
    for row in 12, 25, 17:
        assert slot_of(chunk, begin(chunk, 0, row, 2.0)) == row - 10
    assert (pool.in_order, pool.first_row, pool.count) == (1, 10, 20)
    end(chunk, 0, fibers[11])
    tidy(chunk, 0)
    assert not pool.in_order and slot_of(chunk, fibers[29]) == 1


def test_each_clock_and_trait_has_a_pool_and_an_empty_one_is_used_again(chunk):
    fibers = []
    for index, (clock, traits) in enumerate([(0, 0), (8, 0), (0, 1)]):
        assert find_pool(chunk, KIND, clock, traits) == index
        fibers.append(begin(chunk, index, 0, 1.0))
    assert find_pool(chunk, KIND, 8, 0) == 1
    end(chunk, 1, fibers[1])
    assert find_pool(chunk, KIND, 9, 0) == 1 and chunk.pools.count == 3
