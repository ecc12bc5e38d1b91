"""cocos2d, which needs an old pyglet and so runs in a process and an environment of its own."""

import json
import os
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from peers.tables import rows

WORKER = Path(__file__).parents[1] / "cocos_worker.py"


class CocosPeer:
    """Use it in a `with` block, which ends the process."""

    def __init__(self, swarms):
        command = ["uv", "run", "--quiet", "--script", str(WORKER)]
        own = os.environ | {"PYTHONPATH": ""}  # the caller's path may hold a newer pyglet
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=own)
        self._ask("populate", rows(swarms) if swarms else [])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def _ask(self, *request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        if not (answer := self.process.stdout.readline()):
            raise RuntimeError(f"{WORKER.name} has stopped; its error is above")
        return json.loads(answer)

    def add_beziers(self, curves, duration):
        self._ask("populate_beziers", curves.tolist(), duration)

    def step(self, dt):
        self._ask("step", dt)

    def pose(self):
        return np.array(self._ask("pose")).T

    def contender(self, *request):
        """An entry for `harness.race` that is timed inside the worker."""
        return SimpleNamespace(mean_frame=lambda seconds: self._ask(*request, seconds))
