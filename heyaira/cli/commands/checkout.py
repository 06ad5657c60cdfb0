import itertools
import shlex
from pathlib import Path

import click

from bridge.home import BridgeHome
from bridge.policy.file import load_policy
from heyaira.cli.client import Client
from heyaira.cli.options import task_argument
from heyaira.cli.output import Json, json_option, print_json, say, styled, tell
from heyaira.cli.report import kept_commit
from heyaira.cli.repository import Repository, git
from heyaira.home import Home
from workflow.protocol.errors import BadInput, Conflict


@click.command()
@task_argument
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@json_option
def checkout(task_id: int, folder: Path | None, as_json: bool) -> None:
    """Put the task's kept work on a new branch in a new worktree, to finish by hand. Prints the folder.

    FOLDER defaults to one beside the repository. Your own checkout and the task stay as they are.

    \b
      cd "$(heyaira checkout 12)"
    """
    task = Client.configured().get(f"tasks/{task_id}")
    if not (commit := kept_commit(task)):
        raise Conflict(f"Task {task_id} has no kept work{'' if task['at_rest'] else ' yet'}.")
    repository = _holder_of(commit, task)
    # Each call gets its own branch and folder, so none can overwrite what was done by hand after another.
    for suffix in (f"-{number}" if number > 1 else "" for number in itertools.count(1)):
        branch = f"task-{task_id}-by-hand{suffix}"
        beside = repository.root.with_name(f"{repository.root.name}-task-{task_id}{suffix}")
        if not repository.find(f"refs/heads/{branch}") and (folder or not beside.exists()):
            break
    folder = (folder or beside).resolve()
    if folder.exists() and any(folder.iterdir()):
        raise BadInput(f"{folder} is not empty. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    git(repository.root, "worktree", "add", "--quiet", "-b", branch, str(folder), commit)
    if as_json:
        print_json({"path": str(folder), "branch": branch, "commit": commit})
        return
    say(str(folder))
    tell(f"Commit {commit[:10]} is there, on the new branch {branch}.")
    tell(styled("Next: ", bold=True), f"cd {shlex.quote(str(folder))}")


def _holder_of(commit: str, task: Json) -> Repository:
    workspace = load_policy(BridgeHome(Home.current().path)).workspaces.get(task["workspace"])
    for repository in (workspace and workspace.path and Repository(workspace.path), Repository.here()):
        if repository and repository.find(f"{commit}^{{commit}}"):
            return repository
    raise Conflict(
        f"Commit {commit[:10]} is in workspace {task['workspace']} on node {task['node']}. "
        "Run this there, or in a clone that has fetched its refs/heyaira/*."
    )
