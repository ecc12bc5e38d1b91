"""The `shoal check` and `shoal plot` commands."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shoal.ecs import World

if TYPE_CHECKING:
    from shoal.scenes import Trail

_FORMULA_POINTS = 2001
_PICTURE_TYPES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".pdf")


def check(files: Annotated[list[Path], typer.Argument(help="Scene files.", metavar="SCENE...")]) -> None:
    """Validate scene files, and spawn their first frames. The exit code is 1 if any has a mistake."""
    from shoal.scenes import SceneError, ScenePlayer, load_scene
    from shoal.scenes.terminal import printable
    from shoal.scenes.trails import dry_run

    failed = False
    for file in files:
        try:
            scene = load_scene(file)
            dry_run(scene)
            ScenePlayer(scene, World())
        except SceneError as error:
            typer.echo(str(error), err=True)
            failed = True
        else:
            counts = f"species: {len(scene.species)}, waves: {len(scene.waves)}"
            typer.echo(f"{printable(str(file))}: ok ({counts}, entities at once: about {scene.population:,})")
    raise typer.Exit(int(failed))


def plot(
    scene: Annotated[Path | None, typer.Argument(help="A scene file. Leave it out to plot -x and -y.")] = None,
    x: Annotated[str | None, typer.Option("-x", "--x", help="x as a formula in t, from 0 to 1.")] = None,
    y: Annotated[str | None, typer.Option("-y", "--y", help="y as a formula in t, from 0 to 1.")] = None,
    param: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=NUMBER", help="A parameter of the formulas. Repeat for more."),
    ] = None,
    output: Annotated[Path, typer.Option("-o", "--output", help="The picture to write.")] = Path("plot.png"),
    members: Annotated[int, typer.Option(min=1, max=100, help="Paths to draw for each wave.")] = 3,
    seed: Annotated[int | None, typer.Option(min=0, help="Replaces the scene's seed.")] = None,
    seconds: Annotated[
        float, typer.Option(min=0.1, max=600, help="How long to play the waves that react or fire.")
    ] = 20,
    width: Annotated[int, typer.Option(min=200, max=4096, help="The picture's width in pixels.")] = 1280,
) -> None:
    """Draw the paths of a scene or a formula, with their tangents, to a picture. Needs no OpenGL.

    For example: shoal plot -x "150*cos(tau*t)" -y "a*sin(2*tau*t)" --param a=80
    """
    from shoal.scenes import load_scene
    from shoal.scenes.pictures import save_picture
    from shoal.scenes.plotting import plot_trails, scene_trails

    if output.suffix.lower() not in _PICTURE_TYPES:
        raise typer.BadParameter(f"the extension must be one of {' '.join(_PICTURE_TYPES)}", param_hint="-o")
    if scene is not None and x is None and y is None and not param:
        loaded = load_scene(scene)
        picture = plot_trails(scene_trails(loaded, members, seed, seconds), loaded, width)
    elif scene is None and x is not None and y is not None:
        picture = plot_trails([_formula_trail(x, y, dict(map(_parameter, param or [])))], width=width)
    else:
        raise typer.BadParameter("give either a scene file, or both -x and -y")
    save_picture(picture, output)
    typer.echo(f"Wrote {output}")


def _parameter(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value) or not name.strip().isidentifier() or name.strip() == "t":
        raise typer.BadParameter(
            f"expected a name other than t and a number, as in a=80, not {text!r}", param_hint="--param"
        )
    return name.strip(), value


def _formula_trail(x: str, y: str, params: dict[str, float]) -> "Trail":
    import numpy as np

    from shoal.motions.custom.expressions import Expression
    from shoal.scenes import Trail

    t = np.linspace(0, 1, _FORMULA_POINTS)
    points = np.column_stack([np.broadcast_to(Expression(text, params)(t, **params), t.shape) for text in (x, y)])
    if len(lost := np.argwhere(~(np.abs(points) < 1e30))):
        raise ValueError(f"the formula {(x, y)[lost[0, 1]]!r} has no finite value at t = {t[lost[0, 0]]:g}")
    return Trail(f"x = {x},  y = {y}", "", points)
