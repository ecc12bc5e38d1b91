"""`shoal bench`: how fast this machine moves entities along curves, finds contacts and runs a flock."""

import json
import platform
from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

import numpy as np
import typer

from shoal.ecs.threads import available
from shoal.workload import DT, five_curves, populated, school, shots_and_fish, time_frames

DEFAULT_SIZES = "1k,10k,100k,1M"
MOST_ENTITIES = 20_000_000
MOST_SECONDS = 600
MOST_CROWDED = 1_000_000
"""Contacts and flocks are timed at no larger size."""


class Tangents(StrEnum):
    """How headings are found."""

    exact = "exact"
    finite = "finite"


@dataclass(frozen=True)
class Throughput:
    """The timing of one kind of frame at one size."""

    entities: int
    frames: int
    median_ms: float
    p99_ms: float
    ns_per_entity: float
    entities_per_second: float


def _curves(n: int, **options: Any) -> Callable[[], object]:
    return partial(populated(five_curves(n), **options).step, DT)


def _contacts(n: int, **options: Any) -> Callable[[], object]:
    shots, fish = shots_and_fish(n, **options)
    return partial(shots.touching, fish)


def _flocking(n: int, **options: Any) -> Callable[[], object]:
    return partial(school(n, **options).world.step, DT)


_MEASURES = {
    "results": ("Position and heading on an even mix of circles, ellipses, sines, Beziers and cycloids", _curves),
    "contacts": ("Contacts between fish of mixed sizes and a shot for every 25 of them", _contacts),
    "flocking": ("Flocking with about 20 neighbours each", _flocking),
}
"""By its key in the JSON: each measure's title, and what makes its frame for some size and a world's options."""


def measure(frame: Callable[[], object], n: int, seconds: float) -> Throughput:
    """Time a frame of n entities."""
    time_frames(frame, seconds / 10)
    frames = time_frames(frame, seconds, least=5)
    median, slow = np.percentile(frames, [50, 99]).tolist()
    return Throughput(n, len(frames), median * 1e3, slow * 1e3, median * 1e9 / n, n / median)


def machine() -> dict[str, Any]:
    """What a timing depends on, besides the work."""
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": available(),
        "python": platform.python_version(),
        **{package: version(package) for package in ("shoal", "numba", "numpy")},
    }


def _size(text: str) -> int:
    digits, scale = text.strip().lower(), 1
    if digits.endswith(("k", "m")):
        digits, scale = digits[:-1], 1000 if digits.endswith("k") else 1_000_000
    try:
        size = round(float(digits) * scale, 6)
    except ValueError:
        size = 0
    if not 1 <= size <= MOST_ENTITIES or size % 1 or (digits.startswith("0") and digits[1:2].isdigit()):
        raise typer.BadParameter(
            f"{text!r} is not a count from 1 to {MOST_ENTITIES // 10**6}M. Commas separate counts, as in 500,10k,1.5M.",
            param_hint="--sizes",
        )
    return int(size)


def _print_table(title: str, results: list[Throughput]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for heading in "Entities", "Median frame", "99th percentile", "Per entity", "Per second":
        table.add_column(heading, justify="right")
    for result in results:
        table.add_row(
            f"{result.entities:,}",
            f"{result.median_ms:.3f} ms",
            f"{result.p99_ms:.3f} ms",
            f"{result.ns_per_entity:.1f} ns",
            f"{result.entities_per_second / 1e6:,.1f} M",
        )
    typer.echo(title)
    Console().print(table)


def bench(
    sizes: Annotated[str, typer.Option(help="Entity counts, separated by commas.")] = DEFAULT_SIZES,
    seconds: Annotated[float, typer.Option(help="How long to time each size of each measure.")] = 1.0,
    threads: Annotated[int | None, typer.Option(min=1, help="Most threads.", show_default="all cores")] = None,
    tangents: Annotated[Tangents, typer.Option(help="Derivatives, or finite differences.")] = Tangents.exact,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Measure how fast this machine moves entities along five kinds of curve, finds contacts and runs a flock."""
    from rich.console import Console
    from rich.progress import Progress

    counts = [_size(text) for text in sizes.split(",")]
    if not 0 < seconds <= MOST_SECONDS:
        raise typer.BadParameter(f"must be above 0 and at most {MOST_SECONDS}.", param_hint="--seconds")
    results: dict[str, list[Throughput]] = {key: [] for key in _MEASURES}
    plan = [(key, n) for key in _MEASURES for n in counts if key == "results" or n <= MOST_CROWDED]
    # Redrawn only between sizes: a refreshing thread would take the GIL from the steps being timed.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("", total=len(plan))
        for done, (key, n) in enumerate(plan):
            progress.update(task, completed=done, description=f"Timing {n:,} entities", refresh=True)
            results[key].append(measure(_MEASURES[key][1](n, threads=threads, tangents=tangents.value), n, seconds))
    setup = machine() | {"threads": threads or available(), "tangents": tangents.value}
    if as_json:
        typer.echo(json.dumps({"setup": setup, **results}, indent=2, default=asdict))
    else:
        for key, (title, _) in _MEASURES.items():
            if results[key]:
                _print_table(title, results[key])
        typer.echo(", ".join(f"{name} {value}" for name, value in setup.items()))
