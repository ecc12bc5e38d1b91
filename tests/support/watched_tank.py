"""Runs the `shoal` command, and after each frame of the tank's window writes its state to state.json."""

import json
from itertools import count
from pathlib import Path

from shoal.cli import main
from shoal.fishtank.window import TankView

draw, frames = TankView.on_draw, count()


def draw_and_report(view):
    draw(view)
    pointer = view.tank.world.tagged("pointer")
    fish = (view.tank.world.everyone - pointer)[:4]
    state = {
        "frame": next(frames),
        "title": view.tank.scene.title,
        "time": view.tank.player.time,
        "fish": view.tank.population,
        "pointer": pointer.position.round().tolist(),
        "x": fish.x.tolist(),
        "flash": fish.flash.tolist(),
        "speed": view.speed,
        "size": view.window.size,
        "status": view.hud.status.text,
        "figures": view.hud.figures.text,
        "error": view.hud.error,
    }
    Path("state.new").write_text(json.dumps(state))
    Path("state.new").replace("state.json")


TankView.on_draw = draw_and_report
main()
