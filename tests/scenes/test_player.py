import pickle

import esper
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scene_texts import LAGOON, SWIM, advance, one_wave, play

import shoal
from shoal.scenes import SceneError, ScenePlayer, load_scene, parse_scene


@pytest.fixture(scope="module")
def lagoon():
    scene = load_scene(LAGOON)
    return lambda **options: ScenePlayer(scene, shoal.World(threads=1), **options)


def state(player):
    """Each living member's columns, in an order that does not depend on the world's rows."""
    cohorts = sorted(player.cohorts, key=lambda cohort: (cohort.name, cohort.cycle))
    groups = [cohort.group[cohort.group.alive] for cohort in cohorts]
    assert sum(map(len, groups)) == len(player.world)
    columns = [[g.x, g.y, np.cos(np.radians(g.angle)), np.sin(np.radians(g.angle)), g.alpha] for g in groups]
    return np.hstack(columns)


def xs(player):
    return sorted(player.world.everyone.x.round(3))


def test_passes_start_on_time_and_leave_when_done():
    player = play(one_wave("start = 1.5\nevery = 4\ntimes = 3"))
    assert xs(advance(player, 1)) == []
    assert xs(advance(player, 5)) == [5, 45]
    assert xs(advance(player, 6)) == [25, 65]
    assert xs(advance(player, 8)) == []
    assert player.cohorts == []
    assert player.time == 20


def test_a_boundary_reached_by_rounded_steps_counts():
    assert len(advance(play(one_wave("start = 1")), *[0.1] * 10).world) == 1


@pytest.mark.parametrize("seed", range(4))
def test_frame_splits_change_neither_positions_nor_events(lagoon, seed):
    def run(steps):
        player, events = lagoon(), []
        for dt in steps:
            emitted = advance(player, dt).world.emitted("left")
            events += list(emitted.x)
        return state(player), sorted(events)

    cuts = np.sort(np.random.default_rng(seed).uniform(0, 17.3, 4**seed))
    (whole, events), (split, split_events) = run([17.3]), run(np.diff([0, *cuts, 17.3]))
    assert len(events) > 100
    assert_allclose(split, whole, atol=0.01)
    assert_allclose(split_events, events, atol=0.01)


def test_updating_after_the_step_joins_late(lagoon):
    player = lagoon()
    player.world.step(8.2)
    player.update()
    assert_allclose(state(player), state(advance(lagoon(), 8.2)), atol=0.01)


@pytest.mark.parametrize("time", [0, 3.3, 14.1, 40])
def test_seeking_either_way_gives_what_playing_does(lagoon, time):
    scrubbed, played = advance(lagoon(), 20), advance(lagoon(), time)
    scrubbed.seek(time)
    assert scrubbed.time == pytest.approx(time)
    assert_allclose(state(scrubbed), state(played), atol=0.01)
    assert_allclose(state(advance(scrubbed, 2.2)), state(advance(played, 2.2)), atol=0.01)


@pytest.mark.parametrize("time", [0, -1000, 604_800])
def test_a_steady_wave_is_always_full(time):
    spawned = []
    player = play(one_wave("every = 2.5\nstart = 1\nsteady = true"), time=time, on_spawn=spawned.append)
    assert xs(player) == [15, 40, 65, 90]
    assert len(spawned) == 4


def test_a_huge_step_spawns_only_what_is_left_at_its_end():
    assert xs(advance(play(one_wave("every = 5")), 1e9 + 1)) == [10, 60]


BITE = '[{ type = "wait", duration = 0.005 }, { type = "emit", tag = "bite" }]'


@pytest.mark.parametrize("motion", [BITE, '{ type = "path", name = "bite", duration = 0.005 }'])
def test_a_long_step_loses_no_emits(motion):
    shoal.register_path("bite", lambda d: shoal.Wait(d) + shoal.Emit("bite"))
    assert len(advance(play(one_wave("every = 0.01", motion)), 12).world.emitted("bite")) == 1200


@pytest.mark.parametrize(("count", "limit"), [(1, "passes .* 100,000"), (1000, "entities .* 50,000,000")])
def test_a_step_with_too_many_emitting_passes_is_refused_whole(count, limit):
    player = play(one_wave(f"every = 0.01\ncount = {count}", BITE))
    with pytest.raises(SceneError, match=rf"scene: waves\[0\]: .*{limit}; take shorter steps"):
        player.update(1e12 if count == 1 else 900)
    assert len(advance(player, 0.1).world.emitted("bite")) == 10 * count


def test_only_the_waves_that_emit_limit_a_step():
    once = f'[[waves]]\nspecies = "cod"\nmotion = {BITE}'
    player = advance(play(one_wave("every = 5", after=once)), 1e9 + 1)
    assert (xs(player), len(player.world.emitted("bite"))) == ([10, 60], 1)


def test_passes_that_grow_longer_are_found_by_a_long_step_and_a_seek():
    text = one_wave("every = 1", '{ type = "move_by", duration = "1 + cycle", by = [100, 0] }')
    assert xs(advance(play(text), 60)) == xs(play(text, time=60)) == xs(advance(play(text), *[1] * 60))
    with pytest.raises(SceneError, match="passes may be on stage"):
        play(text, time=1e9)


def test_stagger_phase_lifetime_and_keep():
    assert xs(advance(play(one_wave("count = 3\nstagger = 2")), 3)) == [0, 10, 30]
    assert xs(play(one_wave('count = 3\nphase = "6 * i"'))) == [0, 60]
    assert xs(advance(play(one_wave("keep = true")), 99)) == [100]
    player = play(one_wave("keep = true\nlifetime = 12"))
    assert [xs(advance(player, dt)) for dt in (11.9, 0.1)] == [[100], []]


def test_a_motion_of_unknown_duration_leaves_when_it_arrives():
    player = play(one_wave("every = 3\nlifetime = 60", '{ type = "move_to", speed = 10, to = [40, 0] }'))
    assert xs(advance(player, 3.5)) == [5, 35]
    assert xs(advance(player, 1)) == [15]


def test_a_paused_clock_holds_back_its_waves_only():
    unfrozen = f'[[waves]]\nspecies = "cod"\nclock = "other"\nat = [1000, 0]\nmotion = {SWIM}'
    player = advance(play(one_wave("every = 2", after=unfrozen), clock="swim"), 1)
    player.world.clock("swim").pause()
    assert xs(advance(player, 5)) == [10, 1060]
    player.world.clock("swim").resume()
    player.world.clock("swim").speed = 2
    assert xs(advance(player, 1)) == [10, 30, 1070]
    assert player.time == 3


def test_density_applies_to_new_passes_and_keeps_their_footprint():
    player = play(one_wave('count = 50\nevery = 4\nformation = { type = "line", spacing = 2 }\nstagger = 0.02'))
    player.density = 4
    sparse, dense = advance(player, 6).cohorts
    assert (len(sparse.group), len(dense.group)) == (50, 200)
    assert np.ptp(dense.group.x) == pytest.approx(np.ptp(sparse.group.x), rel=0.02)
    player.seek(player.time)
    assert len(player.world) == 400


def test_density_spares_fixed_waves_and_has_limits():
    assert len(play(one_wave("count = 5\nfixed = true"), density=3).world) == 5
    player = play(one_wave("count = 5"), density=0)
    assert len(player.world) == 0
    for density in (-1, float("nan"), 1e7):
        with pytest.raises(ValueError, match=r"density|limit"):
            player.density = density
    assert player.density == 0


def test_the_opposite_seat_sees_everything_turned_half_round(lagoon):
    player = advance(lagoon(), 4.4)
    x, y, cos, sin, alpha = state(player)
    player.opposite = True
    assert_allclose(state(player), [1000 - x, 600 - y, -cos, -sin, alpha], atol=0.01)
    assert player.labels[0].at == (500, 560)


def test_a_literal_rotation_spins_as_far_from_the_opposite_seat():
    spin = one_wave(motion='{ type = "rotate_to", duration = 2, degrees = 720, shortest = false }')
    assert play(spin, time=0.25, opposite=True).world.everyone.angle[0] % 360 == pytest.approx(90 + 180)


def ring(turn):
    return f"""
        [[waves.followers]]
        species = "cod"
        turn = {turn}
        at = ["r", 0]
        motion = {{ type = "circle", duration = 4, center = ["-r", 0], repeat = "forever" }}
        """


@pytest.mark.parametrize("forward", [0, -90])
@pytest.mark.parametrize(("turn", "offset"), [("false", (0, 5)), ("true", (-5, 0))])
def test_followers_ride_on_their_leader_and_leave_with_it(turn, offset, forward):
    up = '{ type = "move_by", duration = 10, by = [0, 100], face = true }'
    player = play(one_wave(f"at = [7, 0]\nvars.r = 5\nforward = {forward}", up, after=ring(turn)), time=1)
    leader, follower = player.cohorts
    assert follower.leader is leader
    assert_allclose((follower.group.x[0] - 7, follower.group.y[0] - 10), offset, atol=1e-3)
    assert [len(advance(player, dt).world) for dt in (8.9, 0.1)] == [2, 0]


def test_the_game_may_remove_or_stop_members_and_has_entities_of_its_own():
    player = play(one_wave("count = 3"))
    bullet = player.world.spawn(x=-1)
    fish = player.cohorts[0].group
    fish[0].remove()
    fish[1].stop()
    assert xs(advance(player, 30, 1)) == [-1, 0]
    player.clear()
    assert player.world.everyone.ids.tolist() == bullet.ids.tolist()


def test_a_pass_with_a_bad_value_is_reported_and_skipped():
    player = play(one_wave('every = 1\nat = [0, "1 / (cycle - 5)"]'), time=4)
    with pytest.raises(SceneError, match=r"scene: waves\[0\].at\[1\]"):
        player.update(2)
    assert xs(advance(player, 2)) == [0, 20, 30, 40, 50, 60]


def test_a_player_that_cannot_start_names_the_pass_and_leaves_nothing_behind():
    world, scene = shoal.World(), parse_scene(one_wave('every = 1\nsteady = true\nat = [0, "1 / (cycle + 2)"]'))
    with pytest.raises(SceneError, match=r"at\[1\]: .*when cycle is -2"):
        ScenePlayer(scene, world)
    assert len(world) == 0


@pytest.mark.parametrize(
    ("name", "value"), [("scene", "lagoon.toml"), ("world", object()), ("on_spawn", 3), ("opposite", "no")]
)
def test_an_argument_of_the_wrong_type_is_named(name, value):
    with pytest.raises(TypeError, match=f"^{name} must be"):
        ScenePlayer(**{"scene": parse_scene(one_wave()), "world": shoal.World(), name: value})


@pytest.mark.parametrize("pickled", [False, True])
@pytest.mark.parametrize("meanwhile", [0, 3, 60])
def test_after_a_restore_the_scene_plays_as_it_did(lagoon, meanwhile, pickled):
    player, twin = advance(lagoon(), 1.5), advance(lagoon(), 1.5)
    snapshot = player.world.snapshot()
    advance(player, meanwhile, 0).density = 2
    player.opposite = True
    player.seek(7)
    later = player.world.snapshot(), state(player)
    for _ in range(2):
        player.world.restore(pickle.loads(pickle.dumps(snapshot)) if pickled else snapshot)
        assert (player.time, player.density, player.opposite) == (1.5, 1, False)
        advance(player, 3, 9)
    assert np.array_equal(state(player), state(advance(twin, 3, 9)))
    player.world.restore(later[0])
    assert np.array_equal(state(player), later[1])


def test_a_restore_brings_back_cohorts_that_had_left():
    player = advance(play(one_wave("vars.r = 5", after=ring("false"))), 1)
    snapshot, before, kept = player.world.snapshot(), xs(player), player.cohorts[0]
    assert advance(player, 20).cohorts == []
    player.world.restore(snapshot)
    leader, follower = player.cohorts
    assert leader is kept and follower.leader is leader and follower.run.time == 1
    player.seek(player.time)
    assert xs(player) == before


def test_a_player_newer_than_the_snapshot_starts_afresh():
    world = shoal.World()
    snapshot = world.snapshot()
    world.step(60)
    player = advance(ScenePlayer(parse_scene(one_wave("every = 2")), world), 5)
    world.restore(snapshot)
    assert xs(advance(player, 3)) == [10, 30]


def test_a_discarded_player_leaves_no_record_in_its_world():
    world = play(one_wave()).world
    assert not world._storage.records


def test_a_pickled_player_goes_on_as_the_original_does(lagoon):
    player = advance(lagoon(), 3.3)
    player.trails()
    copy = pickle.loads(pickle.dumps(player))
    assert np.array_equal(state(advance(copy, 9)), state(advance(player, 9)))


def test_a_scene_pickles_though_its_registered_path_does_not():
    shoal.register_path("slope", lambda d: shoal.Trace(d, lambda u: (10 * u, u)))
    scene = pickle.loads(pickle.dumps(parse_scene(one_wave("", '{ type = "path", name = "slope", duration = 2 }'))))
    assert xs(ScenePlayer(scene, shoal.World(), time=1)) == [5]


def test_a_scene_plays_under_esper():
    esper.switch_world("scene test")
    try:
        motion = shoal.MotionSystem()
        esper.add_processor(motion)
        player = ScenePlayer(parse_scene(one_wave("every = 6")), motion.world)
        player.update(13)
        esper.process(13)
        assert xs(player) == [10, 70]
    finally:
        esper.switch_world("default")
        esper.delete_world("scene test")


def test_trails_are_whole_paths_with_unit_tangents():
    circle = '{ type = "circle", duration = 3, center = [-50, 0], repeat = "forever" }'
    player = advance(play(one_wave('count = 99\nstagger = 1\nat = [50, "i"]', circle)), 0.7)
    first, last = player.trails(members=2, points=101)
    around = np.exp(2j * np.pi * np.linspace(0, 1, 101))
    assert_allclose(first.points @ (1, 1j), 50 * around, atol=1e-3)
    assert_allclose(last.points @ (1, 1j), 50 * around + 98j, atol=1e-3)
    assert_allclose(first.tangents @ (1, 1j), 1j * around, atol=0.04)
    assert len(player.world) == 99


@pytest.mark.parametrize("opposite", [False, True])
def test_members_are_on_their_trails(lagoon, opposite):
    player = lagoon(time=3.3, opposite=opposite)
    drawn = np.concatenate([trail.points for trail in player.trails(members=20, points=500)]) @ (1, 1j)
    fish = player.world.everyone
    assert np.abs((fish.x + 1j * fish.y)[:, None] - drawn).min(axis=1).max() < 3
