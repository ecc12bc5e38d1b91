"""The whole public API, driven at random against the reference. SHOAL_LONG=1 plays many more games."""

import os

import pytest
from playing import run_python
from stateful import EsperGame, Game

GAMES = 2000 if os.environ.get("SHOAL_LONG") else 80


@pytest.mark.parametrize("seed", range(GAMES))
def test_a_random_game(seed):
    Game(seed).play(60)


@pytest.mark.parametrize("seed", range(GAMES // 2))
def test_a_random_game_under_esper(seed):
    with EsperGame.in_its_own_world():
        EsperGame(seed).play(60)


def test_random_games_with_bounds_checks_on():
    script = f"""
        from stateful import Game
        for seed in range(10_000, 10_000 + {GAMES // 4}):
            Game(seed).play(60)
        print("in bounds")
    """
    assert run_python(script, timeout=900, SHOAL_CHECKED="1") == "in bounds"
