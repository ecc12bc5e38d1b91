import pytest

from shoal.ecs.interrupts import protected, to_completion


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
