"""Writes the module that tells a frozen game which source it was made from; see `sources.FROZEN_MODULE`."""

from pathlib import Path
from typing import Any

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import get_module_attribute


def pre_find_module_path(api: Any) -> None:
    folder = Path(CONF["workpath"], "shoal")
    folder.mkdir(parents=True, exist_ok=True)
    digests = get_module_attribute("shoal.kernels.jit.sources", "IMPORTED")
    (folder / f"{api.module_name}.py").write_text(f"DIGESTS = {digests!r}\n")
    api.search_dirs = [str(folder)]
