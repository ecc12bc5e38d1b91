import sys

import harness
import pytest
import report
from harness import Row, at_most, lead


def duel(options):
    """A duel. With a note."""
    yield lead("close", {"Shoal": 2e-6, "slow": 9e-5, "quick": 7e-6}, 4, options.one(1000))
    yield at_most("small", 0.00123, 0.2)


def sweep(options):
    """A sweep."""
    yield Row("line", "", data={"cells": {"10": "1 / 2", "1k": "3 / 4"}})


@pytest.fixture
def run(monkeypatch, tmp_path):
    for module in harness, report:
        monkeypatch.setattr(module, "RECORDS", tmp_path)

    monkeypatch.setattr(harness, "_others_seconds", lambda: 0.0)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["script.py", *words])
        harness.main(duel, sweep)
        return report.read_records(["script"])

    return run


def test_a_case_is_chosen_by_name_and_judged_against_the_fastest_peer(run, capsys):
    assert run("duel", "--sizes", "100") == []
    printed = " ".join(capsys.readouterr().out.split())
    assert "close ≥ 4x 3.5x MISSED Shoal 20 ns, slow 900 ns, quick 70 ns" in printed
    assert "small ≤ 0.2x 0.00123x met" in printed
    assert "sweep" not in printed


def test_an_unknown_case_lists_the_known(run, capsys):
    with pytest.raises(SystemExit):
        run("dual")
    assert "choose from duel, sweep" in capsys.readouterr().err


def test_a_rerun_replaces_its_own_table_only(run):
    run("--record")
    first, second = map(report.section, run("duel", "--record", "--sizes", "100"))
    assert first.startswith("### A duel\n\nWith a note. `benchmarks/script.py duel`\n")
    assert "| close | ≥ 4x | 3.5x | missed | Shoal 20 ns, slow 900 ns, quick 70 ns |" in first
    assert second.endswith("| Slowest features | 10 | 1k |\n|---|---|---|\n| line | 1 / 2 | 3 / 4 |\n")


def test_a_busy_machine_is_reported(run, monkeypatch, capsys):
    monkeypatch.setattr(harness, "_others_seconds", iter([5.0, 5.5]).__next__)
    (record,) = run("duel", "--record")
    assert "Disturbed" in capsys.readouterr().out
    assert "Disturbed" in report.section(record)


def test_contenders_take_turns():
    calls = []
    harness.race({name: lambda name=name: calls.append(name) for name in "ab"}, 0)
    assert "".join(calls) == "aabb" * harness.ROUNDS
