import signal
import sys
import tempfile
import traceback
from contextlib import ExitStack
from pathlib import Path

import click

from perf.table import print_table
from tests import agent_clis
from tests.exercise import crews
from tests.exercise.run import Run
from tests.exercise.scenarios import SCENARIOS
from tests.harness.stack import Stack

# One scenario waits it out. Much less, and a loaded machine would lose leases in the others.
LEASE_SECONDS = 15


@click.command()
@click.option(
    "--real-cli",
    "clis",
    multiple=True,
    type=click.Choice([*agent_clis.NAMES, "all"]),
    help="Also run this CLI against a scripted model. Needs `npm ci` in tests/agent_clis. Repeats.",
)
@click.option(
    "--provider",
    metavar="RUNTIME[:MODEL]",
    help="Also run your own agent CLI with your own login. This spends tokens, in about 17 short sessions.",
)
def exercise(clis, provider):
    """Run the final exercise, always with synthetic agents. Exits 1 on any wrong result."""
    if not __debug__:
        raise click.UsageError("Python's -O would skip the checks.")
    if provider and provider.partition(":")[0] not in agent_clis.NAMES:
        raise click.UsageError(f"--provider starts with one of: {', '.join(agent_clis.NAMES)}.")
    if clis and not agent_clis.PROGRAMS.exists():
        raise click.UsageError("Run `npm ci` in tests/agent_clis first.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="heyaira-exercise-")))
        names = [name for name in agent_clis.NAMES if {name, "all"} & set(clis)]
        chosen = [crews.SYNTHETIC, *(crews.real_cli(name, folder / name, cleanup) for name in names)]
        chosen += [crews.real_provider(provider)] if provider else []
        stack = Stack(folder, lease_seconds=LEASE_SECONDS)
        cleanup.callback(stack.down)
        stack.up()
        runs = [(crew, play(stack, crew, f"node-{number}")) for number, crew in enumerate(chosen, 1)]
    rows = [
        [title(scenario), scenario.__doc__, *(cell(runs, kind, scenario) for kind in crews.Kind)]
        for scenario in SCENARIOS
    ]
    print_table("The final exercise", ["Scenario", "Right result", *crews.Kind], rows)
    sys.exit(0 if all(all(results.values()) for _, results in runs) else 1)


def play(stack, crew, node):
    """Whether each scenario gave its right result."""
    results = {}
    with ExitStack() as cleanup:
        run = Run(stack, crew, node, cleanup)
        for scenario in SCENARIOS:
            click.echo(f"{crew.name}: {title(scenario)}", err=True)
            try:
                with run.scenario():
                    scenario(run)
                results[scenario] = True
            except Exception:
                traceback.print_exc()
                results[scenario] = False
    return results


def title(scenario):
    return scenario.__name__.replace("_", " ").replace("reexecution", "re-execution").capitalize()


def cell(runs, kind, scenario):
    results = {crew.name: results[scenario] for crew, results in runs if crew.kind is kind}
    parts = [
        word if kind is crews.Kind.SYNTHETIC else f"{word}: {', '.join(names)}"
        for word, wanted in (("WRONG", False), ("right", True))
        if (names := [name for name, right in results.items() if right is wanted])
    ]
    return "; ".join(parts) or "not run"


exercise()
