"""Freezes a small game with plain `pyinstaller game.py`, and launches it as a player would.

That is from another folder and with an empty home. It must compile no kernel and write no file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAME = """
import sys
import esper
import shoal

shoal.prepare(lambda: sys.exit("the game compiles its kernels"))
world = shoal.World()
fish = world.spawn(2)
fish.do(shoal.Circle(1, (50, 0)))
world.step(0.5)
print("first step", flush=True)
assert fish.x.round().tolist() == [100, 100]

esper.add_processor(shoal.MotionSystem(world))
entity = esper.create_entity(shoal.Transform(), shoal.Action(shoal.Svg(1, "M0 0 L8 0")))
fish.do(shoal.Formula(1, "a * t", "0", a=[20, 40]))
esper.process(0.5)
assert fish.x.round().tolist() == [10, 20] and round(esper.component_for_entity(entity, shoal.Transform).x) == 4
"""
TANK = """
import multiprocessing
import sys
import shoal
from shoal.cli import main

multiprocessing.freeze_support()  # arcade 4's pyglet starts a process
shoal.prepare(lambda: sys.exit("the tank compiles its kernels"))
shoal.World().step(0.1)
print("first step", flush=True)
main(["--at", "2", "--screenshot", sys.argv[1]])
"""
NOT_FOR_A_SMALL_GAME = {"arcade", "PIL", "pydantic_core", "pygame", "scipy"}
_HOMES = "HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"
_OF_THE_SYSTEM = "SYSTEMROOT", "TEMP", "TMP"


def freeze(source: str, folder: Path) -> Path:
    """Gives the game's folder, moved away from where it was built."""
    (folder / "game.py").write_text(source, encoding="utf-8")
    built = subprocess.run([sys.executable, "-m", "PyInstaller", "game.py"], cwd=folder, capture_output=True, text=True)
    if built.returncode:
        sys.exit(built.stderr)
    return (folder / "dist" / "game").rename(folder / "installed")


def launch(game: Path, *arguments: Path) -> str:
    """Run a frozen game, report how long its first step took to come, and give what it printed after that."""
    home, elsewhere = game.with_name("home"), game.with_name("elsewhere")
    home.mkdir()
    elsewhere.mkdir()
    environment = dict.fromkeys(_HOMES, str(home)) | {n: os.environ[n] for n in _OF_THE_SYSTEM if n in os.environ}
    environment["MESA_SHADER_CACHE_DISABLE"] = "true"
    files, began = set(game.rglob("*")), time.perf_counter()
    command = [game / "game", *arguments]
    with subprocess.Popen(command, cwd=elsewhere, env=environment, stdout=subprocess.PIPE, text=True) as process:
        first = process.stdout.readline()
        seconds, rest = time.perf_counter() - began, process.stdout.read()
    if process.returncode or first != "first step\n":
        sys.exit(f"the frozen game failed with code {process.returncode}:\n{first}{rest}")
    if written := {*game.rglob("*"), *home.iterdir(), *elsewhere.iterdir()} - files:
        sys.exit(f"the frozen game wrote {sorted(map(str, written))}")
    megabytes = sum(file.lstat().st_size for file in files) / 1e6
    print(f"The frozen game takes {megabytes:.0f} MB, and reached its first step in {seconds:.2f} s.")
    return rest


def check_game(folder: Path) -> None:
    game = freeze(GAME, folder)
    launch(game)
    if needless := NOT_FOR_A_SMALL_GAME & {entry.name for entry in (game / "_internal").iterdir()}:
        sys.exit(f"the frozen game holds {sorted(needless)}, which it does not use")


def check_tank(folder: Path) -> None:
    picture = folder / "tank.png"
    if sys.platform == "linux":
        os.environ["ARCADE_HEADLESS"] = "1"  # with no display, PyInstaller could not import arcade 4's own hook
    if (said := launch(freeze(TANK, folder), picture)) != f"Saved {picture}.\n":
        sys.exit(f"the frozen tank did not draw with its shaders: {said}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tank", action="store_true", help="freeze the fish tank instead, which needs OpenGL")
    parser.add_argument("--keep", type=Path, help="a new folder to work in, which is kept")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch, "work")).resolve()
        work.mkdir(parents=True)
        (check_tank if options.tank else check_game)(work)
