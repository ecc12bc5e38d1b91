"""Recorded results as Markdown."""

import json
import platform
import subprocess
import sys
from importlib.metadata import version

import psutil
from harness import RECORDS, Row

from shoal.bench import machine

SLOWEST = 10
PEERS = "jax", "arcade-actions", "panda3d"


def read_records(scripts):
    """What the scripts have recorded, in their order."""
    files = [file for script in dict.fromkeys(scripts) for file in sorted(RECORDS.glob(f"{script}-*.json"))]
    records = [json.loads(file.read_text()) for file in files]
    return [record | {"rows": [Row(**row) for row in record["rows"]]} for record in records]


def _processor():
    if sys.platform != "linux":
        return platform.processor()
    lines = subprocess.check_output(["lscpu"], text=True, env={"LC_ALL": "C"}).splitlines()
    return next(line.split(":", 1)[1].strip() for line in lines if line.startswith("Model name"))


def hardware():
    setup = machine() | {name: version(name) for name in PEERS}
    host = f"{_processor()}, {setup.pop('cores')} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB"
    return f"{host}, {setup.pop('system')}; " + ", ".join(f"{name} {value}" for name, value in setup.items())


def _lines(*rows):
    head, *body = ("| " + " | ".join(cells) + " |" for cells in rows)
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def table(rows):
    """A sweep has its slowest features, with a column for each size. Anything else has a target and a verdict."""
    if sizes := rows[0].data.get("cells"):
        slowest = sorted(rows, key=lambda row: -row.data.get("seconds", 0))[:SLOWEST]
        return _lines(["Slowest features", *sizes], *([row.measure, *row.data["cells"].values()] for row in slowest))
    cells = ([row.measure, row.target, row.result, row.verdict.lower(), row.detail] for row in rows)
    return _lines(["Measure", "Target", "Result", "Verdict", "Detail"], *cells)


def section(record):
    command = f"benchmarks/{record['script']}.py {record['case']}" + " --pinned" * record["pinned"]
    title, _, note = record["heading"].partition(". ")
    title += ", pinned to one core" * record["pinned"]
    about = " ".join(filter(None, [note and f"{note}.", f"`{command}`", record["warning"]]))
    return f"### {title}\n\n{about}\n\n{table(record['rows'])}\n"


def markdown(records):
    verdicts = [row.met for record in records for row in record["rows"] if row.met is not None]
    summary = f"Measured on {hardware()}.\n\n{sum(verdicts)} of {len(verdicts)} targets are met.\n"
    return "\n".join([summary, *(section(record) for record in records if record["rows"])])
