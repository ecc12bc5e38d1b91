"""To-motions take their columns over, and a yoyo that takes over from a yoyo goes home to the same place."""

import numpy as np
import pytest
from comparing import columns_of
from playing import assert_near, shown, started, step_for

from shoal import Call, FadeTo, Hide, MoveBy, MoveTo, RotateTo, ScaleBy, ScaleTo, Show, TintTo, Tween, Wait, World

RED = (255, 0, 0)
HOME = {"x": 7, "y": -3, "angle": 20, "scale": 1.25, "alpha": 200, "color": (90, 200, 160), "fuel": 4}
EFFECTS = [
    TintTo(0.1, RED) | ScaleTo(0.1, 1.5),
    FadeTo(0.1, 0),
    FadeTo(0.1, 0).eased("back_out"),
    TintTo(0.1, RED).eased("elastic_out"),
    MoveTo(0.1, (50, 60)),
    RotateTo(0.1, 100),
    Tween(0.1, "fuel", to=9) | Tween(0.1, "y", to=9) | Tween(0.1, "green", to=9),
    FadeTo(0.04, 30) + Wait(0.06),
    FadeTo(0.05, 30) + FadeTo(0.05, 90),
    (ScaleTo(0.05, 3) + ScaleTo(0.05, 2)).eased("quad_out"),
    ScaleTo(0.05, 3).yoyo(),
]


def at_home(n=1):
    world = World()
    world.add_column("fuel")
    fish = world.spawn(n, **HOME)
    return world, fish, columns_of(fish)


def assert_columns(fish, expected):
    for name, values in columns_of(fish).items():
        np.testing.assert_allclose(values, expected[name], atol=2e-3, err_msg=name)


@pytest.mark.parametrize("effect", EFFECTS, ids=repr)
@pytest.mark.parametrize("keeps_handles", [False, True])
def test_an_effect_that_is_restarted_at_any_moment_ends_at_home(effect, keeps_handles):
    moments = np.arange(22) / 100
    world, fish, home = at_home(len(moments))
    runs = [fish.do(effect.yoyo(), stagger=moments * hit) for hit in range(4)]
    runs *= keeps_handles
    step_for(world, 1, 60)
    assert_columns(fish, home)
    for moment in moments:
        for _ in range(3):
            runs += [fish.do(effect.yoyo())] * keeps_handles
            world.step(moment)
        world.step(0.2)
        assert_columns(fish, home)


@pytest.mark.parametrize("effect", EFFECTS, ids=repr)
@pytest.mark.parametrize("rate", [60, 0])
def test_an_effect_that_is_restarted_within_one_run_or_from_a_callback_ends_at_home(effect, rate):
    flash, delays = effect.yoyo(), np.arange(1, 22) / 100
    for again in flash, Call(lambda fish: fish.do(flash)):
        world, fish, home = at_home(len(delays))
        fish.do(flash | Wait(delays) + again)
        step_for(world, 1, rate)
        assert_columns(fish, home)


def test_one_eased_branch_takes_over_from_another():
    world, fish, _ = started(TintTo(1, RED).eased("quad_in") | Wait(0.5) + TintTo(1, (0, 0, 255)).eased("quad_out"))
    world.step(2)
    assert_near(fish.color[0], (0, 0, 255))


def test_a_restarted_flash_goes_on_from_where_it_is():
    world, fish, _ = started(flash := FadeTo(1, 55).yoyo())
    world.step(0.5)
    run = fish.do(flash)
    for _ in range(2):
        for alpha in 105, 55, 155, 255:
            world.step(0.5)
            assert_near(fish.alpha, alpha)
        run.seek(0)
        assert_near(fish.alpha, 155)


def test_home_moves_with_relative_motions_and_a_plain_to_motion_makes_a_new_one():
    world, fish, _ = started(flash := ScaleTo(1, 3).yoyo(), n=2)
    world.step(0.5)
    fish[0].do(ScaleBy(0, -2))
    fish[1].do(ScaleTo(0, 7))
    fish.do(flash)
    world.step(2)
    assert_near(fish.scale, [-2, 7])


PAIRS = {"x": "y", "y": "x", "scale_x": "scale_y", "scale_y": "scale_x", "red": "green", "green": "red"}
PAIRS |= {"blue": "red", "angle": "x", "alpha": "red", "added0": "added48", "added53": "added5"}


def with_all_columns():
    world = World()
    for i in range(54):
        world.add_column(f"added{i}", 100)
    return world, world.spawn(9, x=100, y=100, angle=100, scale=100, alpha=100, color=(100, 100, 100))


@pytest.mark.parametrize("column", PAIRS)
@pytest.mark.parametrize("how", [{"to": 140}, {"by": 40}], ids=str)
def test_a_tween_moves_its_column_and_leaves_the_others_alone(column, how):
    world, fish = with_all_columns()
    other = fish.do(Tween(100, PAIRS[column], to=200))
    run = fish.do(Tween(1, column, **how).yoyo() * 20 + Tween(2, column, **how))
    for time, value in (0.25, 110), (1, 140), (1.5, 120), (38.75, 130), (41, 120), (50, 140):
        world.step(time - world.time)
        assert_near(shown(fish, column), value)
        assert_near(shown(fish, PAIRS[column]), 100 + time)
    for time, value in (0.5, 120), (41.5, 130), (0, 100):
        run.seek(time)
        assert_near(shown(fish, column), value)
        assert_near(shown(fish, PAIRS[column]), 150)
    other.seek(10)
    assert_near([shown(fish, column), shown(fish, PAIRS[column]) - 10], 100)
    world._storage.validate()


def test_all_added_columns_move_at_once():
    world, fish = with_all_columns()
    for i in range(54):
        fish.do(Tween(1 + i % 5, f"added{i}", to=i))
    world.step(1)
    assert_near([shown(fish, f"added{i}")[0] for i in range(54)], [100 + (i - 100) / (1 + i % 5) for i in range(54)])


def test_a_tween_of_scale_moves_both_axes():
    world, fish, _ = started(Tween(1, "scale", to=3) + Tween(1, "scale", by=2), scale=(1, 2))
    for expected in (2, 2.5), (3, 3), (4, 4):
        world.step(0.5)
        assert_near([*fish.scale_x, *fish.scale_y], expected)


def test_a_tween_takes_one_axis_from_a_change_and_both_from_a_path():
    world, fish, _ = started(ScaleTo(2, 5) | TintTo(2, (55, 55, 55)) | MoveTo(2, (80, 80)) | MoveBy(2, (0, 6)))
    world.step(1)
    fish.do(Tween(1, "scale_x", to=0) | Tween(1, "red", to=200) | Tween(1, "x", to=0))
    world.step(1)
    assert_near([*fish.scale_x, *fish.scale_y, *fish.color[0], *fish.x, *fish.y], [0, 5, 200, 55, 55, 0, 46])


@pytest.mark.parametrize("visible", [False, True])
@pytest.mark.parametrize("motion", [Show().yoyo().reversed(), Show().reversed().yoyo(), Hide().yoyo().yoyo()], ids=repr)
def test_a_yoyo_of_show_or_hide_leaves_the_entity_as_it_was(motion, visible):
    world, fish, _ = started(Wait(1) + motion)
    fish.visible = visible
    world.step(1)
    assert fish.visible == visible
