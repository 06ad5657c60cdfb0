"""A whole task on repositories that are large in one way each, beside the floor."""

import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from perf.speed.floor import Floor
from perf.speed.ours import HeyAira
from perf.speed.work import Agent, sample_repository
from perf.table import print_table

RUNS, PAUSE_SECONDS = 3, 2
_MANY_FILES = "mkdir new; for n in {1..5000}; do echo $RANDOM$EPOCHREALTIME >new/$n.txt; done"


def _git(repository, script, *arguments):
    command = ["git", "-c", "core.fsync=none", *arguments]
    subprocess.run(command, cwd=repository.path, input="".join(script).encode(), check=True)


def _long_history(repository):
    def commit(number):
        parent = "from refs/heads/main^0\n" * (number == 0)
        change = f"M 100644 inline notes/{number % 50}\ndata <<END\n{number}\nEND\n"
        return f"commit refs/heads/main\ncommitter A <a@example.com> {number} +0000\ndata 0\n{parent}{change}"

    _git(repository, map(commit, range(100_000)), "fast-import", "--quiet")
    repository.git("reset", "--quiet", "--hard")


def _many_refs(repository):
    """As many as that number of tasks leave, and none of them packed."""
    kinds = ("heyaira/{}/work/x", "heyaira/{}/evidence/x", "heyaira/{}/receipt/x", "heads/heyaira/{}-x")
    refs = (f"create refs/{kind.format(10**6 + task)} main\n" for task in range(5000) for kind in kinds)
    _git(repository, refs, "update-ref", "--stdin")


CASES = {
    "50 files": (lambda _: None, ""),
    "100,000 commits": (_long_history, ""),
    "The refs of 5,000 earlier tasks": (_many_refs, ""),
    "The agent adds 5,000 files": (lambda _: None, _MANY_FILES),
}


def measure():
    rows = []
    for name, (grow, more_work) in CASES.items():
        with tempfile.TemporaryDirectory(prefix="heyaira-scale-") as scratch:
            folder = Path(scratch).resolve()
            agent, repository = Agent(folder, more_work), sample_repository(folder / "sample", 50)
            grow(repository)
            rows.append((name, *_seconds(folder, agent, repository)))
    columns = ("Repository", "First `heyaira run`", "Then by REST", "The floor", "Ratio")
    print_table(f"Dispatch to done, in s: medians of {RUNS}", columns, rows)


def _seconds(folder, agent, repository):
    floor, ours, bare = Floor(folder, agent, repository), [], []
    with HeyAira(folder, agent) as heyaira:
        heyaira.stack.up()
        first = agent.timed(lambda: heyaira.run(repository)).done
        request = heyaira.request(repository, "main")
        for _ in range(RUNS):
            time.sleep(PAUSE_SECONDS)
            ours.append(agent.timed(lambda: heyaira.by_rest(request)).done)
            time.sleep(PAUSE_SECONDS)
            bare.append(agent.timed(floor.task).done)
    return first, median(ours), median(bare), median(ours) / median(bare)
