import sys
import types
import zipfile

from playing import run_python

from shoal.kernels.jit import sources
from shoal.kernels.jit.sources import PACKAGE, source_digest


def test_a_digest_sees_subfolders_paths_and_where_each_file_ends(tmp_path):
    trees = [
        {"a.py": "xy", "b.py": ""},
        {"a.py": "x", "b.py": "y"},
        {"a.py": "x", "c.py": "y"},
        {"a.py": "x", "deep/b.py": "y"},
        {"a.py": "x", "deep/b.py": "z"},
        {"a.pyc": "x"},
        {"a.pyc": "y"},
    ]
    for number, tree in enumerate([*trees, trees[0]]):
        (tmp_path / str(number) / "deep").mkdir(parents=True)
        for name, text in tree.items():
            (tmp_path / str(number) / name).write_text(text)
    *digests, again = (source_digest(tmp_path / str(number)) for number in range(len(trees) + 1))
    assert len(set(digests)) == len(trees) and again == digests[0]


def test_a_frozen_game_has_the_digests_of_its_source_or_else_that_of_its_executable(tmp_path, monkeypatch):
    game, found = tmp_path / "game", set()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(sys, "executable", str(game))
    for version in b"1", b"2":
        game.write_bytes(version)
        found.add(source_digest(tmp_path / "kernels"))
    assert len(found) == 2
    monkeypatch.setitem(sys.modules, sources.FROZEN_MODULE, types.SimpleNamespace(DIGESTS={"kernels": "from the hook"}))
    assert source_digest(tmp_path / "kernels") == "from the hook"


def test_imported_from_a_zip_an_edit_changes_the_digest(tmp_path):
    script = """
        import sys
        sys.path.insert(0, sys.argv[1])
        from shoal.kernels.jit import sources
        print(sources.IMPORTED["kernels"])
    """
    found = set()
    for edit in "a = 1", "a = 2":
        with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
            archive.write(PACKAGE / "kernels/jit/sources.py", "shoal/kernels/jit/sources.py")
            for package in "shoal", "shoal/kernels", "shoal/kernels/jit":
                archive.writestr(f"{package}/__init__.py", edit)
        found.add(run_python(script, tmp_path / "game.zip"))
    assert len(found - {sources.IMPORTED["kernels"]}) == 2
