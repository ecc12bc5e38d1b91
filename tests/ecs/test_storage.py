"""How much memory a world takes, and what happens when there is no more."""

import sys

import pytest
from playing import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

SIZES = """
        import resource
        from shoal import *

        def size(field):
            return int(open("/proc/self/statm").read().split()[field]) * resource.getpagesize()
"""


def test_a_world_of_five_takes_tens_of_kilobytes_and_is_freed_at_once():
    script = """
        import gc, weakref
        gc.disable()
        swim = Circle(1, (9, 0), face=True).forever() | FadeOut(9)

        def make():
            world = World()
            world.spawn(5).do(swim)
            world.step(0.1)
            return world

        assert weakref.ref(make())() is None
        before = size(1)
        worlds = [make() for _ in range(1000)]
        print((size(1) - before) // 1000)
    """
    assert int(run_python(SIZES + script)) < 60_000


def test_a_world_that_runs_out_of_memory_is_sound_or_refuses_until_it_is_restored():
    script = """
        world = World(threads=1)
        fish = world.spawn(200_000)
        fish.do(MoveBy(8, (80, 0)))
        world.step(1)
        snapshot, limits = world.snapshot(), resource.getrlimit(resource.RLIMIT_AS)
        heavy = Parallel(*[Circle(1, (9, 0))] * 40)
        for spare in 1, 30, 100:
            resource.setrlimit(resource.RLIMIT_AS, (size(0) + spare * 2**20, limits[1]))
            try:
                fish.do(heavy)
            except MemoryError:
                print("failed")
            resource.setrlimit(resource.RLIMIT_AS, limits)
            for use in lambda: world.step(1), lambda: fish.x, fish.remove, world.snapshot:
                try:
                    use()
                except RuntimeError as error:
                    assert "ran out of memory" in str(error)
            world.restore(snapshot)
            world.step(1)
            world._storage.validate()
            assert (fish.x == 20).all()
    """
    assert run_python(SIZES + script).split() == ["failed"] * 3
