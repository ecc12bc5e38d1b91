"""`Program`: a plan as the kernels take it."""

from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from shoal.kernels.timeline.bytecode import START
from shoal.motions.compile.assembler import TRACK_HEAD, Assembler, Columns, is_counted
from shoal.motions.compile.operands import pack, spell
from shoal.motions.compile.plans import Plan, Track, in_laps

_templates: dict[object, tuple[bytes, bytes, int, int]] = {}
"""For each form of lone track that has been met: the code before and after its operands, its channels and its run size.
A game that makes a motion for each bullet would otherwise spend most of its time in the assembler."""


class Program:
    """A plan's code, and all that the code points at. The kernels must be loaded first."""

    calls: Sequence[Callable[[Any], object]] = ()
    sources: Mapping[int, Any] = {}
    """The motion behind each track that can fail, by its place in the code."""
    python_paths: Sequence[object] = ()
    """Those of them whose functions the kernels call in Python."""
    children: Sequence[Any] = ()
    """The motions of its Fires."""
    fires = False
    traits = 0
    """Of the pools that its tracks go in."""

    def __init__(self, plan: Plan, columns: Columns) -> None:
        self._kept: list[object] = []
        form, plan = None, in_laps(plan) if type(plan) is Track else plan
        if (
            type(plan) is Track
            and type(plan.channel) is int
            and not (plan.entry or plan.source or plan.paired or plan.behaviour)
        ):
            extras, warps, operands = spell(plan)
            form = plan.curve, plan.channel, plan.flags, plan.outcome, extras, warps, is_counted(plan)
        if template := _templates.get(form):
            before, after, self.channels, self.run_size = template
            self.code = array("B", before + pack(operands, self._kept)[0] + after)
        else:
            assembler = Assembler(plan, columns, self._kept)
            self.code, self.channels, self.run_size = (
                array("B", assembler.code),
                assembler.head.channels | assembler.also_writes,
                assembler.head.run_size,
            )
            self.calls, self.sources, self.traits = assembler.calls, assembler.sources, assembler.traits
            self.children, self.fires = assembler.children, assembler.fires
            self.python_paths = [path for path in self.sources.values() if getattr(path, "_calls_python", False)]
            if form:
                first = START + TRACK_HEAD
                before, after = bytes(self.code[:first]), bytes(self.code[first + 8 * len(operands) :])
                _templates[form] = before, after, self.channels, self.run_size
        self.address = self.code.buffer_info()[0]
