"""A task or a plan before it is sent."""

import re
from dataclasses import dataclass, replace
from typing import Self

from heyaira.cli.output import Json
from heyaira.cli.repository import Repository
from workflow.protocol.errors import BadInput


@dataclass(frozen=True)
class Draft:
    request: Json

    @property
    def is_plan(self) -> bool:
        return "tasks" in self.request

    @property
    def dispatch(self) -> Json:
        return self.request.get("dispatch") or {}

    @property
    def tasks(self) -> list[Json]:
        """Each with the dispatch that the server will use for it."""
        given = self.request["tasks"] if self.is_plan else [self.request]
        return [
            {"workdir": "."} | task | {"dispatch": self.dispatch | task.get("dispatch", {})} for task in given
        ]

    @property
    def parents(self) -> list[int]:
        return sorted({parent for task in self.tasks for parent in task["dispatch"].get("after", ())})

    @property
    def lacks_worker(self) -> bool:
        return not all(task["dispatch"].get("worker") for task in self.tasks)

    @property
    def commands_with_paths(self) -> list[str]:
        """Those that may run a program by its absolute path."""
        commands = {str(each.get("command")) for task in self.tasks for each in task["criteria"]}
        return sorted(filter(re.compile(r"""(^|[\s'";&|(])(/|~|\$\{?HOME)""").search, commands))

    @property
    def lacks_verifier(self) -> bool:
        return any(reviews_of(task) and "verifier" not in task["dispatch"] for task in self.tasks)

    @property
    def checks(self) -> dict[str, list[str]]:
        """The commands worth using again, by their folder."""
        task = self.tasks[0]
        commands = [
            each["command"] for each in task["criteria"] if each.get("command") and not each.get("held_out")
        ]
        return {task["workdir"]: commands} if commands and not self.is_plan else {}

    def dispatched(self, fields: Json) -> Self:
        return replace(self, request=self.request | {"dispatch": self.dispatch | fields})

    def check_without_sandbox(self) -> None:
        if any(each.get("held_out") for task in self.tasks for each in task["criteria"]):
            raise BadInput("Held-out files cannot be kept from an agent that runs with --no-sandbox.")

    def check_folders(self, repository: Repository) -> None:
        # A later task's folder may be one that an earlier task makes.
        first = (task for task in self.tasks if not (task.get("after") or task["dispatch"].get("after")))
        for base, folder in {(task["dispatch"]["base"], task["workdir"]) for task in first}:
            if base and folder != "." and not repository.find(f"{base}:{folder}"):
                raise BadInput(f"The folder {folder} is not committed. Commit it, or run this from the root.")


def reviews_of(task: Json) -> list[Json]:
    return [criterion for criterion in task["criteria"] if not criterion.get("command")]
