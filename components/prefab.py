"""`Prefab`: a kind of entity, written as a Python class."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import esper

from shoal.components.action import Action
from shoal.components.transform import Transform
from shoal.ecs import embedding
from shoal.ecs.group import Group
from shoal.ecs.storage import Ids
from shoal.motions.instants import Call
from shoal.motions.motion import Motion
from shoal.motions.values import checks
from shoal.motions.values.columns import COMPOUND, split
from shoal.motions.values.spelling import quoted

T = TypeVar("T")


class Prefab:
    """Subclass this to declare a kind of entity, and make some with `MotionSystem.spawn`.

    Each instance is a component of its entity, under its own class and every base up to `Prefab`.
    Mutable class attributes are copied for each instance, unless annotated `ClassVar`.
    """

    columns: ClassVar[Mapping[str, Any]] = {}
    """Starting values, added to the bases'. A value may be a function from a count to that many values."""
    components: ClassVar[Iterable[object]] = ()
    """Models, copied for each instance. One replaces a base's model of the same type."""
    clock: ClassVar[str | None] = None
    """The clock of `motion` and free motion; also the own clock of one that starts with a velocity or acceleration."""
    tags: ClassVar[str | Iterable[str]] = ()
    """A tag or several, added to the bases'."""
    if not TYPE_CHECKING:  # no declaration lets every checker accept both a value and a method in a subclass
        motion = None
        """A motion, or a class method that makes one for the group being spawned."""
        factory = None
        """A function of no arguments that makes each instance's `native` object, such as a sprite."""

    entity: int
    """Its esper id."""
    transform: Transform
    action: Action
    native: Any = None
    """What `factory` made. It is a component too."""
    alive: bool = False
    """True from just before `on_spawn` until just before `on_remove`."""

    _components: dict[type, Any]
    _is_handle: ClassVar[bool] = True

    def __repr__(self) -> str:
        if not hasattr(self, "entity"):
            return f"<{type(self).__name__}, not spawned>"
        place = f"at ({self.transform.x:g}, {self.transform.y:g})"
        return f"<{type(self).__name__} {self.entity} {place}{'' if self.alive else ', removed'}>"

    def on_spawn(self) -> None:
        """Runs before the motion starts, for every class that defines it, base first, with no `super()`."""

    def on_clone(self) -> None:
        """Runs on a clone in place of `on_spawn`, whose work it has inherited."""

    def on_restore(self) -> None:
        """Runs on an instance that `MotionSystem.restore` or `load` has brought back, with its attributes in place."""

    def on_remove(self) -> None:
        """Runs once the entity is gone, for every class that defines it, derived first."""

    def component(self, kind: type[T]) -> T:
        """One of the components that the entity began with, also after it is gone. Raises KeyError."""
        return self._components[kind]  # type: ignore[no-any-return]

    def _as_target(self) -> tuple[int, Ids]:
        return self.transform._as_target()

    @staticmethod
    def call(method: str) -> Call:
        """A `Call` that runs the method of this name, however the entity's class overrides it.

        Instances stay in esper, so in a pickled or copied world it does nothing.
        """
        if not isinstance(method, str):
            raise TypeError(f"method must be a method's name, not {quoted(method)}")
        return Call(functools.partial(call_method, method))


def call_method(name: str, entity: int | Group) -> None:
    """Run a method of the prefab instance that an entity of the current esper world has."""
    if isinstance(entity, Group) and embedding.has_marks(entity.world) and entity.world.host is None:
        return  # a copy of a MotionSystem's world, to which instances do not go
    instance = esper.try_component(entity, Prefab) if isinstance(entity, int) else None
    if instance is None:
        remedy = "; to make it an instance, see MotionSystem.adopt" if isinstance(entity, Group) else ""
        raise TypeError(f"Prefab.call({name!r}) ran on {entity!r}, which was not spawned from a prefab{remedy}")
    getattr(instance, name)()


def hooks(kind: type, name: str) -> list[Callable[[Any], object]]:
    """Each class's own version of a hook, base first."""
    return [vars(base)[name] for base in reversed(kind.__mro__) if name in vars(base) and base is not Prefab]


def _is_class_variable(base: type, name: str) -> bool:
    return "ClassVar" in str(inspect.get_annotations(base).get(name, ""))


class Recipe:
    """What a prefab and its bases declare, merged."""

    def __init__(self, kind: type[Prefab]) -> None:
        self.kind: Any = kind
        self.aliases = [base for base in kind.__mro__ if issubclass(base, Prefab)]
        self.columns: dict[str, Any] = {}
        self.components: dict[type, object] = {}
        self.attributes: dict[str, object] = {}
        self.tags: tuple[str, ...] = ()
        shared = vars(Prefab).keys() - {"tags"}
        for base in reversed(kind.__mro__[:-1]):
            own = dict(vars(base))  # reading a class's annotations may add to its dict
            self.columns = overridden(self.columns, own.get("columns", {}))
            self.tags += checks.names(f"{base.__name__}.tags", own.get("tags", ()))
            self.components |= models(own.get("components", ()))
            shared.update(name for name in own if name.startswith("__") or _is_class_variable(base, name))
            self.attributes |= own
        shared.add("_abc_impl")
        self.attributes = {
            name: value
            for name, value in self.attributes.items()
            if name not in shared and not hasattr(value, "__get__") and not _is_constant(value)
        }

    def motion_for(self, group: object) -> Motion | None:
        """The motion that a group of new instances starts."""
        motion = self.kind.motion(group) if callable(self.kind.motion) else self.kind.motion
        if motion is not None and not isinstance(motion, Motion):
            raise TypeError(f"{self.kind.__name__}.motion must be or give a Motion, not {quoted(motion)}")
        return motion


def _is_constant(value: object) -> bool:
    if isinstance(value, tuple | frozenset):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | str | bytes | type | Motion | None)


def _coordinates(position: Any) -> dict[str, Any]:
    if callable(position):
        return {name: lambda n, name=name: split("position", position(n))[name] for name in "xy"}
    return split("position", position)


def overridden(columns: Mapping[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """Column values with later ones laid over them."""
    hidden = {part for name in later for part in COMPOUND.get(name, ())}
    if "position" in columns and not {"x", "y"}.isdisjoint(later):  # `World.spawn` takes one or the other
        columns = {**columns, **_coordinates(columns["position"])}
        hidden.add("position")
    return {name: value for name, value in columns.items() if name not in hidden} | dict(later)


def models(components: Iterable[object]) -> dict[type, object]:
    """Components to be copied for each entity, by type."""
    found = {type(component): component for component in components}
    for kind, component in found.items():
        if isinstance(component, type):
            name = component.__name__
            raise TypeError(f"components must be instances, such as {name}(...), not the class {name}")
        if kind in (Transform, Action) or isinstance(component, Motion):
            raise TypeError(
                f"components must not include {component!r}: each entity gets its own Transform and Action, "
                "so give columns and a motion"
            )
    return found
