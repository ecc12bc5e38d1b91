"""Every kernel is compiled once here for Windows, for macOS and for this machine's tier."""

import shutil
import struct

import pytest
from llvmlite import binding
from playing import run_python

from shoal.kernels.jit import compiler, shipped, sources
from shoal.kernels.jit.targets import runnable_tiers
from shoal.shipping.machine_code import write_tiers

WINDOWS, MACOS, OWN = "windows-x86_64-v3", "macos-arm64", runnable_tiers()[0]
C_LIBRARY = {"memcpy", "memmove", "memset", "pow", "exp", "log", "atan2", "fmod", "__chkstk"}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine_code")
    write_tiers(folder, list({WINDOWS, MACOS, OWN}))
    return folder


@pytest.fixture
def folder(built, tmp_path, monkeypatch):
    compiler.prepare()
    monkeypatch.setattr(shipped, "FOLDER", shutil.copytree(built, tmp_path / "machine_code"))
    return shipped.FOLDER


def undefined_symbols(elf):
    sections = {section.name(): section.data() for section in binding.ObjectFileRef.from_data(elf).sections()}
    for name, section in struct.iter_unpack("<I2xH16x", sections[b".symtab"]):
        if name and not section:
            yield sections[b".strtab"][name:].partition(b"\0")[0].decode()


def test_kernels_assemble_for_windows_and_call_only_each_other_python_and_a_little_of_c(folder):
    objects = shipped.read_tier(WINDOWS)
    assert objects.keys() == compiler.built_in.keys()
    assert {(code[:4], code[18]) for code in objects.values()} == {(b"\x7fELF", 62)}  # 62 is x86-64
    called = {symbol for code in objects.values() for symbol in undefined_symbols(code)} - objects.keys()
    assert {symbol for symbol in called if not symbol.startswith(("Py", "shoal.python."))} <= C_LIBRARY


def test_kernels_assemble_for_macos(folder):
    objects = shipped.read_tier(MACOS)
    assert objects.keys() == compiler.built_in.keys()
    assert {struct.unpack_from("<II", code) for code in objects.values()} == {(0xFEEDFACF, 0x0100000C)}  # Mach-O, arm64


def test_shipped_code_runs_with_no_compile_and_no_cache_and_serves_a_users_path(folder, tmp_path):
    script = """
        import pathlib, sys, shoal
        from shoal.kernels.jit import shipped
        shipped.FOLDER = pathlib.Path(sys.argv[1])
        shoal.prepare(lambda: sys.exit("it compiles"))
        world = shoal.World()
        fish = world.spawn(2)
        fish.do(shoal.Circle(1, (50, 0)) | shoal.Formula(1, "a * t", "0", a=[20, 40]))
        world.step(0.5)
        print(fish.x.round().tolist())
    """
    assert run_python(script, folder, NUMBA_CACHE_DIR=str(tmp_path / "cache")) == "[110.0, 120.0]"
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("subpackage", ["kernels", "motions"])
def test_code_for_other_source_is_not_used(folder, monkeypatch, subpackage):
    assert shipped.read_tier(OWN)
    monkeypatch.setitem(sources.IMPORTED, subpackage, "updated")
    assert not shipped.read_tier(OWN)


def test_damaged_code_and_another_tiers_are_not_used(folder):
    file, other = folder / f"{OWN}.zip", MACOS if OWN != MACOS else WINDOWS
    data = file.read_bytes()
    for damaged in b"", data[:-99], data[:300] + bytes(50) + data[350:], (folder / f"{other}.zip").read_bytes():
        file.write_bytes(damaged)
        assert not shipped.read_tier(OWN)


def test_a_games_kernel_with_a_built_ins_name_is_its_own(folder, monkeypatch):
    def seven() -> int:
        return 7

    compiled = compiler.Compiled(seven, "game", wrapped=True)
    monkeypatch.setattr(shipped, "for_this_processor", lambda: {compiled.symbol: b"not for the game"})
    compiled.load()
    assert compiled.call() == 7


def test_an_unknown_tier_is_refused(tmp_path):
    with pytest.raises(ValueError, match="no tier 'amiga'"):
        write_tiers(tmp_path, ["amiga"])
