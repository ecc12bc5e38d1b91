import io
import sys

import pytest
from playing import run_python

from shoal.kernels.jit import cache, compiler
from shoal.kernels.jit.targets import host


def double(x: int) -> int:
    return 2 * x


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def two_to_compile(monkeypatch):
    compiler.prepare()
    monkeypatch.setattr(compiler, "pending", [compiler.Compiled(double, None) for _ in range(2)])


@pytest.mark.parametrize(("stream", "lines"), [(Terminal, 1), (io.StringIO, 0)])
def test_a_compile_says_so_once_on_a_terminal_and_nowhere_else(two_to_compile, monkeypatch, stream, lines):
    monkeypatch.setattr(sys, "stderr", stream())
    compiler.prepare()
    assert sys.stderr.getvalue().count("compiling") == lines


def test_a_game_with_no_console_compiles_in_silence(two_to_compile, monkeypatch, capsys):
    monkeypatch.setattr(sys, "stderr", None)
    compiler.prepare()
    assert not compiler.pending and not capsys.readouterr().out


def test_a_games_own_announcement_takes_the_place_of_the_line(two_to_compile, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    compiler.prepare(lambda: sys.stderr.write("wait"))
    assert sys.stderr.getvalue() == "wait"


def test_the_second_compiler_works_back_until_it_meets_the_first(tmp_path, monkeypatch):
    compiler.prepare()
    kernels = [compiler.Compiled(double, "shoal.kernels.example") for _ in range(4)]
    for number, each in enumerate(kernels):
        each.symbol += str(number)
    monkeypatch.setattr(cache, "places", lambda: [tmp_path])
    monkeypatch.setattr(cache, "_cache_of", cache.Cache)
    monkeypatch.setattr(compiler, "pending", kernels)
    monkeypatch.setattr(compiler.gc, "disable", lambda: None)
    kernels[1].load()
    compiler.compile_from_the_end()
    assert [bool(each.cached(host())) for each in kernels] == [False, True, True, True]


def test_importing_shoal_defines_every_kernel_and_no_two_have_one_name():
    """One that only a later import defined would not be shipped, and would compile in mid-game."""
    script = """
        import importlib, pkgutil, shoal
        from shoal.kernels.jit import compiler
        count = len(compiler.built_in)
        for package in shoal.kernels, shoal.motions, shoal.ecs:
            for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
                importlib.import_module(module.name)
        print(len(compiler.pending) - count)
    """
    assert run_python(script) == "0"
