"""Loads saves that are well packed but say the wrong things, and plays those that are accepted.

python tests/support/save_fuzzing.py CASES [FIRST_SEED]
"""

import faulthandler
import io
import json
import random
import resource
import sys
import traceback
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from saved_games import game_of_everything, names_for_a_game

from shoal import SaveError, World

NUMBERS = [
    0,
    1,
    -1,
    2,
    3,
    7,
    8,
    63,
    4096,
    2**31 - 1,
    2**62,
    0.5,
    1e-300,
    1e9,
    1e18,
    -1e18,
    1e29,
    1e38,
    1e200,
    np.inf,
    np.nan,
]


def unpacked(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        arrays = {name: np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}
        return json.loads(archive.read("save.json")), arrays


def packed(document, arrays):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("save.json", json.dumps(document))
        for name, array in arrays.items():
            with archive.open(name, "w") as member:
                np.save(member, array)
    return io.BytesIO(file.getvalue())


def slots_in(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots_in(node[key])


def mutated(data, rng):
    document, arrays = unpacked(data)
    slots = list(slots_in(document))
    for _ in range(rng.choice([1, 1, 2, 4])):
        (node, key), (other, its_key), choice = rng.choice(slots), rng.choice(slots), rng.random()
        if choice < 0.5:
            array = rng.choice(list(arrays.values()))
            with np.errstate(all="ignore"):
                array[rng.randrange(len(array))] = np.array(rng.choice([*NUMBERS, *array[:20]])).astype(array.dtype)
        elif choice < 0.85:
            node[key] = rng.choice(NUMBERS)
        else:
            node[key] = rng.choice([None, "x", [], {}, json.loads(json.dumps(other[its_key]))])
    return packed(document, arrays)


def fuzz(cases, first):
    (names, _), file, counts = names_for_a_game(), io.BytesIO(), {"accepted": 0, "refused": 0}
    original, _held = game_of_everything(names)
    original.save(file, names)
    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + (2 << 30),) * 2)
    for case in range(first, first + cases):
        world = World(threads=1)
        kept = world.spawn(x=7)
        if sys.stderr.isatty():
            print(f"case {case}", end="\r", file=sys.stderr)
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            try:
                world.load(mutated(file.getvalue(), random.Random(case)), names_for_a_game()[0])
            except SaveError:
                assert (world.everyone, kept.x[0], world.time) == (kept, 7, 0)
                counts["refused"] += 1
                continue
            world._storage.validate()
            for dt in 0.01, 0.5, 1:
                with suppress(ValueError, RuntimeError):  # a motion that runs away is stopped
                    world.step(dt)
            world._storage.validate()
            counts["accepted"] += 1
        except Exception:
            print(f"case {case} failed:\n{traceback.format_exc(limit=-3)}")
    faulthandler.cancel_dump_traceback_later()
    print(counts)
    return sum(counts.values()) == cases and all(counts.values())


if __name__ == "__main__":
    faulthandler.enable()
    sys.exit(not fuzz(int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0))
