"""The five-curve mix against NumPy, JAX and plain numba."""

from harness import count, lead, main
from peers.arrays import array_peers, check_steps, race_steps

from shoal.workload import five_curves, populated

SIZES = 1000, 10_000, 100_000, 1_000_000


def _against_arrays(options, tangents, target):
    for n in options.each(*SIZES):
        swarms = five_curves(n)
        world, peers = populated(swarms, tangents=tangents), array_peers(swarms, tangents == "finite")
        check_steps(world.everyone, peers)
        yield lead(f"{count(n)}, against the fastest peer", race_steps(world, peers, options.seconds), target, n)


def mix(options):
    """Five curves, exact tangents."""
    return _against_arrays(options, "exact", 5)


def finite(options):
    """Five curves, finite-difference tangents on both sides."""
    return _against_arrays(options, "finite", 4)


if __name__ == "__main__":
    main(mix, finite)
