"""Python values as JSON, and back: motions and their arguments, handles, and a game's own plain data.

Numbers, text, None and lists stand for themselves. Anything else is an object with one key, which says what it is.
Code is never saved: a function or a class goes by the name that the game gives it in `names`.
"""

import copyreg
import dataclasses
import math
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable, Mapping
from enum import Enum
from types import BuiltinFunctionType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from shoal.ecs.batches import Hold
from shoal.ecs.clock import Clock
from shoal.ecs.group import Group
from shoal.ecs.objects.proxies import Alarm, Proxy
from shoal.ecs.run import Run
from shoal.ecs.saves.container import Reader, SaveError, Writer, is_storable, number_type, require, whole
from shoal.motions.motion import Condition, Motion
from shoal.motions.reactive.targets import Ids
from shoal.motions.recipes import MAKERS, recipe_of
from shoal.motions.values import eases
from shoal.motions.values.spelling import quoted

if TYPE_CHECKING:
    from shoal.ecs.world import World

Names: TypeAlias = Mapping[str, Any]
_PLAIN = {type(None), bool, int, str}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"dict": dict, "OrderedDict": OrderedDict, "Counter": Counter}
_TYPES: dict[str, Any] = (
    {kind.__name__: kind for kind in (bool, int, float, str, list, deque)} | _COLLECTIONS | _MAPPINGS
)
"""Those that need no name, as for the factory of a defaultdict."""
_MUTABLE = {"list", "set", "deque", "defaultdict", "array", "pygame", *_MAPPINGS}
"""The keys of the values that stay one if a game's objects hold them twice."""
_PLANNING = "Faster", "Mapped"
"""The motions that may plan the whole of what they wrap as they are made."""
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
    is_native = any(type(vars(base).get("__new__")) is BuiltinFunctionType for base in kind.__mro__[:-1])
    return not (is_ours or is_native) and (kind.__new__ is object.__new__ or dataclasses.is_dataclass(kind))


def _is_record(value: Any) -> bool:
    """Whether it is a named tuple or the like, whose items are all that it has."""
    kind = type(value)
    return isinstance(value, tuple) and not (getattr(value, "__dict__", None) or hasattr(kind, "n_sequence_fields"))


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
        self._shared: list[Any] = []
        self._held: dict[int, tuple[dict[str, Any], object]] = {}  # by id: a mutable value's JSON, and the value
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
            others = {name: self.held(part) for name, part in self.attributes(value).items()}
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
        return (dataclasses.is_dataclass(kind) or id(kind) in self._names) and _is_plain_class(kind)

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
        return {"names": sorted(self._used), "motions": self.motions, "objects": self.objects, "shared": self._shared}

    def name(self, value: object) -> str | None:
        """What the game calls a function, a class or an object."""
        name = self._names.get(_identity(value))
        if name is None and id(type(value)) in self._names:
            self.refuse(f"{_described(value)}, which is more than its attributes, so names must have the object itself")
        elif name is None:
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
                if isinstance(motion, Motion) and recipe.name in _PLANNING:
                    self.writer.budget.count_steps(motion)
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
        if isinstance(value, Motion | Condition | eases.Ease):
            return {"motion": self.motion(value)}
        return self._container(value, kind, self) or self._other(value, kind)

    def held(self, value: Any) -> Any:
        """A value of the game's. A container or an array that is held twice moves to the table of shared ones."""
        kind = type(value)
        if kind in _PLAIN or kind is float:
            return self(value)
        if isinstance(value, np.generic) and is_storable(value):
            return {"scalar": [value.dtype.name, self(value.item())]}
        if id(value) in self._held:
            entry = self._held[id(value)][0]
            if "shared" not in entry:
                self._shared.append(entry.copy())
                entry.clear()
                entry["shared"] = len(self._shared) - 1
            return entry
        if kind in (list, set, deque, defaultdict, *_MAPPINGS.values()) and self.is_named(value):
            return {"name": self.name(value)}
        entry = self._container(value, kind, self.held) or self(value)
        if type(entry) is dict and not _MUTABLE.isdisjoint(entry):
            self._held[id(value)] = entry, value
        return entry

    def _container(self, value: Any, kind: type, part: Callable[[Any], Any]) -> Any:
        """A container, with its items encoded by `part`; None for anything else."""
        if kind is list or _COLLECTIONS.get(kind.__name__) is kind:
            return {kind.__name__: list(map(part, value))}
        if _MAPPINGS.get(kind.__name__) is kind:
            return {kind.__name__: [[part(key), part(item)] for key, item in value.items()]}
        if kind is deque:
            return {"deque": [list(map(part, value)), value.maxlen]}
        if kind is defaultdict:
            return {"defaultdict": [self(value.default_factory), self._container(value, dict, part)]}
        if _is_record(value) and not (isinstance(value, Enum | Ids) or self.is_named(value)):
            return {"record": [self.name(kind), list(map(part, value))]}
        return None

    def _other(self, value: Any, kind: type) -> Any:
        if kind is float:
            return {"float": repr(value)}
        if self.is_named(value):
            return {"name": self.name(value)}
        if kind is type and value in _TYPES.values():
            return {"type": value.__name__}
        if kind is Alarm:
            return {"timer": self(value.function)}
        if kind is bytes:
            return {"bytes": value.hex()}
        if kind in (np.ndarray, np.memmap) and is_storable(value):
            return {"array": self.writer.array(value)}
        if isinstance(value, Enum):
            return {"enum": [self.name(kind), self(value.value)]}
        if isinstance(value, np.str_) or (isinstance(value, np.generic) and is_storable(value)):
            return self(value.item())
        if isinstance(value, Group | Ids):
            return {"group": self._ids(value)}
        if isinstance(value, Run):
            return {"run": [self._ids(value.group), value._hold.slot, value._hold.serial]}
        if isinstance(value, Clock):
            return {"clock": value.name}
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
        self._shared: dict[int, Any] = {}
        self.own: dict[str, Callable[[Any], Any]] = {
            "float": float,
            "bytes": bytes.fromhex,
            "type": _TYPES.__getitem__,
            "scalar": lambda given: number_type(given[0])(self(given[1])),
            "array": lambda given: reader.array(given).copy(),
            "name": self.named,
            "timer": lambda function: Alarm(self(function)),
            "enum": lambda given: self.named_class(given[0], Enum)(self(given[1])),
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
            return self.own[key](content) if key in self.own else self._container(key, content, self)
        return list(map(self, given)) if type(given) is list else given

    def held(self, given: Any) -> Any:
        """A value from `Encoder.held`. Nothing else may be shared, or a small file could stand for a vast motion."""
        if type(given) is not dict:
            return self(given)
        ((key, content),) = given.items()
        if key != "shared":
            return self.own[key](content) if key in self.own else self._container(key, content, self.held)
        if whole(content, 0, math.inf) not in self._shared:
            self._shared[content] = self.held(self.reader.document["shared"][content])
        return self._shared[content]

    def _container(self, key: str, content: Any, part: Callable[[Any], Any]) -> Any:
        if key in _MAPPINGS:
            return _MAPPINGS[key]({part(name): part(item) for name, item in content})
        if key == "deque":
            return deque(map(part, content[0]), content[1])
        if key == "defaultdict":
            return defaultdict(self(content[0]), part(content[1]))
        if key == "record":
            kind, items = self.named_class(content[0], tuple), map(part, content[1])
            return kind._make(items) if hasattr(kind, "_fields") else tuple.__new__(kind, items)
        return (list if key == "list" else _COLLECTIONS[key])(map(part, content))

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
            if name in _PLANNING:
                self.reader.budget.count_steps(self.motions[-1])
        pairs = list(zip(self.objects, document["objects"], strict=True))[::-1]  # parts before what holds them
        pairs.sort(key=lambda pair: pair[0].__class__.__hash__ in (None, object.__hash__))  # keys before their dicts
        for value, (name, saved, *others) in pairs:
            fields = _fields(type(value))
            for key, part in others[0].items() if others else ():
                require(not key.endswith("__"), "it names an attribute that is Python's own")
                if key in slot_names(type(value)):
                    object.__setattr__(value, key, self.held(part))
                else:
                    vars(value)[key] = self.held(part)
            if unknown := saved.keys() - fields.keys():
                raise SaveError(f"the save has a field {quoted(min(unknown))}, which the class {name!r} no longer has")
            for key, field in fields.items():
                if key in saved:
                    object.__setattr__(value, key, self.held(saved[key]))
                elif field.default is not dataclasses.MISSING:
                    object.__setattr__(value, key, field.default)
                elif field.default_factory is not dataclasses.MISSING:
                    object.__setattr__(value, key, field.default_factory())
                elif field.init:
                    raise SaveError(f"the class {name!r} has gained a field {key!r}, which needs a default")
