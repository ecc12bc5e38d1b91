"""Machine code that was compiled ahead of time, and is part of a wheel or a frozen game.

Each tier is one zip file with a member for each kernel. Its comment names the source that it was compiled from.
Code for any other source, or whose checksum fails, is not used.
"""

import functools
import zipfile
from pathlib import Path

from shoal.kernels.files import replacing
from shoal.kernels.jit.checks import CHECKED_BUILD
from shoal.kernels.jit.sources import IMPORTED, PACKAGE, digest
from shoal.kernels.jit.targets import runnable_tiers
from shoal.kernels.jit.wrappers import OBJECT_HEADER

FOLDER = PACKAGE / "machine_code"


def _stamp(tier: str) -> bytes:
    return digest(IMPORTED["kernels"], IMPORTED["motions"], tier, OBJECT_HEADER, CHECKED_BUILD).encode()


def write_tier(folder: Path, tier: str, objects: dict[str, bytes]) -> None:
    """Save each kernel's object file, by its symbol."""
    with replacing(folder / f"{tier}.zip", sync=False) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.comment = _stamp(tier)
        for symbol, machine_code in objects.items():
            archive.writestr(zipfile.ZipInfo(symbol), machine_code, zipfile.ZIP_DEFLATED)


def read_tier(tier: str) -> dict[str, bytes]:
    """What was shipped for a tier and this source, by symbol. It is empty if there is none."""
    try:
        with zipfile.ZipFile(FOLDER / f"{tier}.zip") as archive:
            symbols = archive.namelist() if archive.comment == _stamp(tier) else []
            return {symbol: archive.read(symbol) for symbol in symbols}
    except Exception:  # zipfile fails in a different way for each kind of damage
        return {}


@functools.cache
def for_this_processor() -> dict[str, bytes]:
    """The fastest shipped code that runs here."""
    return next(filter(None, map(read_tier, runnable_tiers())), {})
