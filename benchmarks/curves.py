"""The five-curve mix against NumPy, JAX and plain numba."""

from harness import count, lead, main
from peers.arrays import array_peers, check_steps, race_steps

from shoal.workload import five_curves, populated

SIZES = 1000, 10_000, 100_000, 1_000_000
TARGET = 10


def _against_arrays(options, tangents):
    for n in options.each(*SIZES):
        swarms = five_curves(n)
        world, peers = populated(swarms, tangents=tangents), array_peers(swarms, tangents == "finite")
        check_steps(world.everyone, peers)
        times = race_steps(world, peers, options.seconds)
        yield lead(f"{count(n)}, against the fastest peer", times, TARGET if n >= 10_000 else None, n)


def mix(options):
    """Five curves, exact tangents."""
    return _against_arrays(options, "exact")


def finite(options):
    """Five curves, finite-difference tangents on both sides."""
    return _against_arrays(options, "finite")


if __name__ == "__main__":
    main(mix, finite)
