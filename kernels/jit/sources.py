"""Digests of Shoal's source, which say whether machine code or a pickled world belongs to this build."""

import hashlib
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path

PACKAGE = Path(__file__).parents[2]
DIGEST_LENGTH = 24
FROZEN_MODULE = "_shoal_sources"
"""A frozen game has no source, so the PyInstaller hook writes the digests as this module. It goes into the executable
with the rest of the code, and cannot be left over from an older game, as a data file could."""


def digest(*parts: object) -> str:
    """A short name for some plain values."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:DIGEST_LENGTH]


def source_digest(folder: Path) -> str:
    """A digest of the modules under a folder, with their paths. In a zip or another freezer's, it is the archive's."""
    if hasattr(sys, "frozen"):
        with suppress(ImportError):
            return str(import_module(FROZEN_MODULE).DIGESTS[folder.name])
    found = [*folder.rglob("*.py")] or [*folder.rglob("*.pyc")]
    files = {file.relative_to(folder).as_posix(): file for file in found if file.is_file()}
    files = files or {"": Path(getattr(__spec__.loader, "archive", sys.executable))}
    return digest(*((name, hashlib.sha256(files[name].read_bytes()).digest()) for name in sorted(files)))


IMPORTED = {name: source_digest(PACKAGE / name) for name in ("kernels", "motions", "ecs")}
"""The source as it was when this process imported it."""


def is_as_imported(subpackages: tuple[str, ...]) -> bool:
    """False if the source has changed since its digest was taken, so that this process may hold either version."""
    return all(source_digest(PACKAGE / name) == IMPORTED[name] for name in subpackages)
