"""Finds scenes and their art, and notices when a scene's files are saved."""

from pathlib import Path
from typing import NamedTuple

from shoal.fishtank.art.species import SPECIES, Species
from shoal.scenes import Scene, load_scene, unknown_name

BUILT_IN = {name: Path(__file__).with_name("scenes") / f"{name}.toml" for name in ("reef", "gallery", "stress")}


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
            raise ValueError(f"species.{name}.look.art: {unknown_name('art', choice, names)}")
        art.append(SPECIES[choice])
    paths, dusk = scene.look.get("paths", False), scene.look.get("dusk", 0)
    if not isinstance(paths, bool):
        raise ValueError("look.paths: must be true or false")
    if not isinstance(dusk, int | float) or not 0 <= dusk <= 1:
        raise ValueError("look.dusk: must be a number from 0 to 1")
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
        self._watched = [self.path]
        self._stamps = self._stamp()

    def load(self) -> tuple[Scene, SceneLook]:
        """Return the scene and how to show it.

        Raises:
            ValueError: The file is wrong.
        """
        self._stamps = self._stamp()
        scene = load_scene(self.path)
        if self._watched != list(scene.files):
            self._watched = list(scene.files)
            self._stamps = self._stamp()
        try:
            return scene, _read_look(scene)
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    @property
    def saved(self) -> bool:
        """Whether the scene, or a file that it uses, has changed since it was last loaded."""
        return self._stamp() != self._stamps

    def _stamp(self) -> list[tuple[int, int] | None]:
        stamps: list[tuple[int, int] | None] = []
        for path in self._watched:
            try:
                status = path.stat()
                stamps.append((status.st_mtime_ns, status.st_size))
            except OSError:  # editors remove a file for a moment as they save it
                stamps.append(None)
        return stamps
