"""Other ways to run a flock and a bullet hell. Each class's `step` is one frame of a sixtieth of a second."""

import numba
import numpy as np
from scipy.spatial import cKDTree

DT, RADIUS, SPEED = 1 / 60, 40.0, 90.0
ANSWER = 1 - np.exp(-3 * SPEED / RADIUS * DT)
PULL, PUSH = 0.8 * SPEED / RADIUS, 0.16 * SPEED / RADIUS
"""With these, the rules are those of `Flock(RADIUS, SPEED)`."""


class TreeFlock:
    """NumPy in float32, with each pair of neighbours found once by a cKDTree."""

    def __init__(self, positions, velocities):
        self.positions, self.velocities = positions.T.astype(np.float32, "C"), velocities.T.astype(np.float32, "C")

    def step(self):
        p, v, n = self.positions, self.velocities, self.positions.shape[1]
        p += v * DT
        tree = cKDTree(p.T, balanced_tree=False, compact_nodes=False)
        i, j = np.ascontiguousarray(tree.query_pairs(RADIUS, output_type="ndarray").T)
        offsets, gains = p.take(j, 1) - p.take(i, 1), v.take(j, 1) - v.take(i, 1)
        square = (offsets[0] ** 2 + offsets[1] ** 2) / RADIUS**2
        weight = 1 - square

        def added(terms):
            return np.array([np.bincount(i, axis, n) - np.bincount(j, axis, n) for axis in terms])

        mates = np.bincount(i, weight, n) + np.bincount(j, weight, n) + 0.25
        wanted = added(weight * (PULL * offsets + gains)) / mates + v * (SPEED / np.hypot(*v))
        wanted -= PUSH * added((weight**2) ** 2 / (square + 1e-3) * offsets)
        v += ANSWER * (wanted * np.minimum(SPEED / np.hypot(*wanted), 1) - v)


@numba.njit(fastmath=True, error_model="numpy")
def _step_cells(fish, links, wanted):
    single = np.float32
    fish[:, :2] += fish[:, 2:] * single(DT)
    left, bottom, per_cell = fish[:, 0].min(), fish[:, 1].min(), single(1 / RADIUS)
    shape = int((fish[:, 1].max() - bottom) * per_cell) + 3, int((fish[:, 0].max() - left) * per_cell) + 3
    heads = np.full(shape, -1, np.int32)
    for i in range(len(fish)):
        row, column = int((fish[i, 1] - bottom) * per_cell) + 1, int((fish[i, 0] - left) * per_cell) + 1
        links[i], heads[row, column] = heads[row, column], i
    for i in range(len(fish)):
        x, y, vx, vy = fish[i, 0], fish[i, 1], fish[i, 2], fish[i, 3]
        mates, mean_x, mean_y, push_x, push_y = single(0.25), single(0), single(0), single(0), single(0)
        first_row, first_column = int((y - bottom) * per_cell), int((x - left) * per_cell)
        for row in range(first_row, first_row + 3):
            for column in range(first_column, first_column + 3):
                j = heads[row, column]
                while j >= 0:
                    dx, dy = fish[j, 0] - x, fish[j, 1] - y
                    square = (dx * dx + dy * dy) * single(RADIUS**-2)
                    if square < 1 and j != i:
                        weight = single(1) - square
                        push = weight * weight * weight * weight / (square + single(1e-3))
                        mates, push_x, push_y = mates + weight, push_x + push * dx, push_y + push * dy
                        mean_x += weight * (single(PULL) * dx + fish[j, 2] - vx)
                        mean_y += weight * (single(PULL) * dy + fish[j, 3] - vy)
                    j = links[j]
        cruise = single(SPEED) / np.sqrt(vx * vx + vy * vy)
        x, y = (
            mean_x / mates - single(PUSH) * push_x + vx * cruise,
            mean_y / mates - single(PUSH) * push_y + vy * cruise,
        )
        scale = min(single(SPEED) / np.sqrt(x * x + y * y), single(1))
        wanted[i, 0], wanted[i, 1] = x * scale, y * scale
    for i in range(len(fish)):
        for axis in range(2):
            fish[i, 2 + axis] += single(ANSWER) * (wanted[i, axis] - fish[i, 2 + axis])


class GridFlock:
    """The textbook grid of linked cells, in numba and float32."""

    def __init__(self, positions, velocities):
        self.fish = np.hstack([positions, velocities]).astype(np.float32)
        self.links, self.wanted = np.empty(len(positions), np.int32), np.empty((len(positions), 2), np.float32)
        self.velocities = self.fish[:, 2:].T

    def step(self):
        _step_cells(self.fish, self.links, self.wanted)


class ArrayHell:
    """Shots as complex64, each turned by one multiplication. Dead ones stay in their slots until those are reused.

    Emitters go round circles about their `centres`, and in every frame each fires one shot for each of the `angles`
    that are next in turn.
    """

    def __init__(self, slots, centres, angles, volley, *, orbit, period, speed, turn, half_side, player, reach):
        self.place, self.stride = np.zeros((2, slots), np.complex64)
        self.angle, self.alive = np.zeros(slots, np.float32), np.zeros(slots, bool)
        self.centres, self.angles, self.volley, self.frame, self.hits = centres, angles, volley, 0, 0
        self.orbit, self.period, self.half_side, self.player, self.reach = orbit, period, half_side, player, reach
        self.turn, bend = np.float32(turn * DT), np.radians(turn * DT)
        self.spin = np.complex64(np.exp(-1j * bend))
        self.strides = 2 * speed * DT * np.sin(bend / 2) / bend * np.exp(-1j * (np.radians(angles) + bend / 2))

    def step(self):
        emitters = self.centres - self.orbit * np.exp(-2j * np.pi * self.frame * DT / self.period)
        dealt = np.arange(self.frame * self.volley, (self.frame + 1) * self.volley) % len(self.angles)
        free = np.flatnonzero(~self.alive)[: len(emitters) * self.volley].reshape(len(emitters), -1)
        self.place[free], self.stride[free] = emitters[:, None], self.strides[dealt]
        self.angle[free], self.alive[free] = self.angles[dealt], True
        self.place += self.stride
        self.stride *= self.spin
        self.angle += self.turn
        self.alive &= (abs(self.place.view(np.float32)) > self.half_side).view(np.uint16) == 0
        offsets = (self.place - self.player).view(np.float32)
        offsets *= offsets
        hit = (offsets[::2] + offsets[1::2] <= self.reach**2) & self.alive
        self.alive ^= hit
        self.hits, self.frame = self.hits + np.count_nonzero(hit), self.frame + 1
