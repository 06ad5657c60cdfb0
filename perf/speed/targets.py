"""The targets, each as a ratio to something measured in the same run, and the report."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import median

from perf.speed.figures import Figures, Measure
from perf.speed.rivals import RIVALS, paperclip
from perf.speed.sections import FLOOR, OURS, PYTHON
from perf.table import print_table, verdict


@dataclass(frozen=True)
class Target:
    measure: Measure
    bound: float
    against: Iterable[str] = ()
    """The bound is on the ratio to the best of these; with none, on the figure itself."""
    at_least: bool = False


TARGETS = (
    Target(Measure.START, 1 / 10, RIVALS),
    Target(Measure.DONE, 1 / 10, RIVALS),
    Target(Measure.DONE, 4, (FLOOR,)),
    Target(Measure.LARGE_DONE, 1, (FLOOR,)),
    Target(Measure.RATE, 12, RIVALS, at_least=True),
    Target(Measure.FINISHED, 100, at_least=True),
    Target(Measure.COLD, 1 / 3, RIVALS),
    Target(Measure.COMMAND, 10, (PYTHON,)),
    Target(Measure.IDLE_CPU, 0.5),
    # The one rival that, like HeyAira, runs a database server.
    Target(Measure.IDLE_MEMORY, 1 / 2, (paperclip.NAME,)),
)


def print_report(figures: Figures) -> None:
    measured = [
        (measure.value, who, median(values), min(values), max(values), len(values))
        for measure, samples in figures.samples.items()
        for who, values in samples.items()
    ]
    print_table("Figures", ("Measure", "Of", "Median", "Least", "Most", "Runs"), measured)
    judged = [row for target in TARGETS for row in judge(target, figures.samples[target.measure])]
    print_table("Targets", ("Measure", "Of", "Median", "Against", "Ratio", "Target", "Verdict"), judged)


def judge(target: Target, samples: dict[str, list[float]]) -> Iterator[tuple[object, ...]]:
    medians = {who: median(values) for who, values in samples.items()}
    others = [who for who in target.against if medians.get(who)]
    best = (max if target.at_least else min)(others, key=medians.__getitem__, default=None)
    wanted = (
        f"{'ratio ' if target.against else ''}at {'least' if target.at_least else 'most'} {target.bound:.3g}"
    )
    for who, ours in medians.items():
        if not who.startswith(OURS):
            continue
        ratio = ours / medians[best] if best else None
        value = ratio if target.against else ours
        if value is None:
            outcome = "no rival in this run"
        else:
            outcome = verdict(value >= target.bound if target.at_least else value <= target.bound)
        yield target.measure.value, who, ours, best, ratio, wanted, outcome
