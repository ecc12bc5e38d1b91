"""A file that is not a sound save is refused with the cause, and changes nothing."""

import io
import pickle
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from saved_games import game_of_everything, names_for_a_game

from shoal import SaveError, World

if sys.platform == "linux":
    from save_fuzzing import packed, unpacked

NAMES, _ = names_for_a_game()
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="the fuzzer caps its memory as Linux does")


@pytest.fixture(scope="module")
def sound():
    file = io.BytesIO()
    game_of_everything(NAMES)[0].save(file, NAMES)
    return file.getvalue()


def assert_refused(file, cause, names=NAMES):
    world = World()
    one = world.spawn(x=3)
    with pytest.raises(SaveError, match=cause):
        world.load(file, names)
    assert (world.everyone, one.x[0], world.has_column("fuel")) == (one, 3, False)


def test_a_cut_file(sound):
    for length in range(4, len(sound), 997):
        assert_refused(io.BytesIO(sound[:length]), "cut short")


def test_a_flipped_bit_is_refused_or_changes_nothing(sound):
    rng, expected, refused = random.Random(0), World(), 0
    expected.load(io.BytesIO(sound), NAMES)
    for place in [*rng.sample(range(len(sound)), 60), *range(len(sound) - 120, len(sound))]:
        damaged, world = bytearray(sound), World()
        damaged[place] ^= 1 << rng.randrange(8)
        try:
            world.load(io.BytesIO(damaged), NAMES)
            assert (world.everyone.position == expected.everyone.position).all()
        except SaveError:
            refused += 1
    assert refused > 60


def test_foreign_files():
    arrays = io.BytesIO()
    np.savez(arrays, x=np.arange(3))
    for data in b"", b"[[waves]]", pickle.dumps(World()), arrays.getvalue():
        assert_refused(io.BytesIO(data), "not a Shoal save")


def test_a_compressed_file_is_not_unpacked():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("save.json", " " * 10**7)
    assert_refused(io.BytesIO(file.getvalue()), "compressed")


@needs_linux
def test_a_newer_version(sound):
    document, arrays = unpacked(sound)
    assert_refused(packed(document | {"version": 2}, arrays), "version 2, from a newer Shoal")


@needs_linux
def test_a_small_file_that_asks_for_much(sound):
    document, arrays = unpacked(sound)
    start = len(document["motions"])
    document["motions"] += [["Wait", [1], {}]]
    document["motions"] += [["Sequence", [{"motion": start + n}] * 2, {}] for n in range(17)]
    document["motions"] += [["Faster", [{"motion": start + 17}, 2], {}]] * 1000
    assert_refused(packed(document, arrays), "oversized")


def test_missing_names_are_all_listed(sound):
    assert_refused(io.BytesIO(sound), "'camera'.*'ring'.*names does not have", {"note": print})


def test_what_is_no_file():
    for method in World().save, World().load:
        with pytest.raises((TypeError, SaveError), match="binary file"):
            method(io.StringIO())
    with pytest.raises(FileNotFoundError):
        World().load("no such file")


@needs_linux
def test_fuzzing():
    command = [sys.executable, Path(__file__).parents[1] / "support/save_fuzzing.py", "150"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-2000:]
