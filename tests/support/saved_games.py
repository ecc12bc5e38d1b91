"""What the tests of saves share."""

import enum
import io
from types import SimpleNamespace

import numpy as np
from motion_trees import FUNCTIONS

import shoal
from shoal import World

NAMES = FUNCTIONS
COLUMNS = ("x", "y", "angle", "scale_x", "scale_y", "alpha", "color", "visible", "velocity")
AUTHORED = [
    "Circle(2, (30, 0), face=True).forever() | Sine(3, (90, 0), 9, 2) | Blink(3, 4) | Shake(3, 2)",
    "Place((5, 5)) + Ellipse(1, (30, 9), even=True) * 2 + Cycloid(1, 9, lane=2).reversed() + Remove()",
    "(MoveTo(0.7, (90, 9)) | ScaleTo(0.8, 2) | RotateTo(0.9, 70) | TintTo(1, (9, 9, 9))).yoyo().forever()",
    "Spline(None, [(50, 0), (9, 70)], speed=50, absolute=True, face=True) + Hide() + Wait(1) + Show()",
    "(Bezier(1, (9, 9), (50, 0)) + Polyline(1, [(5, 5), (0, 9)])).eased(cubic_bezier(0.3, 0, 0.6, 1.2))",
    "(ScaleBy(0.3, 1.1) + Tween(0.2, 'scale', by=0.1) + Call(call) + Emit(Kind.CRAB, 'fuel')) * 9",
    "Trace(3, spiral).eased(smoothstep).faster(1.5) | Formula(3, 'a*t', 'sin(t)', a=9).mapped([[0, 1, 0], [1, 0, 0]])",
    "Svg(3, 'M0 0 Q9 9 30 0') | JumpBy(2, (9, 0), 5) + JumpTo(1, (0, 0), 5) | Tween(3, 'fuel', to=0).eased('back_out')",
    "RotateBy(0.1, 9) * 40 | TintBy(2, (-9, 0, 0)) | FadeOut(2) + FadeIn(1)",
]
REACTIONS = [
    "Flock(80, 60) | Flee((100, 20), 70, 120) | Wander(30, seed=2) | Face()",
    "(Seek('fish', 70) | Flock(50, 40, mates='fish')).until(1.5) + Wander(50)",
    "(MoveBy(3, (200, 30)).until(Touching('fish')) + Emit('hit') + Place((-30, 0)) + Wait(0.1)).forever()",
    "Confine((-50, -50, 220, 90), restitution=0.8) | Face() | Sine(2, (500, 90), 30)",
    "Confine((0, 0, 200, 60), 'wrap') | Confine((0, 0, 150, 50), 'steer') | Face('fish', 90)",
    "MoveTo(2, (0, 90)).until(0.4) + (Spring(0.5, (90, 0), 0.4) | Spring(1, 2, -0.3, 'scale'))",
    "Spring(0.7, 'fish', 0.2) | Face(turn=200)",
    "TrailBehind('fish', 12)",
    "Chase('fish', each(90, 200, 400), turn=300, reach=4) + Emit('there') + Wait(0.3) + Aim((0, 0))",
    "(Chase((200, 50), 150, turn=90, lead=True).until(0.7) + MoveBy(0.4, (30, 0), face=True).oriented()).forever()",
    "(Circle(1, (30, 0)).forever() | FadeOut(3)).until(Outside((-100, -100, 250, 100))) + ScaleTo(1, 2)",
    "(Fire(2, Fire(1, Wait(0.2) + Remove(), x=[1, 2, 3], shuffle=True) + Wait(0.3) + Remove(), vx=90) + Wait(0.4)) * 3",
    "(Aim('fish', 300) + Fire(1, WaitUntil(Outside((-99, -99, 400, 99))) + Remove(), vx=300) + Wait(0.5)) * 4",
]


def copy_of(world, names=NAMES, other_names=None):
    """A new world, loaded from a save of this one."""
    file, loaded = io.BytesIO(), World()
    world.save(file, names)
    loaded.load(io.BytesIO(file.getvalue()), other_names or names)
    loaded._storage.validate()
    return loaded


def assert_same(found, expected):
    """Two worlds have the same entities, with the same bits."""
    ours, theirs = found.everyone, expected.everyone
    assert (found.time, list(ours.ids)) == (expected.time, list(theirs.ids))
    for name in (*COLUMNS, *["fuel"] * expected.has_column("fuel")):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name), name)


class Kind(enum.Enum):
    CRAB = "crab"


def names_for_a_game():
    """Names for `game_of_everything`, with objects of their own, and the log that its callbacks write."""
    log = []
    names = {
        "camera": SimpleNamespace(zoom=1.0),
        "rect": SimpleNamespace(x=0.0, y=0.0),
        "Kind": Kind,
        "spiral": NAMES["spiral"],
    }
    return names | {"note": lambda one: log.append(int(one.ids[0])), "ring": lambda: log.append(0)}, log


def game_of_everything(names):
    """A small world in the midst of every sort of thing that a save holds."""
    world, slow = World(), {"clock": "slow"}
    world.add_column("fuel", 5)
    world.clock("slow").speed = 0.5
    rest = {"each": lambda *values: values[0], "call": names["note"], "Kind": Kind, **vars(shoal), **NAMES}
    for index, text in enumerate([*AUTHORED, *REACTIONS]):
        group = world.spawn(
            2, x=[10 * index, 200 - 7 * index], y=3 * index, tags="fish", radius=4, **(slow if index % 3 else {})
        )
        group.do(eval(text, rest), stagger=0.3, name="main")
    first, second, third = world.everyone[:3]
    world.spawn(x=5).follow(first, turn=True, inherit=("scale", "life"))
    world.spawn(velocity=(10, 5), acceleration=(0, -9), drag=0.5, flip_x=True)
    world.tween(names["camera"], 3, "quad_in", zoom=2)
    world.bind(names["rect"]).do(shoal.MoveTo(3, (9, 9)))
    world.after(2, names["ring"])
    finished = third.do(shoal.FadeTo(0.2, 100))
    third.do(shoal.Wait(2)).on_done(names["ring"])
    world.step(0.9)
    second.pause("main")
    world.everyone[5].remove()
    world.step(0.21)
    return world, finished
