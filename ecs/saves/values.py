"""Python values as JSON, and back: motions and their arguments, handles, and a game's own plain data.

Numbers, text, None and lists stand for themselves. Anything else is an object with one key, which says what it is.
Code is never saved: a function or a class goes by the name that the game gives it in `names`.
"""

import copyreg
import dataclasses
import math
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from shoal.ecs.batches import Hold
from shoal.ecs.clock import Clock
from shoal.ecs.group import Group
from shoal.ecs.objects.proxies import Alarm, Proxy
from shoal.ecs.run import Run
from shoal.ecs.saves.container import Reader, SaveError, Writer, is_storable, require, whole
from shoal.motions.motion import Condition, Motion
from shoal.motions.reactive.targets import Ids
from shoal.motions.recipes import MAKERS, recipe_of
from shoal.motions.traits import MAX_STEPS
from shoal.motions.values import eases
from shoal.motions.values.spelling import quoted

if TYPE_CHECKING:
    from shoal.ecs.world import World

Names: TypeAlias = Mapping[str, Any]
_PLAIN = {type(None), bool, int, str}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MOST_LISTED = 12


def checked_names(names: Names | None) -> Names:
    if not isinstance(names, Mapping | None) or not all(isinstance(name, str) for name in names or ()):
        raise TypeError(f"names must be a dict from text to functions, classes and objects, not {quoted(names)}")
    return names or {}


def _identity(value: Any) -> object:
    """A bound method is made anew each time that it is asked for."""
    is_method = hasattr(type(value), "__self__") and callable(value)
    return (id(value.__self__), id(getattr(value, "__func__", None)), value.__name__) if is_method else id(value)


def slot_names(kind: type) -> list[str]:
    """The attributes that a class and its bases keep in slots."""
    return copyreg._slotnames(kind)  # type: ignore[attr-defined, no-any-return]


def _fields(kind: type) -> "dict[str, dataclasses.Field[Any]]":
    return {field.name: field for field in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}


def _is_plain_class(kind: Any) -> bool:
    """Whether its attributes are all that an instance has. Those of motions and handles would reach the kernels."""
    is_ours = any(base.__module__.startswith(("shoal.motions.", "shoal.ecs.")) for base in kind.__mro__)
    return not is_ours and (kind.__new__ is object.__new__ or dataclasses.is_dataclass(kind))


def _described(value: Any) -> str:
    if not hasattr(value, "__qualname__"):
        return f"an object of class {type(value).__qualname__}"
    code = getattr(value, "__code__", None)
    place = f" (line {code.co_firstlineno} of {value.__module__})" if code else ""
    return f"the {'class' if isinstance(value, type) else 'function'} {value.__qualname__}{place}"


class Encoder:
    """Turns values into JSON. Motions and the game's objects go in tables, so one that is used twice stays one.

    A host's subclass adds its own types to `_other`.
    """

    def __init__(self, world: "World", writer: Writer, names: Names) -> None:
        self.world, self.writer = world, writer
        self.motions: list[Any] = []
        self.objects: list[Any] = []
        self._names = {_identity(value): name for name, value in names.items()}
        self._places: dict[int, tuple[int, object]] = {}  # by id: a place in a table, and the value, to keep it alive
        self._unwritten: list[tuple[list[Any], Any]] = []
        self._problems: dict[str, None] = {}
        self._used: set[str] = set()

    def refuse(self, what: str) -> None:
        """Note something that cannot be saved, for `finish` to name."""
        self._problems[what] = None

    def _write_objects(self) -> None:
        while self._unwritten:
            entry, value = self._unwritten.pop()
            others = {name: self(part) for name, part in self.attributes(value).items()}
            entry.append({name: others.pop(name) for name in _fields(type(value)) if name in others})
            entry += [others] if others else []

    def attributes(self, value: Any) -> dict[str, Any]:
        """What a plain object holds."""
        names = *_fields(type(value)), *slot_names(type(value))
        return getattr(value, "__dict__", {}) | {name: getattr(value, name) for name in names if hasattr(value, name)}

    def is_named(self, value: object) -> bool:
        return _identity(value) in self._names

    def is_plain(self, value: object) -> bool:
        """Whether it is saved as its attributes: it is a dataclass's instance, or that of a plain class in names."""
        kind = type(value)
        return dataclasses.is_dataclass(kind) or (id(kind) in self._names and _is_plain_class(kind))

    def existing(self, value: object) -> Any:
        """An object that must be the game's own after loading: a named one, or one that is in the save already."""
        self._write_objects()
        return self(value) if id(value) in self._places else {"name": self.name(value)}

    def finish(self) -> dict[str, Any]:
        """The tables, for the document."""
        self._write_objects()
        if problems := list(self._problems):
            more = f"; and {len(problems) - _MOST_LISTED} more" if len(problems) > _MOST_LISTED else ""
            raise SaveError(f"nothing was saved, because of: {'; '.join(problems[:_MOST_LISTED])}{more}")
        return {"names": sorted(self._used), "motions": self.motions, "objects": self.objects}

    def name(self, value: object) -> str | None:
        """What the game calls a function, a class or an object."""
        name = self._names.get(_identity(value))
        if name is None:
            self.refuse(f"{_described(value)}, which is not in names")
        else:
            self._used.add(name)
        return name

    def motion(self, motion: Motion | Condition | eases.Ease) -> int:
        """A place in the table of motions, after those of its parts."""
        if id(motion) not in self._places:
            entry: list[Any] = []
            if isinstance(motion, eases.Ease):
                entry = ["Ease", [self(part) for part in eases.parts_of(motion)], {}]
            elif recipe := recipe_of(motion):
                entry = [
                    recipe.name,
                    list(map(self, recipe.arguments)),
                    {k: self(v) for k, v in recipe.keywords.items()},
                ]
            else:
                self.refuse(f"a motion of class {type(motion).__qualname__}, which is not one of Shoal's")
            self._places[id(motion)] = len(self.motions), motion
            self.motions.append(entry)
        return self._places[id(motion)][0]

    def _object(self, value: Any) -> int:
        if id(value) not in self._places:
            self._places[id(value)] = len(self.objects), value
            self.objects.append([self.name(type(value))])
            self._unwritten.append((self.objects[-1], value))
        return self._places[id(value)][0]

    def _ids(self, group: Group | Ids) -> Any:
        origin, ids = group._as_target()
        if origin != self.world._origin:
            self.refuse("a group of another world")
        return self.writer.array(ids) | ({"hidden": True} if isinstance(group, Proxy) else {})

    def __call__(self, value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return list(map(self, value))
        if _COLLECTIONS.get(kind.__name__) is kind:
            return {kind.__name__: list(map(self, value))}
        if isinstance(value, Motion | Condition | eases.Ease):
            return {"motion": self.motion(value)}
        return self._other(value, kind)

    def _other(self, value: Any, kind: type) -> Any:
        if kind is float:
            return {"float": repr(value)}
        if self.is_named(value):
            return {"name": self.name(value)}
        if kind is dict:
            return {"dict": [[self(key), self(item)] for key, item in value.items()]}
        if kind is Alarm:
            return {"timer": self(value.function)}
        if kind is bytes:
            return {"bytes": value.hex()}
        if isinstance(value, np.ndarray) and is_storable(value):
            return {"array": self.writer.array(value)}
        if isinstance(value, Enum):
            return {"enum": [self.name(kind), self(value.value)]}
        if isinstance(value, np.number | np.bool_ | np.str_):
            return self(value.item())
        if isinstance(value, Group | Ids):
            return {"group": self._ids(value)}
        if isinstance(value, Run):
            return {"run": [self._ids(value.group), value._hold.slot, value._hold.serial]}
        if isinstance(value, Clock):
            return {"clock": value.name}
        if isinstance(value, tuple) and hasattr(kind, "_fields"):
            return {"record": [self.name(kind), list(map(self, value))]}
        if kind is deque:
            return {"deque": [list(map(self, value)), value.maxlen]}
        if kind is defaultdict:
            return {"defaultdict": [self(value.default_factory), self(dict(value))]}
        if self.is_plain(value):
            return {"object": self._object(value)}
        return {"world": None} if value is self.world else {"name": self.name(value)}


class Decoder:
    """Turns a document's JSON into values for a world, which it does not change.

    Attributes:
        own: For a host's types: by key, a function from its JSON to the value. Set it before `read_tables`.
    """

    def __init__(self, world: "World", reader: Reader, names: Names) -> None:
        self.world, self.reader, self._names = world, reader, names
        self.motions: list[Any] = []
        self.objects: list[Any] = []
        self._steps = 2 * MAX_STEPS + reader.size // 4
        self.own: dict[str, Callable[[Any], Any]] = {
            **{key: lambda items, kind=kind: kind(map(self, items)) for key, kind in _COLLECTIONS.items()},
            "float": float,
            "bytes": bytes.fromhex,
            "dict": lambda pairs: {self(key): self(item) for key, item in pairs},
            "deque": lambda given: deque(*self(given)),
            "defaultdict": lambda given: defaultdict(*self(given)),
            "array": lambda given: reader.array(given).copy(),
            "name": self.named,
            "timer": lambda function: Alarm(self(function)),
            "enum": lambda given: self.named_class(given[0], Enum)(self(given[1])),
            "record": lambda given: self.named_class(given[0], tuple)._make(map(self, given[1])),
            "motion": lambda place: self.motions[whole(place, 0, math.inf)],
            "object": lambda place: self.objects[whole(place, 0, math.inf)],
            "group": self._group,
            "run": lambda given: Run(self._group(given[0]), Hold(world, *(whole(n, 0, 1 << 62) for n in given[1:]))),
            "clock": lambda name: Clock(world, str(name)),
            "world": lambda _: world,
        }

    def __call__(self, given: Any) -> Any:
        if type(given) is dict:
            ((key, content),) = given.items()
            return self.own[key](content)
        return list(map(self, given)) if type(given) is list else given

    def named(self, name: str) -> Any:
        if name not in self._names:
            raise SaveError(f"the save uses {quoted(name)}, which is not in names")
        return self._names[name]

    def named_class(self, name: str, base: type | None = None) -> Any:
        """A subclass of some class; or else a plain class."""
        kind = self.named(name)
        if not (isinstance(kind, type) and (issubclass(kind, base) if base else _is_plain_class(kind))):
            raise SaveError(f"names has {quoted(kind)} for {name!r}, which is not the sort of class that was saved")
        return kind

    def _group(self, given: Any) -> Group:
        ids = self.reader.array(given)
        require(ids.ndim == 1 and ids.dtype == np.int64, "a group is not a list of ids")
        return (Proxy if "hidden" in given else Group)(self.world, ids.copy())

    def count_steps(self, motion: Motion) -> None:
        """Refuse a small file whose motions, with all that they share written out, would take long to set up."""
        self._steps -= int(motion._traits.steps)
        if self._steps < 0:
            raise SaveError("the save is oversized: its motions have far more steps than a file of its size can hold")

    def read_tables(self) -> None:
        """Make the motions and the game's objects. No `__init__` of the game's is run."""
        document = self.reader.document
        missing = sorted(set(document["names"]) - self._names.keys())
        if missing:
            raise SaveError(
                f"the save uses {', '.join(map(quoted, missing[:_MOST_LISTED]))}, which names does not have"
            )
        self.objects = [object.__new__(self.named_class(name)) for name, *_ in document["objects"]]
        for name, arguments, keywords in document["motions"]:
            make = eases.from_parts if name == "Ease" else MAKERS[name]
            self.motions.append(make(*map(self, arguments), **{key: self(value) for key, value in keywords.items()}))
            if name in ("Faster", "Mapped"):  # which plan the whole motion as they are made
                self.count_steps(self.motions[-1])
        pairs = list(zip(self.objects, document["objects"], strict=True))[::-1]  # parts before what holds them
        pairs.sort(key=lambda pair: pair[0].__class__.__hash__ in (None, object.__hash__))  # keys before their dicts
        for value, (name, saved, *others) in pairs:
            fields = _fields(type(value))
            for key, part in others[0].items() if others else ():
                require(not key.endswith("__"), "it names an attribute that is Python's own")
                if key in slot_names(type(value)):
                    object.__setattr__(value, key, self(part))
                else:
                    vars(value)[key] = self(part)
            if unknown := saved.keys() - fields.keys():
                raise SaveError(f"the save has a field {quoted(min(unknown))}, which the class {name!r} no longer has")
            for key, field in fields.items():
                if key in saved:
                    object.__setattr__(value, key, self(saved[key]))
                elif field.default is not dataclasses.MISSING:
                    object.__setattr__(value, key, field.default)
                elif field.default_factory is not dataclasses.MISSING:
                    object.__setattr__(value, key, field.default_factory())
                elif field.init:
                    raise SaveError(f"the class {name!r} has gained a field {key!r}, which needs a default")
