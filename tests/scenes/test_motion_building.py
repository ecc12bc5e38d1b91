import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scene_texts import SAMPLES, advance, one_wave, play

import shoal
from shoal.scenes import ScenePlayer, load_scene
from shoal.scenes.motion_schema import MOTION_TYPES

POINTS = [(10, 20), (50, -20), (90, 5)]
LISTED = "points = [[10, 20], [50, -20], [90, 5]]"
MOVE = shoal.MoveBy(2, (30, 40))
MOVE_TABLE = '{ type = "move_by", duration = 2, by = [30, 40] }'

TIMED = {
    "move_by": ("by = [30, 40], face = true", shoal.MoveBy(2, (30, 40), face=True)),
    "move_to": ("to = [30, 40]", shoal.MoveTo(2, (30, 40))),
    "circle": ("opposite = [9, 0], turns = -2, lane = 3", shoal.Circle(2, opposite=(9, 0), turns=-2, lane=3)),
    "ellipse": ("radii = [9, 4], tilt = 20, even = true", shoal.Ellipse(2, (9, 4), tilt=20, even=True)),
    "sine": ("by = [9, 0], amplitude = 4, waves = 3", shoal.Sine(2, (9, 0), 4, waves=3)),
    "bezier": (f"{LISTED}, absolute = true", shoal.Bezier(2, *POINTS, absolute=True)),
    "cycloid": ("radius = 5, rolls = 2", shoal.Cycloid(2, 5, rolls=2)),
    "polyline": (f"{LISTED}, closed = true", shoal.Polyline(2, POINTS, closed=True)),
    "spline": (f"{LISTED}, tension = 0.5", shoal.Spline(2, POINTS, tension=0.5)),
    "svg": ('data = "M0 0Q9 9 20 0"', shoal.Svg(2, "M0 0Q9 9 20 0")),
    "formula": ('x = "a*t", y = "t^2", params = { a = 3 }', shoal.Formula(2, "a*t", "t^2", a=3)),
    "path": ('name = "dash", params = { far = 7 }', shoal.MoveBy(2, (7, 0))),
    "rotate_by": ("degrees = 400", shoal.RotateBy(2, 400)),
    "rotate_to": ("degrees = 350, shortest = false", shoal.RotateTo(2, 350, shortest=False)),
    "scale_by": ("factor = 2, y = 3", shoal.ScaleBy(2, 2, 3)),
    "scale_to": ("scale = 2", shoal.ScaleTo(2, 2)),
    "fade_to": ("alpha = 20", shoal.FadeTo(2, 20)),
    "fade_in": ("ease = 'quad_in'", shoal.FadeIn(2).eased("quad_in")),
    "fade_out": ("ease = [0.4, 0, 0.2, 1]", shoal.FadeOut(2).eased(shoal.cubic_bezier(0.4, 0, 0.2, 1))),
    "tint_to": ('color = "#010203"', shoal.TintTo(2, (1, 2, 3))),
    "tint_by": ("color = [-9, -8, 0]", shoal.TintBy(2, (-9, -8, 0))),
    "jump_by": ("by = [9, 0], height = 5, jumps = 3", shoal.JumpBy(2, (9, 0), 5, jumps=3)),
    "jump_to": ("to = [9, 0], height = 5", shoal.JumpTo(2, (9, 0), 5)),
    "blink": ("times = 3", shoal.Blink(2, 3)),
    "shake": ("amplitude = 3, seed = 4", shoal.Shake(2, 3, seed=4)),
    "tween": ('column = "alpha", by = -9', shoal.Tween(2, "alpha", by=-9)),
    "spring": ("to = [30, 40], bounce = 0.3", shoal.Spring(2, (30, 40), 0.3)),
    "wait": ("repeat = 2", shoal.Wait(4)),
}
UNTIMED = {
    "place": ("at = [7, 8]", shoal.Place((7, 8))),
    "hide": ("yoyo = false", shoal.Hide()),
    "show": ("yoyo = false", shoal.Show()),
    "emit": ('tag = "bite"', shoal.Emit("bite")),
    "remove": ("yoyo = false", shoal.Remove()),
    "wait_until": ("outside = [0, 0, 9, 9]", shoal.WaitUntil(shoal.Outside((0, 0, 9, 9)))),
    "fire": ('species = "cod", lifetime = 1', shoal.Wait(0)),
    "confine": ('rect = [5, 5, 9, 9], mode = "clamp"', shoal.Confine((5, 5, 9, 9), "clamp")),
    "face": ("target = [1, 50], turn = 30", shoal.Face((1, 50), 30)),
    "aim": ("target = [50, 50]", shoal.Aim((50, 50))),
    "chase": ("target = [0, 90], speed = 40, turn = 90, reach = 3", shoal.Chase((0, 90), 40, 90, 3)),
    "flock": ("radius = 9, speed = 40, cohesion = 2", shoal.Flock(9, 40, cohesion=2)),
    "seek": ("target = [0, 90], speed = 40, until = 1", shoal.Seek((0, 90), 40).until(1)),
    "flee": ("threat = [0, 0], radius = 50, speed = 40", shoal.Flee((0, 0), 50, 40)),
    "wander": ("speed = 0, seed = 3", shoal.Wander(0, 3)),
    "trail_behind": ('leader = "cod", spacing = 5', shoal.Wait(0)),
    "sequence": (
        f"of = [{MOVE_TABLE}], ease = 'quad_in', reversed = true, yoyo = true, faster = 9, repeat = 3",
        MOVE.eased("quad_in").reversed().yoyo().faster(9) * 3,
    ),
    "parallel": (
        f"of = [{MOVE_TABLE}, [{MOVE_TABLE}, {MOVE_TABLE}]], mapped = [[0, 1, 0], [2, 0, 0]]",
        (MOVE | (MOVE + MOVE)).mapped([[0, 1, 0], [2, 0, 0]]),
    ),
}


@pytest.mark.parametrize("kind", MOTION_TYPES)
def test_each_type_moves_as_its_python_form(kind):
    shoal.register_path("dash", lambda d, far: shoal.MoveBy(d, (far, 0)))
    assert kind in TIMED | UNTIMED, f"add an example of {kind} to TIMED or UNTIMED"
    keys, motion = (TIMED | UNTIMED)[kind]
    assert_moves_as(kind, keys, motion)


@pytest.mark.parametrize(
    ("kind", "keys", "motion"),
    [
        ("spline", f"{LISTED}, alpha = 0.5", shoal.Spline(2, POINTS, alpha=0.5)),
        ("spring", 'column = "alpha", to = "i + 9"', shoal.Spring(2, 9, column="alpha")),
        ("spring", 'column = "color", to = "#010203"', shoal.Spring(2, (1, 2, 3), column="color")),
        ("move_by", "by = [30, 0], until = { min = 1, max = 1 }", shoal.MoveBy(1, (15, 0))),
        ("scale_to", "scale = [2, 3]", shoal.ScaleTo(2, 2, 3)),
        ("scale_by", 'factor = [2, "i + 3"]', shoal.ScaleBy(2, 2, 3)),
        ("shake", "amplitude = [3, 1], shakes = 7", shoal.Shake(2, (3, 1), 7)),
        ("tint_to", 'color = "#01020304"', shoal.TintTo(2, (1, 2, 3))),
        ("tint_to", "color = [1, 2, 3, 4]", shoal.TintTo(2, (1, 2, 3))),
        ("fade_out", 'ease = "easeInQuad"', shoal.FadeOut(2).eased("quad_in")),
        ("fade_out", 'ease = "ease-in"', shoal.FadeOut(2).eased(shoal.cubic_bezier(0.42, 0, 1, 1))),
    ],
)
def test_other_forms_of_a_value(kind, keys, motion):
    assert_moves_as(kind, keys, motion)


def assert_moves_as(kind, keys, motion):
    table = f'{{ type = "{kind}", {"duration = 2, " * (kind in TIMED)}{keys} }}'
    player = play(one_wave("at = [1, 2]\nalpha = 100\nkeep = true", table))
    twin = player.world.spawn(x=1, y=2, alpha=100)
    twin.do(motion)
    advance(player, 1.2)
    fish = player.cohorts[0].group
    for column in ("x", "y", "angle", "scale_x", "scale_y", "alpha", "color", "visible"):
        assert_allclose(getattr(fish, column), getattr(twin, column), atol=1e-4, err_msg=column)


def test_members_get_their_own_durations_and_points():
    motion = '{ type = "polyline", duration = "1 + i", points = [["10 * (i + 1)^2", 0]] }'
    assert_allclose(advance(play(one_wave("count = 2", motion)), 0.5).world.everyone.x, [5, 10], atol=1e-3)


def test_a_named_motion_draws_anew_wherever_it_is_used():
    hop = 'motions.hop = { type = "move_by", duration = 1, by = [{ min = 1, max = 9 }, 0] }'
    player = play(one_wave("keep = true", '["hop", "hop"]', top=hop))
    first, both = (advance(player, 1).world.everyone.x[0] for _ in range(2))
    assert not np.isclose(both, 2 * first)


def test_a_drawing_is_read_once_at_loading(tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "samples")
    motion = '{ type = "svg", file = "route.svg", id = "détour", duration = { min = 2, max = 3 } }'
    (folder / "a.toml").write_text(one_wave("every = 1", motion), encoding="utf-8")
    scene = load_scene(folder / "a.toml")
    (folder / "route.svg").unlink()
    assert len(advance(ScenePlayer(scene, shoal.World()), 1.5).world) == 2
