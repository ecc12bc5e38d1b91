"""The fishing game's rules, with no window."""

import esper
import numpy as np
import pytest

from shoal.fishtank.fishing import cannon, fish
from shoal.fishtank.fishing.art import LOOKS
from shoal.fishtank.fishing.bosses import COIL_SPACING, COILS, Crab, Serpent
from shoal.fishtank.fishing.game import FISH, TIDE_INTERVAL, Game

pytestmark = pytest.mark.usefixtures("own_esper_world")


def play(seconds, fps=30):
    for _ in range(round(seconds * fps)):
        esper.process(1 / fps)


def state(game):
    everyone = game.world.everyone
    return game.table.score, everyone.look.tolist(), everyone.health.tolist(), everyone.position.tolist()


@pytest.fixture
def game():
    """The player has taken over, the cannon points straight up, and no school rises."""
    game = Game()
    game.take_over()
    everyone = game.world.everyone
    (everyone[~everyone.visible] | game.world.tagged("schools")).remove()
    game.point(640, 700)
    play(0.1)
    return game


@pytest.fixture
def empty(game):
    """With no bosses either."""
    game.world.tagged("fish").remove()
    return game


def put(game, art, x, y):
    kind = fish.KINDS[art]
    return game.world.spawn(np.size(x), x=x, y=y, tags=[*kind.tags, "schools"], clock="swim", **kind.columns)


def fire_once(game):
    game.hold_trigger(True)
    play(0.1)
    game.hold_trigger(False)
    return game.world.tagged("shots")


def test_it_starts_full_and_plays_itself_until_it_is_taken_over():
    game = Game()
    assert len(game.world.tagged("schools")) == pytest.approx(FISH, rel=0.15)
    game.point(0, 0)
    assert game.table.sight.x[0] == pytest.approx(640)
    play(5.5)
    assert game.table.score > 20 and len(game.world.tagged("locked")) == 1
    play(10.5)
    assert game.swim.speed == 0
    game.take_over()
    sight = game.table.sight.position
    play(3)
    assert (game.table.score, round(game.table.shown), len(game.world.tagged("shots"))) == (0, 0, 0)
    assert (game.table.sight.position == sight).all()


def test_the_frame_rate_changes_nothing_and_the_seed_does():
    states = []
    for seed, fps in (0, 144), (0, 4), (1, 4):
        game = Game(seed=seed)
        play(8, fps)
        states.append(state(game))
    assert states[0] == states[1] != states[2]


def test_the_cannon_follows_the_mouse_and_its_shots_bounce_off_the_edges(empty):
    empty.point(1040, 426)
    play(0.1)
    assert empty.table.cannon.angle[0] == pytest.approx(-45, abs=0.01)
    shot = fire_once(empty)
    play(1.4)
    along = (cannon.BARREL + 1.5 * cannon.SHOT_SPEED) / 2**0.5
    assert shot.position[0] == pytest.approx((2 * 1280 - (640 + along), 2 * 720 - (26 + along)), abs=0.1)
    assert shot.angle[0] % 360 == pytest.approx(135, abs=0.01)
    play(cannon.SHOT_LIFE)
    assert not shot.alive[0]


def test_a_held_trigger_fires_six_shots_a_second(empty):
    empty.hold_trigger(True)
    play(1.9)
    empty.hold_trigger(False)
    play(0.5)
    assert len(empty.world.tagged("shots")) == 12
    assert (empty.table.cannon.scale_x[0], empty.table.cannon.scale_y[0]) == (1, 1)


def test_a_net_takes_all_the_fish_under_it_and_their_coins_roll_into_the_score(empty):
    sardines, tang = put(empty, "sardine", [640, 675, 740], 300), put(empty, "tang", 610, 320)
    fire_once(empty)
    play(0.3)
    assert (empty.world.everyone.look == LOOKS["net"]).sum() == 1
    assert (sardines.health.tolist(), tang.health[0]) == ([0, 0, 1], 2)
    assert tang.flash[0] > 0
    play(1)
    assert (sardines.alive.tolist(), tang.flash[0]) == ([False, False, True], 0)
    assert (len(empty.world.tagged("coins")), empty.table.score) == (2, 0)
    assert (empty.world.everyone.look == LOOKS["bubble"]).sum() == 4
    play(0.8)
    assert empty.table.score == 2 and 0 < empty.table.shown < 1.9
    play(2)
    assert empty.table.shown == pytest.approx(2, abs=0.01)


def test_locked_shots_pass_other_fish_and_the_lock_ends_with_its_fish(empty):
    shield, prize = put(empty, "sardine", np.arange(400, 1200, 10), 200), put(empty, "lionfish", 1000, 500)
    put(empty, "lionfish", [640, 100], [730, 100])  # the nearest is out of the sea
    empty.lock()
    assert empty.world.tagged("locked") == prize
    prize.velocity = -40, 0
    empty.hold_trigger(True)
    play(1)
    assert empty.table.reticle.position == pytest.approx(prize.position)
    play(1.2)
    assert prize.health[0] <= 0 and (shield.health == 1).all()
    empty.hold_trigger(False)
    play(2.5)
    assert not len(empty.table.reticle) and empty.table.cannon.angle[0] == pytest.approx(-90, abs=0.01)
    assert empty.table.score == 20 + 10 * 5


def test_locking_on_to_the_same_fish_again_lets_go(empty):
    put(empty, "shark", 300, 300)
    for locks in 1, 0, 1:
        empty.lock()
        assert len(empty.world.tagged("locked")) == (empty.world.everyone.look == LOOKS["reticle"]).sum() == locks


def test_freeze_stops_the_swimming_but_not_the_catching(empty):
    sardines = put(empty, "sardine", [100, 640], 300)
    sardines[0].velocity = 50, 0
    empty.freeze()
    play(0.5)
    frozen = sardines.x[0]
    fire_once(empty)
    play(3)
    assert (sardines.x[0], empty.table.score) == (frozen, 1)
    play(2)
    thawed = sardines.x[0]
    play(1)
    assert sardines.x[0] - thawed == pytest.approx(50, abs=0.01)


def test_the_serpents_body_trails_it_and_is_caught_with_its_head(game):
    head, coils = game.motion.query(Serpent), game.world.tagged("coils")
    track = []
    for _ in range(480):
        esper.process(1 / 60)
        track.append(head.position[0])
    assert np.linalg.norm(coils.position[:, None] - track, axis=2).min(axis=1).max() < 1.5
    gaps = np.linalg.norm(np.diff([*head.position, *coils.position], axis=0), axis=1)
    assert gaps == pytest.approx([COIL_SPACING] * COILS, rel=0.1)
    game.motion.query(Crab).remove()
    head.health = 1
    game.lock()
    fire_once(game)
    play(5)
    assert not coils.alive.any() and not esper.get_component(Serpent)
    assert game.table.score == 200 + 10 * 5 + COILS * 10


def test_the_crabs_claws_stay_on_it_and_go_with_it(game):
    body, claws = game.motion.query(Crab), game.world.tagged("claws")
    for _ in range(5):
        play(3, fps=2)
        ahead = np.exp(-1j * np.radians(body.angle))
        offsets = (claws.x - body.x + 1j * (claws.y - body.y)) / ahead
        assert offsets == pytest.approx([34 + 34j, 34 - 34j], abs=0.01)
        assert abs((body.world_velocity @ (1, 1j) / ahead).real) < 0.1, "it walks sideways"
    body.remove()
    assert not claws.alive.any()


def test_the_tide_sweeps_the_schools_away_and_brings_a_parade_and_the_bosses(empty):
    schools = put(empty, "tang", np.linspace(0, 1280, 30), np.linspace(0, 720, 30))
    play(TIDE_INTERVAL + 1.5, fps=2)
    assert schools.alive[:10].all() and not schools.alive[-5:].any()
    play(10, fps=2)
    assert not schools.alive.any() and not len(empty.table.tide) and empty.table.score == 0
    assert len(esper.get_component(Serpent)) == len(esper.get_component(Crab)) == 1
    everyone = empty.world.everyone
    manta, ring = (everyone[everyone.look == LOOKS[art]] for art in ("manta", "tang"))
    assert 0 < manta.x[0] < 1280
    assert np.linalg.norm(ring.position - manta.position, axis=1) == pytest.approx([195] * 20, abs=0.01)
    assert ring.position.mean(axis=0) == pytest.approx(manta.position[0], abs=0.01)


@pytest.mark.parametrize("moment", [6, 16, 46])
def test_a_loaded_game_goes_on_as_the_saved_one_did(tmp_path, moment):
    """At these moments it is locked on, frozen, and in the tide."""
    game, path = Game(), tmp_path / "game.save"
    play(moment, fps=1)
    game.save(path)
    play(6, fps=2)
    expected = state(game)
    for is_new in False, True:
        game = Game(seed=5) if is_new else game
        game.load(path)
        play(6, fps=2)
        assert state(game) == expected


def test_a_file_that_is_no_save_changes_nothing(game, tmp_path):
    (tmp_path / "game.save").write_text("fish")
    before = state(game)
    with pytest.raises(ValueError, match="save"):
        game.load(tmp_path / "game.save")
    assert state(game) == before
