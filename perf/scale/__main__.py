import signal
import sys
import time
import traceback

import click

from perf.scale import fleet, flood, reads, repositories, streams, wide
from perf.table import load_average, print_machine

SECTIONS = ("reads", "streams", "fleet", "flood", "wide", "repositories")
FAILED = "FAILED: its figures are incomplete"


@click.command(context_settings={"show_default": True})
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--tasks", type=click.IntRange(500), default=100_000, help="In the large database.")
@click.option("--streams", "open_streams", type=click.IntRange(1, 250), default=200, help="Open at once.")
@click.option("--case", "cases", multiple=True, type=click.Choice(streams.CASES), help="Of the streams.")
@click.option("--nodes", type=click.IntRange(1), default=200, help="In the fleet.")
@click.option("--megabytes", type=click.IntRange(300), default=1000, help="That the flooding agent prints.")
def main(sections, tasks, open_streams, cases, nodes, megabytes):
    """Measure all sections, or those named. Each has stacks of its own; every agent is synthetic."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    measures = {
        "reads": lambda: reads.measure(tasks),
        "streams": lambda: streams.measure(open_streams, cases),
        "fleet": lambda: fleet.measure(nodes),
        "flood": lambda: flood.measure(megabytes),
        "wide": wide.measure,
        "repositories": repositories.measure,
    }
    facts = {"Load average at the start": load_average()}
    for name in sections or SECTIONS:
        began = time.monotonic()
        try:
            measures[name]()
        except Exception:
            traceback.print_exc()
            facts[name] = FAILED
        else:
            facts[name] = f"{time.monotonic() - began:.0f} s, then load average {load_average()}"
    print_machine(facts)
    sys.exit(FAILED in facts.values())


main()
