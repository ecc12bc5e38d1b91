"""Drives a world and the reference evaluator with the same random commands, comparing them after each."""

import copy
import pickle
from contextlib import contextmanager
from types import SimpleNamespace

import esper
import numpy as np
import reference
from comparing import COLUMNS, assert_agree, columns_of
from motion_trees import TO_COLUMNS, Effects, Trees, for_reference, for_shoal

from shoal import Action, MotionSystem, Transform, World

KICK = "MoveBy(0.3173, (12, -7)) | Tween(0.2291, 'fuel', by=2)"
RADIUS = 20
HEARD = []
FOLLOWING = []
"""The ids of the followers that callbacks have spawned in a step, each with its leader's."""


class Trouble(Exception):
    """What some callbacks raise."""


class Callback:
    """By its tag it raises, writes, starts, stops, removes, looks about or leads; on a group or a reference entity."""

    def __init__(self, tag):
        self.tag = tag

    def __call__(self, entity):
        if isinstance(entity, int):
            entity = esper.get_processor(MotionSystem).group(entity)
        model = isinstance(entity, reference.Entity)
        HEARD.append((model, entity.id if model else int(entity.ids[0]), self.tag))
        match self.tag % 12, model:
            case 0, False:
                raise Trouble
            case 1 | 2, False:
                entity.fuel += 5
            case 1 | 2, True:
                entity.columns["fuel"] += 5
            case 3 | 4, _:
                entity.do(for_reference(KICK, 0) if model else for_shoal(KICK, 1))
            case 5, False:
                entity.stop()
            case 5, True:
                for run in list(entity.runs):
                    entity.stop(run)
            case 6, False:
                entity.remove()
            case 6, True:
                entity.alive = False
            case 7 | 8, False:
                everyone = entity.world.within(0, 0, 1e9)[:40]
                assert np.isfinite(everyone.x + everyone.scale_x).all() and len(everyone.predict(0.3)) == len(everyone)
            case 9, False:
                follower = entity.world.spawn(x=entity.x[0] + 5, y=entity.y[0])
                follower.follow(entity)
                FOLLOWING.append((int(follower.ids[0]), int(entity.ids[0])))


def twin(entity):
    """An independent copy of a reference entity."""
    made = copy.copy(entity)
    made.columns, made.runs = dict(entity.columns), [copy.copy(run) for run in entity.runs]
    for run in made.runs:
        for name in "events", "running", "curves", "applied", "gains", "debts", "silenced":
            setattr(run, name, copy.copy(getattr(run, name)))
    return made


class Game:
    """Each public method without arguments is one command. `entities` has the reference's, by id."""

    def __init__(self, seed):
        self.trees = (Trees if seed % 2 else Effects)(seed, facing=0.15)
        self.random, self.log = self.trees.random, [f"seed {seed}"]
        self.world = self.make_world(tangents="finite" if seed % 3 == 0 else "exact")
        self.world.add_column("fuel")
        self.entities, self.handles, self.saved, self.time = {}, [], None, 0.0
        self.clock, self.followers = SimpleNamespace(speed=1.0), []
        self.latest = None  # the last motion that was started, and on whom
        self.paced = False  # a change of pace shows in headings at the next step

    make_world = staticmethod(World)

    def play(self, turns):
        names = "spawn do do do step step step step control control seek stop write remove clone clock_speed"
        names = [
            *names.split(),
            "follow",
            "restart",
            "restart",
            "drop",
            "save",
            "restore",
            "repickle",
            "churn",
            "touch",
        ]
        self.spawn()
        for _ in range(turns):
            self.log.append(self.random.choice(names))
            getattr(self, self.log[-1])()
            self.check()
            if self.time > reference.HORIZON / 5:
                break

    def _pick(self):
        """Some entities, living or not."""
        ids = self.random.sample(list(self.entities), min(len(self.entities), self.random.randint(1, 4)))
        self.log.append(ids)
        return self.world.group(ids), [self.entities[i] for i in ids]

    def _add(self, entity, number):
        entity.id, self.entities[number] = number, entity

    def _spawned(self, n, **columns):
        return self.world.spawn(n, **columns)

    def spawn(self):
        xs = [self.random.uniform(-99, 99) for _ in range(self.random.randint(1, 4))]
        group = self._spawned(len(xs), x=xs, alpha=120, color=(120, 120, 120))
        group.radius = RADIUS
        for number, x in zip(group.ids.tolist(), xs, strict=True):
            entity = reference.Entity(place=complex(x), alpha=120.0, red=120.0, green=120.0, blue=120.0)
            self._add(entity, number)

    def churn(self):
        """Rows, pools and chunks come and go round the entities that are being watched."""
        extras = self.world.spawn(self.random.choice([5, 70, 4200]))
        extras.do(for_shoal(self.trees.motion(2), len(extras), lambda tag: len))
        self.spawn()
        extras.remove()

    def do(self):
        group, entities = self._pick()
        relative = self.random.random() < 0.5
        to = set() if relative else TO_COLUMNS
        text, clock = self.trees.motion(2, to), self.random.choice([None, "k"])
        elapsed, stagger = (self.random.choice([0, 0, self.random.uniform(0, 0.6)]) for _ in range(2))
        elapsed *= relative  # where a To-motion would have begun, among other runs, is not defined
        self.latest = text, group.ids.tolist()
        self._start(group, entities, text, elapsed, stagger, clock, relative)

    def restart(self):
        """The last motion again, or its yoyo, while it may still be in flight."""
        if self.latest:
            text, ids = self.latest
            if "forever" not in text and "Remove" not in text and "|" not in text:
                self.latest = text, ids = text + ".yoyo()" * (not text.endswith("yoyo()")), ids
            self._start(self.world.group(ids), [self.entities[i] for i in ids], text, 0, 0, None, False)

    def drop(self):
        if self.handles:
            del self.handles[self.random.randrange(len(self.handles))]

    def _start(self, group, entities, text, elapsed, stagger, clock, relative):
        self.log.append((text, elapsed, stagger, clock))
        run = group.do(for_shoal(text, len(group), Callback), elapsed, stagger, clock)
        runs = [
            entity.do(for_reference(text, i, Callback), elapsed - i * stagger, clock and self.clock)
            if entity.alive
            else None
            for i, entity in enumerate(entities)
        ]
        if self.random.random() < 0.7:
            tokens = [r and r.token for r in runs]
            seekable = relative and not any(w in text for w in ("face", "Show", "Hide", "Remove", "'scale"))
            self.handles.append((run, tokens, seekable))

    def _advance(self, dt):
        self.world.step(dt)

    def step(self):
        dt = self.random.choice([0, 1 / 60, self.random.uniform(0, 0.5), self.random.uniform(0, 0.5)])
        self.log.append(dt)
        self.time, self.paced = self.time + dt, False
        HEARD.clear()
        FOLLOWING.clear()
        try:
            self._advance(dt)
            raised = False
        except Trouble:
            raised = True
        self.followers = [*self.followers, *FOLLOWING]
        for entity in self.entities.values():
            entity.emitted = []
            entity.step(dt)
        found, expected = ([heard[1:] for heard in HEARD if heard[0] == model] for model in (False, True))
        assert sorted(found) == sorted(expected), self.log
        assert raised == any(tag % 12 == 0 for _, tag in expected), self.log
        emitted = [entity.id for entity in self.entities.values() for _ in entity.emitted]
        assert sorted(self.world.emitted("e").ids) == sorted(emitted), self.log

    def _member(self, handles):
        """One member's part of a run, its entity, and the reference's run if it has not been stopped."""
        run, tokens, _ = self.random.choice(handles)
        i = self.random.randrange(len(run))
        entity = self.entities[run.group.ids[i]]
        self.log.append((entity.id, [h[0] for h in self.handles].index(run)))
        return run[i], entity, next((r for r in entity.runs if entity.alive and r.token is tokens[i]), None)

    def control(self):
        if self.handles:
            run, entity, model = self._member(self.handles)
            assert not model or not model.events or not run.done, self.log
            self.paced = True
            self.log.append(action := self.random.choice(["pause", "resume", "resume", "speed", "stop"]))
            if action == "speed":
                run.speed = speed = self.random.choice([0, 0.5, 1, 1.7])
            else:
                getattr(run, action)()
            if model and action == "speed":
                model.speed = speed
            elif model and action == "stop":
                entity.stop(model)
            elif model:
                model.paused = action == "pause"

    def seek(self):
        if handles := [handle for handle in self.handles if handle[2]]:
            run, entity, model = self._member(handles)
            self.log.append(time := self.random.uniform(0, 2))
            run.seek(time)
            if model:
                entity.seek(model, time)

    def stop(self):
        group, entities = self._pick()
        group.stop()
        for entity in entities:
            for run in list(entity.runs):
                entity.stop(run)

    def write(self):
        group, entities = self._pick()
        name, value = self.random.choice(["x", "fuel", "angle"]), self.random.uniform(0.5, 2)
        self.log.append((name, value))
        if name == "x":
            group.x += 20 * value
        else:
            setattr(group, name, value)
        for entity in (entity for entity in entities if entity.alive):
            if name == "x":
                entity.columns["place"] += 20 * value
            else:
                entity.columns[name] = value

    def remove(self):
        group, entities = self._pick()
        group[0].remove()
        entities[0].alive = False

    def clone(self):
        group, entities = self._pick()
        for number, entity in zip(group.clone().ids.tolist(), entities, strict=True):
            if entity.alive:
                self._add(twin(entity), number)

    def clock_speed(self):
        self.world.clock("k").speed = self.clock.speed = self.random.choice([0, 0.4, 1, 1.3])
        self.log.append(self.clock.speed)
        self.paced = True

    def follow(self):
        """A new entity that does nothing of its own keeps its offset, until its leader is removed."""
        leader, (entity, *_) = self._pick()
        if entity.alive:
            follower = self.world.spawn(x=leader.x[0] + 5, y=leader.y[0])
            follower.follow(leader[0])
            self.followers = [*self.followers, (int(follower.ids[0]), entity.id)]

    def touch(self):
        """The pairs are those of the circles as they are read."""
        group = self.world.group(list(self.entities))
        found = set(zip(*(side.ids.tolist() for side in group.touching()), strict=True))
        places, radii = group.x + 1j * group.y, RADIUS * np.maximum(abs(group.scale_x), abs(group.scale_y))
        gaps = abs(places[:, None] - places) / (radii[:, None] + radii + 1e-9) - 1
        surely, perhaps = (set(map(tuple, group.ids[np.argwhere(np.triu(gaps <= most, 1))])) for most in (-1e-3, 1e-3))
        assert surely <= found <= perhaps, self.log

    def _keeper(self):
        """What takes the snapshots."""
        return self.world

    def save(self):
        entities = {number: twin(entity) for number, entity in self.entities.items()}
        self.saved = self._keeper().snapshot(), entities, self.clock.speed, list(self.handles), self.followers

    def restore(self):
        if self.saved:
            snapshot, entities, self.clock.speed, handles, self.followers = self.saved
            self._keeper().restore(snapshot)
            self.paced = True
            for entity in self.entities.values():
                entity.alive = False
            self.entities |= {number: twin(entity) for number, entity in entities.items()}
            self.handles += [handle for handle in handles if handle not in self.handles]

    def repickle(self):
        runs = [handle[0] for handle in self.handles]
        self.world, runs = pickle.loads(pickle.dumps((self.world, runs)))
        self.handles = [(run, *handle[1:]) for run, handle in zip(runs, self.handles, strict=True)]
        self.saved = None

    def check(self):
        self.world._storage.validate()
        entities = list(self.entities.values())
        for entity in entities:
            entity.heading_kept = False  # that holds within one command only
        group = self.world.group([entity.id for entity in entities])
        assert group.alive.tolist() == [entity.alive for entity in entities], self.log
        assert len(self.world) == group.alive.sum() + len(self.followers), self.log
        states = [entity.read() for entity in entities if entity.alive]
        expected = {name: np.array([state[name] for state in states], float) for name in (*COLUMNS, "peak")}
        if self.paced:
            expected["angle"][:] = np.nan
        assert_agree(columns_of(group[group.alive]), expected, True, self.log)
        for number, leader in self.followers:
            follower, leader = self.world.group(number), self.entities[leader]
            gap = abs(complex(follower.x[0], follower.y[0]) - 5 - leader.columns["place"])
            assert gap < 0.5, (number, self.log)


class EsperGame(Game):
    """The same, with entities made, stepped, stopped and deleted through esper's own functions."""

    @staticmethod
    @contextmanager
    def in_its_own_world():
        before = esper.current_world
        esper.switch_world("random game")
        try:
            yield
        finally:
            esper.switch_world(before)
            esper.delete_world("random game")

    def make_world(self, **options):
        self.system = MotionSystem(World(**options))
        esper.add_processor(self.system)
        return self.system.world

    def _spawned(self, n, x, **columns):
        return self.system.group([esper.create_entity(Transform(each, **columns), Action()) for each in x])

    def _advance(self, dt):
        esper.process(dt)

    def stop(self):
        group, entities = self._pick()
        for number in self.system.entities(group):
            esper.add_component(number, Action())
        self.system.sync()
        for entity in entities:
            for run in list(entity.runs):
                entity.stop(run)

    def remove(self):
        group, entities = self._pick()
        for number in self.system.entities(group[0]):
            self.log.append(way := self.random.choice(["deferred", "immediate", "component"]))
            if way == "component":
                esper.remove_component(number, Transform)
            else:
                esper.delete_entity(number, immediate=way == "immediate")
        self.system.sync()
        entities[0].alive = False

    def _keeper(self):
        return self.system

    repickle = remove  # a pickle does not hold esper's entities
