"""`Program`: a plan as the kernels take it."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shoal.kernels.layout import TARGETS
from shoal.motions.compile.assembler import END, OPENING, Assembler, is_counted, pack, spell
from shoal.motions.compile.plans import Plan, Stroke

CALLS_PYTHON = 1 << TARGETS
"""Among a program's `targets` if it has `python_paths`. No world has that target, so one test finds both needs."""

_openings: dict[object, tuple[bytes, int, int]] = {}
"""For each form of lone stroke that has been met: the code before its operands, its targets and its size."""
_NO_SOURCES: Mapping[int, Any] = {}


class Program:
    """A plan's code, and all that the code points at. The kernels must be loaded first.

    `columns` gives the target of each column that the plan names.
    """

    __slots__ = ("_kept", "address", "calls", "code", "size", "sources", "targets")

    def __init__(self, plan: Plan, columns: Mapping[str, int]) -> None:
        form = opening = None
        self._kept: list[object] = []
        self.calls: Sequence[Callable[[Any], object]] = ()
        self.sources: Mapping[int, Any] = _NO_SOURCES
        """The motion behind each leaf that can fail, by its place in the code."""
        if type(plan) is Stroke and type(plan.target) is int and not (plan.entry or plan.source or plan.paired):
            extras, stages, operands = spell(plan)
            form = plan.curve, plan.target, plan.flags, extras, stages, is_counted(plan)
            opening = _openings.get(form)
        if opening:
            start, self.targets, self.size = opening
            self.code = array("B", start + pack(operands, self._kept) + END)
        else:
            assembler = Assembler(plan, columns, self._kept)
            self.code, self.targets = array("B", assembler.code), assembler.targets
            self.calls, self.sources = assembler.calls, assembler.sources
            if self.sources and self.python_paths():
                self.targets |= CALLS_PYTHON
            self.size = assembler.size
            """Bytes in the record of one run."""
            if form:
                _openings[form] = bytes(self.code[:OPENING]), self.targets, self.size
        self.address = self.code.buffer_info()[0]

    def python_paths(self) -> list[object]:
        """Its paths whose functions the kernels call in Python."""
        return [path for path in self.sources.values() if getattr(path, "_calls_python", False)]
