"""A server, and a client that joins late and sits opposite. They agree, and no position is sent after the first save.

The client starts from a save. After that a wave is only its seed and its start time, from which each side builds the
same motion. The opposite seat is a matter of drawing: the client turns its picture half round.
"""

import io
import json

import numpy as np

from shoal import Bezier, MoveBy, Place, Remove, World

WIDTH, HEIGHT, FISH = 1280, 720, 50


def swim(seed):
    random = np.random.default_rng(seed)
    entry = np.column_stack([np.full(FISH, -50), random.uniform(100, HEIGHT - 100, FISH)])
    handles = [random.uniform((x, -300), (x + 200, 300), (FISH, 2)) for x in (300, 800)]
    crossing = Bezier(random.uniform(8, 14, FISH), *handles, (WIDTH, 0), face=True)
    return Place(entry) + crossing + MoveBy(1, (100, 0), face=True) + Remove()


class Table:
    """One side's view of the game."""

    def __init__(self, opposite=False):
        self.world, self.opposite = World(), opposite
        self.world.add_column("number")  # by which both sides know a fish

    def save(self):
        file = io.BytesIO()
        self.world.save(file)
        return file.getvalue()

    def join(self, save):
        """A save runs no code, so it is safe to take from a server."""
        self.world.load(io.BytesIO(save))

    def hear(self, text):
        message = json.loads(text)
        if "caught" in message:
            fish = self.world.everyone
            fish[np.isin(fish.number, message["caught"])].remove()
        else:
            fish = self.world.spawn(FISH, number=message["wave"] * FISH + np.arange(FISH))
            fish.do(swim(message["wave"]), elapsed=self.world.time - message["start"])

    def picture(self):
        """Where this side draws the fish."""
        points = self.world.everyone.position
        return (WIDTH, HEIGHT) - points if self.opposite else points


def play():
    server, client, unheard = Table(), Table(opposite=True), []

    def announce(**message):
        unheard.append(json.dumps(message))
        server.hear(unheard[-1])

    for frame in range(720):
        if frame % 180 == 0:
            announce(wave=frame // 180, start=server.world.time)
        if frame in (400, 600):
            announce(caught=[frame // 8, frame // 8 + 3])
        if frame == 480:
            save = server.save()
            unheard.clear()
        server.world.step(1 / 60)

    client.join(save)
    for _ in range(4 * 25):  # it catches up at its own frame rate, and hears the news late
        client.world.step(1 / 25)
    for text in unheard:
        client.hear(text)
    return server, client, save, unheard


if __name__ == "__main__":
    server, client, save, news = play()
    gap = abs((WIDTH, HEIGHT) - client.picture() - server.picture()).max()
    print(f"{len(server.world)} fish agree within {gap:.4f} pixels", end=" ")
    print(f"after a save of {len(save):,} bytes and {sum(map(len, news))} bytes of news")
