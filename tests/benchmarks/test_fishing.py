"""The fishing game and its NumPy peer are the same game."""

import esper
import fishing
import numpy as np
import pytest


def test_the_same_fish_swim_the_same_way_and_much_the_same_ones_are_caught(own_esper_world):
    game, peer = fishing.both_games(3000)
    (game.world.tagged("fish") - game.world.tagged("schools")).remove()  # the bosses, which the peer lacks
    for _ in range(200):
        esper.process(1 / 60)
        peer.step()
    assert fishing.check_outcomes(game, peer, 0.02)["score"] > 200
    ours, theirs = game.world.tagged("schools"), peer.fish
    gaps = abs(ours.x[::10, None] - theirs.x) + abs(ours.y[::10, None] - theirs.y)
    twins = gaps.argmin(axis=1)
    assert np.quantile(gaps.min(axis=1), 0.99) < 0.05
    assert np.quantile(abs((ours.angle[::10] - theirs.angle[twins] + 180) % 360 - 180), 0.99) < 0.05
    assert np.quantile(abs(ours.alpha[::10] - theirs.alpha[twins]), 0.99) < 0.05
    assert (ours.health[::10] == theirs.health[twins]).mean() == pytest.approx(1, abs=0.01)
