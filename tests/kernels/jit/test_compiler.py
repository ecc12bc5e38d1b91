import shutil

from playing import run_python

from shoal.kernels.jit import cache, compiler


def test_what_the_second_compiler_caches_runs_in_the_first(tmp_path):
    """It links against false addresses, which must not reach the cache."""
    compiler.prepare()
    for module in "shoal.kernels.any", "shoal.motions.any":
        folder = cache.cache_for(module).writable_folder
        shutil.copytree(folder, tmp_path / "shoal" / "kernels" / folder.name)
    second = """
        from shoal.kernels.jit import cache, compiler
        needed = [each for each in compiler.pending if each.wrapped and "spawn" in each.symbol][-1]
        (cache.cache_for(needed.source).writable_folder / needed.symbol).unlink()
        del compiler.pending[compiler.pending.index(needed) + 1 :]
        compiler.compile_from_the_end()
    """
    first = """
        import shoal
        shoal.prepare(lambda: print("compiling"))
        print(shoal.World().spawn(5000, x=3).x.sum())
    """
    run_python(second, NUMBA_CACHE_DIR=str(tmp_path))
    assert run_python(first, NUMBA_CACHE_DIR=str(tmp_path)) == "15000.0"
