"""Tweens, bindings and timers in a save. Their objects stay the game's own, so they go by name."""

import copy
from operator import attrgetter
from typing import Any

import numpy as np

from shoal.ecs.objects.proxies import Binding, Tweens
from shoal.ecs.objects.tweens import Tweened
from shoal.ecs.saves.container import SaveError, real, require, whole
from shoal.ecs.saves.values import Decoder, Encoder
from shoal.ecs.storage import Storage
from shoal.kernels.limits import BIGGEST
from shoal.kernels.storage.records import HIDDEN
from shoal.motions.values.columns import COMPOUND


def write_proxies(storage: Storage, encode: Encoder) -> list[Any]:
    """What each hidden entity drives."""
    saved: list[Any] = []
    for entity, record in storage.proxies.items():
        if isinstance(record, Binding):
            saved.append({"id": entity, "bound": encode.existing(record.item), "columns": dict(record.attributes)})
        else:
            tweens = [
                [encode.existing(each.owner), each.attribute, each.form, each.is_whole, each.start, each.end]
                for each in record.attributes
            ]
            saved.append({"id": entity, "tweens": tweens})
    return saved


def _present(item: object, path: str) -> Any:
    require("__" not in path, "it names an attribute that is Python's own")
    try:
        return attrgetter(path)(item)
    except AttributeError as error:
        raise SaveError(f"the save moves an attribute that its object no longer has: {error}") from None


def _tweened(decode: Decoder, owner: Any, attribute: str, form: int, is_whole: bool, *ends: Any) -> Tweened:
    owner, (start, end) = decode(owner), (tuple(real(part, -BIGGEST, BIGGEST) for part in each) for each in ends)
    require(attribute.isidentifier(), "a tween has no attribute")
    model = copy.copy(_present(owner, attribute))
    tween = Tweened(owner, attribute, whole(form, 0, 2), model, bool(is_whole), start, end)
    tween.value_at(0.0)
    return tween


def read_proxies(draft: Storage, decode: Decoder, saved: list[Any]) -> None:
    """No object is changed yet."""
    for entry in saved:
        record: Binding | Tweens
        if "bound" in entry:
            record = Binding(decode(entry["bound"]), tuple(sorted(entry["columns"].items())))
            for column, path in record.attributes:
                require(column in draft.specs or column in COMPOUND, "a binding has no column")
                if path is not None:
                    _present(record.item, path)
        else:
            record = Tweens(tuple(_tweened(decode, *each) for each in entry["tweens"]))
        draft.proxies[whole(entry["id"], 1, 1 << 62)] = record
    hidden = draft.arrays["ids"][np.flatnonzero(draft.arrays["flags"] & HIDDEN)]
    require(draft.proxies.keys() == set(hidden.tolist()), "its tweens and bindings do not match its hidden entities")
