"""This checkout beside a git revision, frame by frame. Each runs in a process of its own, and they take turns."""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from pathlib import Path

import numpy as np
from frames import FRAMES
from harness import ROOT, ROUNDS, at_most, count, listed, pin, print_row

MIX_SIZES = 1000, 10_000, 100_000, 1_000_000
SIZE = 100_000
MIX_LIMIT, LIMIT = 1.05, 1.5
"""The most that a frame may cost, as a multiple of the revision's."""


def _git(*arguments):
    return subprocess.run(["git", *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def unpacked(revision):
    """A folder from which `import shoal` gives a revision. It is kept, and so are its compiled kernels."""
    folder = ROOT / "build" / "revisions" / _git("rev-parse", "--verify", f"{revision}^{{commit}}").decode().strip()
    if not folder.exists():
        with tempfile.TemporaryDirectory() as scratch:
            source, packages = Path(scratch, "source"), Path(scratch, "packages")
            with tarfile.open(fileobj=io.BytesIO(_git("archive", folder.name))) as archive:
                archive.extractall(source, filter="data")
            project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))
            for package, place in project["tool"]["setuptools"]["package-dir"].items():
                shutil.copytree(source / place, packages.joinpath(*package.split(".")))
            shutil.copytree(packages, folder)
    return folder


def _server(**environment):
    command = [sys.executable, Path(__file__).with_name("frames.py")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | environment, text=True, **pipes)


def _ask(server, request):
    print(json.dumps(request), file=server.stdin, flush=True)
    return float(server.stdout.readline() or sys.exit(f"A side has stopped, at {request}."))


def _compare(sides, name, n, seconds):
    for server in sides.values():
        _ask(server, [name, n])
    rounds = [[_ask(server, seconds / ROUNDS) for server in sides.values()] for _ in range(ROUNDS)]
    ours, theirs = medians = np.median(rounds, axis=0)
    limit = MIX_LIMIT if name == "mix" else LIMIT
    return at_most(f"{name}, {count(n)}", ours / theirs, limit, listed(dict(zip(sides, medians, strict=True))))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("revision", help="a git revision, or a folder that holds another copy of the package")
    parser.add_argument("--only", nargs="+", default=[""], metavar="TEXT", help="the frames with any of these texts")
    parser.add_argument("--sizes", type=int, nargs="+", metavar="N", help="default: 100,000; and 1k to 1M for the mix")
    parser.add_argument("--seconds", type=float, default=0.5, help="timing for each side")
    parser.add_argument("--pinned", action="store_true", help="run both sides on one core (Linux)")
    arguments = parser.parse_args()
    folder = Path(arguments.revision)
    folder = folder.resolve() if (folder / "shoal").is_dir() else unpacked(arguments.revision)
    if arguments.pinned:
        pin()
    with _server() as ours, _server(PYTHONPATH=str(folder), NUMBA_CACHE_DIR=str(folder / "cache")) as theirs:
        rows = [
            print_row(_compare({"now": ours, "then": theirs}, name, n, arguments.seconds))
            for name in FRAMES
            if any(text in name for text in arguments.only)
            for n in arguments.sizes or (MIX_SIZES if name == "mix" else [SIZE])
        ]
    if missed := sum(not row.met for row in rows):
        sys.exit(f"{missed} of {len(rows)} frames are over their limits.")


if __name__ == "__main__":
    main()
