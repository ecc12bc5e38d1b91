"""Real arcade sprites with collisions: bees fly loops, and the net at the mouse catches them."""

import arcade
import numpy as np

from shoal import Circle, FadeOut, Remove, ScaleTo, SpriteSync, World


class Meadow(arcade.View):
    def __init__(self):
        super().__init__(background_color=arcade.color.DARK_OLIVE_GREEN)
        self.net = arcade.SpriteCircle(40, (255, 255, 255, 120), center_x=-100)
        self.bees = arcade.SpriteList(use_spatial_hash=True)
        self.caught = arcade.SpriteList()
        random = np.random.default_rng(0)
        for x, y in random.uniform((100, 100), (700, 500), (100, 2)):
            self.bees.append(arcade.Sprite(":resources:images/enemies/bee.png", 0.3, x, y))

        self.world = World()
        self.sync = SpriteSync(self.world)
        loops = Circle(random.uniform(2, 5, 100), center=random.uniform(-60, 60, (100, 2)), face=True)
        self.sync.add(self.bees, forward=180).do(loops.forever())

    def on_mouse_motion(self, x, y, dx, dy):
        self.net.position = x, y

    def on_update(self, delta_time):
        self.world.step(delta_time)
        self.sync.update()
        hit = arcade.check_for_collision_with_list(self.net, self.bees)
        for bee in hit:
            self.bees.remove(bee)
            self.caught.append(bee)
        group = self.sync.group(hit)
        group.stop()
        group.do((ScaleTo(0.4, 0.8) | FadeOut(0.4)) + Remove())

    def on_draw(self):
        self.clear()
        self.bees.draw()
        self.caught.draw()
        arcade.draw_sprite(self.net)


if __name__ == "__main__":
    arcade.Window(800, 600, "Catch the bees").run(Meadow())
