"""The rules of play and the built-in scenes, with no graphics."""

import esper
import numpy as np
import pytest
from scene_texts import one_wave

from shoal.fishtank.art.species import SPECIES
from shoal.fishtank.catalog import SceneFile
from shoal.fishtank.tank import NET_RADIUS, Tank

pytestmark = pytest.mark.usefixtures("own_esper_world")


def cohort(tank, name):
    return next(cohort.group for cohort in tank.player.cohorts if cohort.name == name)


def in_sight(tank, fish):
    reach = (
        np.array([art.length * max(1, art.span) / 2 for art in tank.look.art])[fish.species.astype(int)] * fish.scale
    )
    return (abs(fish.x - 640) < 640 + reach) & (abs(fish.y - 360) < 360 + reach) & (fish.alpha > 15)


def test_reef_fish_come_and_go_out_of_sight_at_a_steady_population():
    tank = Tank(SceneFile("reef"))
    populations, arrivals = [], 0
    for _ in range(650):
        before = tank.world.everyone
        seen, x, y = in_sight(tank, before), before.x, before.y
        esper.process(0.1)
        after = tank.world.everyone
        new = ~np.isin(after.ids, before.ids)
        assert not in_sight(tank, after)[new].any(), f"a fish appeared at {tank.player.time}"
        assert before.alive[seen].all(), f"a fish vanished at {tank.player.time}"
        assert np.hypot(before.x - x, before.y - y)[seen].max() < 25
        populations.append(in_sight(tank, after).sum())
        arrivals += new.sum()
    assert arrivals > 2500
    assert 1500 < min(populations) < max(populations) < 1.4 * min(populations)
    tank.seek(7 * 86400)
    assert len(tank.world) == pytest.approx(tank.scene.population, rel=0.2)


def test_reef_fish_face_where_they_swim():
    tank = Tank(SceneFile("reef"), at=5)
    fish = tank.world.everyone
    fish = fish[in_sight(tank, fish)]
    assert len(set(fish.species)) >= 5
    x, y, angle = fish.x, fish.y, fish.angle
    esper.process(0.01)
    travel = -np.degrees(np.arctan2(fish.y - y, fish.x - x))
    moving = np.hypot(fish.y - y, fish.x - x) > 0.05
    assert abs((travel - angle + 180) % 360 - 180)[moving].max() < 5


@pytest.mark.parametrize("scene", ["reef", "stress"])
def test_fish_sets_the_population(scene):
    tank = Tank(SceneFile(scene), fish=20_000, at=30)
    assert len(tank.world) == pytest.approx(20_000, rel=0.2)
    tank.multiply(0.25)
    assert len(tank.world) == pytest.approx(5_000, rel=0.2)


def test_stress_goes_to_a_million():
    tank = Tank(SceneFile("stress"), at=25)
    esper.process(5)
    assert len(tank.world) == 1_000_000


def bait_near(tank, x, y, radius):
    bait = tank.world.tagged("bait")
    return len(bait[bait.alpha > 128].within(x, y, radius))


def test_the_bait_ball_opens_round_the_shark_and_closes_behind_it():
    tank = Tank(SceneFile("reef"))
    shark = cohort(tank, "shark")
    ((x, y),) = shark.predict(5.5)
    assert bait_near(tank, x, y, 50) > 60
    esper.process(5.5)
    assert bait_near(tank, x, y, 50) < 5
    esper.process(6)
    assert bait_near(tank, x, y, 50) > 60


def test_the_bait_ball_opens_round_the_pointer_which_is_no_fish():
    tank = Tank(SceneFile("reef"), at=13)
    fish = tank.population
    tank.point_at((0, 0))
    tank.point_at((870, 385))
    assert tank.population == fish and bait_near(tank, 870, 385, 45) > 50
    esper.process(1.5)
    assert bait_near(tank, 870, 385, 45) < 5
    tank.point_at(None)
    esper.process(3)
    assert bait_near(tank, 870, 385, 45) > 50


def test_scrubbing_finds_the_bait_ball_already_open():
    tank = Tank(SceneFile("reef"), at=40)
    tank.seek(5.5)
    ((x, y),) = cohort(tank, "shark").position
    assert bait_near(tank, x, y, 50) < 5 and bait_near(tank, 800, 385, 220) > 800


def test_the_flock_is_a_hundred_thousand():
    tank = Tank(SceneFile("flock"))
    esper.process(0.05)
    assert np.isfinite(tank.world.tagged("fry").position).all(axis=1).sum() == 100_000


def test_only_a_reactive_scene_slows_down_when_its_steps_take_too_long():
    reef = Tank(SceneFile("reef"))
    assert reef.affordable_step(1, took=0.5) == pytest.approx(0.1)
    assert reef.affordable_step(0.1, took=9) == reef.world.tick
    assert Tank(SceneFile("gallery")).affordable_step(1, took=9) == np.inf


CLASSIC_PATHS = {  # start, and the positions at 0.75 s and 1.5 s
    "1 bezier": [(200, 300), (225.78125, 314.0625), (293.75, 337.5)],
    "2 line": [(200, 300), (275, 300), (350, 300)],
    "3 circle": [(200, 300), (350, 150), (500, 300)],
    "4 circle": [(200, 300), (350, 450), (500, 300)],
    "5 circle": [(500, 300), (200, 300), (500, 300)],
    "6 circle": [(500, 300), (350, 450), (200, 300)],
    "7 ellipse": [(500, 300), (350, 420), (200, 300)],
    "8 sine": [(350, 300), (585.6194, 450), (821.2389, 300)],
}


def test_gallery_shows_the_classic_paths_at_half_size():
    tank = Tank(SceneFile("gallery"), at=2.5)
    assert len(tank.scene.labels) == len(tank.world) == 9
    visited = []
    for _ in range(3):
        visited.append([(cohort(tank, name).x[0], cohort(tank, name).y[0]) for name in CLASSIC_PATHS])
        esper.process(0.75)
    ours, classic = np.array(visited), np.array(list(CLASSIC_PATHS.values())).transpose(1, 0, 2)
    np.testing.assert_allclose(2 * (ours - ours[0]), classic - classic[0], atol=0.02)


@pytest.mark.parametrize("frozen", [False, True])
def test_netted_fish_stop_flash_fade_and_are_counted_once(frozen):
    tank = Tank(SceneFile("reef"))
    if frozen:
        tank.clock.pause()
    x, y = 800, 380
    fish = tank.world.everyone
    netted = fish[(np.hypot(fish.x - x, fish.y - y) <= NET_RADIUS) & (fish.alpha > 0)]
    held_at, alpha = netted.x, netted.alpha
    assert tank.cast(x, y) == len(netted) > 50
    assert tank.cast(x, y) == 0
    esper.process(0.09)
    assert (netted.flash > 0.5).all() and np.allclose(netted.alpha, alpha)
    esper.process(0.7)
    assert (netted.alpha < 200).all()
    np.testing.assert_allclose(netted.x, held_at, atol=1e-3)
    esper.process(0.3)
    assert not netted.alive.any()
    assert tank.caught == len(netted)


def test_netting_a_leader_takes_its_followers():
    tank = Tank(SceneFile("reef"))
    whale, escort = cohort(tank, "whale shark"), cohort(tank, "escort")
    assert tank.cast(whale.x[0], whale.y[0]) >= 1 + len(escort)
    esper.process(1.1)
    assert not whale.alive.any() and not escort.alive.any()


def test_art_is_chosen_by_look_then_name_then_in_turn(tmp_path):
    scene = """
    version = 1
    species = { koi = {}, manta = {}, tang = { look = { art = "shark" } } }
    waves = [{ species = "koi", motion = { type = "wait", duration = 1 } }]
    """
    path = tmp_path / "mine.toml"
    path.write_text(scene)
    assert SceneFile(str(path)).load()[1].art == [SPECIES[name] for name in ("sardine", "manta", "shark")]
    path.write_text(scene.replace("shark", "shrak"))
    with pytest.raises(ValueError, match=r"mine.toml: species.tang.look.art: .*did you mean 'shark'"):
        SceneFile(str(path)).load()
    for key in "dusk", "paths":
        path.write_text(f"{scene}\nlook.{key} = 'very'")
        with pytest.raises(ValueError, match=rf"mine.toml: look.{key}: must be"):
            SceneFile(str(path)).load()


def test_more_fish_than_a_scene_allows_changes_nothing(monkeypatch):
    tank = Tank(SceneFile("reef"), fish=1000)
    alive = len(tank.world)
    monkeypatch.setattr("shoal.scenes.scene.MAX_ENTITIES", 10_000)
    with pytest.raises(ValueError, match="limit"):
        tank.multiply(64)
    assert (tank.fish, len(tank.world)) == (1000, alive)


def test_an_svg_that_is_named_first_and_made_afterwards_is_watched(tmp_path):
    path, route = tmp_path / "mine.toml", tmp_path / "routes" / "a.svg"
    path.write_text(one_wave(motion='{ type = "svg", duration = 1, file = "routes/a.svg" }'))
    file = SceneFile(str(path))
    route.parent.mkdir()
    for problem, next_text in ("no file", "<svg>"), ("not an SVG", '<svg><path d="M0 0H9"/></svg>'):
        with pytest.raises(ValueError, match=problem):
            file.load()
        assert not file.saved
        route.write_text(next_text)
        assert file.saved
    assert file.load()[0].files == (path, route) and not file.saved
