import numpy as np

FRAME_RATES = [1, 7, 60, 144]


def play(world, seconds, fps, tag=None):
    """Step in equal frames, and give the times at which a tag was emitted."""
    frames, times = max(round(seconds * fps), 1), []
    for _ in range(frames):
        world.step(seconds / frames)
        world._storage.validate()
        if tag is not None:
            times += list(world.emitted(tag).time)
    return times


def points(group):
    return np.column_stack([group.x, group.y])
