"""Builds a wheel with machine code in it, which starts with no compile: `./run python scripts/build_wheel.py`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from shoal.kernels.jit import shipped
from shoal.kernels.jit.targets import TIERS, own_tiers
from shoal.shipping.machine_code import write_tiers

ROOT = Path(__file__).resolve().parents[1]
UV = os.environ.get("UV", "uv")


def build_wheel(out: Path, tiers: list[str]) -> Path:
    """Build a plain wheel, add the tiers' code, and put the result in a folder."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        subprocess.run([UV, "build", "--quiet", "--out-dir", work, ROOT], check=True)
        (plain,) = Path(work).glob("*.whl")
        subprocess.run([sys.executable, "-m", "wheel", "unpack", "--dest", work, plain], check=True)
        (package,) = Path(work).glob("*/shoal")
        write_tiers(package / shipped.FOLDER.name, tiers)
        subprocess.run([sys.executable, "-m", "wheel", "pack", "--dest-dir", out, package.parent], check=True)
    return out / plain.name


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="where the wheel goes")
    parser.add_argument("--this-system", action="store_true", help="leave out other systems and architectures")
    options = parser.parse_args()
    build_wheel(options.out, own_tiers() if options.this_system else list(TIERS))
