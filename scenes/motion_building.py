"""Building Shoal's motions from a scene's motion trees."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shoal import motions
from shoal.motions import Motion
from shoal.motions.svg.reading import Pieces, read_path_data, read_svg_file
from shoal.motions.values.eases import as_ease
from shoal.motions.values.spelling import quoted, unknown_name
from shoal.scenes.columns import SIZES, Entities, own_column, with_sizes
from shoal.scenes.errors import blame, mistake
from shoal.scenes.motion_schema import (
    MAX_PERIOD,
    Combination,
    Condition,
    MotionTable,
    MotionTree,
    PathTable,
    TagName,
    Volley,
)
from shoal.scenes.random_streams import Numbers, RandomStream
from shoal.scenes.schema import SceneFile

MAX_MOTIONS = 20_000
MAX_DEPTH = 32

_CHARACTERS_PER_MOTION = 200
_PIECES_PER_MOTION = 10
_SHOTS_PER_MOTION = 100
_MOTIONS_PER_FORMULA = 100
_NUMBERS_PER_PIECE = 50
_WITH_WORLD_POINTS = "confine", "face", "aim", "chase", "seek", "flee"
_LEAST_SHOTS_DRAWN = 256
"""A fire draws random values for at least this many shots, and then repeats them."""


class Building(NamedTuple):
    """How to build a motion.

    Attributes:
        species: That of the entities that will play it.
        outline: Play loops once and remove nothing.
        fires: If false, a fire does nothing.
        shift: Added to the world points of reactions and fires.
    """

    species: str
    outline: bool = False
    fires: bool = True
    shift: tuple[float, float] = (0, 0)


def removed_at_its_end(motion: Motion) -> Motion:
    """The motion, and then a `Remove` if it ever ends."""
    return motion + motions.Remove() if motion.duration is None or np.isfinite(motion.duration).all() else motion


class MotionBuilder:
    """Builds one scene's motions. Each tree must first be surveyed.

    Attributes:
        files: The SVG files that the surveyed trees use.
        columns: The columns that the surveyed tables and trees set, move or read by name.
        given: The tags that their entities have.
        wanted: The tags that they react to, each with the key of its first use.
        fired_tag: The tag of everything that they fire.
    """

    def __init__(self, file: SceneFile, name: str, folder: Path) -> None:
        self.files: dict[Path, None] = {}
        self.columns: dict[str, None] = {}
        self.given: set[str] = set()
        self.wanted: dict[str, str] = {}
        self.fired_tag = f"fired in {file.title or Path(name).stem}"
        self._named, self._species, self._stage = file.motions, file.species, (0, 0, *file.size)
        self._folder = folder
        self._size = 0
        self._drawings: dict[tuple[str | None, ...], Pieces] = {}
        self._constants: dict[tuple[str, Building], Motion] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Built motions are left behind, since a registered path's function may not pickle."""
        return vars(self) | {"_constants": {}}

    def survey_entities(self, table: Entities, key: str) -> None:
        """Check a table's species, and note its columns and tags."""
        if table.species not in self._species:
            raise mistake(f"{key}.species", unknown_name("species", table.species, self._species))
        self.weigh(self._species[table.species].model_copy(update={"look": {}}), key)
        self.columns |= dict.fromkeys(map(own_column, table.columns))
        self.given.update(table.all_tags(self._species))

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
        elif isinstance(tree, Volley):
            self.weigh(tree.model_copy(update={"motion": None}), key, extra=_shots_drawn(tree) // _SHOTS_PER_MOTION)
            self.survey_entities(tree, key)
            self.columns |= dict.fromkeys(tree.inherit)
            if tree.motion is not None:
                self.survey(tree.motion, f"{key}.motion", within, depth + 1)
        else:
            self._survey_leaf(tree, key)
        if isinstance(tree, MotionTable):
            until = {"until.touching": tree.until.touching} if isinstance(tree.until, Condition) else {}
            for name, value in (tree.arguments() | until).items():
                if isinstance(value, TagName):
                    self.wanted.setdefault(str.__str__(value), f"{key}.{name}")

    def weigh(self, content: object, key: str, extra: int = 0) -> None:
        """Count something that every pass will draw towards `MAX_MOTIONS`, by its length."""
        self._size += 1 + len(str(content)) // _CHARACTERS_PER_MOTION + extra
        if self._size > MAX_MOTIONS:
            raise mistake(key, f"with names expanded, the scene is larger than {MAX_MOTIONS:,} motions")

    def build(self, tree: MotionTree, stream: RandomStream, key: str, how: Building) -> Motion:
        """The motion for the members that `stream` draws."""
        full_key = f"{stream.key}.{key}"
        if (full_key, how) in self._constants:
            return self._constants[full_key, how]
        if isinstance(tree, str):
            return self.build(self._named[tree], stream, _named_key(key, tree), how)
        varying = stream.varying
        motion: Motion
        with blame(full_key):
            if isinstance(tree, list | Combination):
                parts = [self.build(part, stream, part_key, how) for part, part_key in _parts(tree, key)]
                together = isinstance(tree, Combination) and tree.type == "parallel"
                motion = motions.Parallel(*parts) if together else motions.Sequence(*parts)
            elif (how.outline and tree.type == "remove") or (not how.fires and tree.type == "fire"):
                motion = motions.Wait(0)
            elif isinstance(tree, Volley):
                motion = _shifted(self._fire(tree, stream, key), how)
            elif isinstance(tree, Condition):
                motion = motions.WaitUntil(_condition(tree, stream, key, how))
            else:
                arguments = stream.evaluate(tree.arguments(), key)
                stream.varying += _own_pieces(tree.type, arguments) * _NUMBERS_PER_PIECE
                defaults = {"confine": {"rect": self._stage}, "flock": {"mates": how.species}}.get(tree.type, {})
                motion = self._leaf(tree, defaults | arguments)
                if tree.type in _WITH_WORLD_POINTS:
                    motion = _shifted(motion, how)
        if not isinstance(tree, list):
            motion = _modified(motion, tree, stream, key, how)
        if stream.varying == varying:
            self._constants[full_key, how] = motion
        return motion

    def _fire(self, table: Volley, firers: RandomStream, key: str) -> Motion:
        """Its values are drawn for the shots, and all who fire share them."""
        period, shots = _period(table), np.arange(_shots_drawn(table))
        shared = {
            name: float(np.ravel(value)[0])
            for name, value in firers.variables.items()
            if firers.count == 1 or np.ndim(value) == 0
        }
        variables: dict[str, Numbers] = {**shared, "i": (shots % period).astype(np.float64), "n": period}
        stream = replace(
            firers,
            name=f"{firers.name} {key}",
            key=f"{firers.key}.{key}",
            count=period,
            members=shots,
            variables=variables,
        )
        for name, value in table.vars.items():
            stream.variables[name] = stream.evaluate(value, f"vars.{name}")
        values = table.starting_values(self._species, stream.key)
        for name in {*table.inherit} - table.model_fields_set - {"velocity"}:  # a velocity adds to the inherited one
            values.pop(name, None)
            if name in SIZES:
                values.pop(own_column(name), None)
        columns = with_sizes({name: stream.evaluate(*written) for name, written in values.items()})
        columns |= {name: stream.evaluate(table.at[k], f"at[{k}]") for k, name in enumerate("xy")}
        motion = None if table.motion is None else self.build(table.motion, stream, "motion", Building(table.species))
        if not table.keep and table.lifetime is None and (motion is None or motion._traits.endless):
            raise mistake(f"{stream.key}.lifetime", "shots whose motion never ends need this key, or keep = true")
        if motion is not None and not table.keep:
            motion = removed_at_its_end(motion)
        if table.lifetime is not None:
            deadline = motions.Wait(table.lifetime) + motions.Remove()
            motion = deadline if motion is None else motion | deadline
        firers.varying += stream.varying > firers.varying
        tags = *table.all_tags(self._species), self.fired_tag
        return motions.Fire(table.count, motion, tags=tags, inherit=table.inherit, shuffle=table.shuffle, **columns)

    def _survey_leaf(self, leaf: MotionTable, key: str) -> None:
        arguments = leaf.arguments()
        if "column" in arguments:
            self.columns[own_column(arguments["column"]) if leaf.type == "tween" else arguments["column"]] = None
        self.columns |= dict.fromkeys(arguments.get("columns", ()))
        self.weigh((arguments, leaf.faster, leaf.until), key, extra=_MOTIONS_PER_FORMULA * (leaf.type == "formula"))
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
        if leaf.type == "emit":
            leading += [arguments.pop("tag"), *arguments.pop("columns", ())]
        if leaf.type == "tween":
            return _tween(leading[0], **arguments)
        arguments = {
            name: str.__str__(value) if isinstance(value, TagName) else value for name, value in arguments.items()
        }
        built: Motion = getattr(motions, leaf.type.title().replace("_", ""))(*leading, **arguments, **params)
        return built


def _tween(duration: Any, column: str, to: Any = None, by: Any = None) -> Motion:
    own = motions.Tween(duration, own_column(column), to, by)
    if column not in SIZES:
        return own
    return own | motions.Tween(duration, column, None if to is None else np.maximum(to, 0), by)


def _period(table: Volley) -> int:
    return table.period or min(table.count, MAX_PERIOD)


def _shots_drawn(table: Volley) -> int:
    return _period(table) * math.ceil(_LEAST_SHOTS_DRAWN / _period(table))


def _shifted(motion: Motion, how: Building) -> Motion:
    return motion.mapped([[1, 0, how.shift[0]], [0, 1, how.shift[1]]]) if any(how.shift) else motion


def _condition(table: Condition, stream: RandomStream, key: str, how: Building) -> motions.Outside | motions.Touching:
    if table.touching is not None:
        return motions.Touching(str.__str__(table.touching))
    sides = stream.evaluate(table.outside, f"{key}.outside")
    if np.ndim(sides) > 1 and stream.count > 1:
        raise ValueError('a rectangle is the same for all members; give its random values per = "wave"')
    return motions.Outside(np.ravel(sides)[:4] + 2 * how.shift)


def _own_pieces(kind: str, arguments: dict[str, Any]) -> int:
    """About how many curve pieces each member stores. One point that varies gives each a whole table."""
    points = arguments.get("points", [])
    if not any(isinstance(value, np.ndarray) for value in (*points, arguments.get("tension"), arguments.get("alpha"))):
        return 0
    return (len(points) - 1) // 3 if kind == "bezier" else len(points)


def _modified(motion: Motion, table: MotionTable, stream: RandomStream, key: str, how: Building) -> Motion:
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
            motion = motion * table.repeat
        elif table.repeat and not (how.outline and table.until is None):
            motion = motion.forever()
    if table.oriented:
        with at("oriented"):
            motion = motion.oriented()
    with at("until"):
        if isinstance(table.until, Condition):
            return motion.until(_condition(table.until, stream, f"{key}.until", how))
        return motion if table.until is None else motion.until(stream.evaluate(table.until, f"{key}.until"))


def _parts(tree: list[MotionTree] | Combination, key: str) -> list[tuple[MotionTree, str]]:
    parts, key = (tree, key) if isinstance(tree, list) else (tree.of, f"{key}.of")
    return [(part, f"{key}[{k}]") for k, part in enumerate(parts)]


def _named_key(key: str, name: str) -> str:
    return f"{key} > motions.{name}"
