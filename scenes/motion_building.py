"""Building Shoal's motions from a scene's motion trees."""

from pathlib import Path
from typing import Any

import numpy as np

from shoal import motions
from shoal.motions import Motion
from shoal.motions.svg.reading import Pieces, read_path_data, read_svg_file
from shoal.motions.values.eases import as_ease
from shoal.motions.values.spelling import quoted, unknown_name
from shoal.scenes.errors import blame, mistake
from shoal.scenes.motion_schema import Combination, MotionTable, MotionTree, PathTable
from shoal.scenes.random_streams import RandomStream

MAX_MOTIONS = 20_000
MAX_DEPTH = 32

_CHARACTERS_PER_MOTION = 200
_PIECES_PER_MOTION = 10
_MOTIONS_PER_FORMULA = 100
_NUMBERS_PER_PIECE = 50


class MotionBuilder:
    """Builds one scene's motions. Each tree must first be surveyed.

    Attributes:
        files: The SVG files that the surveyed trees use.
        tweened: The columns that they tween.
    """

    def __init__(self, named: dict[str, MotionTree], folder: Path) -> None:
        self.files: dict[Path, None] = {}
        self.tweened: dict[str, None] = {}
        self._named = named
        self._folder = folder
        self._size = 0
        self._drawings: dict[tuple[str | None, ...], Pieces] = {}
        self._constants: dict[tuple[str, bool], Motion] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Built motions are left behind, since a registered path's function may not pickle."""
        return vars(self) | {"_constants": {}}

    def survey(self, tree: MotionTree, key: str, within: tuple[str, ...] = (), depth: int = 0) -> None:
        """Check a tree's names and its size with them expanded, and read its drawings."""
        if depth > MAX_DEPTH:
            raise mistake(key, f"motions are nested more than {MAX_DEPTH} deep")
        if isinstance(tree, str):
            if tree not in self._named:
                raise mistake(key, unknown_name("entry of [motions]", tree, self._named))
            if tree in within:
                raise mistake(key, f"the motion {quoted(tree)} contains itself")
            self.survey(self._named[tree], _named_key(key, tree), (*within, tree), depth + 1)
        elif isinstance(tree, list | Combination):
            self.weigh("", key)
            for part, part_key in _parts(tree, key):
                self.survey(part, part_key, within, depth + 1)
        else:
            self._survey_leaf(tree, key)

    def weigh(self, content: object, key: str, extra: int = 0) -> None:
        """Count something that every pass will draw towards `MAX_MOTIONS`, by its length."""
        self._size += 1 + len(str(content)) // _CHARACTERS_PER_MOTION + extra
        if self._size > MAX_MOTIONS:
            raise mistake(key, f"with names expanded, the scene is larger than {MAX_MOTIONS:,} motions")

    def build(self, tree: MotionTree, stream: RandomStream, key: str, outline: bool = False) -> Motion:
        """The motion for the members that `stream` draws. An `outline` plays loops once and removes nothing."""
        full_key = f"{stream.key}.{key}"
        if (full_key, outline) in self._constants:
            return self._constants[full_key, outline]
        if isinstance(tree, str):
            return self.build(self._named[tree], stream, _named_key(key, tree), outline)
        varying = stream.varying
        motion: Motion
        with blame(full_key):
            if isinstance(tree, list | Combination):
                parts = [self.build(part, stream, part_key, outline) for part, part_key in _parts(tree, key)]
                together = isinstance(tree, Combination) and tree.type == "parallel"
                motion = motions.Parallel(*parts) if together else motions.Sequence(*parts)
            elif outline and tree.type == "remove":
                motion = motions.Wait(0)
            else:
                arguments = stream.evaluate(tree.arguments(), key)
                stream.varying += _own_pieces(tree.type, arguments) * _NUMBERS_PER_PIECE
                motion = self._leaf(tree, arguments)
        if not isinstance(tree, list):
            motion = _modified(motion, tree, stream, key, outline)
        if stream.varying == varying:
            self._constants[full_key, outline] = motion
        return motion

    def _survey_leaf(self, leaf: MotionTable, key: str) -> None:
        arguments = leaf.arguments()
        if leaf.type == "tween":
            self.tweened[arguments["column"]] = None
        self.weigh((arguments, leaf.faster), key, extra=_MOTIONS_PER_FORMULA * (leaf.type == "formula"))
        if leaf.type == "svg":
            with blame(f"{key}.{'file' if 'file' in arguments else 'data'}"):
                pieces = self._drawing(arguments)
            self.weigh("", key, extra=len(pieces) // _PIECES_PER_MOTION)

    def _drawing(self, arguments: dict[str, Any]) -> Pieces:
        """Take an svg motion's source out of its arguments, and read it if that has not been done."""
        data, name, id = source = tuple(arguments.pop(key, None) for key in ("data", "file", "id"))
        if source not in self._drawings:
            if data is not None:
                self._drawings[source] = read_path_data(data)
            else:
                file = self._folder / name.replace("\\", "/")
                self.files[file] = None
                if not file.is_file():
                    raise ValueError(f"there is no file {str(file)!r}")
                self._drawings[source] = read_svg_file(file, id)
        return self._drawings[source]

    def _leaf(self, leaf: MotionTable, arguments: dict[str, Any]) -> Motion:
        timed = isinstance(leaf, PathTable) or "duration" in arguments
        leading = [arguments.pop("duration", None)] if timed else []
        params = arguments.pop("params", {})
        if clash := sorted(params.keys() & {*type(leaf).model_fields, "d", "t", "self"}):
            raise ValueError(f"a parameter cannot be called {clash[0]!r}")
        if leaf.type == "svg":
            pieces = self._drawing(arguments)
            return motions.Svg.from_pieces(leading[0], pieces, **arguments)
        if leaf.type == "path":
            return motions.named_path(arguments.pop("name"), *leading, **arguments, **params)
        if leaf.type == "bezier":
            leading += arguments.pop("points")
        built: Motion = getattr(motions, leaf.type.title().replace("_", ""))(*leading, **arguments, **params)
        return built


def _own_pieces(kind: str, arguments: dict[str, Any]) -> int:
    """About how many curve pieces each member stores. One point that varies gives each a whole table."""
    points = arguments.get("points", [])
    if not any(isinstance(value, np.ndarray) for value in (*points, arguments.get("tension"), arguments.get("alpha"))):
        return 0
    return (len(points) - 1) // 3 if kind == "bezier" else len(points)


def _modified(motion: Motion, table: MotionTable, stream: RandomStream, key: str, outline: bool) -> Motion:
    def at(modifier: str) -> Any:
        return blame(f"{stream.key}.{key}.{modifier}")

    if table.ease is not None:
        with at("ease"):
            ease = as_ease(table.ease) if isinstance(table.ease, str) else motions.cubic_bezier(*table.ease)
            motion = motion.eased(ease)
    if table.reversed:
        with at("reversed"):
            motion = motion.reversed()
    if table.yoyo:
        with at("yoyo"):
            motion = motion.yoyo()
    if table.faster is not None:
        with at("faster"):
            motion = motion.faster(stream.evaluate(table.faster, f"{key}.faster"))
    if table.mapped is not None:
        with at("mapped"):
            motion = motion.mapped(table.mapped)
    with at("repeat"):
        if isinstance(table.repeat, int):
            return motion * table.repeat
        return motion.forever() if table.repeat and not outline else motion


def _parts(tree: list[MotionTree] | Combination, key: str) -> list[tuple[MotionTree, str]]:
    parts, key = (tree, key) if isinstance(tree, list) else (tree.of, f"{key}.of")
    return [(part, f"{key}[{k}]") for k, part in enumerate(parts)]


def _named_key(key: str, name: str) -> str:
    return f"{key} > motions.{name}"
