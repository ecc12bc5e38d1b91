"""The `shoal` command. Each subcommand imports what it needs when it runs, so `--help` is quick."""

import functools
import io
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated

import typer

import shoal
from shoal.bench import bench
from shoal.fishtank.command import tank
from shoal.kernels.jit.compiler import announce_compile
from shoal.scene_commands import check, plot

DEFAULT_COMMAND = "tank"

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"shoal {version('shoal')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Move very many game entities along curves. With no command, run the fish tank."""


def _add_command(command: Callable[..., None]) -> None:
    """Register a typer-style function under its own name, with the kernels made ready before it runs."""

    @functools.wraps(command)
    def prepared(**options: object) -> None:
        shoal.prepare(announce_compile)
        command(**options)

    app.command()(prepared)


_add_command(bench)
_add_command(tank)
_add_command(plot)
_add_command(check)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line and exit.

    The exit code is 2 for a wrong option. It is 1 when a command raises `ValueError` or `OSError`,
    as Shoal does for bad input; only the message is printed.
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # for letters that the console's encoding lacks
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words.insert(0, DEFAULT_COMMAND)
    try:
        app(words, prog_name="shoal")
    except (ValueError, OSError) as error:
        typer.echo(f"shoal: {error}", err=True)
        sys.exit(1)
