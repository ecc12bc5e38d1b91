"""Writes reference.md from the public docstrings: `./run python docs/write_reference.py`."""

import inspect
import re
from pathlib import Path
from typing import get_args

import shoal
import shoal.scenes

MADE_BY_SHOAL = [
    *(shoal.Clock, shoal.Ease, shoal.Group, shoal.Motion, shoal.Path, shoal.Run, shoal.Samples, shoal.Snapshot),
    *(shoal.scenes.Cohort, shoal.scenes.Label, shoal.scenes.Scene, shoal.scenes.Species, shoal.scenes.Trail),
]
"""Classes whose constructors are not for games."""
INTERNAL = {"Ease.crossings", "Scene.draw", "Scene.timetables", "Snapshot.apply"}
CONSTANTS = {
    "EASES": "The names of Shoal's own eases, for `Motion.eased`:",
    "EaseName": "For annotations: the names of eases that a type checker accepts, which are",
}
"""What to say of the names that cannot have docstrings."""


def _call(name: str, function) -> str:
    """A signature without its annotations."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return name
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return re.sub(r"<[^>]*>", "...", name + str(inspect.Signature(bare)))


def _members(cls: type) -> list[str]:
    lines = []
    for name, member in vars(cls).items():
        is_call = inspect.isfunction(member) or isinstance(member, classmethod | staticmethod)
        is_public = not name.startswith("_") and f"{cls.__name__}.{name}" not in INTERNAL
        if is_public and (is_call or isinstance(member, property)) and member.__doc__:
            title = _call(name, getattr(cls, name)) if is_call else name
            lines.append(f"- `{title}`: {' '.join(member.__doc__.split())}")
    return lines


def _prose(item) -> str:
    """A docstring, with the entries under headings such as `Args:` as a list."""
    text = re.sub(r"^    (\w+):", r"- `\1`:", inspect.getdoc(item) or "", flags=re.MULTILINE)
    return text.replace("\n        ", "\n  ")


def _section(module, names) -> list[str]:
    parts = ["## " + module.__name__.replace(".motions", "")]
    for name in names:
        item = getattr(module, name)
        if inspect.isclass(item) or inspect.isfunction(item):
            parts += [f"### `{name if item in MADE_BY_SHOAL else _call(name, item)}`", _prose(item)]
            parts.append("\n".join(_members(item)) if inspect.isclass(item) else "")
        elif not inspect.ismodule(item):
            parts += [f"### `{name}`", CONSTANTS[name], ", ".join(f"`{value}`" for value in get_args(item) or item)]
    return [part for part in parts if part]


def reference() -> str:
    """The page."""
    parts = ["# API reference", "Written from the docstrings by `docs/write_reference.py`."]
    parts += _section(shoal, sorted([*shoal.__all__, *shoal._LAZY]))
    parts += _section(shoal.formations, shoal.formations.__all__)
    parts += _section(shoal.scenes, sorted(shoal.scenes.__all__))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("reference.md").write_text(reference(), encoding="utf-8")
