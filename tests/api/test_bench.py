import json

import numpy as np
import pytest
from typer.testing import CliRunner

from shoal import bench, cli
from shoal.workload import five_curves, populated, time_frames


def run(*words):
    return CliRunner().invoke(cli.app, ["bench", "--seconds", "0.001", *words])


@pytest.mark.parametrize("n", [1, 4, 5, 1003])
def test_the_mix_is_even_and_all_of_it_moves(n):
    sizes = [len(swarm) for swarm in five_curves(n)]
    assert sum(sizes) == n
    assert max(sizes) - min(sizes) <= 1
    fish = populated(five_curves(n)).everyone
    fish.world.step(100.0)
    before = fish.x + 1j * fish.y
    fish.world.step(0.1)
    assert (fish.x + 1j * fish.y != before).all()


def test_every_timed_frame_is_one_call():
    calls = []
    assert len(time_frames(lambda: calls.append(1), 0, least=7)) == len(calls) == 7


def test_the_figures_follow_from_the_frame_times(monkeypatch):
    monkeypatch.setattr(bench, "time_frames", lambda *_, **__: np.array([0.002] * 98 + [0.05] * 3))
    result = json.loads(run("--sizes", "500", "--json").stdout)["results"]
    expected = {"median_ms": 2, "p99_ms": 50, "ns_per_entity": 4000, "entities_per_second": 250_000}
    assert result == [pytest.approx({"entities": 500, "frames": 101, **expected})]
    assert "500 2.000 ms 50.000 ms 4000.0 ns 0.2 M" in " ".join(run("--sizes", "500").stdout.split())


def test_contacts_and_flocking_are_reported_up_to_a_size(monkeypatch):
    monkeypatch.setattr(bench, "MOST_CROWDED", 300)
    report = json.loads(run("--sizes", "1,300,301", "--json").stdout)
    for key in "contacts", "flocking":
        assert [result["entities"] for result in report[key]] == [1, 300]
    assert "Flocking" in run("--sizes", "300").stdout


def test_options_reach_the_world_and_the_json(monkeypatch):
    seen = []
    monkeypatch.setattr(bench, "populated", lambda swarms, **o: seen.append(o) or populated(swarms, **o))
    report = json.loads(run("--sizes", "7, 1.1k,0.002M", "--threads", "1", "--tangents", "finite", "--json").stdout)
    assert [result["entities"] for result in report["results"]] == [7, 1100, 2000]
    assert seen == 3 * [{"threads": 1, "tangents": "finite"}]
    assert seen[0].items() <= report["setup"].items()


@pytest.mark.parametrize("sizes", ["", "0", "-5", "many", "2.5", "nan", "inf", "21M", "10,", "10,000", "1,050"])
def test_a_bad_size_is_refused(sizes):
    result = run("--sizes", sizes)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--sizes" in result.stderr


@pytest.mark.parametrize("seconds", ["0", "-1", "nan", "1e9"])
def test_a_bad_duration_is_refused(seconds):
    result = run("--seconds", seconds)
    assert result.exit_code == 2
    assert "--seconds" in result.stderr
