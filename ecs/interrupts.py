"""How Ctrl-C leaves a usable world. No other file of a world or a system handles it.

Python raises KeyboardInterrupt at the start of a function, after a call, or at the end of a loop's body. A run of plain
assignments is therefore never split, and neither is a kernel. Longer work is protected in one way: if it is cut short,
a recovery function runs, and then the exception goes on to the game. The recovery may undo the work, finish it, or note
that it needs repair. A second Ctrl-C during the recovery is let through, so that a game can always be stopped.

From Python 3.12, Ctrl-C at the end of some loops' bodies skips the `finally` or `with` around the loop. Such a loop
goes in a function of its own, and a test finds them in the bytecode. Python 3.14 can also raise between taking a lock
and entering its `with` (CPython's bug 148874). The interrupted thread can still use that world, but others would wait.

Work that is not interrupted pays for one function call.
"""

from collections.abc import Callable
from typing import TypeVar, TypeVarTuple

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


def is_interrupt(error: BaseException) -> bool:
    """Whether it is Ctrl-C or an exit, as opposed to an error in the work itself."""
    return not isinstance(error, Exception)


def protected(
    work: Callable[[*Arguments], Result], recover: Callable[[BaseException], object], *arguments: *Arguments
) -> Result:
    """Call `work(*arguments)`. If anything at all is raised, call `recover(error)` and then raise it.

    `recover` must cope with work that has not begun, and with work that is complete.
    """
    try:
        return work(*arguments)
    except BaseException as error:
        recover(error)
        raise


def to_completion(work: Callable[[*Arguments], Result], *arguments: *Arguments) -> Result:
    """`protected`, for work that can be run twice: after an interrupt it is run again, to finish what is left."""
    return protected(work, lambda error: is_interrupt(error) and work(*arguments), *arguments)
