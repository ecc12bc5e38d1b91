"""Draws the pictures in reacting.md by playing small worlds: `./run python docs/draw_reacting.py`."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import shoal as s

SIZE, SHARPNESS, FRAME = (600, 170), 3, 1 / 240
SEA, TRACK, POINTER, OTHER, WALL = "#0d2b3e", "#5fb8d4", "#ffb454", "#ff6b81", "#3d6178"


class Picture:
    """A world whose units are the picture's pixels. Those tagged "other" are drawn in a colour of their own."""

    def __init__(self):
        self.world, self.image = s.World(), Image.new("RGB", tuple(SHARPNESS * side for side in SIZE), SEA)
        self.pen, self.spawn = ImageDraw.Draw(self.image), self.world.spawn

    @staticmethod
    def place(x, y):
        return np.array([x, SIZE[1] - y]) * SHARPNESS

    def box(self, left, bottom, right, top):
        self.pen.rectangle([*self.place(left, top), *self.place(right, bottom)], outline=WALL, width=4)
        return left, bottom, right, top

    def dot(self, x, y, color=OTHER):
        self.pen.circle(tuple(self.place(x, y)), 10, color)

    def pointers(self, group, color=POINTER, size=15):
        for x, y, angle in zip(group.x, group.y, np.radians(group.angle), strict=True):
            corners = angle + np.array([0, 2.5, -2.5])
            outline = self.place(x, y) + size * np.column_stack([np.cos(corners), np.sin(corners)])
            self.pen.polygon(outline.ravel().tolist(), color)

    def play(self, seconds, every=None, tracks=True):
        """Draw each entity's track, and where it points at equal steps of time."""
        last, marks = {}, []
        for frame in range(round(seconds / FRAME) + 1):
            self.world.step(FRAME * (frame > 0))
            others = self.world.tagged("other")
            for one in self.world.everyone if tracks else others:
                here, key = self.place(one.x[0], one.y[0]), one.rows[0]
                if key in last and np.hypot(*(here - last[key])) < 60:
                    self.pen.line([*last[key], *here], OTHER if one in others else TRACK, 3)
                last[key] = here
            if every and frame % round(every / FRAME) == 0:
                rest = self.world.everyone - others
                marks.append(s.World().spawn(len(rest), position=rest.position, angle=rest.angle))
        for group in marks:
            self.pointers(group)


def chase(p):
    p.dot(520, 60)
    p.spawn(3, x=60, y=30, angle=-100).do(s.Chase((520, 60), 200, turn=[115, 200, 1000]))
    p.play(4, 0.25)


def aim(p):
    target, guns = p.spawn(x=100, y=145, vx=200, tags="other"), p.spawn(2, x=300, y=20)
    guns[0].do(s.Aim(target) + s.Fire(1, s.Wait(1.4) + s.Remove(), vx=170))
    guns[1].do(s.Aim(target, lead=170) + s.Fire(1, s.Wait(1.4) + s.Remove(), vx=170))
    p.play(0.8, 0.16)
    p.dot(target.x[0], target.y[0])


def face(p):
    p.dot(300, 85)
    p.spawn(2, x=30, y=[130, 40], vx=180).do(s.Face((300, 85), turn=[np.inf, 50]))
    p.play(3, 0.2)


def fire(p):
    p.spawn(x=130, y=85).do((s.Fire(1, vx=45, angle=np.arange(0, 360, 15)) + s.Wait(0.025)).forever())
    shell = s.Wait(1.1) + s.Fire(16, vx=70, angle=np.arange(16) * 22.5) + s.Remove()
    p.spawn(x=300, y=20, angle=-20).do(s.Fire(1, shell, vx=170, tags="other"))
    p.play(1.7, tracks=False)
    p.pointers(p.world.everyone)


def oriented(p):
    p.spawn(4, x=300, y=85, angle=[-12, 12, 168, 192]).do(s.Sine(2, (270, 0), 10, waves=4).oriented())
    p.play(2, 0.25)


def until(p):
    inside = p.box(150, 25, 450, 145)
    shots = p.spawn(9, x=260, y=80, angle=np.arange(9) * 40 + 5)
    shots.do(s.MoveBy(1, (100, 0)).forever().oriented().until(s.Outside(inside)))
    p.play(3)
    p.pointers(shots)


def touching(p):
    p.pen.line([*p.place(420, 15), *p.place(480, 155)], OTHER, 6)
    p.pen.circle(tuple(p.place(300, 100)), 25 * SHARPNESS, OTHER)
    wall = {"length": np.hypot(60, 140), "angle": -np.degrees(np.arctan2(140, 60))}
    p.spawn(2, x=[450, 300], y=[85, 100], radius=[1, 25], length=[wall["length"], 0], angle=wall["angle"], tags="other")
    shots = p.spawn(9, x=20, y=85, angle=np.linspace(-8, 8, 9), radius=5)
    shots.do(s.MoveBy(1, (3000, 0)).oriented().until(s.Touching("other")))
    p.world.step(1)
    for x, y in shots.position:
        p.pen.line([*p.place(20, 85), *p.place(x, y)], TRACK, 3)
    p.pointers(shots)


def flock(p):
    p.pen.circle(tuple(p.place(330, 85)), 14 * SHARPNESS, OTHER)
    fish = p.spawn(900, position=np.random.default_rng(0).uniform((-170, 25), (230, 145), (900, 2)), vx=36)
    fish.do(s.Flock(18, 36) | s.Flee((330, 85), 32, 80) | s.Face())
    p.world.step(8)
    p.pointers(fish, TRACK, 8)


def seek(p):
    p.dot(500, 85)
    p.spawn(2, x=[40, 200], y=[30, 140], vx=[0, -200], vy=[250, 0]).do(s.Seek((500, 85), 220) | s.Face())
    p.play(3.5, 0.2)


def flee(p):
    p.pen.circle(tuple(p.place(300, 85)), 60 * SHARPNESS, outline=WALL, width=4)
    p.dot(300, 85)
    ring = 300 + 85j + 15 * np.exp(2j * np.pi * np.arange(7) / 7)
    p.spawn(7, x=ring.real, y=ring.imag).do(s.Flee((300, 85), 60, 90) | s.Face())
    p.play(1.5, 0.3)


def wander(p):
    p.spawn(5, x=np.linspace(100, 500, 5), y=85).do(s.Wander(40) | s.Confine((0, 0, *SIZE)) | s.Face())
    p.play(6, 1)


def confine(p):
    for left, mode in zip(range(10, 600, 148), ("bounce", "wrap", "clamp", "steer"), strict=True):
        walls = s.Confine(p.box(left, 12, left + 136, 158), mode)
        p.spawn(x=left + 20, y=40, vx=110, vy=70).do(walls | s.Face())
    p.play(4.2, 0.3)


def spring(p):
    p.pen.line([*p.place(20, 110), *p.place(280, 110)], WALL, 3)
    p.spawn(4, x=20, y=20, vx=130).do(s.Spring(0.7, 110, [-0.5, 0, 0.4, 0.7], "y"))
    p.dot(560, 140)
    p.dot(540, 30)
    card = p.spawn(x=340, y=30)
    card.do(s.Spring(2, (560, 140)))
    card.do(s.Wait(0.45) + s.Spring(1.5, (540, 30), 0.4))
    p.play(2)


def trail(p):
    head = p.spawn(x=30, y=40, tags="other")
    head.do(s.Spline(3, [(120, 100), (260, 10), (380, 90), (330, 110), (340, 20), (520, 40)], even=True))
    p.spawn(22, x=30, y=40).do(s.TrailBehind(head, 20))
    p.play(3, tracks=False)
    p.pointers(p.world.everyone)


if __name__ == "__main__":
    folder = Path(__file__).parent / "images" / "reacting"
    folder.mkdir(exist_ok=True)
    for draw in chase, aim, face, fire, oriented, until, touching, flock, seek, flee, wander, confine, spring, trail:
        picture = Picture()
        draw(picture)
        small = picture.image.resize(SIZE, Image.Resampling.LANCZOS).quantize(64)
        small.save(folder / f"{draw.__name__}.png", optimize=True)
