"""An esper game gains bobbing coins that expire. Only the five lines marked `# Shoal` are new."""

import esper

from components import Coin, Position, Purse, Velocity
from shoal import Action, MotionSystem, MoveBy, Remove  # Shoal
from systems import Collecting, Walking

motion = MotionSystem()  # Shoal
motion.drive(Position)  # Shoal
esper.add_processor(motion)  # Shoal
esper.add_processor(Walking())
esper.add_processor(Collecting())

purse = Purse()
esper.create_entity(Position(0, 0), Velocity(100, 0), purse)
for x in range(100, 1100, 100):
    coin = esper.create_entity(Position(x, 50), Coin(1))
    esper.add_component(coin, Action(MoveBy(1, (0, -50)).yoyo() * 4 + Remove()))  # Shoal

for _ in range(600):
    esper.process(1 / 60)
print(f"collected {purse.coins} coins; {len(esper.get_component(Coin))} are left")
