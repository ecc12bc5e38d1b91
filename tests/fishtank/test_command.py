import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import xvfb
from PIL import Image, ImageSequence

from shoal.cli import main
from shoal.fishtank import launch
from shoal.fishtank.catalog import SceneFile
from shoal.fishtank.tank import Tank

pytestmark = pytest.mark.usefixtures("own_esper_world")

NO_ARCADE = "import sys; sys.modules['arcade'] = sys.modules['pyglet'] = None; "
SMALL = "--size", "320x180"


def shoal(folder, *words, environment=None, before=""):
    command = [sys.executable, "-c", before + "from shoal.cli import main; main()", *words]
    environment = environment or xvfb.without_display()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=240)
    assert "Traceback" not in done.stderr, done.stderr
    return done


def pixels(path):
    return np.asarray(Image.open(path).convert("RGB"), int)


def reef(**options):
    from shoal.fishtank.offscreen import Offscreen

    return np.asarray(Offscreen(Tank(SceneFile("reef"), **options), (320, 180)).frame(), int)


def assert_ran_without_a_window(done, picture, remedy):
    assert done.returncode == 0, done.stderr
    speed, saved, advice = done.stdout.splitlines()
    assert re.fullmatch(r"Reef: \d+ frames of [\d,]+ fish at [\d.]+ ms a frame, [\d,.]+ million .*", speed)
    assert picture.name in saved
    assert advice.startswith("For the window") and remedy in advice
    red, _, blue = pixels(picture).transpose(2, 0, 1)
    assert (red > blue + 80).sum() > 50, "there are no orange or yellow fish"
    assert (blue > red).mean() > 0.7, "there is no water"


@pytest.mark.rendering
@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_bare_command_with_no_display_reports_and_overwrites_nothing(tmp_path):
    (tmp_path / "shoal-1.png").write_text("mine")
    assert_ran_without_a_window(shoal(tmp_path), tmp_path / "shoal-2.png", "DISPLAY")
    assert (tmp_path / "shoal-1.png").read_text() == "mine"


@pytest.mark.rendering
def test_a_scene_with_no_species_is_an_empty_tank(tmp_path):
    (tmp_path / "a.toml").write_text("version = 1")
    done = shoal(tmp_path, "tank", "a.toml", "--screenshot", "a.png", *SMALL)
    assert (done.returncode, done.stdout) == (0, "Saved a.png.\n"), done.stderr


def test_without_arcade(tmp_path):
    assert_ran_without_a_window(shoal(tmp_path, before=NO_ARCADE), tmp_path / "shoal-1.png", "tank extra")
    refused = shoal(tmp_path, "--record", "a.gif", before=NO_ARCADE)
    assert refused.returncode == 1 and "tank extra" in refused.stderr
    assert not (tmp_path / "a.gif").exists()


@pytest.mark.rendering
@pytest.mark.usefixtures("x11_tools")
def test_on_a_display_without_opengl(tmp_path):
    with xvfb.display("-extension", "GLX") as environment:
        done = shoal(tmp_path, environment=environment)
    assert_ran_without_a_window(done, tmp_path / "shoal-1.png", "OpenGL 3.3")


@pytest.mark.rendering
def test_screenshot_repeats_for_one_seed(tmp_path):
    done = shoal(tmp_path, "tank", "--at", "12.5", "--seed", "7", "--screenshot", "a.png", *SMALL)
    assert (done.returncode, done.stdout) == (0, "Saved a.png.\n")
    assert np.array_equal(pixels(tmp_path / "a.png"), reef(at=12.5, seed=7))
    assert (pixels(tmp_path / "a.png") != reef(at=12.5, seed=8)).any(axis=2).mean() > 0.05


@pytest.mark.rendering
def test_recording_plays_in_real_time(tmp_path):
    done = shoal(tmp_path, "tank", "--record", "reef.gif", "--seconds", "0.4", *SMALL)
    assert done.returncode == 0
    assert "Recording" in done.stderr and "100%" in done.stderr
    with Image.open(tmp_path / "reef.gif") as gif:
        frames = [(np.asarray(f.convert("RGB"), int), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    assert [duration for _, duration in frames] == [40] * 10
    end = reef(at=0.36)
    first, last = (abs(frames[i][0] - end).mean() for i in (0, -1))
    assert last < 8 and last < first


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        ("galery", 1, "did you mean 'gallery'"),
        ("missing.toml", 1, "missing.toml"),
        ("--fish 0", 2, "--fish"),
        ("--fish 1000000000", 2, "--fish"),
        ("--at nan", 2, "--at"),
        ("--at -1", 2, "--at"),
        ("--size big", 2, "WIDTHxHEIGHT"),
        ("--size 99999x10", 2, "WIDTHxHEIGHT"),
        ("--screenshot a.gif", 2, ".png"),
        ("--screenshot nowhere/a.png", 2, "nowhere"),
        ("--record a.mp4", 2, ".gif"),
        ("--record a.gif --seconds 9999", 2, "--seconds"),
        ("--record a.gif --screenshot a.png", 2, "both"),
    ],
)
def test_mistakes_are_explained(words, code, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as ended:
        main(["tank", *words.split()])
    assert ended.value.code == code
    assert message in re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_a_title_is_shown_as_text_on_any_console(tmp_path):
    (tmp_path / "a.toml").write_text('version = 1\ntitle = "\\u001b[2J\\u9b5a"')
    environment = xvfb.without_display() | {"PYTHONIOENCODING": "cp1252"}
    done = shoal(tmp_path, "tank", "a.toml", *SMALL, environment=environment, before=NO_ARCADE)
    assert done.returncode == 0 and done.stdout.startswith(r"\x1b[2J\u9b5a: ")


@pytest.mark.parametrize(("system", "advice"), [("linux", "libgl1"), ("win32", "driver"), ("darwin", "Mac's")])
def test_advice_on_opengl_fits_the_system(monkeypatch, system, advice):
    monkeypatch.setitem(sys.modules, "arcade", SimpleNamespace(Window=None))
    monkeypatch.setattr(launch, "sys", SimpleNamespace(platform=system))
    with pytest.raises(launch.NoGraphicsError, match=advice) as refusal:
        launch.open_window((9, 9), visible=True)
    assert ("Debian" in str(refusal.value)) == (system == "linux")
