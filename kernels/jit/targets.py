"""The machines that kernels are compiled for: this one, and the tiers that wheels and frozen games carry."""

import functools
import platform
import sys
from dataclasses import dataclass
from typing import Any

from llvmlite import binding

from shoal.kernels.jit.adapter import host_processor


@dataclass(frozen=True)
class Target:
    """A system and a processor, as LLVM names them."""

    triple: str
    cpu: str
    features: str = ""

    def new_machine(self) -> Any:
        """LLVM's code generator. Its objects can be loaded at any address, far from what they call."""
        binding.initialize_all_targets()
        binding.initialize_all_asmprinters()
        triple = f"{self.triple}-elf" if "windows" in self.triple else self.triple  # LLVM's loader cannot take COFF
        relocation = "static" if triple.startswith("x86") else "default"
        return binding.Target.from_triple(triple).create_target_machine(
            self.cpu, self.features, opt=3, reloc=relocation, codemodel="large", jit=True
        )

    @functools.cached_property
    def machine(self) -> Any:
        return self.new_machine()

    def optimised(self, module: Any) -> Any:
        """A copy of an LLVM module, ready for `machine` to emit."""
        module = module.clone()
        module.triple, module.data_layout = self.machine.triple, str(self.machine.target_data)
        tuning = binding.create_pipeline_tuning_options(speed_level=3)
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        builder = binding.create_pass_builder(self.machine, tuning)
        builder.getModulePassManager().run(module, builder)
        return module


@functools.cache
def host() -> Target:
    """This very machine."""
    return Target(binding.get_process_triple(), *host_processor())


TIERS = {
    "linux-x86_64-v3": Target("x86_64-unknown-linux-gnu", "x86-64-v3"),
    "linux-x86_64-v2": Target("x86_64-unknown-linux-gnu", "x86-64-v2"),
    "linux-arm64": Target("aarch64-unknown-linux-gnu", "generic"),
    "windows-x86_64-v3": Target("x86_64-pc-windows-msvc", "x86-64-v3"),
    "windows-x86_64-v2": Target("x86_64-pc-windows-msvc", "x86-64-v2"),
    "macos-x86_64-v3": Target("x86_64-apple-macosx10.15.0", "x86-64-v3"),
    "macos-x86_64-v2": Target("x86_64-apple-macosx10.15.0", "x86-64-v2"),
    "macos-arm64": Target("arm64-apple-macosx11.0.0", "apple-m1"),
}
"""Kinds of machine, by system and architecture and then fastest first. x86-64's v3 has AVX2 and FMA, and v2 SSE4.2."""

_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_NEEDS = {"x86-64-v2": _V2, "x86-64-v3": _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}}


def own_tiers() -> list[str]:
    """The tiers for this Python's system and architecture, and so for a game that it freezes."""
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, platform.system().lower())
    architecture = binding.get_process_triple().partition("-")[0].replace("aarch64", "arm64")
    return [tier for tier in TIERS if tier.split("-")[:2] == [system, architecture]]


def runnable_tiers() -> list[str]:
    """The tiers that this processor has the instructions for, fastest first."""
    needs = {tier: _NEEDS.get(TIERS[tier].cpu, set()) for tier in own_tiers()}
    features = binding.get_host_cpu_features() if any(needs.values()) else {}
    return [tier for tier in needs if all(map(features.get, needs[tier]))]
