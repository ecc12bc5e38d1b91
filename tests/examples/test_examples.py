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
