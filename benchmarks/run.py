"""Run the benchmark scripts, each in a process of its own, then write the report and draw the chart."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

from chart import draw
from harness import RECORDS, ROOT
from report import markdown, read_records

USUAL = {
    "curves": [[], ["--pinned"]],
    "engines": [[]],
    "irregular": [[]],
    "language": [[]],
    "paths": [[]],
    "spatial": [["--pinned"]],
    "saves": [[]],
    "groups": [["--pinned"]],
    "reacting": [["--pinned"]],
    "fishing": [[], ["--pinned"]],
    "resources": [[]],
    "embedding": [[]],
    "tank": [[]],
    "wide": [["world", "processors", "sprites", "scenes", "samples", "--sizes", "10", "1000", "100000"]],
}
"""Each script's runs, as their arguments."""

RESULTS = "## Results\n\n"
"""The report replaces all that follows this heading."""

LONG = "wide", "growth", "soak"
REPORT, CHART = ROOT / "docs" / "performance.md", ROOT / "docs" / "images" / "throughput.png"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--long", action="store_true", help=f"run {', '.join(LONG)} in full instead")
    choice.add_argument("--report", action="store_true", help="run nothing; report what is recorded")
    arguments = parser.parse_args()
    plan = {} if arguments.report else {script: [[]] for script in LONG} if arguments.long else USUAL
    if plan is USUAL:
        shutil.rmtree(RECORDS, ignore_errors=True)
    failed = [
        script
        for script, runs in plan.items()
        for words in runs
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{script}.py"), *words, "--record"])
    ]
    records = read_records([*USUAL, *LONG])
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
