"""The real command: in a real window with real input, and with no display."""

import json
import subprocess
import sys
import time

import numpy as np
import pytest
import xvfb
from PIL import Image, ImageGrab, ImageSequence

pytestmark = pytest.mark.rendering

WATCHED = """
import json, pathlib
from shoal.cli import main
from shoal.fishtank.fishing.view import FishingView

def draw_and_report(view, draw=FishingView.on_draw):
    draw(view)
    game, table = view.game, view.game.table
    state = {
        "time": game.world.time, "demo": table.is_demo, "firing": table.is_firing, "score": table.score,
        "angle": table.cannon.angle.item(), "sight": table.sight.position[0].tolist(), "swim": game.swim.speed,
        "locked": len(table.reticle), "notice": view.painter.notice, "size": view.window.size,
    }
    pathlib.Path("state.new").write_text(json.dumps(state))
    pathlib.Path("state.new").replace("state.json")

FishingView.on_draw = draw_and_report
main()
"""


def gold_in_the_purse(picture):
    """The share of golden pixels where the purse should be."""
    zoom = picture.width / 1280
    box = np.multiply((40, 662, 64, 686), zoom).round().tolist()
    red, green, blue = np.asarray(picture.convert("RGB").crop(box), int).T
    return ((red > 200) & (green > 140) & (red >= blue + 25)).mean()


@pytest.mark.usefixtures("x11_tools")
def test_playing_with_the_mouse_and_keys(tmp_path):
    def until(condition, patience=60):
        state, deadline = None, time.monotonic() + patience
        while time.monotonic() < deadline and process.poll() is None:
            if (tmp_path / "state.json").exists() and condition(
                state := json.loads((tmp_path / "state.json").read_text())
            ):
                return state
            time.sleep(0.01)
        raise AssertionError(f"gave up at {state}; exit code {process.poll()}")

    command = [sys.executable, "-c", WATCHED, "tank", "fishing", "--size", "640x360"]
    with xvfb.display() as environment, subprocess.Popen(command, env=environment, cwd=tmp_path) as process:
        try:
            until(lambda state: state["demo"] and state["firing"], patience=120)
            window = xvfb.xdotool(environment, "search", "--name", "Shoal").split()[0]
            xvfb.xdotool(environment, "windowmove", window, 0, 0, "windowfocus", window, "key", "F9")
            until(lambda state: "Nothing is saved" in state["notice"])

            xvfb.xdotool(environment, "mousemove", 320, 100, "mousedown", 1, "mousemove", 420, 247)
            aimed = until(lambda state: not state["demo"] and state["firing"] and abs(state["angle"] + 45) < 1)
            assert aimed["sight"] == pytest.approx((840, 226), abs=3)
            xvfb.xdotool(environment, "click", 3)
            until(lambda state: state["locked"])
            xvfb.xdotool(environment, "key", "F5")
            saved = until(lambda state: "Saved" in state["notice"])
            xvfb.xdotool(environment, "mouseup", 1, "key", "f")
            until(lambda state: state["swim"] == 0 and not state["firing"] and state["time"] > saved["time"] + 1)
            xvfb.xdotool(environment, "key", "F9")
            loaded = until(lambda state: "Loaded" in state["notice"])
            assert (loaded["swim"], loaded["firing"]) == (1, False)

            xvfb.xdotool(environment, "windowsize", window, 640, 560, "mousemove", 160, 280)
            until(lambda state: state["size"] == [640, 560])
            xvfb.xdotool(environment, "mousemove", 160, 190)
            until(lambda state: state["sight"] == pytest.approx((320, 540), abs=3))
            assert gold_in_the_purse(ImageGrab.grab((0, 100, 640, 460), xdisplay=environment["DISPLAY"])) > 0.7
            xvfb.xdotool(environment, "key", "Escape")
            assert process.wait(30) == 0
        finally:
            process.kill()


def shoal(folder, *words):
    command = [sys.executable, "-c", "from shoal.cli import main; main()", "tank", "fishing", *words]
    return subprocess.run(command, cwd=folder, env=xvfb.without_display(), capture_output=True, text=True, timeout=240)


def test_it_plays_itself_into_a_recording(tmp_path):
    done = shoal(tmp_path, "--record", "a.gif", "--at", "3", "--seconds", "0.2", "--size", "320x180")
    assert done.returncode == 0, done.stderr
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))]
    assert len(frames) == 5 and frames[0] != frames[-1]
    assert gold_in_the_purse(frames[-1]) > 0.7


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_saves_a_picture_and_says_how_to_play(tmp_path):
    done = shoal(tmp_path, "--size", "320x180")
    assert done.returncode == 0 and "DISPLAY" in done.stdout, done.stderr
    assert gold_in_the_purse(Image.open(tmp_path / "shoal-1.png")) > 0.7


def test_a_start_that_would_take_too_long_to_reach_is_refused(tmp_path):
    done = shoal(tmp_path, "--at", "1e6")
    assert done.returncode == 1 and "--at is at most 3,600" in done.stderr
