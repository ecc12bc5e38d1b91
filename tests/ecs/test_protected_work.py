import dis
import sys
from pathlib import Path
from types import CodeType

import pytest

from shoal.ecs.interrupts import protected, to_completion

ROOT = Path(__file__).parents[2]


def fail(error):
    raise error


def test_work_that_succeeds_gives_its_result_and_needs_no_recovery():
    recovered = []
    assert (protected(divmod, recovered.append, 7, 2), recovered) == ((3, 1), [])


@pytest.mark.parametrize("error", [KeyboardInterrupt(), SystemExit(), ValueError()])
def test_the_recovery_runs_before_the_exception_goes_on(error):
    recovered = []
    with pytest.raises(type(error)):
        protected(fail, recovered.append, error)
    assert recovered == [error]


@pytest.mark.parametrize(
    ("errors", "left"),
    [([KeyboardInterrupt], []), ([ValueError], ["job"]), ([KeyboardInterrupt, KeyboardInterrupt], ["job"])],
)
def test_work_is_finished_after_one_interrupt_but_not_after_an_error_or_a_second_interrupt(errors, left):
    def work(jobs):
        while jobs:
            if (job := jobs.pop(0)) != "job":
                raise job

    jobs = [*errors, "job"]
    with pytest.raises(errors[0]):
        to_completion(work, jobs)
    assert jobs == left


def unprotected_loops(code):
    """The functions with a loop at whose end this Python would miss a handler that covers the loop's start."""
    entries = dis.Bytecode(code).exception_entries
    steps = {step.offset: step for step in dis.get_instructions(code)} if entries else {}

    def handler(offset):
        """Of a `try` or `with`. The others only tidy up after a comprehension or a generator, and raise again."""
        target = next((entry.target for entry in entries if entry.start <= offset < entry.end), None)
        return target if target is None or steps[target].opname == "PUSH_EXC_INFO" else handler(target)

    for jump in (step for step in steps.values() if step.opname == "JUMP_BACKWARD"):
        raised_at = jump.offset if sys.version_info >= (3, 13) else jump.argval - 2
        if handler(jump.argval) not in (None, handler(raised_at)):
            yield code.co_qualname
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from unprotected_loops(constant)


def test_no_loop_lets_ctrl_c_past_a_lock_or_a_recovery():
    files = [file for name in ("kernels", "ecs", "components", "systems") for file in (ROOT / name).rglob("*.py")]
    found = {name for file in files for name in unprotected_loops(compile(file.read_bytes(), file, "exec"))}
    assert found <= {"_members", "EntityMap._columns"}  # these would miss only an archive's close and a ValueError
