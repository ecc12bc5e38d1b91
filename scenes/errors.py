"""Errors in scene files, located by key."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shoal.scenes.terminal import printable

_MOST_SHOWN = 10


class SceneError(ValueError):
    """A mistake in a scene. Its text has one line for each problem: the file, the key and the cause.

    Attributes:
        problems: Pairs of a key, such as `waves[2].motion.by`, and a cause. The key may be empty.
        file: The scene's file or name.
        files: If loading failed, the files that it had read or looked for, for a watcher.
    """

    files: tuple[Path, ...] = ()

    def __init__(self, problems: list[tuple[str, str]], file: str = "") -> None:
        super().__init__(problems, file)
        self.problems = problems
        self.file = file

    def __str__(self) -> str:
        lines = [": ".join(filter(None, (self.file, *problem))) for problem in self.problems[:_MOST_SHOWN]]
        if len(self.problems) > _MOST_SHOWN:
            lines.append(f"and {len(self.problems) - _MOST_SHOWN:,} more")
        return "\n".join(map(printable, lines))


def mistake(key: str, cause: str) -> SceneError:
    """An error with a single problem."""
    return SceneError([(key, cause)])


@contextmanager
def blame(key: str = "", file: str = "") -> Iterator[None]:
    """Turn the library's refusals into a `SceneError` at `key`. An error keeps the key or file it has."""
    try:
        yield
    except SceneError as error:
        raise SceneError(error.problems, error.file or file) from None
    except (ValueError, TypeError, OSError) as error:
        raise SceneError([(key, str(error))], file) from error
