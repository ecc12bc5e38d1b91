import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
PRIVATE = re.compile(r"numba\.(core|misc|np|cpython|_[a-z])|from numba import .*\b(core|misc)\b|\._(cache|codegen)\b")


def test_only_the_adapter_uses_numbas_private_names():
    sources = [file for package in ROOT.glob("*/__init__.py") for file in package.parent.rglob("*.py")]
    users = [file for file in sources if PRIVATE.search(file.read_text(encoding="utf-8"))]
    assert users == [ROOT / "kernels/jit/adapter.py"]
