"""Gives a frozen game machine code for each kind of processor that it can run on."""

import shutil
import subprocess
import sys
from pathlib import Path

from PyInstaller.config import CONF
from PyInstaller.utils.hooks import logger

_folder = Path(CONF["workpath"], "shoal", "machine_code")
shutil.rmtree(_folder, ignore_errors=True)
logger.info("Compiling Shoal's kernels for players' processors")
subprocess.run([sys.executable, "-m", "shoal.shipping", _folder], check=True)

datas = [(str(_folder), "shoal/machine_code")]
hiddenimports = ["_shoal_sources"]
