"""The fishing game's whole simulation in a great sea, against the same game in NumPy with a numba grid."""

import gc
from functools import partial
from time import perf_counter

import esper
import numpy as np
from harness import Row, at_least, main, span
from peers.fishing import SWEEP, NumpyFishing

from shoal import RotateBy
from shoal.fishtank.fishing import cannon
from shoal.fishtank.fishing.game import FISH, STAGE, Game
from shoal.workload import DT

FISH_FOR_EACH_CANNON = 150
STOCKED, ROOM = 1.54, 1.72
"""So many times the fish are let in, to make up for the catch; and each has so many times the tank's room."""
SETTLING, TURN = 1200, 20
"""Frames before any is timed; and frames that each side plays in its turn."""


def both_games(fish):
    """Shoal's game and the peer's, with the same fish and the same cannons. The player's own cannon is idle."""
    stocked, random = round(STOCKED * fish), np.random.default_rng(1)
    sea, count = (
        tuple(np.multiply(STAGE, (ROOM * stocked / FISH) ** 0.5).round().tolist()),
        fish // FISH_FOR_EACH_CANNON,
    )
    places, angles = random.uniform(0.1, 0.9, (count, 2)) * sea, random.uniform(0, 360, count)
    delays = random.uniform(0, cannon.RELOAD, count)
    game = Game(stocked, sea=sea)
    game.take_over()
    cannons = game.world.spawn(count, position=places, angle=angles)
    cannons.do(RotateBy(1, SWEEP).forever())
    cannons.do(cannon.firing(sea, False), stagger=delays)
    return game, NumpyFishing(stocked, sea, places, angles, delays)


def outcome(game):
    return {tag: len(game.world.tagged(tag)) for tag in ("schools", "shots", "coins")} | {"score": game.table.score}


def check_outcomes(game, peer, tolerance):
    """Stop unless the two games have gone much the same way. One grazing shot can tell them apart."""
    ours, theirs = outcome(game), peer.outcome()
    if any(abs(ours[name] - theirs[name]) > tolerance * ours[name] + 3 * (name != "score") for name in ours):
        raise AssertionError(f"the peer has {theirs}, and Shoal {ours}")
    return ours


def _timed(frame):
    began = perf_counter()
    frame()
    return perf_counter() - began


def game(options):
    """A frame of the fishing game, without drawing."""
    for fish in options.each(3_000, 50_000):
        ours, peer = both_games(fish)
        frames = {"Shoal": partial(esper.process, DT), "NumPy": peer.step}
        times = {name: [] for name in frames}
        gc.collect()
        for _ in range((SETTLING + min(round(600 * options.seconds), 1200)) // TURN):
            for name, frame in frames.items():
                times[name] += [_timed(frame) for _ in range(TURN)]
        found = check_outcomes(ours, peer, 0.05 if fish >= 50_000 else 0.3)
        size = f"{found['shots']:,} shots and {found['schools']:,} fish"
        for name, summary, target in ("median", np.median, 3 if fish >= 50_000 else None), ("worst", np.max, None):
            shoal, other = (summary(seconds[SETTLING:]) for seconds in times.values())
            yield at_least(f"{size}, {name} frame", other / shoal, target, f"Shoal {span(shoal)}, NumPy {span(other)}")
        yield Row(f"{size}, score", f"{found['score']:,}", detail=f"NumPy {peer.outcome()['score']:,}")


if __name__ == "__main__":
    main(game)
