"""The fault run's short form. Synthetic agents."""

from perf.faults import checker
from perf.faults.guards import GUARDS
from perf.faults.run import FAULTS, FaultRun, stories_for


def test_every_kind_of_fault_leaves_nothing_for_the_checker(fragile):
    figures = FaultRun(fragile, seed=1).run(stories_for(2 * len(FAULTS), seed=1), FAULTS, tasks_per_fault=2)
    assert figures.findings == {measure: [] for measure in checker.MEASURES}
    assert figures.faults.total() == len(FAULTS)
    assert figures.endings["done"] >= len(FAULTS)


def test_the_checker_catches_guards_that_were_taken_out(fragile):
    stories = stories_for(3, seed=2, scripts=["wrong", "litter", "litter"])
    figures = FaultRun(fragile, seed=2, without=list(GUARDS)).run(
        stories, ["bridge under an agent"], tasks_per_fault=4
    )
    found = {measure for measure, findings in figures.findings.items() if findings}
    assert found >= {checker.TWICE, checker.FALSE_DONE, checker.ORPHANS, checker.WORK_LOST}
