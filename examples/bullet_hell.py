"""A bullet hell in pygame-ce, with over 20,000 shots in the air. Dodge with the mouse; Esc quits.

Only the white dot at the ship's centre can be hit. Shoal fires, moves, aims and culls every shot, and finds the hits.
"""

import numpy as np
import pygame

from shoal import Aim, Blink, Ellipse, Fire, Outside, Remove, RotateBy, Sine, Wait, World

WIDTH, HEIGHT = 1280, 800
SCREEN = 0, 0, WIDTH, HEIGHT
BACKGROUND = "#0a0820"
COLORS = "#ff58a8", "#48c8ff", "#a078ff", "#ffd848"
DOT = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
SAFE_SECONDS = 2


def ring(arms, motion, each=1, **columns):
    """Fire `each` shots along so many arms, evenly all round. They are removed as they leave the screen."""
    shot = motion.until(Outside(SCREEN)) + Remove()
    angles = np.linspace(0, 360, arms, endpoint=False).repeat(each)
    return Fire(arms * each, shot, tags="shots", angle=angles, radius=1.5, **columns)


def every(seconds, volley):
    return (volley + Wait(seconds)).forever()


def patterns():
    """One motion for each of the boss's guns."""
    coast = Wait(60)  # the shots' velocity does the rest
    dashes = (ring(11, coast, look=0, velocity=(75, 0)) + Wait(1 / 120)) * 24
    yield every(0.3, dashes) | RotateBy(1, 31).forever()

    turns = np.tile(np.linspace(0, 2 * np.pi, 140), 14)
    petals = 1.5 + np.cos(5 * turns)
    blossoms = np.column_stack([50 + petals * np.cos(turns), petals * np.sin(turns)])
    yield every(1.2, ring(14, coast, 140, look=1, velocity=blossoms)) | RotateBy(1, -11).forever()

    snakes = (ring(9, Sine(14, (1200, 0), 22, waves=9).oriented(), look=2) + Wait(1 / 60)) * 50
    yield every(0.4, snakes + RotateBy(0, 17))

    fan = Fire(3, coast.until(Outside(SCREEN)) + Remove(), tags="shots", angle=[-9, 0, 9], look=3, velocity=(260, 0))
    yield every(1.1, Aim("ship") + (fan + Wait(0.012)) * 10)


class Game:
    def __init__(self):
        world = self.world = World()
        world.add_column("look")
        self.ship = world.spawn(x=WIDTH / 2, y=HEIGHT - 80, radius=2, tags="ship")
        self.hits, self.safe_until = 0, 0
        boss = self.boss = world.spawn(x=WIDTH / 2 + 40, y=HEIGHT / 3)
        boss.do(Ellipse(14, (40, 20)).forever())
        for pattern in patterns():
            gun = world.spawn(x=boss.x, y=boss.y)
            gun.follow(boss)
            gun.do(pattern)
        world.on_tick(self.take_hits)

    def take_hits(self, seconds):
        if self.world.time >= self.safe_until and len(self.ship.touching("shots")[1]):
            self.hits, self.safe_until = self.hits + 1, self.world.time + SAFE_SECONDS
            self.ship.do(Blink(SAFE_SECONDS, 8))
            self.world.tagged("shots").within(self.ship.x, self.ship.y, 90).remove()

    def draw(self, screen):
        """Shots are written straight into the pixels, all at once, which is far quicker than a blit for each."""
        screen.fill(BACKGROUND)
        shots = self.world.tagged("shots")
        colors = np.array([screen.map_rgb(pygame.Color(name)) for name in COLORS], np.uint32)[shots.look.astype(int)]
        places = shots.y.clip(1, HEIGHT - 2).astype(int) * WIDTH + shots.x.clip(1, WIDTH - 2).astype(int)
        pixels = pygame.surfarray.pixels2d(screen).T.reshape(-1)
        for x, y in DOT:
            pixels[places + (y * WIDTH + x)] = colors
        del pixels  # which unlocks the surface

        pygame.draw.circle(screen, BACKGROUND, self.boss.position[0], 24)
        pygame.draw.circle(screen, "white", self.boss.position[0], 24, 4)
        if self.ship.visible[0]:
            centre = self.ship.position[0]
            pygame.draw.polygon(screen, "#28c878", np.add([(0, -18), (13, 12), (0, 6), (-13, 12)], centre))
            pygame.draw.circle(screen, "white", centre, 3)
        return len(shots)


def main():
    pygame.init()
    screen, clock, game = pygame.display.set_mode((WIDTH, HEIGHT), depth=32), pygame.Clock(), Game()
    font = pygame.Font(None, 26)
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE):
                return
            if event.type == pygame.MOUSEMOTION:
                game.ship.position = event.pos
        game.world.step(min(clock.tick(60) / 1000, 0.1))
        shots = game.draw(screen)
        figures = f" {shots:,} shots    {clock.get_fps():.0f} fps    hit {game.hits} times "
        screen.blit(font.render(figures, True, "white", BACKGROUND), (10, 10))
        pygame.display.flip()


if __name__ == "__main__":
    main()
