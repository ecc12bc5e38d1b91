"""The whole public API, driven at random against the reference.

SHOAL_LONG=1 plays many more games. With SHOAL_CHECKED=1, as in CI, the world is validated after every command.
"""

import os

import pytest
from stateful import EsperGame, Game

GAMES = 2000 if os.environ.get("SHOAL_LONG") else 80


@pytest.mark.parametrize("seed", range(GAMES))
def test_a_random_game(seed):
    Game(seed).play(60)


@pytest.mark.parametrize("seed", range(GAMES // 2))
def test_a_random_game_under_esper(seed):
    with EsperGame.in_its_own_world():
        EsperGame(seed).play(60)
