"""Paperclip, with a worktree for each issue and a review stage that runs the check.

Polling its API would slow it down. So the reviewer notes each issue that it has closed, the time is taken
from that note, and the API is asked afterwards. Its Postgres is HeyAira's build, with HeyAira's settings.
"""

import json
import os
import secrets
import shutil
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from heyaira.stack.ports import LOOPBACK, free_port
from heyaira.stack.postgres import Postgres
from perf.speed.figures import Figures, Task
from perf.speed.rivals.isolation import isolated
from perf.speed.rivals.watching import STALL_SECONDS, Api, finishing_times, wait_for
from perf.speed.usage import cpu_seconds
from perf.speed.work import CHECK, GOAL, PATH, Agent, NotDoneError, StalledError, sample_repository

NAME = "Paperclip"
_PACKAGE = "paperclip/node_modules/paperclipai"
PROGRAM = f"{_PACKAGE}/dist/index.js"
_ISOLATION = {
    "enabled": True,
    "defaultMode": "isolated_workspace",
    "workspaceStrategy": {"type": "git_worktree"},
}


class Paperclip:
    def __init__(self, installed: Path, folder: Path, agent: Agent) -> None:
        self._installed, self._folder, self._agent = installed, folder / "paperclip", agent
        self._repository = sample_repository(self._folder / "repository", 50).path
        self._stub = shutil.copy(Path(__file__).with_name("paperclip_agent.sh"), self._folder)
        self._closed = self._folder / "closed"
        self._closed.touch()
        self._port = free_port()
        self._postgres = Postgres(
            folder / "paperclip-postgres", free_port(but=self._port), secrets.token_hex()
        )
        self._api = Api(f"http://{LOOPBACK}:{self._port}/api")

    @contextmanager
    def running(self) -> Iterator[dict[str, int]]:
        env = {
            "PATH": f"{PATH}:{self._installed / 'node/bin'}",
            "DATABASE_URL": self._postgres.url,
            "HOST": LOOPBACK,
            "PORT": str(self._port),
            "PAPERCLIP_TELEMETRY_DISABLED": "1",
            "PAPERCLIP_ANNOUNCEMENTS_ENABLED": "false",
            "PAPERCLIP_UPDATE_CHECK": "0",
            "PAPERCLIP_NO_BROWSER": "true",
            "PAPERCLIP_MIGRATION_AUTO_APPLY": "true",
        }
        program = [self._installed / "node/bin/node", self._installed / PROGRAM]
        with (
            _database(self._postgres) as postgres,
            isolated([*program, "onboard", "--yes"], self._folder, self._folder, env) as server,
        ):
            wait_for(self._api.is_up, "its server")
            self._furnish()
            yield {"server": server, "postgres": postgres}
            self._confirm()

    def task(self) -> None:
        issue = self._dispatch()
        try:
            wait_for(lambda: issue in self._closed_issues(), "the review", STALL_SECONDS)
        except NotDoneError as error:
            raise StalledError(error) from None

    def burst(self, tasks: int) -> list[float]:
        issues = {self._dispatch() for _ in range(tasks)}
        return finishing_times(tasks, lambda: len(issues & self._closed_issues()))

    def _furnish(self) -> None:
        self._api("PATCH", "instance/settings/experimental", enableIsolatedWorkspaces=True)
        self._company = f"companies/{self._api('POST', 'companies', name='Speed')['id']}"
        workspace = {"name": "Sample", "cwd": str(self._repository), "isPrimary": True}
        project = {"name": "Sample", "workspace": workspace, "executionWorkspacePolicy": _ISOLATION}
        work = f"{self._agent.program} && git add calc.py note-* && git commit --quiet --message=Work"
        worker = self._hire("Worker", self._agent.mark, work, os.devnull)
        reviewer = self._hire("Reviewer", os.devnull, CHECK, str(self._closed))
        review = {"type": "review", "participants": [{"type": "agent", "agentId": reviewer}]}
        self._issue = {
            "description": GOAL,
            "status": "todo",
            "projectId": self._api("POST", f"{self._company}/projects", **project)["id"],
            "assigneeAgentId": worker,
            "executionPolicy": {"stages": [review]},
        }

    def _hire(self, name: str, *arguments: str) -> str:
        adapter = {"adapterType": "process", "adapterConfig": {"command": self._stub, "args": arguments}}
        return self._api("POST", f"{self._company}/agents", name=name, **adapter)["id"]

    def _dispatch(self) -> str:
        return self._api("POST", f"{self._company}/issues", title=f"Mend {uuid4().hex}", **self._issue)["id"]

    def _closed_issues(self) -> set[str]:
        return set(self._closed.read_text().split())

    def _confirm(self) -> None:
        for issue in self._closed_issues():
            if (status := self._api("GET", f"issues/{issue}")["status"]) != "done":
                raise NotDoneError(f"an issue that was counted as done is {status}")


@contextmanager
def _database(postgres: Postgres) -> Iterator[int]:
    postgres.create()
    with (
        postgres.data.with_suffix(".log").open("wb") as log,
        postgres.command().start(log.fileno()) as process,
    ):
        try:
            wait_for(lambda: postgres.is_ready(process.pid), "Postgres")
            yield process.pid
        finally:
            process.send_signal(signal.SIGINT)


def _until_quiet(processes: dict[str, int]) -> None:
    """It goes on working after a task is closed, which must not fall into the next contender's time."""
    used = -1.0
    while (now := cpu_seconds(processes).total()) - used > 0.02:
        used = now
        time.sleep(0.3)


def measure(
    installed: Path,
    folder: Path,
    figures: Figures,
    sections: set[str],
    burst: int,
    beside: Mapping[str, Task] = {},
) -> None:
    """It takes turns with those `beside` it."""
    if not sections & {"latency", "idle", "burst"}:
        return
    figures.remarks[NAME] = json.loads((installed / _PACKAGE / "package.json").read_text())["version"]
    paperclip = Paperclip(installed, folder, figures.agent)
    with paperclip.running() as processes:
        if "latency" in sections:
            figures.warm_latency(
                {NAME: paperclip.task, **beside}, after={NAME: partial(_until_quiet, processes)}
            )
        if "idle" in sections:
            with suppress(StalledError):
                paperclip.task()  # Like the others, it idles after work.
            figures.idle(NAME, processes)
        if "burst" in sections:
            figures.burst(NAME, burst, paperclip.burst)
