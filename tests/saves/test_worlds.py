"""A loaded world plays on as the original does."""

import enum
import gzip
import io
import os
import random
from pathlib import Path
from types import SimpleNamespace

import motion_trees
import numpy as np
import pytest
from saved_games import COLUMNS, NAMES, REACTIONS, assert_same, copy_of

import shoal
from shoal import Call, Chase, Circle, Emit, Fire, MoveBy, MoveTo, SaveError, Trace, Wait, World
from shoal.ecs.saves import container, runs
from shoal.scenes import ScenePlayer, load_scene

REEF = Path(__file__).parents[2] / "fishtank/scenes/reef.toml"


def random_command(rng, seed):
    """A function that does one thing to a world, given the world and its runs so far."""
    trees = rng.choice([motion_trees.Trees, motion_trees.Effects])(seed, callbacks=False)
    text = rng.choice(REACTIONS) if rng.random() < 0.3 else trees.motion(rng.randint(1, 3))
    first, second, number = rng.random(), rng.random(), rng.uniform(0, 2)
    clock, name = rng.choice([None, None, "slow"]), rng.choice([None, "a", "b"])
    inherit = rng.sample(["scale", "alpha", "visible", "life"], rng.randint(0, 2))

    def some(world, where):
        everyone = world.everyone
        start = int(where * len(everyone))
        return everyone[start : start + 4]

    def start(world, runs):
        group = some(world, first)
        if "TrailBehind" in text:  # riders that trail one another are flung away
            group.untag("fish")
        if len(group) and not (world.time > 3 and "Fire" in text):
            runs.append(
                group.do(motion_trees.for_shoal(text, len(group)), stagger=0.1 * (number > 1.5), clock=clock, name=name)
            )

    def follow(world, runs):
        if first > second + 0.3 and len(some(world, second)):
            leader = some(world, second)[0]
            (some(world, first) - leader).follow(leader, turn=number > 1, inherit=inherit)

    def on_run(action):
        return lambda world, runs: runs and action(runs[int(first * len(runs))])

    def seek(run):
        try:
            run.seek(number)
        except ValueError as error:
            assert "reactive" in str(error)

    return rng.choice(
        [
            *[start] * 6,
            *[lambda world, runs: world.step(0.4 * number)] * 5,
            follow,
            lambda world, runs: world.spawn(3, x=[100 * number, 7, -40], tags="fish", radius=9, clock=clock),
            lambda world, runs: some(world, first)[:1].remove(),
            lambda world, runs: some(world, first).clone(),
            lambda world, runs: some(world, first).unfollow(),
            lambda world, runs: some(world, first).pause(name),
            lambda world, runs: some(world, first).resume(),
            lambda world, runs: some(world, first).stop(name),
            lambda world, runs: setattr(some(world, first), "velocity", (50 * number, -20)),
            lambda world, runs: setattr(some(world, first), "drag", number),
            lambda world, runs: setattr(some(world, first), "x", 100 * number),
            lambda world, runs: setattr(world.clock("slow"), "speed", number),
            on_run(seek),
            on_run(lambda run: setattr(run, "speed", number)),
        ]
    )


@pytest.mark.parametrize("seed", range(int(os.environ.get("SHOAL_SAVED_GAMES", "40"))))
def test_random_games_saved_at_random_moments(seed):
    rng, world, runs = random.Random(seed), World(tangents=random.Random(seed).choice(["exact", "finite"])), []
    world.add_column("fuel", 5)
    world.spawn(12, x=np.arange(12) * 30, y=np.arange(12) % 3 * 25, tags="fish", radius=5)
    commands = [random_command(rng, 1000 * seed + index) for index in range(60)]
    moment = rng.randint(10, 40)
    for command in commands[:moment]:
        command(world, runs)
    loaded = copy_of(world)
    theirs = [
        shoal.ecs.embedding.run_from_key(loaded.group(run.group.ids), shoal.ecs.embedding.run_key(run)) for run in runs
    ]
    assert_same(loaded, world)
    for command in [*commands[moment:], lambda world, runs: world.step(1)]:
        command(world, runs)
        command(loaded, theirs)
        assert_same(loaded, world)


def test_loading_into_a_running_world_keeps_its_listeners_and_old_handles():
    world, file, removed, ticks = World(), io.BytesIO(), [], []
    world.on_removed(lambda gone: removed.extend(gone.ids))
    world.on_tick(ticks.append)
    one = world.spawn()
    run = one.do(MoveBy(1, (10, 0)) + shoal.Remove())
    world.step(0.5)
    world.save(file)
    world.add_column("later", 4)
    newer = world.spawn()
    world.step(1)
    world.load(file)
    assert (one.x[0], one.later[0], run.time[0], newer.alive[0], world.time) == (5, 4, 0.5, False, 0.5)
    world.step(1)
    assert (removed, len(ticks)) == ([one.ids[0]] * 2, 150)


def test_columns_tags_and_clocks_go_by_name(tmp_path):
    world, other = World(), World()
    for name in "ab":
        world.add_column(name, 1)
        other.add_column({"a": "b", "b": "c"}[name])
    other.spawn(tags="z", clock="z")
    world.clock("game").speed = 2
    world.spawn(2, tags=("x", "y"), a=[3, 4], clock="game", vx=1).do(shoal.Tween(4, "b", to=9))
    world.step(1)
    world.save(tmp_path / "save")
    other.load(tmp_path / "save")
    other.step(0.5)
    group = other.tagged("y")
    assert (list(group.a), list(group.b), list(group.x), len(other.tagged("z"))) == ([3, 4], [7, 7], [3, 3], 0)


def test_a_large_world_that_has_been_compacted():
    world = World()
    group = world.spawn(30_000, x=np.arange(30_000))
    group.do(Circle(2, (5, 0), face=True).forever())
    group[np.arange(30_000) % 5 != 0].remove()
    for _ in range(20):
        world.step(0.01)
    loaded = copy_of(world)
    for each in world, loaded:
        each.step(0.3)
    assert_same(loaded, world)
    assert (loaded.group(group.ids).alive == group.alive).all()


class Signal(enum.Enum):
    ARRIVED = 1


def test_callbacks_timers_tweens_and_bindings_go_by_name():
    def game():
        camera, rect, log = SimpleNamespace(zoom=1.0, at=(0.0, 0.0)), SimpleNamespace(x=0.0, y=0.0), []
        names = {"camera": camera, "rect": rect, "append": log.append, "Signal": Signal}
        return names | {"ring": lambda: log.append("ring"), "done": lambda: log.append("done")}, log

    (names, _), world = game(), World()
    world.tween(names["camera"], 2, lambda u: u * u, zoom=5, at=(8, 0))
    world.bind(names["rect"]).do(MoveTo(2, (0, 20)))
    world.after(1.25, names["ring"])
    one = world.spawn()
    one.do(Wait(1.5) + Call(names["append"]) + Emit(Signal.ARRIVED) + Wait(0.25)).on_done(names["done"])
    world.step(1)
    others, log = game()
    loaded = copy_of(world, names, others)
    assert (others["camera"].zoom, others["rect"].y, len(loaded)) == pytest.approx((2, 10, 1))
    loaded.step(1)
    assert (others["camera"].at, others["rect"].y) == ((8, 0), 20)
    assert log == ["ring", loaded.everyone, "done"]
    assert list(loaded.emitted(Signal.ARRIVED).time) == [1.5]


def test_a_group_as_a_target_is_the_loaded_worlds():
    world = World()
    target = world.spawn(x=100)
    world.spawn().do((Wait(1) + Fire(1, Chase(target, 200))).forever())
    loaded = copy_of(world)
    loaded.step(1.9)
    assert list(loaded.everyone.x) == [100, 0, 100]


@pytest.mark.parametrize("is_made_first", [True, False])
def test_a_scene_player_goes_on(is_made_first):
    def play(player, frames):
        for _ in range(frames):
            player.update(0.25)
            player.world.step(0.25)

    scene, file, loaded = load_scene(REEF), io.BytesIO(), World()
    player = ScenePlayer(scene, World(), seed=7, density=0.1, opposite=True)
    play(player, 20)
    player.world.save(file)
    file.seek(0)
    other = ScenePlayer(scene, loaded, density=0.01) if is_made_first else None
    loaded.load(file)
    other = other or ScenePlayer(scene, loaded)
    play(player, 60)
    play(other, 60)
    assert (other.time, other.seed, len(other.cohorts)) == (player.time, 7, len(player.cohorts))
    for name in COLUMNS[:3]:
        assert (getattr(loaded.everyone, name) == getattr(player.world.everyone, name)).all()


def test_all_that_cannot_be_saved_is_named_before_a_byte_is_written(tmp_path):
    def wiggle(u):
        return u, u * u

    world, file = World(), tmp_path / "save"
    file.write_text("old")
    world.spawn().do(Trace(1, wiggle) + Call(print) + Emit(Signal.ARRIVED) + Call(NAMES["spiral"]))
    world.tween(SimpleNamespace(x=0), 1, x=1)
    with pytest.raises(SaveError, match=r"wiggle.*print.*Signal.*SimpleNamespace") as refusal:
        world.save(file, NAMES)
    assert "spiral" not in str(refusal.value)
    assert (file.read_text(), len(list(tmp_path.iterdir()))) == ("old", 1)


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "save").write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        World().save(tmp_path / "save")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("opener, mode", [(gzip.open, "wb"), (open, "ab")])
def test_a_stream_that_cannot_go_back_is_written(tmp_path, opener, mode):
    (world := World()).spawn(x=3)
    with opener(tmp_path / "game", mode) as stream:
        world.save(stream)
    with opener(tmp_path / "game", "rb") as stream:
        (later := World()).load(stream)
    assert later.everyone.x == [3]


def test_a_save_goes_through_a_pipe():
    (world := World()).spawn(x=3)
    reading, writing = os.pipe()
    with open(writing, "wb", buffering=0) as stream:
        world.save(stream)
    with open(reading, "rb") as stream:
        (later := World()).load(stream)
    assert later.everyone.x == [3]


def test_an_endless_stream_that_is_no_save_is_refused_at_once():
    with pytest.raises(SaveError, match="not a Shoal save"):
        World().load(SimpleNamespace(read=lambda size: b"<html>"))


@pytest.mark.parametrize("own", [lambda route: route, lambda route: route.faster(2)], ids=["shared", "faster"])
def test_a_long_route_that_is_started_many_times_is_not_taken_for_an_oversized_file(own, monkeypatch):
    monkeypatch.setattr(container, "_LEAST_STEPS", 0)
    world, route = World(), shoal.Sequence(*[MoveBy(1, (1, 0))] * 200)
    for _ in range(40):
        world.spawn().do(own(route))
    later = copy_of(world)
    later.step(1000)
    assert (later.everyone.x == 200).all()


def test_a_save_is_never_too_small_for_the_memory_that_it_needs(monkeypatch):
    monkeypatch.setattr(container, "LEAST_ALLOWANCE", 0)
    monkeypatch.setattr(container, "MOST_GROWTH", 2)
    (world := World()).spawn(1000, x=1, alpha=2).do(Wait(1) | Wait(2) | Wait(3))
    assert_same(copy_of(world), world)


def test_finished_runs_that_the_game_has_kept_do_not_crowd_a_save(monkeypatch):
    monkeypatch.setattr(runs, "_MOST_CROWDING", 0)
    entity = (world := World()).spawn()
    kept = [entity.do(MoveBy(1, (1, 0))) for _ in range(1001)]
    world.step(2)
    assert copy_of(world).everyone.x == [len(kept)]


def test_a_world_that_no_load_would_take_is_not_saved(monkeypatch):
    monkeypatch.setattr(runs, "_MOST_CROWDING", 0)
    entity = (world := World()).spawn()
    for _ in range(1001):
        entity.do(Wait(1))
    with pytest.raises(SaveError, match="nothing was saved: one entity has 1,001 runs"):
        world.save(io.BytesIO())


def test_an_empty_world():
    assert len(copy_of(World(tick=0.5))) == 0
    assert copy_of(World(tick=0.5)).tick == 0.5


def test_a_flock_plays_on_and_takes_in_newcomers():
    world, swim, rng = World(), shoal.Flock(30, 60) | shoal.Face(), np.random.default_rng(0)
    world.spawn(300, position=rng.uniform(0, 200, (300, 2))).do(swim)
    world.step(0.51)
    loaded = copy_of(world)
    for each in world, loaded:
        each.spawn(x=100, y=100).do(swim)
        each.step(3)
    assert_same(loaded, world)
