"""Reading a run's program and the memory that it keeps for it."""

from typing import Any

from shoal.kernels.jit.compiler import entry, inline
from shoal.kernels.jit.intrinsics import bits_of, count_bits, from_bits
from shoal.kernels.jit.structs import Array, address, at, doubles, f64, i64, longs
from shoal.kernels.storage.records import Fiber, Run
from shoal.kernels.storage.runs import run_of
from shoal.kernels.timeline.bytecode import Instruction, Passes, Program, Recall, Totals, TrackOp, YoyoRecall
from shoal.kernels.world import Cursor

_NAN_BITS, _PAYLOAD = 0x7FF8 << 48, (1 << 51) - 1


@entry
def operand_for(numbers: Array[f64], count: int) -> float:
    """The operand that stands for an array of members' numbers; 0 if one of the first so many is NaN."""
    sound = 0
    for i in range(count):
        sound += numbers[i] == numbers[i]
    return from_bits(_NAN_BITS | address(numbers)) if sound == count else 0.0


@inline
def value_for(instruction: Any, operand: float, member: int) -> float:
    """One member's value of an instruction's operand."""
    return operand if operand == operand else doubles(bits_of(operand) & _PAYLOAD, 0)[member * instruction.stride]


@inline
def program_of(c: Cursor, run: Run) -> Program:
    return at(Program, c.store.batches[run.batch].program, 0)


@inline
def instruction_of(c: Cursor, fiber: Fiber) -> Instruction:
    """The instruction that a fiber is at."""
    return at(Instruction, program_of(c, run_of(fiber)), fiber.pc)


@inline
def track_op_of(c: Cursor, fiber: Fiber) -> TrackOp:
    """The instruction of a fiber's running track."""
    return at(TrackOp, instruction_of(c, fiber), 0)


@inline
def passes_of(c: Cursor, run: Run, instruction: Any) -> Passes:
    return at(Passes, run, program_of(c, run).memory + instruction.memory)


@inline
def recall_of(c: Cursor, run: Run, op: TrackOp) -> YoyoRecall:
    """A To-motion's memory. It has only the fields of a `Recall` unless the track is IN_YOYO."""
    return at(YoyoRecall, run, program_of(c, run).memory + op.memory)


@inline
def orientation_of(c: Cursor, run: Run, op: TrackOp) -> Recall:
    """Where the entity pointed, for an oriented track; else null."""
    return at(Recall, run, program_of(c, run).memory + op.orientation - 1) if op.orientation else at(Recall, 0, 0)


@inline
def gain_of(c: Cursor, run: Run, gain: int) -> Array[f64]:
    """One of a run's gains, by axis. Number 0 is the product of its own ScaleBys."""
    return doubles(run, program_of(c, run).factors + 16 * gain)


@inline
def silenced_of(c: Cursor, run: Run) -> Array[i64]:
    """By axis, the channels on which a run that has To-motions has been silenced."""
    return longs(run, program_of(c, run).silenced)


@inline
def totals_of(c: Cursor, run: Run, channel: int) -> Totals:
    """What a run has added to a channel; null if it keeps no count of that."""
    program = program_of(c, run)
    if not program.channels >> channel & 1:
        return at(Totals, 0, 0)
    place = count_bits(program.channels & ((1 << channel) - 1)) if channel else 0
    return at(Totals, run, program.totals + place * (32 if program.silenced else 16))
