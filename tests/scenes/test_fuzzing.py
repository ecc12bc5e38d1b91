import subprocess
import sys
from pathlib import Path

import pytest

FUZZER = Path(__file__).parents[1] / "support" / "fuzzing.py"


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.parametrize(("reader", "cases"), [("formula", 1000), ("path", 150), ("svg", 200), ("scene", 150)])
def test_mutated_input_is_read_or_refused(reader, cases):
    result = subprocess.run([sys.executable, FUZZER, reader, str(cases)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
