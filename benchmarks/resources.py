"""Memory, start-up time, distance from the machine's bandwidth, and growth to ten million entities."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter

import numpy as np
from harness import Row, at_most, count, figure, in_new_process, listed, main, race, resident_bytes, span
from peers.tables import table

from shoal.workload import DT, five_curves, populated, time_frames

FIRST_STEP = (
    "import shoal; w = shoal.World(); w.spawn().do(shoal.Circle(3, (150, 0), face=True)); w.step(1 / 60)"
)


def _footprint(n):
    """Resident bytes and seconds a step, for each entity."""
    swarms = five_curves(n)
    populated(five_curves(5)).step(DT)
    before = resident_bytes()
    world = populated(swarms)
    frames = time_frames(partial(world.step, DT), 0.3, least=10)
    return (resident_bytes() - before) / n, float(np.median(frames)) / n


def memory(options):
    """Resident memory for an entity with one running path and its own parameters."""
    for n in options.each(100_000, 1_000_000):
        yield at_most(count(n), in_new_process(_footprint, n)[0], 256, unit=" B")


def startup(options):
    """From starting Python to the end of the first step."""
    with tempfile.TemporaryDirectory() as cache:

        def run():
            start = perf_counter()
            subprocess.run(
                [sys.executable, "-c", FIRST_STEP], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True
            )
            return perf_counter() - start

        yield at_most("cold, compiling the kernels", run(), 20, unit=" s")
        yield at_most("warm", float(np.median([run() for _ in range(3)])), 2, unit=" s")


def bandwidth(options):
    """A step on one thread, against copying the bytes that the work must read and write."""
    for n in options.each(100_000, 1_000_000):
        swarms = five_curves(n)
        traffic = sum(array.nbytes for swarm in swarms for array in table(swarm, np.float32)) + 3 * 4 * n
        source, copy = np.ones((2, traffic // 2), np.uint8)
        frames = {
            "Shoal": partial(populated(swarms, threads=1).step, DT),
            "copy": partial(np.copyto, copy, source),
        }
        times = race(frames, options.seconds)
        detail = f"{listed(times, n)}; {traffic / n:.0f} B an entity, copied at {traffic / times['copy'] / 1e9:.0f} GB/s"
        yield Row(count(n), f"{figure(times['Shoal'] / times['copy'])}x", detail=detail)


def growth(options):
    """Time and memory for each entity as the world grows, against the smallest size."""
    first, *rest = options.each(1_000_000, 3_000_000, 10_000_000)
    size, seconds = in_new_process(_footprint, first)
    for n in rest:
        n_size, n_seconds = in_new_process(_footprint, n)
        yield at_most(
            f"{count(n)}: time", n_seconds / seconds, 1.25, f"{span(n_seconds)}, from {span(seconds)}"
        )
        yield at_most(f"{count(n)}: memory", n_size / size, 1.25, f"{n_size:.0f} B, from {size:.0f} B")


CASES = memory, startup, bandwidth, growth

if __name__ == "__main__":
    main(*CASES)
