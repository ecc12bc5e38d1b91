"""The array peers together, raced against a world."""

from functools import partial

from harness import check_same, pose_of, race

from shoal.bench import machine
from shoal.workload import DT

LONG_STEP = 7.3
"""Longer than any loop, so that a check made after it covers looping too."""


def array_peers(swarms, finite=False):
    """Imported late, so that their thread pools start after any pinning."""
    from peers.with_jax import JaxPeer
    from peers.with_numba import NumbaPeer
    from peers.with_numpy import NumpyPeer

    peers = {"NumPy": NumpyPeer, "JAX": JaxPeer, "serial numba": NumbaPeer}
    if machine()["cores"] > 1:
        peers["numba"] = partial(NumbaPeer, threaded=True)
    return {name: peer(swarms, finite) for name, peer in peers.items()}


def check_steps(group, peers, **tolerances):
    """Step a group's world and the peers alike, and compare them."""
    for dt in LONG_STEP, DT:
        group.world.step(dt)
        for name, peer in peers.items():
            peer.step(dt)
            check_same(name, pose_of(group), peer.pose(), **tolerances)


def race_steps(world, peers, seconds):
    return race({name: partial(mover.step, DT) for name, mover in {"Shoal": world, **peers}.items()}, seconds)
