"""What a type checker accepts and flags in a game's code."""

import subprocess
import sys

import shoal

GAME = """
import numpy as np
import pygame
from pyglet.math import Vec2
from shoal import *

world = World()
fish = world.spawn(2, x=np.zeros(2), y=[1, 2.5], color="#ff8800", scale=pygame.Vector2(2, 3))
fish.color = pygame.Color("red")
fish.x += 1
m = MoveTo(1, pygame.Vector2(3, 4))
m += FadeOut(1)
m |= TintTo(np.float32(1), (255, 0, 0, 255)) + ScaleTo(1, Vec2(2, 3)) + MoveBy([1, 2], (fish.x, 0))
m *= 2
fish.do(Spline(1, [pygame.Vector2(3, 4), (5, 6)], alpha=0.5).eased("quad_out").eased("ease-out").eased(EASES[3]))
world.within(fish[0].x, fish[0].y, 5).outside(pygame.FRect(0, 0, 9, 9)).outside(0, 0, 9, 9)
class Fish(Prefab):
    motion = m
class Eel(Prefab):
    @classmethod
    def motion(cls, group: Group) -> Motion:
        return MoveBy(1, (group.x, 0))
Transform(color=pygame.Color("red"), scale=Vec2(2, 3)).position = pygame.Vector2(3, 4)
m.eased("quad_ot")  # flagged
FadeOut("1")  # flagged
MoveBy(1, 5)  # flagged
MoveBy(1, ("1", "2"))  # flagged
m += 5  # flagged
"""


def test_mypy_flags_the_mistakes_and_nothing_else(tmp_path, pytestconfig):
    (tmp_path / "game.py").write_text(GAME)
    # The project's settings keep mypy out of numba, and its cache makes this quick.
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", "--no-error-summary", tmp_path / "game.py"]
    report = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    flagged = {int(line.split("game.py:")[1].split(":")[0]) for line in report.stdout.splitlines() if "error:" in line}
    expected = {number for number, line in enumerate(GAME.splitlines(), 1) if line.endswith("# flagged")}
    assert flagged == expected, report.stdout + report.stderr


def test_every_motion_is_a_public_name():
    assert set(shoal.motions.__all__) <= set(shoal.__all__)
