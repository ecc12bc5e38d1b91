"""A private X server, and real input sent to it by xdotool."""

import os
import subprocess
from contextlib import contextmanager


@contextmanager
def display(*options):
    """Run Xvfb on a free display number, and yield an environment that uses it."""
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1000x700x24",
        "-nolisten",
        "tcp",
        "-noreset",
        *options,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield {**without_display(), "DISPLAY": f":{number}"}
        finally:
            server.terminate()


def without_display():
    """The environment of a user who has no screen."""
    return {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "ARCADE_HEADLESS")}


def xdotool(environment, *words):
    command = ["xdotool", *map(str, words)]
    return subprocess.run(command, env=environment, check=True, capture_output=True, text=True, timeout=30).stdout
