"""Compiling every kernel for other machines, on all of this one's cores."""

import gc
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from pathlib import Path

from shoal.ecs.threads import available
from shoal.kernels.jit import compiler, shipped
from shoal.kernels.jit.targets import TIERS

_MOST_PROCESSES = 8
_NEIGHBOURS = 8
"""So many kernels go to a process at a time, since neighbours share `inline` functions."""


def _objects(symbol: str, tiers: list[str]) -> list[bytes]:
    return compiler.built_in[symbol].objects([TIERS[tier] for tier in tiers])


def write_tiers(folder: Path, tiers: list[str]) -> None:
    """Put a file for each tier in a folder. What this copy of Shoal was shipped with is not compiled again."""
    if unknown := [tier for tier in tiers if tier not in TIERS]:
        raise ValueError(f"there is no tier {unknown[0]!r}; choose from {', '.join(TIERS)}")
    objects = {tier: shipped.read_tier(tier) for tier in tiers}
    if missing := [tier for tier in tiers if not objects[tier]]:
        processes, context = min(available(), _MOST_PROCESSES), multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(processes, context, initializer=gc.disable) as pool:
            results = pool.map(_objects, compiler.built_in, repeat(missing), chunksize=_NEIGHBOURS)
            for symbol, by_tier in zip(compiler.built_in, results, strict=True):
                for tier, machine_code in zip(missing, by_tier, strict=True):
                    objects[tier][symbol] = machine_code
    folder.mkdir(parents=True, exist_ok=True)
    for tier in tiers:
        shipped.write_tier(folder, tier, objects[tier])
