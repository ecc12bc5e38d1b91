"""What a replay found of a reactive pass, and how its motion goes on from there."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shoal.kernels.storage.records import POSITION
from shoal.motions import Motion, Place, Sequence
from shoal.motions.compile import plans
from shoal.motions.values.checks import LONGEST, Floats
from shoal.scenes.random_streams import Numbers


def steps_of(motion: Motion) -> list[Motion]:
    """A sequence's parts, or any other motion alone."""
    return motion._parts() if isinstance(motion, Sequence) else [motion]


@dataclass(frozen=True)
class Outcome:
    """Some members at the end of a replay, as seen from the usual seat.

    Attributes:
        ends: By the index of a reactive step of their motion, each member's time into the motion when that ended, and
            its x and y then. They are NaN if it has not ended.
    """

    alive: NDArray[np.bool_]
    position: Floats
    angle: Floats
    velocity: Floats
    ends: dict[int, Floats]

    def resumed(self, motion: Motion, elapsed: Numbers, is_carried: bool) -> Motion:
        """The motion with each reactive step ending when and where it did, to be joined `elapsed` seconds in.

        A follower, which `is_carried`, is not placed: its To-motions take offsets.
        """
        steps, began = steps_of(motion), np.zeros(len(self.alive))
        for index, step in enumerate(steps):
            if not step._traits.reacts:
                began = began + _seconds(step)
                continue
            end = self.ends.get(index, np.full((len(began), 3), np.nan))
            took = end[:, 0] - began
            is_over = np.isfinite(took) & self.alive
            if step.duration is None:
                steps[index] = step.until(np.where(is_over, np.maximum(took, 0), LONGEST))
            if not is_carried:
                if not step._traits.endless:
                    steps[index] += _place(end[:, 1:], is_over)
                if not any(track.channel == POSITION for track in plans.tracks(step._plan())):
                    steps[index] = _place(self.position, (began <= elapsed) & self.alive & ~is_over) + steps[index]
            began = np.where(is_over, end[:, 0], np.nan)
        return Sequence(*steps)


def _seconds(step: Motion) -> Numbers:
    return np.nan if step.duration is None else step.duration


def _place(points: Floats, chosen: NDArray[np.bool_]) -> Motion:
    return Place(np.nan_to_num(points)) * chosen.astype(int)
