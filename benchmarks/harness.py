"""What the benchmark scripts share: named cases, side-by-side timing, checks and result rows."""

import argparse
import gc
import json
import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass, field
from pathlib import Path
from time import perf_counter

import numpy as np
import psutil

from shoal.workload import time_frames

ROUNDS = 5
PATIENCE = 4.0
"""Seconds that a comparison may spend on repeating rounds from which the host stole time."""
QUIET = 0.1
"""The share of a core that other work may take before a case is marked as disturbed."""
ROOT = Path(__file__).resolve().parents[1]
RECORDS = ROOT / "build" / "benchmarks"

Frame = Callable[[], object]
Pose = tuple[np.ndarray, np.ndarray, np.ndarray]
"""x, y and heading in clockwise degrees."""


@dataclass
class Row:
    """One line of results. `met` is None where there is no target."""

    measure: str
    result: str
    target: str = ""
    met: bool | None = None
    detail: str = ""
    data: dict = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        return {None: "", True: "met", False: "MISSED"}[self.met]


@dataclass
class Options:
    """How long each contender is timed, the sizes that replace a case's own, and a filter for sweeps."""

    seconds: float = 0.5
    sizes: list[int] | None = None
    only: str = ""

    def each(self, *sizes: int) -> list[int]:
        return self.sizes or list(sizes)

    def one(self, size: int) -> int:
        return self.each(size)[0]


Case = Callable[[Options], Iterator[Row]]


def figure(value: float) -> str:
    """Three significant figures, without an exponent."""
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return np.format_float_positional(value, 3, fractional=False, trim="-")


def count(n: int) -> str:
    return f"{n // 10**6}M" if n % 10**6 == 0 else f"{n // 1000}k" if n % 1000 == 0 else str(n)


def span(seconds: float) -> str:
    scale, unit = next(
        (pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs")) if seconds * pair[0] > 0.9995), (1e9, "ns")
    )
    return f"{figure(seconds * scale)} {unit}"


def listed(times: dict[str, float], per: int = 1) -> str:
    return ", ".join(f"{name} {span(seconds / per)}" for name, seconds in times.items())


def at_least(measure: str, value: float, target: float | None, detail: str = "", **data: object) -> Row:
    goal, met = (f"≥ {figure(target)}x", bool(value >= target)) if target else ("", None)
    return Row(measure, f"{figure(value)}x", goal, met, detail, data)


def at_most(measure: str, value: float, target: float | None, detail: str = "", unit: str = "x") -> Row:
    goal, met = (f"≤ {figure(target)}{unit}", bool(value <= target)) if target else ("", None)
    return Row(measure, figure(value) + unit, goal, met, detail)


def _stolen_seconds() -> float:
    return getattr(psutil.cpu_times(), "steal", 0.0)


def unstolen_frames(frame: Frame, seconds: float, deadline: float, least: int = 1) -> np.ndarray:
    """`time_frames`, repeated until a virtual machine's host leaves it its cores, or until a deadline."""
    while True:
        before, frames = _stolen_seconds(), time_frames(frame, seconds, least)
        if _stolen_seconds() - before <= 0.011 + 0.03 * frames.sum() or perf_counter() > deadline:
            return frames


def race(contenders: dict[str, Frame], seconds: float) -> dict[str, float]:
    """Each contender's seconds a frame: the median of its rounds' means. They take turns, round by round.

    A contender in another process times itself, with a `mean_frame(seconds)` method.
    """
    means: dict[str, list[float]] = {name: [] for name in contenders}
    gc.collect()
    deadline = perf_counter() + 1.2 * seconds * len(contenders) + PATIENCE
    for _ in range(ROUNDS):
        for name, frame in contenders.items():
            if hasattr(frame, "mean_frame"):
                means[name].append(frame.mean_frame(seconds / ROUNDS))
            else:
                time_frames(frame, seconds / ROUNDS / 5)  # refills the caches that the last contender emptied
                means[name].append(unstolen_frames(frame, seconds / ROUNDS, deadline).mean())
    return {name: float(np.median(rounds)) for name, rounds in means.items()}


def lead(measure: str, times: dict[str, float], target: float | None, n: int) -> Row:
    """How many times faster Shoal was than the fastest of the others. The detail is for one entity of n."""
    ratio = min(seconds for name, seconds in times.items() if name != "Shoal") / times["Shoal"]
    return at_least(measure, ratio, target, listed(times, n), n=n, times=times)


def in_new_process(function: Callable, *arguments: object):
    """Call a function in an interpreter that has run nothing else."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def resident_bytes() -> int:
    gc.collect()
    return psutil.Process().memory_info().rss


def pose_of(group) -> Pose:
    return group.x, group.y, group.angle


def check_same(name: str, expected: Pose, found: Pose, distance: float = 0.0, degrees: float = 0.02) -> None:
    """Stop unless two poses agree. By default each side may be off by Shoal's stated accuracy."""
    (x, y, angle), (other_x, other_y, other_angle) = expected, found
    gap = np.hypot(x - other_x, y - other_y)
    turn = abs((angle - other_angle + 180) % 360 - 180)
    if not ((gap <= distance + 8e-6 * (500 + np.hypot(x, y))).all() and (turn <= degrees).all()):
        raise AssertionError(f"{name} disagrees with Shoal, by up to {gap.max():.3g} and {turn.max():.3g}°")


def _arguments(cases: dict[str, Case]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog="cases:\n" + "\n".join(f"  {name:12} {_title(case)}" for name, case in cases.items()),
    )
    parser.add_argument("cases", nargs="*", metavar="CASE", help="default: all")
    parser.add_argument("--sizes", type=int, nargs="+", metavar="N", help="in place of a case's own counts")
    parser.add_argument("--seconds", type=float, default=Options.seconds, help="timing for each contender")
    parser.add_argument("--only", default="", metavar="TEXT", help="in a sweep, the features with this text")
    parser.add_argument("--pinned", action="store_true", help="run both sides on one core (Linux)")
    parser.add_argument("--record", action="store_true", help="keep the rows for the report")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(cases):
        parser.error(f"there is no case {unknown.pop()!r}; choose from {', '.join(cases)}")
    return arguments


def _others_seconds() -> float:
    """Processor time so far, a virtual machine's stolen time included, less that of this process's family."""
    times = psutil.cpu_times()
    return sum(times) - times.idle - getattr(times, "iowait", 0) - sum(os.times()[:4])


def _title(case: Case) -> str:
    return case.__doc__.splitlines()[0].rstrip(".")


def print_row(row: Row) -> Row:
    print(f"  {row.measure:48} {row.target:>10} {row.result:>10}  {row.verdict:6}  {row.detail}", flush=True)
    return row


def pin() -> None:
    """Keep this process, and those that it starts, on one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def main(*cases: Case) -> None:
    """Run the cases named on the command line, or all of them, printing each row as it comes."""
    by_name = {case.__name__: case for case in cases}
    arguments, script = _arguments(by_name), Path(sys.argv[0]).stem
    if arguments.pinned:
        pin()
    options = Options(arguments.seconds, arguments.sizes, arguments.only)
    for name in arguments.cases or by_name:
        heading = _title(by_name[name])
        print(f"\n{name}{' (pinned)' * arguments.pinned}: {heading}", flush=True)
        start, before = perf_counter(), _others_seconds()
        rows = [asdict(print_row(row)) for row in by_name[name](options)]
        taken = (_others_seconds() - before) / max(1.0, perf_counter() - start)
        warning = f"Disturbed: other work took {taken:.0%} of a core." if taken > QUIET else ""
        if warning:
            print(f"  {warning}", flush=True)
        if arguments.record:
            RECORDS.mkdir(parents=True, exist_ok=True)
            record = {
                "script": script,
                "case": name,
                "pinned": arguments.pinned,
                "heading": heading,
                "warning": warning,
                "rows": rows,
            }
            file = RECORDS / f"{script}-{list(by_name).index(name):02}-{int(arguments.pinned)}.json"
            file.write_text(json.dumps(record, default=lambda value: value.item()))
