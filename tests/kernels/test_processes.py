"""Compiling, caching, forking and threads. Most of these need a process of their own."""

import os
import threading

import numpy as np
import pytest
from playing import run_python

from shoal import Circle, MoveBy, Remove, Sine, World

SWARM = """
    import numpy as np, shoal
    def swarm():
        world = shoal.World(threads=2)
        fish = world.spawn(60_000)
        fish.do(shoal.Circle(np.linspace(1, 2, 60_000), (50, 0), face=True).forever())
        return world, fish
    def play(world, fish):
        for _ in range(10):
            world.step(0.07)
        return fish.x.tobytes() + fish.angle.tobytes()
"""


def test_import_compiles_nothing_and_loads_no_heavy_library():
    script = """
        import sys
        from numba.core import event
        with event.install_recorder("numba:run_pass") as compiles:
            import shoal
        heavy = {"arcade", "pyglet", "pydantic", "PIL", "svg"}
        print(len(compiles.buffer), sorted(heavy & set(sys.modules)))
    """
    assert run_python(script) == "0 []"


def test_no_motion_compiles_in_mid_game():
    World()
    script = """
        import pickle, shoal
        from numba.core import event
        from motion_trees import Trees, for_shoal
        shoal.prepare(lambda: print("the cache was not used"))
        with event.install_recorder("numba:run_pass") as compiles:
            for tangents in "exact", "finite":
                world = shoal.World(tangents=tangents)
                world.add_column("fuel")
                for seed in range(60):
                    fish = world.spawn(9)
                    run = fish.do(for_shoal(Trees(seed).motion(), 9, lambda tag: len) | shoal.Shake(1, 3))
                    fish.do(shoal.MoveTo(None, (5, 5), speed=9) + shoal.Sine(1, (9, 0), 2, lane=3))
                    world.step(0.3)
                    run.seek(0.1), run.pause(), fish.clone().follow(fish[0], turn=True), fish.predict(1)
                    world.within(0, 0, 50), world.nearest(0, 0), fish[1].remove()
                world.restore(world.snapshot())
                pickle.loads(pickle.dumps(world)).step(0.1)
        print(len(compiles.buffer))
    """
    assert run_python(script) == "0"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_forked_child_steps_as_its_parent_does():
    script = """
    import hashlib, os
    world, fish = swarm()
    play(world, fish)
    child = os.fork()
    print(hashlib.sha256(play(world, fish)).hexdigest() + " ", end="", flush=True)
    if child == 0:
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    """
    first, second = run_python(SWARM + script).split()
    assert first == second


def _swim(threads, seed):
    world, random = World(threads=threads), np.random.default_rng(seed)
    fish = world.spawn(50_000)
    d = random.uniform(0.2, 1, len(fish))
    fish.do((Circle(d, (50, 0), face=True) + (MoveBy(d, (9, 9)) | Sine(d, (0, 30), 5, face=True))).forever())
    for _ in range(12):
        world.step(0.11)
    return fish.x.tobytes() + fish.y.tobytes() + fish.angle.tobytes()


def test_results_do_not_depend_on_the_thread_count():
    assert _swim(1, 0) == _swim(2, 0) == _swim(5, 0)


def _come_and_go(threads, listens):
    """Crowds large and small, in no order and with repeats, are started and removed between quick steps."""
    world, random, heard, record = World(threads=threads), np.random.default_rng(0), [], []
    if listens:
        world.on_removed(lambda gone: heard.extend(zip(gone.ids, gone.x, gone.y, strict=True)))
    fish = world.spawn(40_000)
    fish[5::900].follow(fish[0])
    for size in [40_000, 300, 70, 9_000, 200, 5, 1_000] * 2:
        some, (d, late) = fish[random.integers(len(fish), size=size)], random.uniform(0.1, 1, (2, size))
        lap = Circle(d, (50, 0), 0.7, face=True)
        some.do(lap + Remove() if size % 3 == 0 else lap.forever(), elapsed=late)
        gone = fish[random.integers(len(fish), size=size // 3)]
        gone.remove()
        assert not gone.alive.any()
        fish = world.group(np.r_[fish.ids, world.spawn(size // 3, x=d[: size // 3], y=d[: size // 3]).ids])
        assert len(world) == fish.alive.sum()
        for _ in range(2):
            world.step(0.05)
        record.append(fish.x.tobytes() + fish.angle.tobytes() + fish.rows.tobytes())
    if listens:
        assert sorted(entity for entity, _, _ in heard) == list(fish.ids[~fish.alive])
    return record, heard


def test_shared_starts_and_removals_do_not_depend_on_the_thread_count_or_on_listeners():
    alone, together = _come_and_go(1, True), _come_and_go(3, True)
    assert alone == together
    assert _come_and_go(3, False)[0] == alone[0]


def test_an_error_in_any_threads_chunk_reaches_the_caller():
    """Each entity's table takes megabytes, and the process is allowed far less than they would all need."""
    script = """
        import resource, numpy as np, psutil, shoal
        world = shoal.World(threads=2)
        fish = world.spawn(12_288)
        fish.do(shoal.Wait(1))
        heavy = shoal.Sine(1, (9, 0), np.linspace(50, 60, 4096), 2000, even=True)
        resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (30 << 20), -1))
        try:
            fish[np.r_[0:96, 8288:12_288]].do(heavy)
        except MemoryError as error:
            print(error)
    """
    assert "could not grow" in run_python(script)


def test_two_worlds_on_two_threads_match_a_serial_run():
    results = {}
    threads = [threading.Thread(target=lambda s=s: results.update({s: _swim(2, s)})) for s in (1, 2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == {seed: _swim(1, seed) for seed in (1, 2)}


def test_an_edited_user_path_is_never_served_from_a_cache(tmp_path):
    """Each process runs two versions of the function, and the second process has another helper."""
    script = """
        import importlib, pathlib, shoal
        for own in "1", "30":
            source = f"from wave_helper import g\\ndef f(u, k=1.0): return {own} * k * g(u), 0.0"
            pathlib.Path("wave_path.py").write_text(source)
            importlib.invalidate_caches()
            f = importlib.reload(importlib.import_module("wave_path")).f
            for parameters in {}, {"k": [1.0, 1.0]}:
                print(round(shoal.sample(shoal.Trace(1, f, **parameters), 1).x.flat[0]))
    """
    for helper in 10, 20:
        (tmp_path / "wave_helper.py").write_text(f"def g(u): return {helper} * u")
        printed = run_python(script, cwd=tmp_path, PYTHONDONTWRITEBYTECODE="1").split()
        assert printed == [str(helper)] * 2 + [str(30 * helper)] * 2
