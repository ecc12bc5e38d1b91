"""Every Python block in the manual runs, its links lead somewhere, and its reference is current."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import shoal.scenes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "benchmarks/README.md", *sorted((ROOT / "docs").glob("*.md"))]


def code_of(page):
    return "\n".join(re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE))


def with_marks(page):
    return pytest.param(page, id=page.name, marks=[pytest.mark.rendering] * ("arcade.Window" in code_of(page)))


@pytest.mark.parametrize("page", [with_marks(page) for page in PAGES if code_of(page)])
def test_code_runs(page, tmp_path):
    (tmp_path / "page.py").write_text(code_of(page), encoding="utf-8")
    result = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert "Traceback" not in result.stderr


def test_the_tutorial_can_be_played(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    game = {"__name__": "reef"}
    exec(code_of(ROOT / "docs/tutorial.md"), game)
    pygame, world = game["pygame"], game["world"]
    inputs = [pygame.MOUSEBUTTONDOWN, pygame.QUIT]  # one after each frame
    monkeypatch.setattr(pygame.display, "flip", lambda: pygame.event.post(pygame.event.Event(inputs.pop(0))))
    game["play"]()
    pygame.display.quit()
    assert not inputs and len(world.tagged("shots")) == 3


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!\w+://)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_reference_has_every_public_name():
    reference = runpy.run_path(str(ROOT / "docs/write_reference.py"))["reference"]()
    headings = re.findall(r"^##+ (?:`|shoal\.)(\w+)", reference, re.MULTILINE)
    assert {*shoal.__all__, *shoal._LAZY, *shoal.formations.__all__, *shoal.scenes.__all__} <= set(headings)


def test_reference_is_current():
    reference = runpy.run_path(str(ROOT / "docs/write_reference.py"))["reference"]
    assert (ROOT / "docs/reference.md").read_text(encoding="utf-8") == reference()
