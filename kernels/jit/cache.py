"""Compiled kernels on disk.

A cache is a folder named by a digest of all that its code depends on: the source, the compiler and the processor.
Each kernel is one file there, which starts with a checksum. Whatever is missing or fails its checksum is a miss.
"""

import functools
import hashlib
import os
import shutil
import sys
import sysconfig
import tempfile
from contextlib import suppress
from pathlib import Path

import llvmlite
import numba
import numpy as np

from shoal.kernels.files import replacing
from shoal.kernels.jit import adapter
from shoal.kernels.jit.checks import CHECKED_BUILD
from shoal.kernels.jit.sources import DIGEST_LENGTH, IMPORTED, PACKAGE, digest, is_as_imported
from shoal.kernels.jit.targets import Target

KEPT_FOLDERS = 24
"""How many of the most recently used folders are kept. A build uses two for each target."""

_DEPENDS_ON = {"kernels": ("kernels",), "motions": ("kernels", "motions")}
"""The subpackages that define kernels, each with all that it can import."""
_CHECKSUM_LENGTH = hashlib.sha256().digest_size


def build_id() -> str:
    """A name for this build of Shoal. Builds of one name lay out a world's bytes alike."""
    return digest(IMPORTED)


def places() -> list[Path]:
    """Where caches are looked for. The first that is writable gets new ones."""
    chosen = numba.config.CACHE_DIR
    own = Path(chosen, "shoal") if chosen else Path(adapter.user_cache_dir("shoal", appauthor=False))
    return [own / "kernels", PACKAGE / "__pycache__" / "kernels"]


class Cache:
    """The machine code that was compiled from some subpackages, by this compiler and for one target."""

    def __init__(self, subpackages: tuple[str, ...], target: Target) -> None:
        self._subpackages = subpackages
        python = sys.implementation.cache_tag, sysconfig.get_config_var("EXT_SUFFIX")
        compiler = numba.__version__, llvmlite.__version__, np.__version__
        self._name = digest([IMPORTED[name] for name in subpackages], python, compiler, target, CHECKED_BUILD)
        self._folders = [place / self._name for place in places()]
        for folder in self._folders:
            with suppress(OSError):
                os.utime(folder)  # so that `_evict` sees that it is in use

    def read(self, symbol: str) -> bytes | None:
        """What was written for a symbol, or None."""
        for folder in self._folders:
            with suppress(OSError):
                stored = (folder / symbol).read_bytes()
                data = stored[_CHECKSUM_LENGTH:]
                if stored[:_CHECKSUM_LENGTH] == self._checksum(symbol, data):
                    return data
        return None

    def write(self, symbol: str, data: bytes) -> None:
        """Keep a symbol's code. A full or read-only disk costs the next start its speed, and nothing more."""
        if self.writable_folder:
            with suppress(OSError), replacing(self.writable_folder / symbol, sync=False) as stream:
                stream.write(self._checksum(symbol, data) + data)

    @functools.cached_property
    def writable_folder(self) -> Path | None:
        """Where `write` puts its files, if anywhere."""
        if not is_as_imported(self._subpackages):
            return None
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                _evict(folder.parent)
                return folder
        return None

    def _checksum(self, symbol: str, data: bytes) -> bytes:
        return hashlib.sha256(f"{self._name}/{symbol}/".encode() + data).digest()


def _evict(place: Path) -> None:
    with suppress(OSError):  # another process may be evicting too
        folders = sorted(place.glob("[0-9a-f]" * DIGEST_LENGTH), key=os.path.getmtime, reverse=True)
        for folder in folders[KEPT_FOLDERS:]:
            shutil.rmtree(folder, ignore_errors=True)


_cache_of = functools.cache(Cache)


def cache_for(module: str | None, target: Target) -> Cache | None:
    """The cache for kernels that are written in a module. Code from outside Shoal has none."""
    for name, subpackages in _DEPENDS_ON.items():
        if module and module.startswith(f"shoal.{name}."):
            return _cache_of(subpackages, target)
    return None
