"""Feeds mutated input to a reader, under caps on time and memory. Only a `ValueError` may come back.

python tests/support/fuzzing.py {formula,path,svg,scene} CASES [SEED]
"""

import faulthandler
import random
import re
import resource
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np

SECONDS_FOR_A_CASE = 20
MORE_BYTES = 2 * 2**30

SAMPLES = Path(__file__).parents[1] / "scenes" / "samples"
TOKEN = re.compile(r"-?[\d.]+|\w+|\s+|.", re.DOTALL)
NUMBERS = [
    "0",
    "-1",
    "1",
    "2",
    "0.5",
    "-0.0",
    "1e-9",
    "1e-300",
    "1e6",
    "1e14",
    "-1e14",
    "1e308",
    "1e999",
    "nan",
    "inf",
    "999999",
    "18446744073709551616",
]
FRAGMENTS = [
    *"()[]{}<>&\"',.=^*-#\\\n\0\ufeffé",
    *["true", "[]", "{}", '"forever"', '"1/0"', '"i"', '"9^9^9"', '"wiggle"', '"5 - cycle"', "[1, 2]", "t"],
    *[
        "{ min = -1, max = 1 }",
        "{ choose = [0, 1e12] }",
        "repeat = 1e9, ",
        "reversed = true, ",
        "keep = true\n",
    ],
    *[
        "lifetime = 2\n",
        "absolute = true, ",
        "even = true, ",
        "lane = 9, ",
        "faster = 1e9, ",
        "every = 0.01\n",
    ],
    *['<use href="#buoy"/>', '<g id="buoy">', "</g>", "A", "z", "%", "sqrt(", "**"],
]


def mutate(text, rng):
    tokens = TOKEN.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at = rng.randrange(len(tokens))
        span = slice(at, at + rng.choice([1, 1, 2, 5, 30]))
        kind = rng.randrange(10)
        if kind < 4:
            numbers = [k for k, token in enumerate(tokens) if token[-1:].isdigit()] or [at]
            tokens[rng.choice(numbers)] = rng.choice(NUMBERS if kind < 3 else FRAGMENTS)
        elif kind < 6:
            starts = [k for k in range(1, len(tokens)) if tokens[k - 1].isspace()] or [at]
            tokens.insert(rng.choice(starts), rng.choice(FRAGMENTS))
        elif kind == 6:
            tokens[span] = [""]
        elif kind == 7:
            tokens[at] = rng.choice(tokens)
        else:
            piece = "".join(tokens[span])
            tokens[span] = [piece * min(rng.choice([2, 2, 50, 3000, 200_000]), 900_000 // (len(piece) + 1) + 1)]
    return "".join(tokens)


def read_formula(text, folder):
    from shoal.motions.custom.expressions import Expression

    assert np.asarray(Expression(text, ["a"])(np.linspace(0, 1, 5), a=2)).dtype == np.float64


def read_path(text, folder):
    from shoal.motions.svg.reading import read_path_data

    assert np.isfinite(read_path_data(text)).all()


def read_svg(text, folder):
    from shoal.motions.svg.reading import read_svg_file

    (folder / "case.svg").write_text(text, encoding="utf-8")
    assert np.isfinite(read_svg_file(folder / "case.svg")).all()


def read_scene(text, folder):
    from shoal import World
    from shoal.scenes import SceneError, ScenePlayer, parse_scene

    try:
        scene = parse_scene(text, folder=SAMPLES)
        world = World(threads=1)
        player = ScenePlayer(scene, world, density=min(1, 1000 / (scene.population + 1)))
        for dt in (0.7, 5):
            player.update(dt)
            world.step(dt)
        assert np.isfinite(world.everyone.x).all()
    except ValueError as error:
        assert isinstance(error, SceneError)
        raise


READERS = {
    "formula": (read_formula, "150*cos(tau*t)^2 - a/(1.5 + clamp(t, 0, 0.5)) % 3 + atan2(-t, 2e1)"),
    "path": (
        read_path,
        "M1 2l3-4.5.5 6H9v1C1 2 3 4 5 6s1 2 3 4Q1 2 3 4t5 6A50 40 10 01100 0zm3 3a1 1 0 1 0 2 2",
    ),
    "svg": (read_svg, (SAMPLES / "route.svg").read_text(encoding="utf-8")),
    "scene": (read_scene, (SAMPLES / "lagoon.toml").read_text(encoding="utf-8")),
}


def fuzz(reader, cases, seed, folder):
    read, sample = READERS[reader]
    read(sample, folder)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + MORE_BYTES,) * 2)
    warnings.simplefilter("error")
    accepted = refused = 0
    slowest = (0, 0)
    for case in range(seed, seed + cases):
        text = mutate(sample, random.Random(case))
        faulthandler.dump_traceback_later(SECONDS_FOR_A_CASE, exit=True)
        began = time.process_time()
        try:
            read(text, folder)
            accepted += 1
        except ValueError:
            refused += 1
        except Exception:
            print(f"case {case} failed:\n{traceback.format_exc(limit=-3)}")
        slowest = max(slowest, (time.process_time() - began, case))
    faulthandler.cancel_dump_traceback_later()
    print(f"{accepted} accepted, {refused} refused; slowest {slowest[0]:.2f} s (case {slowest[1]})")
    return accepted + refused == cases and accepted and refused


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
        sys.exit(not fuzz(sys.argv[1], int(sys.argv[2]), first, Path(scratch)))
