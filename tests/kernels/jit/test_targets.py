import functools
import re

import pytest

from shoal.kernels.jit import compiler, targets
from shoal.kernels.jit.targets import TIERS

HOT = ["pipeline.evaluate_pool", *(f"curves.{name}Curve" for name in ("Cubic", "Circle", "Ellipse", "Sine", "Cycloid"))]
WIDE_AND_NARROW = {
    "linux-x86_64-v3": (r"\bv(?:mul|add|fn?m(?:add|sub)\d+)ps\b.*%ymm", r"\bv(?:mul|add|fn?m(?:add|sub)\d+)ps\b.*%xmm"),
    "linux-x86_64-v2": (r"\b(?:mul|add)ps\b", r"%ymm"),
    "linux-arm64": (r"\bf(?:mul|ml[as]|add)\s+v\d+\.4s", r"\bf(?:mul|ml[as]|add)\s+v\d+\.2s"),
}
"""For each tier, float32 arithmetic on its widest registers, and what should be rare beside that."""


@functools.cache
def module_of(name):
    return compiler.built_in[f"shoal.kernels.evaluate.{name}"].llvm_module()


@pytest.mark.parametrize("tier", WIDE_AND_NARROW)
@pytest.mark.parametrize("name", HOT)
def test_hot_loops_use_the_full_width_of_each_tier(name, tier):
    assembly = TIERS[tier].machine.emit_assembly(TIERS[tier].optimised(module_of(name)))
    wide, narrow = (len(re.findall(pattern, assembly)) for pattern in WIDE_AND_NARROW[tier])
    is_by_table = "Cubic" in name  # it works out each lane's four cubics as one vector of four
    assert wide >= 8 and (narrow <= wide / 8 or is_by_table)
    assert not re.search(r"\b(?:bl|callq?|movabsq)\s+\$?_?(?:sin|cos|atan2)f?\b", assembly)


NEHALEM = "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"
HASWELL = f"{NEHALEM} avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"


@pytest.mark.parametrize(
    ("system", "triple", "features", "expected"),
    [
        ("win32", "x86_64-pc-windows-msvc", HASWELL, ["windows-x86_64-v3", "windows-x86_64-v2"]),
        ("win32", "x86_64-pc-windows-msvc", f"{NEHALEM} avx f16c xsave", ["windows-x86_64-v2"]),
        ("win32", "x86_64-pc-windows-msvc", HASWELL.replace("fma", ""), ["windows-x86_64-v2"]),
        ("win32", "x86_64-pc-windows-msvc", "sse3", []),
        ("win32", "i686-pc-windows-msvc", HASWELL, []),
        ("darwin", "arm64-apple-darwin23.1.0", "", ["macos-arm64"]),
        ("darwin", "x86_64-apple-darwin23.1.0", NEHALEM, ["macos-x86_64-v2"]),
    ],
)
def test_a_processor_gets_only_code_that_it_can_run(monkeypatch, system, triple, features, expected):
    with monkeypatch.context() as patch:
        patch.setattr(targets.sys, "platform", system)
        patch.setattr(targets.binding, "get_process_triple", lambda: triple)
        patch.setattr(targets.binding, "get_host_cpu_features", lambda: dict.fromkeys(features.split(), True))
        found = targets.runnable_tiers()
    assert found == expected
