"""Saving and loading a whole world. A file is read into a draft, which takes the world's place only if all is well."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from shoal.ecs import watches
from shoal.ecs.embedding import Unclaimed
from shoal.ecs.run import FASTEST
from shoal.ecs.saves import entities, proxies, reactions, runs
from shoal.ecs.saves.container import File, Reader, SaveError, Writer, real, refusing_nonsense, require, whole
from shoal.ecs.saves.entities import LATEST
from shoal.ecs.saves.values import Decoder, Encoder, Names, checked_names
from shoal.ecs.storage import Storage
from shoal.kernels.limits import REACHED
from shoal.kernels.storage.records import FIRST_NAMED_CLOCK, REACTIVE
from shoal.motions.values.checks import LONGEST

if TYPE_CHECKING:
    from shoal.ecs.world import World

_CLOCK = {"start": LATEST, "since": LATEST, "rate": FASTEST, "speed": FASTEST}
_MOST_SERIALS = 1 << 36


class Saving:
    """A world on its way to a file. Use it with the world's lock held, between steps, and with the host settled."""

    def __init__(self, world: "World", names: Names | None, encoder: type[Encoder] = Encoder) -> None:
        self._world, self._writer = world, Writer()
        self.encode = encoder(world, self._writer, checked_names(names))

    def write(self, file: File, **host: Any) -> None:
        """Each keyword is a further part of the document, made with `encode`."""
        world, storage, encode = self._world, self._world._storage, self.encode
        state, ticks = storage.state, storage.state.ticks
        world._refresh()
        try:
            document = {
                "time": state.time,
                "time_carry": state.time_carry,
                "tangents": "finite" if state.finite else "exact",
                "tick": ticks.length,
                "ticks": [ticks.previous, ticks.latest, ticks.next] if ticks.is_ticking else None,
                "counts": {
                    "entities": state.rows.serial,
                    "seeds": state.rows.seeds,
                    "steerings": ticks.steerings,
                    "batches": storage.batches.serial,
                },
                "clocks": self._clocks(),
                "entities": entities.write_entities(storage, self._writer),
                **runs.write_runs(storage, encode),
                "trails": reactions.write_trails(storage, self._writer),
                "on_done": [
                    [serial, watch.slot, self._writer.array(watch.ids), encode(watch.function)]
                    for serial, watch in watches.listed(storage.watches)
                ],
                "proxies": proxies.write_proxies(storage, encode),
                "players": [[record.identity, encode(record.as_saved())] for record in list(storage.records.values())],
            }
            document |= host | encode.finish()
        except RecursionError:
            raise SaveError("nothing was saved, because a list or a dict holds itself, or nests too deeply") from None
        self._writer.write(file, document)

    def _clocks(self) -> dict[str, Any]:
        storage = self._world._storage
        records = {name: storage.clock_record(number) for name, number in storage.clocks.items()}
        return {
            name: {"paused": bool(record.paused), **{field: getattr(record, field) for field in _CLOCK}}
            for name, record in records.items()
        }


class Loading:
    """A file on its way into a world: make it, add to `decode.own`, `read`, and then `apply`. Only that changes it."""

    def __init__(self, world: "World", file: File, names: Names | None) -> None:
        names = checked_names(names)
        self._world, self._reader = world, Reader(file)
        self.document = self._reader.document
        self.decode = Decoder(world, self._reader, names)

    def read(self) -> None:
        """Check the whole of the world's part, by building a draft from it. A host first takes its own part out."""
        if "esper" in self.document:
            raise SaveError("the save has esper entities, so load it with a MotionSystem")
        with refusing_nonsense(), np.errstate(all="ignore"):
            document, decode = self.document, self.decode
            decode.read_tables()
            self._draft = draft = self._empty_draft()
            clocks = self._read_clocks()
            ids = entities.read_entities(draft, self._reader, document["entities"], clocks)
            self._read_ticks()
            roots = runs.read_batches(draft, decode, document["batches"], clocks)
            proxies.read_proxies(draft, decode, document["proxies"])
            self._read_watches()
            trails = reactions.read_trails(draft, self._reader, document["trails"])
            runs.read_runs(draft, decode, document["runs"], ids, trails)
            table = draft.batches.table()
            table["live"][roots] -= 1
            draft.state.ticks.ever |= bool((table["traits"] & REACTIVE).any())
            draft.state.timeline.has_ordered = bool(table["traits"].any() or draft.state.hierarchy.follower_count)
            draft.state.load = len(ids)
            draft.batches.close(np.compress(table["live"][roots] == 0, roots).tolist())
            self._read_players()

    def _empty_draft(self) -> Storage:
        """It has the world's columns, tags and clocks under their present numbers, which its systems may have kept."""
        document, storage = self.document, self._world._storage
        draft = Storage.empty(
            {"exact": False, "finite": True}[document["tangents"]], real(document["tick"], 1e-5, LONGEST)
        )
        draft.reports_removals, draft.reports_ticks = storage.reports_removals, storage.reports_ticks
        draft.use(draft.channels, storage.specs)
        draft.tags = dict(storage.tags)
        state, counts = (
            draft.state,
            {name: whole(count, 0, _MOST_SERIALS) for name, count in document["counts"].items()},
        )
        state.time, state.time_carry = (
            real(document["time"], 0, LATEST),
            real(document["time_carry"], -LONGEST, LONGEST),
        )
        require(abs(state.time_carry) <= 1e-6 + 1e-12 * state.time, "its time is out of range")
        state.rows.serial, state.rows.seeds, draft.batches.serial = (
            counts["entities"],
            counts["seeds"],
            counts["batches"],
        )
        state.ticks.steerings = counts["steerings"]
        state.steps = storage.state.steps
        for name in storage.clocks:
            draft.clock(name)
        return draft

    def _read_clocks(self) -> NDArray[np.int64]:
        """The draft's number for each of the save's clocks."""
        numbers = list(range(FIRST_NAMED_CLOCK))
        for name, saved in self.document["clocks"].items():
            numbers.append(self._draft.clock(name))
            record = self._draft.clock_record(numbers[-1])
            record.paused = whole(saved["paused"], 0, 1)
            for field, most in _CLOCK.items():
                setattr(record, field, real(saved[field], 0, most))
            require(
                not 0 < record.rate < 1e-12 and record.since <= self._draft.state.time + REACHED,
                "a clock is impossible",
            )
        return np.array(numbers)

    def _read_ticks(self) -> None:
        draft, saved = self._draft, self.document["ticks"]
        ticks, time = draft.state.ticks, draft.state.time
        if saved is not None:
            ticks.previous, ticks.latest, ticks.next = (real(moment, 0, LATEST) for moment in saved)
            require(ticks.latest <= time < ticks.next <= ticks.latest + 2 * ticks.length, "its ticks are out of order")
            ticks.ever = ticks.is_ticking = 1
        if saved is not None or draft.reports_ticks:
            draft.need_ticks()

    def _read_watches(self) -> None:
        draft = self._draft
        for serial, slot, ids, function in self.document["on_done"]:
            group, function = self.decode({"group": ids}), self.decode(function)
            is_proxy = function is None and len(group) == 1 and group.ids[0] in draft.proxies
            require(
                (callable(function) or is_proxy) and draft.batches.is_open(whole(slot, 0, np.inf), serial),
                "an on_done has no run",
            )
            watches.add(draft, slot, serial, group.ids.copy(), function)

    def _read_players(self) -> None:
        """Each saved record goes to the first of the world's that has its identity, or else waits to be claimed."""
        present = {key: own for key, own in list(self._world._storage.records.items()) if type(own) is not Unclaimed}
        for index, (identity, data) in enumerate(self.document["players"]):
            key = next((key for key, own in present.items() if own.identity == identity), None)
            if key is None:
                self._draft.records[-1 - index] = Unclaimed(str(identity), self.decode(data))
            else:
                self._draft.records[key] = present.pop(key).from_saved(self.decode(data))

    def has(self, ids: NDArray[np.int64]) -> bool:
        """Whether these are all living entities of the save, none of them a proxy."""
        return bool(self._draft.alive(ids).all()) and self._draft.proxies.keys().isdisjoint(ids.tolist())

    def apply(self) -> None:
        """Put the draft in the world's place, and tell the host."""
        storage, draft, old_arrays = self._world._storage, self._draft, self._world._storage.arrays
        draft.state.rows.serial = max(draft.state.rows.serial, storage.state.rows.serial)  # so newer handles stay dead
        draft.batches.succeed(storage.batches)
        draft.publish(draft.arrays, draft.specs)
        storage.guard(list(draft.python_paths))
        storage.swap(draft)
        draft.release()
        if storage.proxies or self._world._events.proxies:
            self._world._proxies().restored()
        if self._world.host is not None:
            self._world.host.restored(old_arrays, None)
