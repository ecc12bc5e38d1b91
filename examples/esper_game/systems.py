"""The game's own processors. They know nothing of Shoal."""

import math

import esper

from components import Coin, Position, Purse, Velocity


class Walking(esper.Processor):
    def process(self, dt):
        for _, (position, velocity) in esper.get_components(Position, Velocity):
            position.x += velocity.x * dt
            position.y += velocity.y * dt


class Collecting(esper.Processor):
    def process(self, dt):
        for _, (here, purse) in esper.get_components(Position, Purse):
            for entity, (there, coin) in esper.get_components(Position, Coin):
                if math.hypot(here.x - there.x, here.y - there.y) < 30:
                    purse.coins += coin.worth
                    esper.delete_entity(entity)
