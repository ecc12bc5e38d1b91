"""Runs tests on x86-64 with and without AVX2, and on each Python with the lowest and highest of the dependencies.

It needs Linux, micromamba for the Pythons, and qemu-user-static for a processor that this machine does not have.
Machine code for x86-64 comes from a wheel that is built here, so the emulator never has to compile the kernels.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from build_wheel import ROOT, UV, build_wheel

from shoal.kernels.jit import shipped
from shoal.kernels.jit.targets import runnable_tiers

OF_THE_KERNELS = [
    "tests/saves/test_kept.py",
    "tests/saves/test_kept_esper.py",
    "tests/ecs/test_rules.py",
    "tests/ecs/test_protected_work.py",
    *(
        f"tests/motions/reactive/test_{name}.py"
        for name in ("chase", "fire", "until", "spring", "touching", "steering")
    ),
    "tests/kernels/evaluate/test_accuracy.py",
    "-k",  # of the accuracy tests, only each curve stepped with exact tangents, as emulation is slow
    "not test_accuracy or (test_position_and_heading and False-exact-True)",
]
OF_THE_DEPENDENCIES = [
    "tests/kernels/jit",
    "tests/motions/custom",
    "tests/motions/svg",
    "tests/components",
    "tests/systems",
    "tests/scenes/test_scene.py",
    "tests/api/test_cli.py",
    "tests/fishtank/test_command.py",
]
EMULATED_CPUS = {"linux-x86_64-v3": "Haswell-v4", "linux-x86_64-v2": "Nehalem"}
X86_LIBRARIES = ["sysroot_linux-64=2.28", "libstdcxx", "libgl", "libegl", "fontconfig"]  # arcade needs the last three


@dataclass(frozen=True)
class Platform:
    python: str
    resolution: str = "highest"
    tier: str | None = None  # of x86-64
    compiles: bool = False  # from source, in place of using the wheel's code


PLATFORMS = {
    "lowest": Platform("3.11", "lowest-direct", compiles=True),
    "highest": Platform("3.14", compiles=True),
    "3.12": Platform("3.12", "lowest-direct"),
    "3.13": Platform("3.13"),
    "avx2": Platform("3.12", tier="linux-x86_64-v3"),
    "no-avx2": Platform("3.12", tier="linux-x86_64-v2"),
}

DESCRIBE = """
import platform, sys, shoal
from importlib.metadata import distributions
from shoal.kernels.jit.targets import runnable_tiers
compiles, tier = sys.argv[1] == "True", runnable_tiers()[0]
shoal.prepare(lambda: compiles or sys.exit("the wheel's machine code was not used"))
assert sys.argv[2] in (tier, "None"), f"the processor is {tier}"
versions = {each.name.lower(): each.version for each in distributions()}
found = [f"{name} {versions[name]}" for name in ("numba", "numpy", "esper", "pillow", "arcade") if name in versions]
print(tier, f"Python {platform.python_version()}", *found, sep=", ")
"""


def conda_python(work: Path, version: str, *, is_x86: bool = False) -> Path:
    folder = work / f"python-{version}{'-x86_64' * is_x86}"
    if not (folder / "bin/python").exists():
        foreign = ["--platform", "linux-64", *X86_LIBRARIES] if is_x86 else []
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", folder, "--channel", "conda-forge"]
        subprocess.run([*create, *foreign, f"python={version}"], check=True)
    return folder / "bin/python"


def emulated(python: Path, cpu: str) -> Path:
    """A command that runs an x86-64 Python, and that Python's own subprocesses, under qemu."""
    command, libraries = python.with_name(f"python-{cpu}"), python.parents[1] / "x86_64-conda-linux-gnu/sysroot"
    settings = [
        f"PYTHONEXECUTABLE={command}",
        f"LD_LIBRARY_PATH={python.parents[1] / 'lib'}",
        "NUMBA_ENABLE_AVX=1",  # numba would read the real processor's flags
        "NPY_DISABLE_CPU_FEATURES=X86_V3",  # qemu 7.2 breaks NumPy's AVX2 sort
    ]
    words = ["env", *settings, "qemu-x86_64-static", "-cpu", f"{cpu},check=off", "-L", str(libraries), str(python)]
    command.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    command.chmod(0o755)
    return command


def install(platform: Platform, python: Path, wheel: Path, packages: Path) -> None:
    command = [UV, "pip", "install", "--quiet", "--python", python, "--target", packages, "--compile-bytecode"]
    wanted = ["--resolution", platform.resolution, "--upgrade", "-r", "pyproject.toml"]
    wanted += ["--group", "test", "--extra", "tank"]
    wanted += ["--python-platform", "x86_64-manylinux_2_28"] if platform.tier else []
    subprocess.run([*command, *wanted], cwd=ROOT, check=True)
    subprocess.run([*command, "--no-deps", "--reinstall", wheel], check=True)
    if platform.compiles:
        shutil.rmtree(packages / "shoal" / shipped.FOLDER.name, ignore_errors=True)


def check(name: str, wheel: Path, work: Path, tests: list[str]) -> bool:
    """Whether the tests pass on a platform."""
    platform = PLATFORMS[name]
    python = conda_python(work, platform.python)
    packages = work / f"packages-{'x86_64' if platform.tier else name}"
    install(platform, python, wheel, packages)
    if platform.tier and platform.tier != runnable_tiers()[0]:
        python = emulated(conda_python(work, platform.python, is_x86=True), EMULATED_CPUS[platform.tier])
    environment = os.environ | {"PYTHONPATH": str(packages), "NUMBA_CACHE_DIR": str(work / "cache")}
    tests = tests or OF_THE_KERNELS + (OF_THE_DEPENDENCIES if platform.compiles else [])
    commands = ["-c", DESCRIBE, str(platform.compiles), str(platform.tier)], ["-m", "pytest", "-q", *tests]
    return not any(subprocess.run([python, *words], cwd=ROOT, env=environment).returncode for words in commands)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PLATFORMS, default=list(PLATFORMS))
    parser.add_argument("--work", type=Path, default=ROOT / "build/platforms", help="where environments are kept")
    parser.add_argument("tests", nargs="*", help="after --, arguments for pytest in place of the usual tests")
    options = parser.parse_args()
    work, results = options.work.resolve(), {}
    chosen = [PLATFORMS[name] for name in options.only]
    tiers = {each.tier or runnable_tiers()[0] for each in chosen if not each.compiles}
    wheel = build_wheel(work, sorted(tiers))
    for name in options.only:
        print(f"\n== {name}", flush=True)
        began = time.perf_counter()
        results[name] = check(name, wheel, work, options.tests), time.perf_counter() - began
    for name, (passed, seconds) in results.items():
        print(f"{name}: {'passed' if passed else 'FAILED'} in {seconds:.0f} s")
    sys.exit(not all(passed for passed, _ in results.values()))


if __name__ == "__main__":
    main()
