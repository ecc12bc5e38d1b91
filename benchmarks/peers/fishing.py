"""The fishing game in lean NumPy, with a numba grid for its hits. It steps by exactly one tick.

Arrays are float32 and are made beforehand. It keeps every column that the game draws up to date, for the same fish,
cannons, shots, nets, flashes, coins and bubbles. It leaves out the bosses, the player's cannon, freeze and the tide.
"""

import numba
import numpy as np

from shoal.fishtank.fishing import cannon, effects, fish
from shoal.workload import DT

SWEEP = 25.0
"""Degrees that a cannon turns in a second."""
F = np.float32
WAVE = F(2.5 * 2 * np.pi / fish.LIFE)
SMALL = 40.0
"""Fish whose bounding circles and travel fit in this radius have a fine grid, and the rest a coarse one."""
LARGE = 90.0


class Queue:
    """Things that all live equally long, oldest first. Each column is an attribute, as a view of the living."""

    def __init__(self, room, life, names):
        self.table, self.names, self.life = np.zeros((len(names.split()), room), F), names.split(), life
        self.first = self.end = 0
        self.add(np.zeros((1, 0)))

    def add(self, rows):
        """Append some, given their first columns, of which the very first is `born`."""
        count = len(rows[0])
        if self.end + count > self.table.shape[1]:
            self.table[:, : self.end - self.first] = self.table[:, self.first : self.end]
            self.first, self.end = 0, self.end - self.first
        for column, values in zip(self.table, rows, strict=False):
            column[self.end : self.end + count] = values
        self.end += count
        self._view()

    def expire(self, now):
        """Drop those whose time is up, and give their columns."""
        first, self.first = self.first, self.first + int(self.born.searchsorted(F(now - self.life), "right"))
        self._view()
        return self.table[:, first : self.first]

    def keep(self, mask):
        kept = self.table[:, self.first : self.end].compress(mask, axis=1)
        self.first = self.end = 0
        self.add(kept)

    def _view(self):
        vars(self).update(zip(self.names, self.table[:, self.first : self.end], strict=True))


@numba.njit(fastmath=True, inline="always")
def _cell(value, per_cell, count):
    return min(max(int(value * per_cell) + 2, 0), count - 1)


@numba.njit(fastmath=True)
def _fill(x, y, bound, health, grids, links):
    """Linked cells, in a grid for small fish and one for large."""
    for heads in grids:
        heads[:] = -1
    for j in range(len(x)):
        if health[j] > 0:
            heads, per_cell = (grids[0], F(0.5 / SMALL)) if bound[j] <= SMALL - 3 else (grids[1], F(0.5 / LARGE))
            row, column = _cell(y[j], per_cell, heads.shape[0]), _cell(x[j], per_cell, heads.shape[1])
            links[j], heads[row, column] = heads[row, column], j


@numba.njit(fastmath=True, inline="always")
def _near(at_x, at_y, reach, x, y, bound, grids, links, found):
    """List the fish whose bounding circles come within reach of a point."""
    count = 0
    for heads, size in (grids[0], SMALL), (grids[1], LARGE):
        per_cell, far, (rows, columns) = 0.5 / size, reach + size, heads.shape
        for row in range(_cell(at_y - far, per_cell, rows), _cell(at_y + far, per_cell, rows) + 1):
            for column in range(_cell(at_x - far, per_cell, columns), _cell(at_x + far, per_cell, columns) + 1):
                j = heads[row, column]
                while j >= 0:
                    found[count] = j
                    count += (x[j] - at_x) ** 2 + (y[j] - at_y) ** 2 <= (bound[j] + reach) ** 2
                    j = links[j]
    return count


@numba.njit(fastmath=True, inline="always")
def _entry(along, across, d_along, d_across, half, radius):
    """The share of its travel at which a point enters a capsule, in whose frame it is given; 2 if it does not."""
    if (along - min(max(along, -half), half)) ** 2 + across**2 <= radius**2:
        return 0.0
    best, speed = 2.0, d_along**2 + d_across**2
    if across * d_across < 0 and abs(across) > radius:
        share = (abs(across) - radius) / abs(d_across)
        best = share if abs(along + d_along * share) <= half else best
    for end in along - half, along + half:
        closing = end * d_along + across * d_across
        square = closing**2 - speed * (end**2 + across**2 - radius**2)
        if closing < 0 <= square:
            best = min(best, (-closing - np.sqrt(square)) / speed)
    return best if best <= 1 else 2.0


@numba.njit(fastmath=True)
def _play(shots, shoal, now, grids, links, found, hit):
    """Sweep each shot, and open its net where it touches a fish or runs out. Gives which are left, and the hits."""
    born, from_x, from_y, to_x, to_y = shots
    x, y, old_x, old_y, angle, half, radius, bound, health = shoal
    _fill(x, y, bound, health, grids, links)
    is_left, hits = np.ones(len(born), np.bool_), 0
    for i in range(len(born)):
        dx, dy, best = to_x[i] - from_x[i], to_y[i] - from_y[i], 2.0
        reach = cannon.SHOT_RADIUS + cannon.SHOT_SPEED * DT / 2 + 3
        for j in found[: _near(from_x[i] + dx / 2, from_y[i] + dy / 2, reach, x, y, bound, grids, links, found)]:
            cos, sin = np.cos(np.radians(angle[j])), -np.sin(np.radians(angle[j]))
            px, py, wx, wy = from_x[i] - old_x[j], from_y[i] - old_y[j], dx - x[j] + old_x[j], dy - y[j] + old_y[j]
            px, py, wx, wy = px * cos + py * sin, py * cos - px * sin, wx * cos + wy * sin, wy * cos - wx * sin
            best = min(best, _entry(px, py, wx, wy, half[j], radius[j] + cannon.SHOT_RADIUS))
        if best <= 1 or now - born[i] >= cannon.SHOT_LIFE:
            is_left[i], to_x[i], to_y[i] = False, from_x[i] + dx * min(best, 1), from_y[i] + dy * min(best, 1)
            for j in found[: _near(to_x[i], to_y[i], cannon.NET_RADIUS, x, y, bound, grids, links, found)]:
                cos, sin = np.cos(np.radians(angle[j])), -np.sin(np.radians(angle[j]))
                px, py = to_x[i] - x[j], to_y[i] - y[j]
                along = max(abs(px * cos + py * sin) - half[j], 0)
                hit[hits] = j
                hits += along**2 + (py * cos - px * sin) ** 2 <= (radius[j] + cannon.NET_RADIUS) ** 2
    for j in hit[:hits]:
        health[j] -= 1
    return is_left, hit[:hits]


def _all_fish(count, sea, seconds):
    """The first columns of every fish that rises in so many seconds, in order of birth."""
    random, kinds = np.random.default_rng(0), []
    for kind in fish.KINDS.values():
        deck, shape = fish.shuffle(kind, count, sea, random), kind.columns
        k = np.arange(int(seconds / deck.interval) * kind.school)
        starts, ways, sways = (
            values[k % len(deck.sways)] for values in (deck.starts, deck.goals - deck.starts, deck.sways)
        )
        ways /= np.hypot(*ways.T)[:, None]
        heading, half, radius = -np.degrees(np.arctan2(ways[:, 1], ways[:, 0])), shape["length"] / 2, shape["radius"]
        own = k // kind.school * deck.interval, *starts.T, *ways.T, sways, heading, *starts.T
        shared = (
            kind.speed,
            half * kind.scale,
            radius * kind.scale,
            (half + radius) * kind.scale,
            kind.health,
            kind.worth,
        )
        kinds.append(np.array(np.broadcast_arrays(*own, *shared, shape["look"], kind.scale, 0), F))
    table = np.hstack(kinds)
    return table[:, table[0].argsort(kind="stable")]


class NumpyFishing:
    def __init__(self, count, sea, places, angles, delays):
        self.sea, self.now, self.frame, self.score, self.shown = sea, fish.LIFE, 0, 0, 0.0
        self.places, self.angles, self.next_shots = places.T, angles, delays + fish.LIFE
        self.coming, self.risen = _all_fish(count, sea, fish.LIFE + 45), 0
        names = "born x0 y0 ux uy sway heading x y speed half radius bound health worth look scale flash"
        self.fish = Queue(3 * count + 1000, fish.LIFE, names + " old_x old_y angle alpha")
        self.shots = Queue(60 * len(angles), np.inf, "born x y vx vy angle")
        self.nets = Queue(count, 0.55, "born x y angle0 angle scale alpha")
        self.caught = Queue(count, 0.4, "born x y worth angle0 look scale angle flash")
        self.fading = Queue(count, 0.2, "born x y worth angle look scale0 scale alpha")
        self.coins = Queue(count, 1.35, "born x0 y0 worth vx vy x y")
        self.bubbles = Queue(count, 1.2, "born x0 y0 vx vy scale0 x y scale alpha")
        self.grids = tuple(
            np.empty([int(side / 2 / size) + 5 for side in sea[::-1]], np.int32) for size in (SMALL, LARGE)
        )
        self.links, self.found, self.hit = np.empty((3, 3 * count + 1000), np.int32)
        self.scratch, self.random = np.empty((3, 3 * count + 1000), F), np.random.default_rng(2)
        self.flashing, self.flash_times = np.zeros(0, np.int64), np.zeros(0, F)
        self.fish.table[-1] = 255  # only those that are fading have their alpha worked out
        self._swim()

    def outcome(self):
        counts = {"schools": int((self.fish.health > 0).sum()), "shots": len(self.shots.born)}
        return counts | {"coins": len(self.coins.born), "score": self.score}

    def step(self):
        self.frame += 1
        self.now = fish.LIFE + self.frame * DT
        self._swim()
        self._hit(self._shoot())
        self._animate()

    def _swim(self):
        f, now = self.fish, F(self.now)
        if self.frame % 30 == 0:  # the caught are swept out now and then, which ends the flashes
            f.flash[:], self.flashing, self.flash_times = 0, self.flashing[:0], self.flash_times[:0]
            f.keep(f.health > 0)
        first, self.risen = self.risen, int(self.coming[0].searchsorted(now, "right"))
        f.add(self.coming[:, first : self.risen])
        self.flashing = self.flashing - f.expire(now).shape[1]
        f.old_x[:], f.old_y[:] = f.x, f.y
        along, aside, work = self.scratch[:, : len(f.x)]
        np.subtract(now, f.born, out=along)
        old, young = f.born.searchsorted(F([now - fish.LIFE + fish.FADE + DT, now - fish.FADE - 2 * DT]))
        f.alpha[:old] = np.minimum((fish.LIFE - along[:old]) * F(255 / fish.FADE), 255)
        f.alpha[young:] = np.minimum(along[young:] * F(255 / fish.FADE), 255)
        np.multiply(along, WAVE, out=work)
        np.sin(work, out=aside)
        aside *= f.sway
        np.cos(work, out=work)
        work *= f.sway
        work *= WAVE
        np.arctan2(work, f.speed, out=work)
        work *= F(-180 / np.pi)
        np.add(work, f.heading, out=f.angle)
        along *= f.speed
        for out, start, forward, left, combine in (f.x, f.x0, f.ux, f.uy, np.subtract), (f.y, f.y0, f.uy, f.ux, np.add):
            np.multiply(along, forward, out=out)
            out += start
            combine(out, np.multiply(aside, left, out=work), out=out)

    def _shoot(self):
        s, f, due = self.shots, self.fish, np.flatnonzero(self.next_shots <= self.now)
        born = self.next_shots[due]
        self.next_shots[due] += cannon.RELOAD
        turns = np.radians(self.angles[due] + SWEEP * (born - fish.LIFE))
        ways = np.array([np.cos(turns), -np.sin(turns)])
        s.add([born, *(self.places[:, due] + cannon.BARREL * ways), *(cannon.SHOT_SPEED * ways)])
        self.cannon_angles = self.angles + SWEEP * (self.now - fish.LIFE)
        self.recoil = 1 - 0.2 * ((self.next_shots - self.now) / cannon.RELOAD) ** 2
        from_x, from_y, flown = s.x.copy(), s.y.copy(), np.minimum(F(self.now) - s.born, F(DT))
        for at, speed, side in (s.x, s.vx, self.sea[0]), (s.y, s.vy, self.sea[1]):
            at += speed * flown
            out = np.flatnonzero((at < 0) | (at > side))
            at[out], speed[out] = side - abs(side - abs(at[out])), -speed[out]
        np.multiply(np.arctan2(s.vy, s.vx), F(-180 / np.pi), out=s.angle)
        shoal = f.x, f.y, f.old_x, f.old_y, f.angle, f.half, f.radius, f.bound, f.health
        shots = s.born, from_x, from_y, s.x, s.y
        is_left, hit = _play(shots, shoal, self.now, self.grids, self.links, self.found, self.hit)
        spent = np.flatnonzero(~is_left)
        self.nets.add([np.full(len(spent), self.now), s.x[spent], s.y[spent], s.angle[spent]])
        s.keep(is_left)
        return np.unique(hit)

    def _hit(self, hit):
        f, now = self.fish, F(self.now)
        is_caught = f.health[hit] <= 0
        caught, hurt = hit[is_caught], hit[~is_caught]
        born, x, y = np.full(len(caught), now), f.x[caught], f.y[caught]
        self.caught.add([born, x, y, f.worth[caught], f.angle[caught], f.look[caught], f.scale[caught]])
        f.scale[caught] = 0
        turns = self.random.random(2 * len(caught), F) * F(2 * np.pi)
        self.bubbles.add([*np.tile([born, x, y], 2), 70 * np.cos(turns), 70 * np.sin(turns), 0.3 + turns / 12])
        self.flashing = np.concatenate([self.flashing, hurt])
        self.flash_times = np.concatenate([self.flash_times, np.full(len(hurt), now)])
        is_there, age = self.flashing >= 0, now - self.flash_times
        f.flash[self.flashing[is_there]] = np.maximum(0.3 - abs(age[is_there] - 0.07) * (0.3 / 0.07), 0)
        self.flashing, self.flash_times = self.flashing[age < 0.14], self.flash_times[age < 0.14]

    def _animate(self):
        now, nets, caught, fading, coins, bubbles = (
            F(self.now),
            self.nets,
            self.caught,
            self.fading,
            self.coins,
            self.bubbles,
        )
        nets.expire(now)
        age = now - nets.born
        opened, hauled = 1 - (1 - np.minimum(age * 5, 1)) ** 2, np.maximum((age - 0.2) / 0.35, 0) ** 2
        nets.angle[:] = nets.angle0 + 40 * (1 - (1 - age / 0.55) ** 2)
        nets.scale[:], nets.alpha[:] = 1 + 0.15 * opened - 0.45 * hauled, 255 * (1 - hauled)

        done = caught.expire(now + F(1e-4))
        left = 1 - (now - caught.born) / 0.4
        caught.angle[:], caught.flash[:] = caught.angle0 + 360 * (1 - left * left), 0.4 * left
        done[0] = now
        fading.add(done[:7])
        fading.expire(now)
        left = 1 - (now - fading.born) / 0.2
        fading.scale[:], fading.alpha[:] = fading.scale0 * (0.3 + 0.7 * left), 255 * left

        coins.add([*done[:4], 0, 0])
        bonus = done[:3, done[3] >= fish.PRIZE].repeat(10, axis=1)
        turns = np.arange(bonus.shape[1]) * 2.4
        coins.add([*bonus, 5, 65 * np.cos(turns), 65 * np.sin(turns)])
        self.score += int(coins.expire(now + F(1e-4))[3].sum())
        self.shown += (self.score - self.shown) * DT / 0.2
        age = now - coins.born
        spread, flown = 1 - np.exp(-4 * age), np.maximum((age - 0.75) / 0.6, 0) ** 2
        hop = np.maximum(np.maximum(age * (0.45 - age) * 711, (age - 0.45) * (0.65 - age) * 900), 0)
        x, y = coins.x0 + coins.vx * spread, coins.y0 + coins.vy * spread + hop
        coins.x[:], coins.y[:] = x + (effects.PURSE[0] - x) * flown, y + (effects.PURSE[1] - y) * flown

        bubbles.expire(now)
        age = now - bubbles.born
        spread, share = 0.5 - 0.5 * np.exp(-2 * age), age / 1.2
        bubbles.x[:], bubbles.y[:] = bubbles.x0 + bubbles.vx * spread, bubbles.y0 + bubbles.vy * spread
        bubbles.scale[:], bubbles.alpha[:] = bubbles.scale0 * (1 + 0.8 * share), 255 * (1 - share * share)
