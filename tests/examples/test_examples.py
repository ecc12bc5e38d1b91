import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pygame
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def load(name):
    return runpy.run_path(str(EXAMPLES / name))


def test_the_esper_game_with_its_own_components_and_systems(tmp_path):
    """The walker passes coin k at k seconds. Coins are down at odd seconds and expire at 8."""
    command = [sys.executable, EXAMPLES / "esper_game" / "main.py"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert (result.stdout, result.stderr) == ("collected 4 coins; 0 are left\n", "")


@pytest.mark.rendering
def test_the_net_catches_the_bees_that_touch_it():
    meadow = load("arcade_sprites.py")["Meadow"]()
    meadow.on_update(0.5)
    bee = meadow.bees[0]
    meadow.on_mouse_motion(*bee.position, 0, 0)
    meadow.on_update(0)
    caught = list(meadow.caught)
    assert bee in caught
    assert all(np.hypot(*np.subtract(other.position, bee.position)) < 80 for other in caught)
    meadow.on_mouse_motion(-500, 0, 0, 0)
    meadow.on_update(0.2)
    meadow.on_draw()
    assert bee.alpha == 128
    meadow.on_update(0.2)
    assert (len(meadow.caught), len(meadow.bees), len(meadow.world)) == (
        0,
        100 - len(caught),
        100 - len(caught),
    )


def test_the_bullet_pattern_is_the_same_at_any_frame_rate():
    example = load("pygame_bullets.py")
    smooth, choppy = example["start"](), example["start"]()
    for _ in range(303):
        smooth.step(1 / 60)
    choppy.step(5.05)
    assert len(smooth) == len(choppy) == 1 + 40 * 24
    assert smooth.everyone.x == pytest.approx(choppy.everyone.x, abs=0.01)
    screen = pygame.Surface((640, 640))
    example["draw"](smooth, screen)
    newest = smooth.everyone[-100]
    assert screen.get_at((round(newest.x[0]), round(640 - newest.y[0]))) == pygame.Color("hotpink")


def test_the_bullet_patterns_loop_runs_until_it_is_closed(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    events = iter([[]] * 3 + [[pygame.Event(pygame.QUIT)]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(events))
    load("pygame_bullets.py")["main"]()
    assert pygame.display.get_surface().get_at((320, 320)) == pygame.Color("hotpink")
    pygame.display.quit()


def test_a_late_mirrored_client_agrees_with_the_server():
    server, client, save, history = load("late_join.py")["play"]()
    assert 150 < len(server.world) == len(client.world) < 198
    assert client.picture() == pytest.approx((1280, 720) - server.picture(), abs=0.01)
    assert save.startswith(b"PK")
    assert {key for text in history for key in json.loads(text)} == {"wave", "start", "caught"}


def test_the_bullet_hell_keeps_over_20_000_shots_on_the_screen_and_draws_them():
    example = load("bullet_hell.py")
    game, screen = example["Game"](), pygame.Surface((1280, 800), depth=32)
    game.world.step(16)
    for _ in range(6):
        game.world.step(0.5)
        assert 20_000 < game.draw(screen) < 30_000
    assert not len(game.world.outside(example["SCREEN"]))
    shots = game.world.tagged("shots").outside(560, 180, 760, 360).outside(600, 680, 680, 760)  # the boss and the ship
    drawn = pygame.surfarray.array2d(screen)[shots.x.astype(int), shots.y.astype(int)]
    colors = np.array([screen.map_rgb(pygame.Color(name)) for name in example["COLORS"]])
    assert np.isin(drawn, colors).all() and (drawn == colors[shots.look.astype(int)]).mean() > 0.8


def test_a_shot_that_hits_the_ship_counts_once_and_clears_the_air():
    game = load("bullet_hell.py")["Game"]()
    shots = game.world.spawn(3, x=np.add(game.ship.x, [4, 50, 200]), y=game.ship.y, radius=1.5, tags="shots")
    game.world.step(0.1)
    assert game.hits == 0
    game.ship.x += 1
    game.world.step(0.1)
    assert (game.hits, shots.alive.tolist()) == (1, [False, False, True])
    game.ship.position = shots[2].position
    game.world.step(1)
    assert game.hits == 1


def test_the_bullet_hells_ship_follows_the_mouse_until_escape(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    move, escape = pygame.Event(pygame.MOUSEMOTION, pos=(90, 600)), pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)
    events = iter([[], [move], [escape]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(events))
    load("bullet_hell.py")["main"]()
    assert pygame.display.get_surface().get_at((90, 600)) == pygame.Color("white")
    pygame.quit()
