import dataclasses
import os
import shutil
import sys

import numba
import numpy as np
import pytest
from playing import run_python

from shoal.kernels.jit import cache, compiler, sources
from shoal.kernels.jit.cache import Cache, build_id, cache_for
from shoal.kernels.jit.targets import host

KERNELS, HOST = ("kernels",), host()


@pytest.fixture(autouse=True)
def place(tmp_path, monkeypatch):
    compiler.prepare()
    monkeypatch.setattr(cache, "places", lambda: [tmp_path / "cache"])
    monkeypatch.setattr(cache, "_cache_of", Cache)
    return tmp_path / "cache"


def triple(x: int) -> int:
    return 3 * x


def start():
    """Load a kernel as a new process would. Gives whether it announced a compile."""
    compiled, announced = compiler.Compiled(triple, "shoal.kernels.example", wrapped=True), []
    compiled.load(lambda: announced.append(True))
    assert compiled.call(14) == 42
    return bool(announced)


DAMAGE = {
    "empty": lambda data: b"",
    "cut in its checksum": lambda data: data[:9],
    "cut in its code": lambda data: data[:-99],
    "one bit flipped": lambda data: data[:499] + bytes([data[499] ^ 1]) + data[500:],
    "zeroed": lambda data: bytes(len(data)),
    "longer": lambda data: data + b"\0",
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_file_is_an_announced_miss_and_is_mended(place, damage):
    assert [start(), start()] == [True, False]
    (file,) = place.glob("*/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [start(), start()] == [True, False]


CHANGES = {
    "source": lambda patch: patch.setitem(sources.IMPORTED, "kernels", "edited"),
    "processor": lambda patch: patch.setitem(globals(), "HOST", dataclasses.replace(HOST, cpu="another")),
    "numba": lambda patch: patch.setattr(numba, "__version__", "0.1"),
    "numpy": lambda patch: patch.setattr(np, "__version__", "0.1"),
    "python": lambda patch: patch.setattr(sys.implementation, "cache_tag", "another"),
    "checks": lambda patch: patch.setattr(cache, "CHECKED_BUILD", not cache.CHECKED_BUILD),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_another_build_misses_even_on_copied_files_and_evicts_nothing(change):
    first = Cache(KERNELS, HOST)
    first.write("step", b"old")
    with pytest.MonkeyPatch.context() as patch:
        change(patch)
        patch.setattr(sources, "source_digest", lambda folder: sources.IMPORTED[folder.name])
        second = Cache(KERNELS, HOST)
        shutil.copy(first.writable_folder / "step", second.writable_folder)
        assert second.read("step") is None
        second.write("step", b"new")
    assert (Cache(KERNELS, HOST).read("step"), second.read("step")) == (b"old", b"new")


def test_a_disk_that_fills_leaves_no_file(place, monkeypatch):
    resource = pytest.importorskip("resource")
    limits, kernels = resource.getrlimit(resource.RLIMIT_FSIZE), Cache(KERNELS, HOST)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        kernels.write("step", bytes(100_000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert kernels.read("step") is None and not os.listdir(kernels.writable_folder)


def test_the_next_place_serves_when_the_first_cannot_be_written(place, monkeypatch):
    place.touch()
    assert [start(), start()] == [True, True]
    monkeypatch.setattr(cache, "places", lambda: [place, place.with_name("other")])
    assert [start(), start()] == [True, False]


def test_source_that_changed_after_it_was_imported_is_not_cached(monkeypatch):
    monkeypatch.setattr(sources, "source_digest", lambda folder: "edited")
    assert [start(), start()] == [True, True]


def test_only_the_most_recently_used_builds_are_kept(place):
    Cache(KERNELS, HOST).write("step", b"in use")
    os.utime(next(place.iterdir()), (0, 0))
    for age, name in enumerate([f"{n:024x}" for n in range(40)] + ["not ours"]):
        (place / name).mkdir()
        os.utime(place / name, (1000 - age, 1000 - age))
    in_use = Cache(KERNELS, HOST)
    Cache(("kernels", "motions"), HOST).write("curve", b"new")
    assert in_use.read("step") == b"in use" and (place / "not ours").exists()
    assert len(os.listdir(place)) == cache.KEPT_FOLDERS + 1


def test_a_curve_depends_on_all_of_motions_and_the_build_on_ecs_too(monkeypatch):
    modules, first = ("shoal.kernels.step", "shoal.motions.paths.curves"), build_id()
    for module in modules:
        cache_for(module, HOST).write("code", b"old")
    monkeypatch.setitem(sources.IMPORTED, "ecs", "edited")
    assert build_id() != first
    monkeypatch.setitem(sources.IMPORTED, "motions", "edited")
    assert [cache_for(module, HOST).read("code") for module in modules] == [b"old", None]
    assert cache_for("game.curves", HOST) is None


def test_disabling_the_jit_gets_a_message_that_names_it():
    script = """
        import shoal
        try:
            shoal.World()
        except RuntimeError as error:
            print(error)
    """
    assert "NUMBA_DISABLE_JIT" in run_python(script, NUMBA_DISABLE_JIT="1")
