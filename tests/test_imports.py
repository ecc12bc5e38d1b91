"""Imports run one way: down the table of folders in the architecture page, and never in a circle."""

import ast
import graphlib
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

import shoal

ROOT = Path(__file__).parents[1]
FOLDERS = re.findall(r"^\| `(\w+)/` \|", (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), re.MULTILINE)
HIGHEST_WITHOUT = {"arcade": "components", "pyglet": "components", "esper": "ecs"}

SOURCES = {
    re.sub(r"\.(api|__init__|py)\b", "", ".".join(["shoal", *file.relative_to(ROOT).parts])): file
    for folder in FOLDERS
    for file in (ROOT / folder).rglob("*.py")
}


def folder_of(module):
    return SOURCES[module].relative_to(ROOT).parts[0]


def imports(nodes):
    """Pairs of a module and a name taken from it, which is None if the module itself is imported."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                whole = f"{node.module}.{alias.name}"
                yield (whole, None) if whole in SOURCES else (node.module, alias.name)


def tree(module):
    return ast.parse(SOURCES[module].read_text(encoding="utf-8"))


def imported_by(folder):
    return [(m, *pair) for m in SOURCES if folder_of(m) == folder for pair in imports(ast.walk(tree(m)))]


def test_the_table_lists_every_folder():
    assert sorted(FOLDERS) == sorted(file.parent.name for file in ROOT.glob("*/__init__.py"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_imports_run_down_the_table(folder):
    rank = FOLDERS.index(folder)
    for module, target, _ in imported_by(folder):
        if target in SOURCES and folder != "fishtank":
            assert FOLDERS.index(folder_of(target)) >= rank, f"{module} imports {target}"
        elif highest := HIGHEST_WITHOUT.get(target.partition(".")[0]):
            assert rank < FOLDERS.index(highest), f"{module} imports {target}"


def part_of(module):
    """The subpackage or file of its folder that a module is in. All stages' records are one part, below the stages."""
    return "records" if module.endswith((".records", ".heap")) else ".".join(module.split(".")[:3])


@pytest.mark.parametrize("folder", ["kernels", "motions", "systems"])
def test_imports_between_subpackages_run_one_way(folder):
    needs = defaultdict(set)
    for module, target, _ in imported_by(folder):
        if target in SOURCES and folder_of(target) == folder and part_of(target) != part_of(module):
            needs[part_of(module)].add(part_of(target))
    assert needs and set(graphlib.TopologicalSorter(needs).static_order()) >= needs.keys()


def test_the_tank_imports_only_public_names():
    for module, target, name in imported_by("fishtank"):
        is_plumbing = name == "save_picture"
        if target in SOURCES and folder_of(target) != "fishtank" and not is_plumbing:
            assert target in ("shoal", "shoal.scenes"), module
            assert name in {*import_module(target).__all__, *shoal._LAZY}, module


def test_no_modules_import_each_other_as_they_load():
    needs = {module: {target for target, _ in imports(tree(module).body)} for module in SOURCES}
    assert set(graphlib.TopologicalSorter(needs).static_order()) >= SOURCES.keys()
