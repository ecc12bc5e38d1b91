"""`shoal bench`: how fast this machine moves entities along curves."""

import json
import platform
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any

import numpy as np
import typer

from shoal.ecs.threads import available
from shoal.workload import DT, five_curves, populated, time_frames

DEFAULT_SIZES = "1k,10k,100k,1M"
MOST_ENTITIES = 20_000_000
MOST_SECONDS = 600


class Tangents(StrEnum):
    """How headings are found."""

    exact = "exact"
    finite = "finite"


@dataclass(frozen=True)
class Throughput:
    """The timing of `World.step` at one size."""

    entities: int
    frames: int
    median_ms: float
    p99_ms: float
    ns_per_entity: float
    entities_per_second: float


def measure(n: int, seconds: float, **options: Any) -> Throughput:
    """Time the five-curve mix on n entities in a `World(**options)`."""
    frame = partial(populated(five_curves(n), **options).step, DT)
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


def _print_table(results: list[Throughput], setup: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for heading in "Entities", "Median step", "99th percentile", "Per entity", "Per second":
        table.add_column(heading, justify="right")
    for result in results:
        table.add_row(
            f"{result.entities:,}",
            f"{result.median_ms:.3f} ms",
            f"{result.p99_ms:.3f} ms",
            f"{result.ns_per_entity:.1f} ns",
            f"{result.entities_per_second / 1e6:,.1f} M",
        )
    typer.echo("Position and heading on an even mix of circles, ellipses, sines, Beziers and cycloids")
    Console().print(table)
    typer.echo(", ".join(f"{name} {value}" for name, value in setup.items()))


def bench(
    sizes: Annotated[str, typer.Option(help="Entity counts, separated by commas.")] = DEFAULT_SIZES,
    seconds: Annotated[float, typer.Option(help="How long to time each size.")] = 1.0,
    threads: Annotated[int | None, typer.Option(min=1, help="Most threads.", show_default="all cores")] = None,
    tangents: Annotated[Tangents, typer.Option(help="Derivatives, or finite differences.")] = Tangents.exact,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Measure how fast this machine moves entities along five kinds of curve."""
    from rich.console import Console
    from rich.progress import Progress

    counts = [_size(text) for text in sizes.split(",")]
    if not 0 < seconds <= MOST_SECONDS:
        raise typer.BadParameter(f"must be above 0 and at most {MOST_SECONDS}.", param_hint="--seconds")
    results = []
    # Redrawn only between sizes: a refreshing thread would take the GIL from the steps being timed.
    with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as progress:
        task = progress.add_task("", total=len(counts))
        for done, n in enumerate(counts):
            progress.update(task, completed=done, description=f"Timing {n:,} entities", refresh=True)
            results.append(measure(n, seconds, threads=threads, tangents=tangents.value))
    setup = machine() | {"threads": threads or available(), "tangents": tangents.value}
    if as_json:
        typer.echo(json.dumps({"setup": setup, "results": [asdict(result) for result in results]}, indent=2))
    else:
        _print_table(results, setup)
