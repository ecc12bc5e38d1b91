"""Finds scenes and their art, and notices when a scene's files are saved."""

from pathlib import Path
from typing import NamedTuple

from shoal.fishtank.art.species import SPECIES, Species
from shoal.scenes import Scene, SceneError, load_scene, unknown_name

BUILT_IN = {
    name: Path(__file__).with_name("scenes") / f"{name}.toml" for name in ("reef", "gallery", "stress", "flock")
}

_Stamp = tuple[int, int] | None
"""When a file was last written, and its size."""


class SceneLook(NamedTuple):
    """What the tank takes from a scene's `look` tables. Other keys may be some game's, and are left alone."""

    art: list[Species]
    """For each species: the art that it names, or else that of its own name, or else the next in turn.

    A scene with no species has one all the same, since a renderer needs a look.
    """
    paths: bool
    dusk: float


def _read_look(scene: Scene) -> SceneLook:
    names = list(SPECIES)
    art = []
    for index, (name, species) in enumerate(scene.species.items()):
        choice = str(species.look.get("art", name if name in SPECIES else names[index % len(names)]))
        if choice not in SPECIES:
            raise SceneError([(f"species.{name}.look.art", unknown_name("art", choice, names))], scene.name)
        art.append(SPECIES[choice])
    paths, dusk = scene.look.get("paths", False), scene.look.get("dusk", 0)
    if not isinstance(paths, bool):
        raise SceneError([("look.paths", "must be true or false")], scene.name)
    if not isinstance(dusk, int | float) or not 0 <= dusk <= 1:
        raise SceneError([("look.dusk", "must be a number from 0 to 1")], scene.name)
    return SceneLook(art or [SPECIES[names[0]]], paths, dusk)


class SceneFile:
    """A built-in scene, given by name, or the user's own, given by path.

    Raises:
        ValueError: It is neither.
    """

    def __init__(self, name: str) -> None:
        self.path = BUILT_IN.get(name, Path(name))
        if not self.path.suffix and not self.path.exists():
            raise ValueError(unknown_name("file or built-in scene", name, BUILT_IN))
        self._stamps = {self.path: _stamp(self.path)}

    def load(self) -> tuple[Scene, SceneLook]:
        """Return the scene and how to show it.

        Raises:
            ValueError: The file is wrong.
        """
        before = {path: _stamp(path) for path in self._stamps}
        try:
            scene = load_scene(self.path)
        except SceneError as error:
            self._watch(error.files, before)
            raise
        self._watch(scene.files, before)
        return scene, _read_look(scene)

    @property
    def saved(self) -> bool:
        """Whether the scene, or a file that it names, has changed since it was last loaded."""
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def _watch(self, files: tuple[Path, ...], before: dict[Path, _Stamp]) -> None:
        """Stamps from `before` the load are kept, so that a save during it is noticed."""
        self._stamps = {path: before.get(path, _stamp(path)) for path in files}


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):  # it is yet to be made, or an editor has removed it for a moment to save it
        return None
    return status.st_mtime_ns, status.st_size
