"""A server, and a client that joins late and sits opposite. They agree, and no position is ever sent.

A wave is its seed and its start time. Each side builds the same motion from those.
"""

import json

import numpy as np

from shoal import Bezier, MoveBy, Place, Remove, World

WIDTH, HEIGHT, FISH = 1280, 720, 50
SAME_SEAT = [[1, 0, 0], [0, 1, 0]]
OPPOSITE_SEAT = [[-1, 0, WIDTH], [0, -1, HEIGHT]]


def swim(seed):
    random = np.random.default_rng(seed)
    entry = np.column_stack([np.full(FISH, -50), random.uniform(100, HEIGHT - 100, FISH)])
    handles = [random.uniform((x, -300), (x + 200, 300), (FISH, 2)) for x in (300, 800)]
    crossing = Bezier(random.uniform(8, 14, FISH), *handles, (WIDTH, 0), face=True)
    return Place(entry) + crossing + MoveBy(1, (100, 0), face=True) + Remove()


class Table:
    """One side's view of the game."""

    def __init__(self, seat, time=0.0):
        self.world, self.seat, self.joined, self.waves = World(), seat, time, {}

    @property
    def time(self):
        return self.joined + self.world.time

    def hear(self, text):
        message = json.loads(text)
        if "caught" in message:
            self.waves[message["wave"]][message["caught"]].remove()
        else:
            self.waves[message["wave"]] = fish = self.world.spawn(FISH)
            fish.do(swim(message["wave"]).mapped(self.seat), elapsed=self.time - message["start"])


def play():
    server, history = Table(SAME_SEAT), []

    def announce(**message):
        history.append(json.dumps(message))
        server.hear(history[-1])

    for frame in range(600):
        if frame % 180 == 0:
            announce(wave=frame, start=server.time)
        if frame == 400:
            announce(wave=180, caught=[3, 7])
        server.world.step(1 / 60)

    client = Table(OPPOSITE_SEAT, server.time)
    for text in history:
        client.hear(text)

    for table, rate in (server, 60), (client, 25):
        for _ in range(2 * rate):
            table.world.step(1 / rate)
    return server, client, history


if __name__ == "__main__":
    server, client, history = play()
    here, there = server.world.everyone, client.world.everyone
    gap = np.hypot(WIDTH - there.x - here.x, HEIGHT - there.y - here.y).max()
    print(f"{len(here)} fish agree within {gap:.4f} pixels after {sum(map(len, history))} bytes")
