import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from perf.speed.breakdown import print_breakdown
from perf.speed.figures import Figures
from perf.speed.ours import HeyAira
from perf.speed.sections import PLAIN_WAY, SECTIONS, Sections
from perf.speed.targets import print_report
from perf.speed.work import Agent, sample_repository
from perf.table import load_average, print_machine

WAYS = (PLAIN_WAY, "REST, branch", "MCP, commit", "MCP, branch", "heyaira run")
COUNT = click.IntRange(1)


@click.command(context_settings={"show_default": True})
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--runs", type=COUNT, default=5, help="For each median. With --breakdown, four times as many.")
@click.option("--burst", type=COUNT, default=200, help="Tasks in the burst.")
@click.option(
    "--files", type=click.IntRange(3), help="Of the large repository (20,000), or the breakdown's (50)."
)
@click.option("--idle-seconds", type=COUNT, default=30)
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
    breakdown: str | None,
) -> None:
    """Time the same work, by a synthetic agent, in all sections or in those named."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    facts = {"Load average at the start": load_average()}
    with ExitStack() as cleanup:
        folder = Path(tempfile.mkdtemp(prefix="heyaira-speed-")).resolve()
        cleanup.callback(subprocess.run, ["rm", "-rf", folder], check=False)
        figures = Figures(Agent(folder), runs, idle_seconds)
        heyaira = HeyAira(folder, figures.agent)
        cleanup.callback(heyaira.stack.down)
        if breakdown:
            task = heyaira.ways(sample_repository(folder / "sample", files or 50))[breakdown]
            print_breakdown(heyaira, figures.agent, breakdown, task, 4 * runs)
        else:
            ours = Sections(folder, heyaira, figures, burst, files or 20_000)
            for section in (name for name in SECTIONS if name in (sections or SECTIONS)):
                click.echo(f"HeyAira: {section}", err=True)
                getattr(ours, section)()
            print_report(figures)
        print_machine(figures.remarks | facts)


main()
