"""`Passes`: entities as they were when they passed an `Emit` or were removed."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs.storage import Ids
from shoal.kernels.jit import containers
from shoal.kernels.jit.structs import Struct
from shoal.motions.values.checks import Floats


@dataclass(frozen=True)
class Passes:
    """Entities, each with where it was at some moment and the world's time then."""

    ids: Ids
    x: Floats
    y: Floats
    time: Floats
    _rows: Ids = field(repr=False)

    def __len__(self) -> int:
        return len(self.ids)


def records_in(vec: Any, kind: type[Struct]) -> NDArray[Any]:
    """A copy of what one of the log's Vecs holds."""
    return np.frombuffer(containers.contents(vec, kind.layout.size), kind.dtype())


def in_order(sightings: NDArray[Any], now: float) -> Passes:
    """Some `Sighting`s of a step that ends `now`, in order of time, and then of spawning."""
    seen = sightings[np.lexsort((sightings["entity"], (sightings["moment"] - now).round(9)))]
    return Passes(seen["entity"].copy(), seen["x"].copy(), seen["y"].copy(), seen["moment"].copy(), seen["row"])
