"""The real command in a real window, driven by real mouse and key events."""

import json
import re
import subprocess
import sys
import time

import numpy as np
import pytest
import xvfb
from PIL import Image, ImageGrab

pytestmark = [pytest.mark.rendering, pytest.mark.usefixtures("x11_tools")]

WATCHED_TANK = xvfb.__file__.replace("xvfb.py", "watched_tank.py")
POND = """
version = 1
title = "Pond"
size = [640, 360]
[species.tang]
[species.sardine]

[[waves]]
species = "tang"
at = [160, 270]
scale = 2
motion = { type = "move_by", duration = 1000, by = [1, 0] }

[[waves]]
species = "sardine"
count = 20
at = [480, 90]
motion = { type = "circle", duration = 2, center = [10, 0], face = true, repeat = "forever" }
"""


class Player:
    """Someone at the keyboard, looking at the screen."""

    def __init__(self, environment, folder, process):
        self.environment, self.folder, self.process = environment, folder, process
        self.until(lambda state: state["frame"] > 2, patience=120)
        self.window = self.xdotool("search", "--name", "Shoal").split()[0]
        self.xdotool("windowmove", self.window, 0, 0, "mousemove", 320, 180, "windowfocus", self.window)

    def xdotool(self, *words):
        return xvfb.xdotool(self.environment, *words)

    def until(self, condition, patience=30):
        state, deadline = None, time.monotonic() + patience
        while time.monotonic() < deadline and self.process.poll() is None:
            if (self.folder / "state.json").exists():
                state = json.loads((self.folder / "state.json").read_text())
                if condition(state):
                    return state
            time.sleep(0.01)
        raise AssertionError(f"gave up at {state}; exit code {self.process.poll()}")

    def later(self, frames=4):
        now = self.until(bool)["frame"]
        return self.until(lambda state: state["frame"] >= now + frames)

    def press(self, *keys):
        self.xdotool("key", *keys)
        return self.later()

    def click(self, x, y):
        self.xdotool("mousemove", x, y, "click", 1)

    def screen(self):
        size = self.later()["size"]
        return np.asarray(ImageGrab.grab((0, 0, *size), xdisplay=self.environment["DISPLAY"]), int)


def yellow_patch(pixels):
    """The centre and area of the tang, which the HUD's corner does not hold."""
    red, green, blue = pixels[:-70].transpose(2, 0, 1)
    y, x = np.nonzero((red > 220) & (green > 160) & (blue < 90))
    return (np.median(x), np.median(y)), len(x)


@pytest.fixture
def player(tmp_path):
    (tmp_path / "pond.toml").write_text(POND)
    command = [sys.executable, WATCHED_TANK, "tank", "pond.toml", "--size", "640x360"]
    with xvfb.display() as environment, subprocess.Popen(command, env=environment, cwd=tmp_path) as process:
        try:
            yield Player(environment, tmp_path, process)
        finally:
            process.kill()


def test_time_keys_net_and_population(player):
    figures = r"21 fish +\d+ fps +simulation \d+\.\d+ ms +drawing \d+\.\d+ ms"
    player.until(lambda state: re.fullmatch(figures, state["figures"]))

    paused = player.press("space")
    assert "paused" in paused["status"]
    assert player.later()["x"] == paused["x"]
    ahead = player.press("Right", "Right", "Right")
    assert ahead["time"] == pytest.approx(paused["time"] + 3)
    back = player.press("Left")
    assert back["time"] == pytest.approx(paused["time"] + 2)
    assert sorted(back["x"]) == pytest.approx(sorted(paused["x"]), abs=0.01)  # one lap of the circle later

    assert player.press("Up")["fish"] == 42
    assert player.press("Down")["fish"] == 21

    player.press("space", "plus", "equal", "plus")
    began, fast = time.monotonic(), player.later()
    assert "8x speed" in fast["status"]
    assert player.later(20)["time"] - fast["time"] > 2 * (time.monotonic() - began)
    assert player.press("minus", "minus", "minus", "minus")["speed"] == 0.5

    frozen = player.press("f")
    assert "frozen" in frozen["status"]
    assert player.later()["x"] == frozen["x"]
    player.click(490, 270)
    player.until(lambda state: "20 caught" in state["status"] and max(state["flash"]) > 0)
    player.until(lambda state: state["fish"] == 1)
    assert player.press("f")["time"] > frozen["time"]

    player.xdotool("key", "Escape")
    assert player.process.wait(30) == 0


def test_what_the_view_keys_and_resizing_show(player):
    player.press("space")
    plain = player.screen()
    centre, area = yellow_patch(plain)
    assert centre == pytest.approx((160, 90), abs=8)

    for key in "hp":
        player.press(key)
        assert (player.screen() != plain)[:-70].any(axis=2).sum() > 40
        player.press(key)
        assert (player.screen() == plain)[:-70].all()

    player.press("s")
    assert (np.asarray(Image.open(player.folder / "shoal-1.png")) == plain)[:-70].all()
    player.press("s")
    assert (player.folder / "shoal-2.png").exists()

    player.press("o")
    assert yellow_patch(player.screen())[0] == pytest.approx((480, 270), abs=8)
    player.xdotool("mousemove", 100, 60)
    player.until(lambda state: np.allclose(state["pointer"], [(540, 60)], atol=1.5))

    player.xdotool("windowsize", player.window, 960, 630)
    player.until(lambda state: state["size"] == [960, 630])
    large = player.screen()
    centre, larger_area = yellow_patch(large)
    assert centre == pytest.approx((480 + 160 * 1.75, 315 + 90 * 1.75), abs=14)
    assert larger_area / area == pytest.approx(1.75**2, rel=0.2)
    assert large.sum(axis=2).min() > 0
    player.click(*map(int, centre))
    player.until(lambda state: "1 caught" in state["status"])

    assert [player.press("n")["title"] for _ in range(5)] == ["Reef", "Gallery", "Stress", "Flock", "Pond"]


def test_saving_reloads_and_a_bad_edit_keeps_the_old_scene(player):
    scene = player.folder / "pond.toml"
    before = player.later()["time"]
    scene.write_text(POND.replace("count = 20", "count = 30"))
    assert player.until(lambda state: state["fish"] == 31)["time"] >= before

    scene.write_text(POND.replace("count = 20", "cuont = 40"))
    broken = player.until(lambda state: "cuont" in state["error"])
    assert "pond.toml" in broken["error"]
    assert broken["fish"] == 31
    assert player.later()["time"] > broken["time"]
    red, green, _ = player.screen()[14, 320]
    assert red > 2 * green

    scene.unlink()
    player.until(lambda state: "cuont" not in state["error"] and state["fish"] == 31)
    scene.write_text(POND)
    player.until(lambda state: state["fish"] == 21 and not state["error"])
