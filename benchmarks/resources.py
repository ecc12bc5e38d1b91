"""Memory, start-up time, and distance from the machine's bandwidth."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter

import numpy as np
from harness import Row, at_most, count, figure, in_new_process, listed, main, race
from peers.tables import table
from worlds import footprint

from shoal.workload import DT, five_curves, populated

FIRST_STEP = "import shoal; w = shoal.World(); w.spawn().do(shoal.Circle(3, (150, 0), face=True)); w.step(1 / 60)"


def memory(options):
    """Resident memory for an entity with one running path and its own parameters."""
    for n in options.each(100_000, 1_000_000):
        yield at_most(count(n), in_new_process(footprint, n)[0], 256, unit=" B")


def startup(options):
    """From starting Python to the end of the first step."""
    with tempfile.TemporaryDirectory() as cache:

        def run():
            start = perf_counter()
            subprocess.run([sys.executable, "-c", FIRST_STEP], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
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
        rate = traffic / times["copy"] / 1e9
        detail = f"{listed(times, n)}; {traffic / n:.0f} B an entity, at {rate:.0f} GB/s in the copy"
        yield Row(count(n), f"{figure(times['Shoal'] / times['copy'])}x", detail=detail)


if __name__ == "__main__":
    main(memory, startup, bandwidth)
