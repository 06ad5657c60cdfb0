import shutil
import signal
import sys
import tempfile
from collections import Counter
from pathlib import Path

import click

from perf.faults.guards import GUARDS
from perf.faults.run import FAULTS, FaultRun, breakable_stack, stories_for


@click.command()
@click.option("--tasks", type=click.IntRange(1), default=1000, show_default=True)
@click.option(
    "--seed", default=1, show_default=True, help="Fixes the tasks and the faults' order, not their timing."
)
@click.option("--tasks-per-fault", type=click.IntRange(1), default=10, show_default=True)
@click.option(
    "--without", type=click.Choice([*GUARDS]), multiple=True, help="Take a guard out of the Bridge."
)
def main(tasks: int, seed: int, tasks_per_fault: int, without: tuple[str, ...]) -> None:
    """Run tasks with synthetic agents under faults, then check the outcome. Exits 1 on any finding.

    On SIGTERM it starts no more tasks, and checks those so far.
    """
    folder = Path(tempfile.mkdtemp(prefix="heyaira-faults-"))
    click.echo(f"Working in {folder}, which is kept if anything is found.", err=True)
    stack = breakable_stack(folder)
    try:
        run = FaultRun(stack.up(), seed, without)
        signal.signal(signal.SIGTERM, lambda *_: setattr(run, "enough", True))
        figures = run.run(stories_for(tasks, seed), FAULTS, tasks_per_fault)
    finally:
        stack.down()
    click.echo(f"{figures.tasks} tasks in {figures.seconds:.0f} s: {_listed(figures.endings)}")
    click.echo(f"Agent runs: {figures.agent_runs}. Retries by the operator: {figures.retries}.")
    click.echo(f"Faults: {_listed(figures.faults)}")
    click.echo(f"Node calls: {figures.mishaps.total()}, of them {_listed(figures.mishaps)}")
    for measure, found in figures.findings.items():
        click.echo(f"{len(found):6} {measure}" + "".join(f"\n         {line}" for line in found[:10]))
    if any(figures.findings.values()):
        sys.exit(1)
    shutil.rmtree(folder)


def _listed(counts: Counter) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common() if name)


main()
