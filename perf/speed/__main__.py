import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from perf.speed.breakdown import print_breakdown
from perf.speed.figures import Figures
from perf.speed.ours import HeyAira
from perf.speed.rivals import RIVALS, bernstein, paperclip
from perf.speed.rivals.isolation import leave_the_network
from perf.speed.sections import PLAIN_WAY, SECTIONS, Sections
from perf.speed.targets import print_report
from perf.speed.work import Agent, sample_repository
from perf.table import load_average, print_machine

WAYS = (PLAIN_WAY, "REST, branch", "MCP, commit", "MCP, branch", "heyaira run")
# Idle comes first, while MCP is still unused; the large repository last, as it leaves the disk busy. What is
# compared stands close together, since a machine's speed drifts.
ORDER = ("idle", "latency", paperclip.NAME, "burst", "commands", "cold", bernstein.NAME, "large")
FAILED = "FAILED: its figures are incomplete"
COUNT = click.IntRange(1)


@click.command(context_settings={"show_default": True})
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--runs", type=COUNT, default=5, help="For each median. With --breakdown, four times as many.")
@click.option("--burst", type=COUNT, default=200, help="Tasks in the burst.")
@click.option(
    "--files", type=click.IntRange(3), help="Of the large repository (20,000), or the breakdown's (50)."
)
@click.option("--idle-seconds", type=COUNT, default=30, help="Over which idle CPU is taken.")
@click.option(
    "--rivals",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="Measure the rivals too. The folder that perf/speed/rivals/install.sh has filled.",
)
@click.option("--rival-burst", type=COUNT, default=20, help="Tasks in a rival's burst.")
@click.option("--skip", type=click.Choice(list(RIVALS), case_sensitive=False), multiple=True, help="Repeats.")
@click.option(
    "--breakdown",
    type=click.Choice(WAYS),
    is_flag=False,
    flag_value=PLAIN_WAY,
    help="Instead of the sections: where the time of one task goes.",
)
def main(
    sections: tuple[str, ...],
    runs: int,
    burst: int,
    files: int | None,
    idle_seconds: int,
    rivals: Path | None,
    rival_burst: int,
    skip: tuple[str, ...],
    breakdown: str | None,
) -> None:
    """Time the same work, by a synthetic agent, in all sections or in those named."""
    if rivals:
        for name, rival in RIVALS.items():
            if name not in skip and not (rivals / rival.PROGRAM).exists():
                raise click.BadParameter(f"{rivals / rival.PROGRAM} is missing.", param_hint="--rivals")
        leave_the_network()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    facts = {"Load average at the start": load_average()}
    chosen = [name for name in SECTIONS if name in (sections or SECTIONS)]
    with _scratch() as folder:
        figures = Figures(Agent(folder), runs, idle_seconds)
        with HeyAira(folder, figures.agent) as heyaira:
            if breakdown:
                task = heyaira.ways(sample_repository(folder / "sample", files or 50))[breakdown]
                print_breakdown(heyaira, figures.agent, breakdown, task, 4 * runs)
            else:
                ours = Sections(folder, heyaira, figures, burst, files or 20_000)
                turns = {name: getattr(ours, name) for name in chosen}
                for name, rival in RIVALS.items():
                    if rivals and name not in skip:
                        arguments = rivals, folder, figures, set(chosen), rival_burst
                        turns[name] = partial(rival.measure, *arguments)
                if paperclip.NAME in turns and turns.pop("latency", None):
                    turns[paperclip.NAME] = partial(turns[paperclip.NAME], beside=ours.tasks)
                facts |= _one_at_a_time({name: turns[name] for name in ORDER if name in turns})
                print_report(figures)
        print_machine(figures.remarks | facts)
    sys.exit(FAILED in facts.values())


def _one_at_a_time(turns: dict[str, Callable[[], None]]) -> dict[str, str]:
    """One that fails keeps the figures that it has, and does not cost the others theirs."""
    facts = {}
    for name, take_turn in turns.items():
        click.echo(f"{name}...", err=True)
        began = time.monotonic()
        try:
            take_turn()
        except Exception:
            traceback.print_exc()
            facts[f"Turn, {name}"] = FAILED
        else:
            facts[f"Turn, {name}"] = f"{time.monotonic() - began:.0f} s, then load average {load_average()}"
    return facts


@contextmanager
def _scratch() -> Iterator[Path]:
    folder = Path(tempfile.mkdtemp(prefix="heyaira-speed-")).resolve()
    folder.chmod(0o711)  # Under root, the rivals run as `nobody`.
    try:
        yield folder
    finally:
        subprocess.run(["rm", "-rf", folder], check=False)


main()
