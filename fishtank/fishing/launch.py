"""The ways to run the game: in a window, or playing itself into a picture or a recording."""

from pathlib import Path

import esper

from shoal.fishtank.fishing.game import FISH, Game
from shoal.fishtank.launch import Size, has_display, open_window, record_frames
from shoal.fishtank.pictures import unused_name
from shoal.scenes.pictures import save_picture

LATEST_START = 3600
MOST_FISH = 100_000

_SECONDS_BEFORE_A_PICTURE = 8.0


def run(
    fish: int | None, seed: int | None, at: float, size: Size, picture: Path | None, gif: Path | None, seconds: float
) -> None:
    """Let a game play itself for `at` seconds. Then save a picture or a GIF if one is named, or else open the window.

    With no display for the window, it saves a picture.

    Raises:
        ValueError: There are too many fish or seconds.
        NoGraphicsError: There is no OpenGL or no arcade.
    """
    if at > LATEST_START or (fish or FISH) > MOST_FISH:
        raise ValueError(f"for fishing, --at is at most {LATEST_START:,} and --fish at most {MOST_FISH:,}")
    wants_window = not (picture or gif)
    open_window(size, visible=wants_window and has_display())
    from shoal.fishtank.fishing.view import FishingView, Offscreen

    game = Game(fish or FISH, seed or 0)
    for second in range(int(at) + 1):
        esper.process(min(at - second, 1.0))
    if gif:
        record_frames(Offscreen(game, size).frame, gif, seconds)
    elif picture:
        save_picture(Offscreen(game, size).frame(), picture)
        print(f"Saved {picture}.")
    elif has_display():
        view = FishingView(game)
        view.window.run(view)
    else:
        picture = unused_name()
        save_picture(Offscreen(game, size).frame(_SECONDS_BEFORE_A_PICTURE), picture)
        print(f"The game played itself, and won {game.table.score:,}. Saved a picture as {picture}.")
        print("To play, run shoal on a desktop, with DISPLAY naming its screen.")
