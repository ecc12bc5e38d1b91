import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
from PIL import Image
from scene_texts import LAGOON, one_wave

import shoal
from shoal import cli


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        with pytest.raises(SystemExit) as exit:
            cli.main([str(word) for word in words])
        return exit.value.code, *capsys.readouterr()

    return run


def test_version_and_help(run):
    assert run("--version") == (0, f"shoal {version('shoal')}\n", "")
    code, out, _ = run("--help")
    assert code == 0
    assert all(command in out for command in ("tank", "plot", "check"))


@pytest.mark.parametrize(
    ("given", "meant"),
    [([], ["tank"]), (["--fish", "9"], ["tank", "--fish", "9"]), (["plot", "-x"], ["plot", "-x"])],
)
def test_the_tank_is_the_default_command(monkeypatch, given, meant):
    seen = []
    monkeypatch.setattr(cli, "app", lambda words, prog_name: seen.append(words))
    cli.main(given)
    assert seen == [meant]


def test_a_cold_compile_is_announced(run, monkeypatch):
    monkeypatch.setattr(shoal, "prepare", lambda announce: announce())
    assert "compiling" in run("check", LAGOON)[2]


def test_the_command_line_starts_without_heavy_libraries_and_scenes_without_arcade():
    program = (
        "import sys, shoal.cli; print(*{'pydantic', 'PIL', 'svg', 'arcade'} & sys.modules.keys());"
        "import shoal.scenes.plotting; print(*{'arcade', 'pyglet'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == []


def test_check_reports_each_file(run, tmp_path):
    assert run("check", LAGOON)[0] == 0
    (tmp_path / "bad.toml").write_text(one_wave("cuont = 3"))
    (tmp_path / "column.toml").write_text(one_wave("columns.remove = 3"))
    code, out, err = run("check", "bad.toml", "column.toml", LAGOON)
    assert code == 1
    assert "lagoon.toml: ok" in out
    assert "bad.toml: waves[0].cuont: unknown key 'cuont'; did you mean 'count'?" in err
    assert "column.toml: column 'remove'" in err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_wave('every = 1\nsteady = true\nat = ["sqrt(cycle)", 0]'), "when cycle is -"),
        (one_wave('count = 1000\nat = ["1 / (i - 5)", 0]'), "waves[0].at[0]"),
        (one_wave("phase = 1e15\nkeep = true"), "phase put members 1e+15 s into"),
        (one_wave(motion='{ type = "wait", duration = 1e15 }'), "waves[0].motion: a pass lasts 1e+15 s"),
    ],
    ids=["steady", "one member", "phase", "duration"],
)
def test_check_names_what_loading_lets_through(run, tmp_path, text, message):
    (tmp_path / "a.toml").write_text(text)
    code, _, err = run("check", "a.toml")
    assert code == 1
    assert message in err


def ink(file):
    """Where the first trail's yellow is."""
    red, green, blue = np.moveaxis(np.asarray(Image.open(file), dtype=int), 2, 0)
    return (red > 150) & (green > 120) & (red - blue > 70)


def test_plot_draws_a_formula_to_scale_with_y_up(run):
    assert run("plot", "-x", "200*t", "-y", "a*t", "--param", "a=100", "--width", 600, "-o", "a.png")[0] == 0
    rows, columns = np.nonzero(ink("a.png")[40:])
    assert np.ptp(columns) > 450
    assert np.polyfit(columns, -rows, 1)[0] == pytest.approx(0.5, abs=0.02)


def test_plot_draws_a_scene(run):
    assert run("plot", LAGOON)[:2] == (0, "Wrote plot.png\n")
    assert ink("plot.png").sum() > 1000


def test_plot_copes_with_nothing_to_draw(run, tmp_path):
    (tmp_path / "empty.toml").write_text("version = 1")
    assert run("plot", "empty.toml")[0] == 0
    assert run("plot", "-x", "5", "-y", "5")[0] == 0


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["plto"], 2, "No such command"),
        (["plot"], 2, "either a scene"),
        (["plot", "-x", "t"], 2, "either a scene"),
        (["plot", "-x", "t", "-y", "a", "--param", "a=1,5"], 2, "--param"),
        (["plot", "-x", "t", "-y", "sine(t)"], 1, "did you mean 'sin'"),
        (["plot", "-x", "t", "-y", "1/(t-0.5)"], 1, "no finite value at t = 0.5"),
        (["plot", "-x", "t", "-y", "t", "-o", "a.psd"], 2, "extension"),
        (["plot", "-x", "t", "-y", "t", "-o", "no/a.png"], 1, "No such file"),
        (["plot", "gone.toml"], 1, "gone.toml"),
    ],
)
def test_a_mistake_gives_a_message_and_an_exit_code(run, words, code, message):
    result, _, err = run(*words)
    assert result == code
    assert message in err


@pytest.mark.parametrize(
    "text",
    [
        'species."\\u001b[2J\\n".scale = true',
        'species."\\u009b\\u202e" = {}\nwaves = [{ species = "koi", motion = { type = "wait", duration = 1 } }]',
    ],
)
def test_control_codes_in_a_scene_are_spelled_out_in_errors(run, tmp_path, text):
    (tmp_path / "a.toml").write_text(f"version = 1\n{text}")
    code, _, err = run("check", "a.toml")
    assert code == 1 and err.strip().isprintable() and "\\x" in err


@pytest.mark.parametrize(
    "words",
    [
        *(["plot", LAGOON, "--width", 400, "-o", f"a.{kind}"] for kind in ("png", "JPG", "webp", "gif", "pdf")),
        pytest.param(["tank", "--size", "160x90", "--screenshot", "a.png"], marks=pytest.mark.rendering),
        pytest.param(["tank", "--size", "160x90", "--seconds", 0.1, "--record", "a.gif"], marks=pytest.mark.rendering),
    ],
    ids=lambda words: f"{words[0]} {words[-1]}",
)
@pytest.mark.usefixtures("own_esper_world")
def test_a_full_disk_leaves_the_old_picture_whole(run, tmp_path, monkeypatch, words):
    resource = pytest.importorskip("resource")
    monkeypatch.setattr("shoal.fishtank.launch.open_window", lambda size, visible: None)  # the tests' own will do
    assert run(*words)[0] == 0
    old, limits = (tmp_path / words[-1]).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) // 2, limits[1]))
    try:
        code, _, err = run(*words)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert code == 1 and words[-1] in err
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old]
