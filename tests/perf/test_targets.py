import pytest

from perf.speed.figures import Measure
from perf.speed.targets import Target, judge

RIVALS = ("Paperclip", "Bernstein")
A_TENTH = Target(Measure.DONE, 1 / 10, RIVALS)
TWELVE_TIMES = Target(Measure.RATE, 12, RIVALS, at_least=True)


@pytest.mark.parametrize(
    ("target", "samples", "against", "verdict"),
    [
        (A_TENTH, {"HeyAira": [0.2, 0.2, 9], "Paperclip": [3], "Bernstein": [5]}, "Paperclip", "met"),
        (A_TENTH, {"HeyAira": [0.4], "Paperclip": [3], "Bernstein": [5]}, "Paperclip", "NOT MET"),
        (TWELVE_TIMES, {"HeyAira": [5], "Paperclip": [0.4], "Bernstein": [0.5]}, "Bernstein", "NOT MET"),
        (TWELVE_TIMES, {"HeyAira": [6], "Paperclip": [0.4], "Bernstein": [0]}, "Paperclip", "met"),
        (A_TENTH, {"HeyAira": [0.01], "The floor": [1]}, None, "no rival in this run"),
        (Target(Measure.IDLE_CPU, 0.5), {"HeyAira": [0.6], "Paperclip": [9]}, None, "NOT MET"),
    ],
)
def test_a_median_is_judged_against_the_best_rival_of_the_same_run(target, samples, against, verdict):
    [row] = judge(target, samples)
    assert (row[3], row[-1]) == (against, verdict)
