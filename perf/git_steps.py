"""The Bridge's Git steps of one task, beside the floor, on small and large repositories.

    ./dev python -m perf.git_steps [CASE...]

No server, sandbox or check takes part. The floor is two `git clone --shared`, `git add` and `git commit`.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from bridge.repository import Repository, diff_events, freeze
from bridge.repository.program import IDENTITY, NO_CONFIGURATION, Git

RUNS = 5
PAUSE_SECONDS = 3
"""Between tasks, for work in the background."""


@dataclass(frozen=True)
class Case:
    files: int = 50
    commits: int = 1
    kept_refs: int = 0
    changed: int = 1


CASES = {
    "50-files": Case(),
    "20000-files": Case(files=20_000),
    "100000-commits": Case(commits=100_000),
    "5000-kept-refs": Case(kept_refs=5_000),
    "5000-file-diff": Case(changed=5_000),
}


def make_repository(git: Git, case: Case) -> None:
    def file(number: int, text: str) -> str:
        return f"M 100644 inline d{number // 100}/f{number}\ndata {len(text)}\n{text}\n"

    commit = "commit refs/heads/main\ncommitter A <a@example.com> {} +0000\ndata 0\n"
    script = [commit.format(1), *(file(n, f"line {n}\n" * 20) for n in range(case.files))]
    script += [commit.format(n) + file(n % case.files, f"{n}\n") for n in range(2, case.commits + 1)]
    git.run("init", "--quiet", "--initial-branch=main")
    git.run("fast-import", "--quiet", stdin="".join(script).encode())
    refs = "".join(f"create refs/heyaira/{n}/work/{uuid4()} main\n" for n in range(case.kept_refs))
    git.configured({"core.fsync": "none"}).run("update-ref", "--stdin", stdin=refs.encode())


def agent(checkout: Path, case: Case) -> None:
    for number in range(case.changed):
        (checkout / f"d0/new-{number}").write_text(uuid4().hex)


def heyaira(repository: Repository, case: Case, task: int) -> None:
    base, attempt = repository.source.resolve(None), uuid4()
    repository.kept.pin(base)
    work = repository.checkouts.make("work", base, base)
    agent(work.path, case)
    commit = freeze(work, task, attempt, "Work").work.commit
    diff_events(repository.objects, base, commit, lambda _: False)
    work.discard()
    repository.branches.move(task, f"heyaira/{task}", commit)
    judged = repository.checkouts.make("verify", commit, base)
    judged.restore()
    repository.kept.evidence(task, uuid4(), {"verdict.json": uuid4().bytes, "check.log": b""})
    judged.discard()


def floor(git: Git, case: Case, folder: Path) -> None:
    git.run("clone", "--quiet", "--shared", ".", folder / "work")
    agent(folder / "work", case)
    inside = Git(folder / "work", git.environment, {"core.fsync": "none"})
    inside.run("add", "--all")
    inside.run("commit", "--quiet", "--message=Work")
    inside.run("clone", "--quiet", "--shared", ".", folder / "verify")


def seconds(step: Callable[..., None], *arguments: object) -> float:
    began = time.perf_counter()
    step(*arguments)
    return time.perf_counter() - began


def measure(case: Case, folder: Path) -> str:
    (folder / "user").mkdir()
    git = Git(folder / "user").using(**NO_CONFIGURATION, **IDENTITY)
    make_repository(git, case)
    repository = Repository(folder / "user", folder / "state")
    first = seconds(heyaira, repository, case, 0)
    ours, floors = [], []
    for task in range(1, RUNS + 1):
        time.sleep(PAUSE_SECONDS)
        floors.append(seconds(floor, git, case, folder / f"floor-{task}"))
        ours.append(seconds(heyaira, repository, case, task))
    warm, bare = statistics.median(ours), statistics.median(floors)
    time.sleep(PAUSE_SECONDS)
    return f"{first:8.3f} {warm:8.3f} {bare:8.3f} {warm / bare:6.2f}"


if __name__ == "__main__":
    print(f"{'seconds':16} {'first':>8} {'warm':>8} {'floor':>8} {'ratio':>6}")
    for name in sys.argv[1:] or CASES:
        scratch = Path(tempfile.mkdtemp()).resolve()
        try:
            print(f"{name:16} {measure(CASES[name], scratch)}", flush=True)
        finally:
            subprocess.run(["rm", "-rf", scratch], check=False)
