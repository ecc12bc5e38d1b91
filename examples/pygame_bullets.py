"""A bullet pattern in pygame-ce: a turning gun fires rings that wave outwards. No esper, no arcade."""

import numpy as np
import pygame

from shoal import Call, Remove, RotateBy, Sine, Wait, World

SIZE, RING, LIFE = 640, 24, 4


def fire(gun):
    """Bullets begin at the shot's exact moment, so the rings are evenly spaced at any frame rate."""
    angles = np.radians(gun.angle + np.arange(RING) * 360 / RING)
    outwards = 460 * np.column_stack([np.cos(angles), np.sin(angles)])
    gun.world.spawn(RING, x=gun.x[0], y=gun.y[0]).do(Sine(LIFE, outwards, 12, waves=3) + Remove())


def start():
    world = World()
    gun = world.spawn(x=SIZE / 2, y=SIZE / 2)
    gun.do(RotateBy(1, 25).forever() | (Wait(0.1) + Call(fire)).forever())
    return world


def draw(world, screen):
    dot = pygame.Surface((8, 8), pygame.SRCALPHA)
    pygame.draw.circle(dot, "hotpink", (4, 4), 4)
    everyone = world.everyone
    corners = np.column_stack([everyone.x, SIZE - everyone.y]) - 4  # pygame's y points down
    screen.fill("midnightblue")
    screen.fblits([(dot, corner) for corner in corners.tolist()])


def main():
    screen, clock, world = pygame.display.set_mode((SIZE, SIZE)), pygame.Clock(), start()
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        world.step(min(clock.tick(60) / 1000, 0.1))  # after a stall, go on from where the game was
        draw(world, screen)
        pygame.display.flip()


if __name__ == "__main__":
    main()
