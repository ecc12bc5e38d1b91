"""Followers meet their leaders' boundaries and removals at the right moment, whatever the steps."""

import os
import pickle
import random
from collections import defaultdict
from contextlib import suppress
from functools import partial

import numpy as np
import pytest
from playing import assert_angle, assert_near, place

from shoal import Call, Circle, Emit, MoveBy, MoveTo, Place, Polyline, Remove, RotateBy, RotateTo, Sequence, Wait, World

ANY_STEPS = pytest.mark.parametrize("steps", [[2], [0.5] * 4, [1 / 60] * 120], ids=len)


def pair(turn=False, x=100):
    world = World()
    leader, follower = world.spawn(2, x=[0, x])
    follower.follow(leader, turn=turn)
    return world, leader, follower


def play(world, steps):
    """The points emitted on the way."""
    points = []
    for dt in steps:
        world.step(dt)
        points += list(place(world.emitted("here")))
    return points


@ANY_STEPS
def test_a_follower_keeps_its_true_heading(steps):
    world, leader, follower = pair(turn=True)
    leader.angle = 70
    follower.do(MoveBy(1, (100, 0), face=True))
    other = world.spawn()
    other.follow(mover := world.spawn())
    mover.do(MoveBy(1.2, (120, 0)) + MoveBy(9, (0, -900)))
    other.do(MoveBy(1, (0, 100), face=True))
    play(world, steps)
    assert_angle(np.r_[follower.angle, other.angle], [70, -45])


@pytest.mark.parametrize("end", [lambda follower: follower.stop(), lambda follower: follower.do(MoveTo(9, (9, 9)))])
def test_a_follower_that_is_cut_short_keeps_its_true_heading(end):
    world, leader, follower = pair(x=0)
    leader.do(MoveBy(9, (900, 0)))
    follower.do(MoveTo(1, (0, 100), face=True))
    world.step(0.5)
    end(follower)
    world.step(0.1)
    assert_angle(follower.angle, -45)


@ANY_STEPS
def test_a_follower_emits_and_calls_where_it_is_though_its_leader_then_jumps(steps):
    world, leader, follower = pair()
    seen = []
    leader.do(MoveBy(0.505, (505, 0)) + Place((-900, 0)) + MoveBy(0.2, (0, 9)) + Remove())
    follower.do((Wait(0.2505) + Emit("here") + Call(lambda e: seen.append(place(e)[0]))) * 3)
    assert_near(play(world, steps), [350.5, 601, -800 + 9j])
    assert_near(seen, [350.5, 601, -800 + 9j])


@ANY_STEPS
def test_a_follower_emits_at_the_moment_its_leader_calls_and_goes(steps):
    world, leader, follower = pair()
    leader.do(Wait(0.5) + Call(id) + Remove())
    follower.do(Wait(0.5) + Emit("here"))
    assert_near(play(world, steps), [100])


@ANY_STEPS
@pytest.mark.parametrize("end", [Remove(), Call(lambda e: e.remove())], ids=["Remove", "Call"])
def test_a_chain_is_cut_where_it_then_is(steps, end):
    world, head, middle = pair(turn=True)
    tail = world.spawn(x=100)
    tail.follow(middle, turn=True)
    head.angle = 90
    head.do(MoveBy(1.5, (1500, 0)))
    middle.do(Wait(0.5) + end)
    tail.do(MoveBy(1, (100, 0)))
    play(world, steps)
    assert_near(place(tail), 550 - 150j)
    assert len(world) == 2


@ANY_STEPS
@pytest.mark.parametrize("end", [Remove(), Call(lambda e: e.remove())], ids=["Remove", "Call"])
def test_a_to_motion_after_the_leader_has_gone_is_an_offset_from_where_it_was(steps, end):
    world, leader, follower = pair()
    leader.do(MoveBy(0.7, (70, 0)) + end)
    follower.do(Wait(0.71) + MoveTo(1, (5, 6)))
    play(world, steps)
    assert_near(place(follower), 75 + 6j)


def test_a_leaders_callback_finds_its_followers_as_of_the_steps_end():
    world, leader, follower = pair(x=0)
    seen = []
    leader.do(Wait(0.5) + Call(lambda _: (seen.append(follower.x[0]), follower.stop())))
    follower.do(MoveBy(1, (10, 0)) + MoveBy(2, (200, 0)))
    play(world, [2, 1])
    assert_near([*seen, *follower.x], 110)


def test_a_follower_of_a_turning_leader_faces_accurately_and_does_not_flicker_at_a_corner():
    world, leader, follower = pair(turn=True, x=300)
    leader.do(Circle(6, (200, 0), -1, face=True).forever())
    leader.forward = leader.angle
    follower.do(Circle(2, (20, 0), face=True).forever())
    for _ in range(50):
        world.step(0.037)
        spin, own = -2j * np.pi / 6, 20 * np.exp(1j * np.pi * world.time)
        velocity = np.exp(spin * world.time) * (spin * (120 - own) - 1j * np.pi * own)
        assert_angle(follower.angle, -np.degrees(np.angle(velocity)))
    world, leader, follower = pair(turn=True)
    leader.do(Polyline(4, [(100, 0), (100, 100)], face=True))
    follower.do(MoveBy(9, (9, 0), face=True))
    world.step(2 - 5e-7)
    assert_angle(follower.angle, 0)


def test_many_events_behind_a_leader_with_many_boundaries():
    world, leader, follower = pair(x=0)
    leader.do(Sequence(*[MoveBy(1, (1, i % 2)) for i in range(3000)]))
    follower.do((Wait(1) + Emit("here")) * 3000)
    counts = np.arange(1, 3001)
    assert_near(play(world, [3000]), counts + 1j * (counts // 2))


class Family:
    """Random chains of entities on random sequences, with a note of all that they report."""

    def __init__(self, seed):
        self.random, self.world, self.reports = random.Random(seed), World(), defaultdict(list)
        self.members = self.world.spawn(6, x=np.arange(6) * 30, y=np.arange(6) % 3 * 20)
        order = self.random.sample(range(6), 6)
        for i in range(1, 6):
            self.members[order[i]].follow(self.members[self.random.choice(order[:i])], self.random.random() < 0.6)
        for member in self.members:
            motion = Sequence(*[self.part() for _ in range(4)], Wait(self.random.uniform(0.01, 0.3)))
            member.do(self.random.choice([motion, motion.forever(), motion + Remove()]))
        self.world.on_removed(partial(self.note, "gone"))

    def part(self):
        pick, seconds = self.random.choice, self.random.uniform(0.1, 0.9)
        point, face = (self.random.uniform(-90, 90), self.random.uniform(-90, 90)), pick([True, False])
        paths = [kind(seconds, point, face=face) for kind in (MoveBy, MoveTo, Circle)]
        turns = [kind(seconds, point[0]) for kind in (RotateBy, RotateTo)]
        instants = [Wait(seconds) + instant for instant in (Place(point), Emit("here"), Call(self.called))]
        return pick(paths + turns + instants)

    def called(self, entity):
        self.reports["call", entity.ids[0]].append(place(entity)[0])

    def note(self, what, passes):
        for entity, point in zip(passes.ids, place(passes), strict=True):
            self.reports[what, entity].append(point)

    def play(self, steps):
        for dt in steps:
            self.world.step(dt)
            self.note("emit", self.world.emitted("here"))
        return [point for key in sorted(self.reports) for point in self.reports[key]]


@pytest.mark.parametrize("seed", range(2000 if os.environ.get("SHOAL_LONG") else 60))
def test_random_families_do_the_same_in_any_steps(seed):
    slow, fast, ragged = Family(seed), Family(seed), Family(seed)
    expected = slow.play([0.01] * 400)
    ragged.play([0.3, 1.2])
    ragged = pickle.loads(pickle.dumps(ragged)) if seed % 4 == 0 else ragged
    predicted = ragged.members.predict(2.5) @ [1, 1j]
    for family, steps in (fast, [4]), (ragged, [0.01, 2, 0.49]):
        np.testing.assert_allclose(family.play(steps), expected, atol=0.02)
        np.testing.assert_allclose(place(family.members), place(slow.members), atol=0.02)
        assert_angle(family.members.angle[slow.members.alive], slow.members.angle[slow.members.alive], 0.02)
    np.testing.assert_allclose(predicted, place(slow.members), atol=0.02)


class Mob(Family):
    """A family whose callbacks change it in every way."""

    def called(self, entity):
        everyone, pick = self.world.everyone, self.random.choice
        target, other = (pick([entity, everyone[self.random.randrange(len(everyone))]]) for _ in range(2))
        assert np.isfinite(place(everyone)).all()
        everyone.predict(1)
        with suppress(ValueError):  # a cycle
            pick([target.follow, self.world.spawn().follow])(other, turn=True)
        pick([target.remove, target.unfollow, target.stop, target.clone, lambda: target.do(self.part() + Remove())])()
        everyone[30:].remove()


@pytest.mark.parametrize("seed", range(1000 if os.environ.get("SHOAL_LONG") else 40))
def test_callbacks_may_change_a_family_in_any_way(seed):
    mob = Mob(seed)
    for dt in 3, 0.1, 2, 0, 4:
        assert np.isfinite(mob.play([dt])).all()
        everyone = mob.world.everyone
        assert len(everyone) == len(mob.world)
        assert np.isfinite(everyone.angle).all()
        assert_near(everyone.predict(0) @ [1, 1j], place(everyone), 0.02)


@pytest.mark.parametrize("steps", [1, 2, 7, 60])
def test_a_leaders_remove_goes_after_a_followers_call_at_the_same_instant(steps):
    world, seen = World(), []
    head, middle, tail = world.spawn(3, x=[100, 0, 0])
    middle.follow(head)
    tail.follow(middle)
    head.do(Wait(0.5) + Remove())
    middle.do(MoveBy(0.5, (100, 0)) + Call(lambda _: None) + Place((5, 0)))
    tail.do(Wait(0.125) + Call(lambda own: seen.append(own.x[0])))
    predicted = middle.predict(1)
    for _ in range(steps):
        world.step(1 / steps)
    assert_near([*seen, middle.x[0], predicted[0, 0]], [25, 105, 105])


def test_predicting_changes_no_heading():
    angles = []
    for peeks in False, True:
        world = World()
        leader, follower = world.spawn(2)
        follower.follow(leader)
        leader.do(Circle(4, center=(100, 0)).forever())
        world.step(1.5)
        if peeks:
            follower.predict(1)
        follower.do(MoveBy(0.5, (10, 0), face=True), elapsed=1)
        angles.append(follower.angle[0])
    assert angles[0] == angles[1]


def test_a_prediction_sees_what_a_leader_is_about_to_do_at_once():
    leader, follower = World().spawn(2)
    follower.follow(leader)
    leader.do(Emit("gone") + Place((100, 0)) + Remove())
    assert_near(follower.predict(1), [[100, 0]])


def test_following_the_removed_ends_following():
    fish = World().spawn(3)
    fish[0].follow(fish[1])
    fish[2].remove()
    fish[[0, 1]].follow(fish[[2, 0]])
    fish[1].x += 5
    fish[0].x += 1
    assert_near(fish[:2].x, [1, 6])


def test_a_member_given_twice_cannot_hide_a_cycle():
    fish = World().spawn(3)
    with pytest.raises(ValueError, match="cycle"):
        fish[[0, 0, 1]].follow(fish[[1, 2, 0]])


def test_each_link_of_a_long_chain_emits_and_is_predicted_where_it_then_is():
    world, reach, moments = World(), np.arange(1000), np.random.default_rng(0).uniform(0, 1, 1000)
    links = world.spawn(1000, x=reach)
    links[1:].follow(links[:-1], turn=True)
    links[0].do(RotateBy(1, -90))
    links.do(Wait(moments) + Emit("here"))
    expected = reach * 1j**moments
    assert_near(links.predict(moments) @ [1, 1j], expected, 0.01)
    assert_near(play(world, [1]), expected[moments.argsort()], 0.01)
