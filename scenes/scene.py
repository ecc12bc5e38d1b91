"""Loading a scene: its tables, checked as a whole and rehearsed."""

import os
from collections.abc import Callable
from pathlib import Path

from shoal.motions.values.checks import scalar
from shoal.motions.values.spelling import quoted, unknown_name
from shoal.scenes.columns import own_column
from shoal.scenes.cycles import Cycle, CycleMaker, CycleRequest
from shoal.scenes.errors import SceneError, blame, mistake
from shoal.scenes.motion_building import MotionBuilder
from shoal.scenes.reading import read_tables, read_text
from shoal.scenes.schema import MAX_ENTITIES, MAX_WAVES, Members, SceneFile
from shoal.scenes.terminal import printable
from shoal.scenes.timetable import Timetable, busiest, rehearse

MAX_PASSES = 10_000
MAX_NUMBERS = 200_000_000


class Scene:
    """A checked scene, from `load_scene` or `parse_scene`. Any number of players may share it.

    Attributes:
        name: The file's path, or the name given for the text.
        title: The file's `title`, or else its name, with any control codes spelled out.
        size: The stage's width and height.
        seed: The seed for a player that has none of its own.
        clock: The name of the clock that waves run on, if any.
        look: The file's `look` table.
        species: The species by name, in the file's order.
        waves: The waves' tables.
        labels: Text to show.
        files: The scene's file, if it has one, and the SVG files that it uses.
        columns: The columns that the scene sets under `columns`, or that its motions name.
        targets: The tags that the scene reacts to and that the game gives.
        fired_tag: The tag of everything that the scene fires.
        reacts: Whether any of its waves or followers has a reactive motion.
        fires: Whether any fires.
        interacting: The indices of the waves that react or are reacted to.
        emits: Whether any of its motions emits.
        population: About how many entities are alive at once, at density 1.
    """

    def __init__(self, tables: SceneFile, name: str, builder: MotionBuilder, file: Path | None = None) -> None:
        self.name = name
        self.title = printable(tables.title or Path(name).stem)
        self.size = tables.size
        self.seed = tables.seed
        self.clock = tables.clock
        self.look = tables.look
        self.species = tables.species
        self.waves = tables.waves
        self.labels = tables.labels

        surveyed: list[Members] = []
        for k, wave in enumerate(self.waves):
            self._survey(wave, f"waves[{k}]", builder, surveyed)
        self.files = (*([file] if file else []), *builder.files)
        given = [own_column(name) for species in self.species.values() for name in species.columns]
        self.columns = tuple(dict.fromkeys([*given, *builder.columns]))
        self.targets, self.fired_tag = tuple(tables.targets), builder.fired_tag
        known = builder.given.union(self.targets, self.species, *(species.tags for species in self.species.values()))
        for tag, key in builder.wanted.items():
            if tag not in known:
                raise mistake(key, f"{unknown_name('tag', tag, known)} (list the game's own tags in targets)")

        self._maker = CycleMaker(tables, builder)
        self._timetables = self._rehearse(density=1)
        self.emits = any(each.emits for each in self._timetables)
        self.reacts = any(each.reacts for each in self._timetables)
        self.fires = any(each.fires for each in self._timetables)
        wanted = {*builder.wanted, *(each.wave.species for each in self._timetables if each.reacts)}
        self.interacting = frozenset(
            k for k, each in enumerate(self._timetables) if each.reacts or not wanted.isdisjoint(self._tags(each.wave))
        )
        together = busiest(self._timetables)
        self._fixed = sum(each.fixed for each in together)
        self._scaling = sum(each.scaling for each in together)
        self.population = round(self._fixed + self._scaling)

    def __repr__(self) -> str:
        return f"<Scene {self.title!r}: {len(self.waves)} waves, about {self.population:,} entities>"

    def density_for(self, entities: float) -> float:
        """The density that gives about this many entities, as far as the waves of fixed count allow."""
        return max(scalar("entities", entities) - self._fixed, 0) / self._scaling if self._scaling else 1.0

    def draw(self, request: CycleRequest) -> Cycle | None:
        """One pass of one wave, or None if it has no members."""
        try:
            with blame(f"waves[{request.wave}]", self.name):
                return self._maker.make(request)
        except SceneError as error:
            if self.waves[request.wave].every is None:
                raise
            problems = [(key, f"{cause} (when cycle is {request.cycle})") for key, cause in error.problems]
            raise SceneError(problems, error.file) from error.__cause__

    def timetables(self, density: float = 1) -> list[Timetable]:
        """Each wave's timetable. Raises `SceneError` if the scene is past the limits at this density."""
        with blame(file=self.name):
            return self._timetables if density == 1 else self._rehearse(density)

    def _survey(self, table: Members, key: str, builder: MotionBuilder, surveyed: list[Members]) -> None:
        surveyed.append(table)
        if len(surveyed) > MAX_WAVES:
            raise mistake(key, f"there are more than {MAX_WAVES:,} waves and groups of followers")
        builder.survey_entities(table, key)
        builder.survey(table.motion, f"{key}.motion")
        for k, follower in enumerate(table.followers):
            self._survey(follower, f"{key}.followers[{k}]", builder, surveyed)

    def _tags(self, table: Members) -> set[str]:
        return set(table.all_tags(self.species)).union(*map(self._tags, table.followers))

    def _rehearse(self, density: float) -> list[Timetable]:
        timetables, problems = [], []
        for k, wave in enumerate(self.waves):
            try:
                with blame(f"waves[{k}]"):
                    timetables.append(rehearse(wave, self._maker, CycleRequest(k, 0, self.seed, density)))
            except SceneError as error:
                problems += error.problems
        if problems:
            raise SceneError(problems)
        together = busiest(timetables)
        for what, limit, amount in (
            ("passes", MAX_PASSES, sum(each.overlap(each.longest) for each in together)),
            ("entities", MAX_ENTITIES, sum(each.most for each in together)),
            ("numbers that differ between members", MAX_NUMBERS, sum(each.numbers for each in together)),
        ):
            if amount > limit:
                raise mistake("waves", f"there would be {amount:,.0f} {what} at once; the limit is {limit:,}")
        return timetables


def load_scene(file: str | os.PathLike[str]) -> Scene:
    """Read a scene file. Raises `SceneError`, naming the file and the key, for any fault in it."""
    if not isinstance(file, str | os.PathLike):
        raise TypeError(f"file must be a file's path, not {quoted(file)}")
    path = Path(file)
    return _load(lambda: read_text(path), str(path), path.parent, path)


def parse_scene(text: str, name: str = "scene", folder: str | os.PathLike[str] = ".") -> Scene:
    """Read a scene from text. Errors call it `name`, and its SVG files are looked for in `folder`."""
    if not isinstance(text, str):
        raise TypeError(f"text must be a string, not {quoted(text)}; for a file, use load_scene")
    return _load(lambda: text, name, Path(folder))


def _load(text: Callable[[], str], name: str, folder: Path, file: Path | None = None) -> Scene:
    builder = None
    try:
        with blame(file=name):
            tables = read_tables(text())
            builder = MotionBuilder(tables, name, folder)
            return Scene(tables, name, builder, file)
    except SceneError as error:
        error.files = (*([file] if file else []), *(builder.files if builder else []))
        raise
