"""A small random game whose whole state is in esper, and a record of all that can be seen of it."""

from dataclasses import dataclass, field

import esper

from shoal import Action, Call, Chase, Circle, Emit, Fire, Group, MoveBy, Prefab, Remove, Run, Transform, Tween, Wait

HEARD = []


@dataclass
class Dice:
    state: int

    def roll(self, sides):
        self.state = (self.state * 6364136223846793005 + 1442695040888963407) % 2**63
        return (self.state >> 20) % sides


@dataclass
class Health:
    points: int
    wounds: list = field(default_factory=list)


@dataclass
class Grudge:
    entity: int
    transform: Transform
    school: Group
    run: Run


def note(entity):
    HEARD.append(("call", entity if isinstance(entity, int) else "fired"))


class Fish(Prefab):
    tags = "fish"
    columns = {"radius": 8, "worth": 2}
    components = [Health(2)]
    motion = (Circle(0.7, center=(30, 0), face=True) + Prefab.call("lap")).forever()
    laps = 0

    def lap(self):
        self.laps += 1
        HEARD.append(("lap", self.entity, self.laps))
        if self.laps == 3:
            self.action.do(Wait(0.1) + Remove())

    def on_remove(self):
        HEARD.append(("removed", self.entity, self.laps, self.transform.x))


NAMES = {thing.__name__: thing for thing in (Dice, Health, Grudge, Fish, note)}


class SchoolGame:
    def __init__(self, motion, seed=None):
        self.motion = motion
        if seed is not None:
            esper.create_entity(Dice(seed))
            self.spawn()

    def roll(self, sides):
        return esper.component_for_entity(1, Dice).roll(sides)

    def anyone(self):
        """It depends on the order of esper's own query."""
        found = [entity for entity, _ in esper.get_component(Action) if esper.entity_exists(entity)]
        return found[self.roll(len(found))] if found else esper.create_entity(Transform(), Action())

    def spawn(self):
        self.motion.spawn(Fish, 1 + self.roll(9), x=self.roll(99), stagger=0.1)

    def hunt(self):
        target = esper.component_for_entity(self.anyone(), Transform)
        chase = Chase("fish" if self.roll(2) else target, 200, turn=720).until(1) + Call(note) + Emit("hit") + Remove()
        esper.create_entity(Transform(self.roll(200), 50, radius=2, tags="shots"), Action(chase))

    def drift(self):
        transform = Transform(velocity=(self.roll(50), 9), drag=0.5, clock="sea", tags=["weed", "green"])
        esper.create_entity(transform, Action(Wait(2) + Remove()), Health(1))
        self.motion.world.clock("sea").speed = self.roll(3)

    def fire(self):
        volley = Fire(2, Wait(0.6) + Call(note) + Remove(), velocity=(60, 0), angle=[0, 40], tags="sparks")
        esper.component_for_entity(self.anyone(), Action).do((volley + Wait(0.2)) * 2, name="gun")

    def adopt(self):
        self.motion.adopt("sparks", Health(1))

    def resent(self):
        entity, other = self.anyone(), self.anyone()
        run = esper.component_for_entity(other, Action).do(MoveBy(1.5, (0, 30)) | Tween(1, "worth", by=1), name="rise")
        grudge = Grudge(other, esper.component_for_entity(other, Transform), self.motion.query(Fish), run)
        esper.add_component(entity, grudge)

    def bite(self):
        for entity, health in esper.get_component(Health)[:3]:
            health.points -= 1
            health.wounds.append(self.motion.world.time)
            if health.points < 0 and esper.entity_exists(entity):
                esper.delete_entity(entity, immediate=bool(self.roll(2)))

    def meddle(self):
        entity = self.anyone()
        transform, action = (esper.component_for_entity(entity, kind) for kind in (Transform, Action))
        [
            lambda: transform.tag("green"),
            lambda: transform.untag("fish"),
            lambda: action.pause("rise"),
            lambda: action.stop("gun"),
            lambda: self.motion.clone(entity),
            lambda: esper.add_component(entity, Action(MoveBy(1, (5, 5)))),
            lambda: esper.add_component(entity, Transform(1, 2, velocity=(3, 4))),
        ][self.roll(7)]()

    def look(self):
        """Everything, by esper id."""
        motion, seen = self.motion, []
        for entity in esper.get_entities():
            for component in esper.components_for_entity(entity):
                if isinstance(component, Grudge):
                    parts = component.entity, component.transform.position, component.run.time.tobytes()
                    seen.append((entity, parts, motion.entities(component.school)))
                elif isinstance(component, Action):
                    seen.append((entity, component.done, component.done or component.run.time.tobytes()))
                else:
                    seen.append((entity, repr(component), getattr(component, "laps", None)))
        everyone = motion.world.everyone
        return (
            seen,
            motion.entity_ids(everyone).tolist(),
            everyone.position.tobytes(),
            motion.emitted("hit").ids.tolist(),
        )

    def play(self, frames):
        commands = self.spawn, self.hunt, self.drift, self.fire, self.adopt, self.resent, self.bite, self.meddle
        record = []
        for _ in range(frames):
            HEARD.clear()
            esper.process(self.roll(30) / 100)
            for _ in range(3):
                commands[self.roll(len(commands))]()
            record.append((self.look(), list(HEARD)))
        return record
