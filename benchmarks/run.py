"""Run the headline benchmarks, each in a process of its own, then write the report and draw the chart."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from chart import draw
from harness import RECORDS, ROOT
from report import markdown, read_records

HEADLINES = {
    "curves": [["mix"], ["--pinned"]],
    "engines": [["engines"]],
    "fishing": [[]],
    "flocking": [["flock", "bullets", "--pinned"]],
    "reacting": [["chase", "fountain", "--pinned"]],
    "spatial": [["hits", "--pinned"]],
    "wide": [["world", "--sizes", "1000", "100000"]],
}
"""The runs that the performance page reports: each script's, as their arguments."""
OTHERS = "irregular", "language", "paths", "groups", "saves", "resources", "embedding", "tank"
EVERY_CASE = {script: [[]] for script in (*HEADLINES, *OTHERS)} | {
    "wide": [["world", "processors", "sprites", "scenes", "samples", "--sizes", "10", "1000", "100000"]]
}

RESULTS = "## Results\n\n"
"""The report replaces all that follows this heading."""

LONG = "wide", "growth", "soak"
REPORT, CHART = ROOT / "docs" / "performance.md", ROOT / "docs" / "images" / "throughput.png"


def run(plan, *options):
    """Gives the scripts that failed."""
    return [
        script
        for script, runs in plan.items()
        for words in runs
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{script}.py"), *words, *options])
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--all", action="store_true", help="print every usual case instead, and write nothing")
    choice.add_argument("--long", action="store_true", help=f"the same for {', '.join(LONG)} in full")
    choice.add_argument("--report", action="store_true", help="run nothing; report what is recorded")
    arguments = parser.parse_args()
    if arguments.all or arguments.long:
        failed = run(EVERY_CASE if arguments.all else {script: [[]] for script in LONG})
        sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
    if not arguments.report:
        shutil.rmtree(RECORDS, ignore_errors=True)
    failed = run({} if arguments.report else HEADLINES, "--record")
    records = read_records(HEADLINES)
    if not records:
        sys.exit("Nothing is recorded. Run without --report, or run a script with --record.")
    prose = REPORT.read_text(encoding="utf-8").partition(RESULTS)[0]
    REPORT.write_text(prose + RESULTS + markdown(records), encoding="utf-8")
    print(f"\nWrote {REPORT}")
    if draw(records, CHART):
        print(f"Wrote {CHART}")
    if failed:
        sys.exit(f"Failed, and so incomplete in the report: {', '.join(failed)}")


if __name__ == "__main__":
    main()
