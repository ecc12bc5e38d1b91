"""One cycle of a wave, with all its numbers drawn."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal.kernels.timeline.bytecode import CALL, EMIT, FIRE
from shoal.motions import Motion, formations
from shoal.motions.compile import plans
from shoal.scenes.columns import with_sizes
from shoal.scenes.errors import SceneError, blame, mistake
from shoal.scenes.motion_building import Building, MotionBuilder
from shoal.scenes.random_streams import Numbers, RandomStream
from shoal.scenes.schema import Followers, Formation, Members, SceneFile

_REHEARSED_FORMATION = 1_000


@dataclass(frozen=True)
class CycleRequest:
    """Which cycle to draw, and how.

    Attributes:
        wave: The wave's index in the file.
        cycle: The cycle, 0 at the wave's `start`.
        sample: Draw only this many members, evenly spread from the first to the last.
        outline: As for `Building`.
        fires: As for `Building`.
        opposite: It will be seen from the opposite seat.
        rehearsal: The cycle is only being checked, so a large formation is cut short.
        quantile: As for `RandomStream`.
    """

    wave: int
    cycle: int
    seed: int
    density: float = 1
    sample: int | None = None
    outline: bool = False
    fires: bool = True
    opposite: bool = False
    rehearsal: bool = False
    quantile: float | None = None


@dataclass(frozen=True)
class Cycle:
    """Members ready to spawn. Times count from the start of the cycle.

    Attributes:
        count: Members in the whole cycle, of which `len(at)` were drawn.
        at: Starting points, which for followers are offsets from the leader.
        begins: When each member's motion is at its start: its stagger less its phase.
        deadline: When members are removed whatever their motion is doing.
        ends: When each member is removed; infinite if never, or if that cannot be told.
        varying: How many values varied, a measure of the memory that a member takes.
    """

    table: Members
    key: str
    count: int
    at: NDArray[np.float64]
    columns: dict[str, Any]
    motion: Motion
    begins: Numbers
    deadline: float
    ends: Numbers
    varying: int
    followers: tuple["Cycle", ...] = ()

    @property
    def end(self) -> float:
        """When the last member is removed."""
        return float(np.max(self.ends))

    @property
    def reacts(self) -> bool:
        """Whether its own motion is reactive."""
        return bool(self.motion._traits.reacts)

    @property
    def emits(self) -> bool:
        """Whether it, a follower or a shot has an `Emit` or, through a registered path, a `Call`."""
        return any(beat.op in (EMIT, CALL) for part in self.walk() for beat in _beats(part.motion))

    @property
    def fires(self) -> bool:
        """Whether it or a follower has a `Fire`."""
        return any(beat.op == FIRE for part in self.walk() for beat in _beats(part.motion))

    def walk(self) -> Iterator["Cycle"]:
        """This cycle and those of all its followers."""
        yield self
        for follower in self.followers:
            yield from follower.walk()


class CycleMaker:
    """Draws any cycle of a scene's waves. The result depends only on the file and the `CycleRequest`."""

    def __init__(self, file: SceneFile, builder: MotionBuilder) -> None:
        self._file = file
        self._builder = builder
        # Streams go by name, so that adding a wave does not reshuffle those below it.
        names = [wave.name or wave.species for wave in file.waves]
        self._streams = [f"{name} {names[:k].count(name)}" for k, name in enumerate(names)]

    def make(self, request: CycleRequest) -> Cycle | None:
        """The cycle, or None if the density leaves it no members. Raises `SceneError` for a bad value."""
        width, height = self._file.size
        variables: dict[str, Numbers] = {"cycle": request.cycle, "width": width, "height": height}
        stream_name = f"{request.seed} {self._streams[request.wave]} {request.cycle}"
        return self._make(
            self._file.waves[request.wave], request, f"waves[{request.wave}]", stream_name, variables, math.inf
        )

    def _make(
        self,
        table: Members,
        request: CycleRequest,
        key: str,
        stream_name: str,
        inherited: Mapping[str, Numbers],
        deadline: float,
    ) -> Cycle | None:
        count = round(table.count * request.density) if table.scales else table.count
        if count == 0:
            return None
        members = np.arange(count) if request.sample is None else _spread(count, request.sample)
        stream = RandomStream(
            stream_name,
            key,
            count,
            members,
            {**inherited, "i": members.astype(np.float64), "n": count},
            request.quantile,
        )
        offsets = _formation(table, stream, request)
        stream.variables |= {"fx": offsets[:, 0], "fy": offsets[:, 1]}
        for name, value in table.vars.items():
            stream.variables[name] = stream.evaluate(value, f"vars.{name}")

        # From the opposite seat a follower's offsets are only negated, which must also put its world points right.
        width, height = self._file.size
        shift = (-width, -height) if request.opposite and isinstance(table, Followers) else (0, 0)
        how = Building(table.species, request.outline, request.fires, shift)
        motion = self._builder.build(table.motion, stream, "motion", how)
        values = table.starting_values(self._file.species, key)
        stagger, phase = stream.evaluate(table.stagger, "stagger"), stream.evaluate(table.phase, "phase")
        if np.min(stagger) < 0:
            raise mistake(f"{key}.stagger", f"must be 0 or more, not {np.min(stagger):g}")
        begins = members * stagger * (table.count / count) - phase if np.any(stagger) else -phase
        deadline = min(deadline, table.lifetime or math.inf)
        lasts = math.inf if table.keep or motion.duration is None else motion.duration
        made = Cycle(
            table=table,
            key=key,
            count=count,
            at=offsets + stream.evaluate(table.at, "at"),
            columns=with_sizes({name: stream.evaluate(*written) for name, written in values.items()}),
            motion=motion,
            begins=begins,
            deadline=deadline,
            ends=np.minimum(begins + lasts, deadline),
            varying=stream.varying,
        )
        if not table.followers:
            return made
        if motion.duration is None and math.isinf(deadline) and not (table.keep or made.reacts):
            raise mistake(f"{key}.lifetime", "a leader needs this key when its motion's duration is not known")
        handed = {name: float(np.ravel(stream.variables[name])[0]) for name in (*inherited, *table.vars)}
        followers = [
            self._make(follower, request, f"{key}.followers[{k}]", f"{stream_name} {k}", handed, made.end)
            for k, follower in enumerate(table.followers)
        ]
        return replace(made, followers=tuple(filter(None, followers)))


def _beats(motion: Motion) -> Iterator[plans.Beat]:
    for leaf in plans.leaves(motion._plan()):
        if isinstance(leaf, plans.Beat):
            yield leaf
            if leaf.op == FIRE and leaf.payload.motion is not None:
                yield from _beats(leaf.payload.motion)


def _spread(count: int, sample: int) -> NDArray[np.int64]:
    return np.linspace(0, count - 1, min(count, sample)).round().astype(np.int64)


def _formation(table: Members, stream: RandomStream, request: CycleRequest) -> NDArray[np.float64]:
    if table.formation is None:
        return np.zeros((len(stream.members), 2))
    kind = table.formation.type
    arguments = _formation_arguments(table, table.formation, stream)
    if kind == "school":
        arguments["seed"] = stream.seed("formation")
    # At another density the formation covers the same ground, so it still enters from off the stage.
    crowding = stream.count / table.count
    if "columns" in arguments:
        arguments["columns"] = math.ceil(round(arguments["columns"]) * math.sqrt(crowding))
    size = min(stream.count, _REHEARSED_FORMATION) if request.rehearsal else stream.count
    with blame(f"{stream.key}.formation"):
        offsets: NDArray[np.float64] = getattr(formations, kind)(size, **arguments)
    return offsets[stream.members % size] / float(crowding ** {"ring": 0, "line": 1, "wedge": 1}.get(kind, 0.5))


def _formation_arguments(table: Members, formation: Formation, stream: RandomStream) -> dict[str, Any]:
    """The formation's numbers, as the first member would draw them."""
    first = replace(stream, members=stream.members[:1], variables=stream.variables | {"i": 0})
    for name, value in table.vars.items():
        with contextlib.suppress(SceneError):  # it uses fx or fy, or its error is reported later
            first.variables[name] = first.evaluate(value, f"vars.{name}")
    given = {name: getattr(formation, name) for name in formation.model_fields_set - {"type"}}
    return {name: float(np.ravel(value)[0]) for name, value in first.evaluate(given, "formation").items()}
