"""The game's state and rules. Nothing here needs arcade."""

import math
from dataclasses import dataclass
from pathlib import Path

import esper
import numpy as np

from shoal import Call, Face, Formula, Group, MotionSystem, MoveBy, Remove, RotateBy, ScaleTo, Tween, Wait
from shoal.fishtank.fishing import cannon, fish
from shoal.fishtank.fishing.art import FOAM_LENGTH, LOOKS
from shoal.fishtank.fishing.bosses import Crab, Serpent
from shoal.fishtank.fishing.effects import PURSE
from shoal.fishtank.tank import install

STAGE = 1280.0, 720.0
FISH = 260
TIDE_INTERVAL = 45.0

_ROLL_SECONDS = 0.2
_FREEZE = Tween(0.4, "frost", to=1) + Wait(4) + Tween(0.8, "frost", to=0)
_LOCKING = ScaleTo(0.25, 1).eased("quad_out") | RotateBy(3, 360).forever()
_ROAMING = Formula(23, "480*sin(3*tau*t)", "200*sin(2*tau*t)").forever()


@dataclass
class Table:
    """The component that holds whatever of a game's state is not in the world's columns."""

    cannon: Group
    sight: Group
    """The crosshair, which the mouse moves."""
    purse: Group
    """It also keeps the sea's timers. Its column `frost` is how frozen the sea is, from 0 to 1."""
    reticle: Group
    """What marks the fish that is locked on to. It lives as long as that does."""
    tide: Group
    score: int = 0
    shown: float = 0
    """The score as it is shown, rolling towards the real one."""
    is_demo: bool = True
    is_firing: bool = True


class Game(esper.Processor):
    """A game of fishing. Making one installs its processors, so `esper.process(dt)` advances it.

    It plays itself until `take_over`. Its rules run at the world's ticks, so the frame rate changes nothing.

    Args:
        fish_count: About how many fish there would be if none were caught.
        seed: Decides where they rise.
        sea: The width and height within which shots bounce.
    """

    def __init__(self, fish_count: int = FISH, seed: int = 0, sea: fish.Size = STAGE) -> None:
        self.sea, self.motion = sea, MotionSystem()
        world = self.world = self.motion.world
        for name in "look", "z", "flash", "health", "worth", "frost":
            world.add_column(name)
        esper.clear_database()
        install(self.motion, self, priority=200)
        self.swim = world.clock("swim")
        self._names = {"Table": Table, "Serpent": Serpent, "Crab": Crab, "cue": self._cue, "tide": self._turn_tide}

        random = np.random.default_rng(seed)
        for kind in fish.KINDS.values():
            restocking = fish.restocking(kind, fish.shuffle(kind, fish_count, sea, random))
            world.spawn(visible=False, clock="swim").do(restocking)
        self._call_bosses()
        world.step(fish.LIFE)  # which fills the sea

        middle, nobody = sea[0] / 2, world.spawn(0)
        world.spawn(x=middle, y=26, look=LOOKS["mount"])
        table = Table(
            cannon=world.spawn(x=middle, y=26, angle=-90, look=LOOKS["cannon"]),
            sight=world.spawn(x=middle, y=sea[1] * 0.55, look=LOOKS["sight"]),
            purse=world.spawn(position=PURSE, look=LOOKS["purse"]),
            reticle=nobody,
            tide=nobody,
        )
        esper.create_entity(table)
        table.sight.do(_ROAMING | (Wait(5) + Call(self._cue)).forever(), name="demo")
        table.purse.do((Wait(TIDE_INTERVAL) + Call(self._turn_tide)).forever())
        self._arm()
        world.on_tick(self._apply_rules)

    @property
    def table(self) -> Table:
        """The present state. Loading replaces it."""
        return esper.get_component(Table)[0][1]

    def point(self, x: float, y: float) -> None:
        """Move the crosshair, unless the game is playing itself."""
        if not self.table.is_demo:
            self.table.sight.position = x, y

    def hold_trigger(self, is_held: bool) -> None:
        """Start or stop firing."""
        self.table.is_firing = is_held
        self._arm()

    def take_over(self) -> None:
        """End the demonstration, and take back what it has won."""
        table = self.table
        if table.is_demo:
            table.is_demo, table.is_firing, table.score = False, False, 0
            table.sight.stop("demo")
            everyone = self.world.everyone
            winnings = everyone[everyone.worth > 0] - self.world.tagged("fish")  # coins, and fish that will give them
            (winnings | self.world.tagged("shots")).remove()
            self._unlock()

    def lock(self) -> None:
        """Lock on to the prize that is nearest the crosshair; or let go, if that is locked on to already."""
        table, world = self.table, self.world
        prizes = world.tagged("prizes")
        prize = (prizes - prizes.outside(0, 0, *self.sea)).nearest(table.sight.x, table.sight.y) - world.tagged(
            "locked"
        )
        self._unlock()
        if len(prize):
            prize.tag("locked")
            table.reticle = world.spawn(x=prize.x, y=prize.y, scale=2.5, look=LOOKS["reticle"])
            table.reticle.follow(prize, inherit="life")
            table.reticle.do(_LOCKING)
            self._arm()

    def freeze(self) -> None:
        """Bring all that swims to a halt for a few seconds."""
        self.table.purse.do(_FREEZE, name="freeze")

    def save(self, path: Path) -> None:
        """Write the whole game to a file."""
        self.motion.save(path, self._names)

    def load(self, path: Path) -> None:
        """Go back to a saved game. A file that is refused raises `ValueError` or `OSError`, and changes nothing."""
        self.motion.load(path, self._names)

    def process(self, dt: float) -> None:
        """Add the coins that have arrived to the score, and roll the one that is shown."""
        table = self.table
        table.score += int(self.world.emitted("paid").worth.sum())
        table.shown = table.score + (table.shown - table.score) * math.exp(-dt / _ROLL_SECONDS)

    def _apply_rules(self, seconds: float) -> None:
        table, nets = self.table, self.world.tagged("new nets")
        if len(nets):
            nets.untag("new nets")
            self._hurt(nets.touching("fish")[1])
        if len(table.tide):
            self._sweep(table)
        if len(table.reticle) and not table.reticle.alive[0]:
            self._unlock()
        self.swim.speed = 1 - table.purse.frost[0]

    def _hurt(self, hit: Group) -> None:
        """Take a point of health for each time that a fish is listed."""
        hit.add("health", -1)
        caught = hit & hit[hit.health <= 0]
        (hit - caught).do(fish.FLASH, clock="play", name="flash")
        self._catch(caught)
        if len(prizes := caught[caught.worth >= fish.PRIZE]):
            prizes.do(fish.BONUS, clock="play")
            if len(prizes & self.motion.query(Serpent)):
                self._catch(self.world.tagged("coils"), stagger=0.06)

    def _catch(self, caught: Group, stagger: float = 0) -> None:
        caught.untag(("fish", "schools", "prizes", "coils"))
        caught.stop()
        caught.do(fish.CAUGHT, stagger=stagger, clock="play")

    def _sweep(self, table: Table) -> None:
        swept = table.tide.touching("schools")[1]
        swept.untag(("fish", "schools", "prizes"))
        swept.acceleration = -1400, 0
        swept.do(fish.SWEPT)
        table.tide = table.tide.living

    def _arm(self) -> None:
        """Have the cannon aim and fire as the table says."""
        table, is_locked = self.table, len(self.table.reticle) > 0
        table.cannon.do(Face(table.reticle if is_locked else table.sight), name="aim")
        table.cannon.do(cannon.firing(self.sea, is_locked) if table.is_firing else cannon.AT_REST, name="trigger")

    def _unlock(self) -> None:
        self.world.tagged("locked").untag("locked")
        self.table.reticle.remove()
        self.table.reticle = self.table.reticle.living
        self._arm()

    def _cue(self, _: object) -> None:
        """Make the demonstration's next move: of every five, two are lock-ons and one is a freeze."""
        moves = self.lock, self._unlock, self.freeze, self.lock, self._unlock
        moves[round((self.world.time - fish.LIFE) / 5 - 1) % len(moves)]()

    def _turn_tide(self, _: object) -> None:
        """Send a wave across that sweeps the schools away. A parade follows it, and any boss that was caught."""
        (width, height), table = self.sea, self.table
        table.tide = self.world.spawn(x=width + 60, y=height / 2, angle=90, look=LOOKS["foam"], clock="swim")
        table.tide.length, table.tide.radius, table.tide.scale_x = FOAM_LENGTH, 20, 1.1 * height / FOAM_LENGTH
        table.tide.do(MoveBy(3.2, (-width - 400, 0)) + Remove())
        fish.parade(self.world, self.sea)
        self._call_bosses()

    def _call_bosses(self) -> None:
        for boss, height in (Serpent, 0.56), (Crab, 0.78):
            if not len(self.motion.query(boss)):
                self.motion.spawn(boss, x=self.sea[0] / 2, y=self.sea[1] * height)
