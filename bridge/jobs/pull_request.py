"""Delivering the receipt's commit as a pull request, through the user's own `gh`."""

import os
import shutil

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.jobs.outside import run_outside
from bridge.policy.grant import Grant
from bridge.repository import Repository
from bridge.repository.remotes import push_result
from bridge.supervision.stop import Stop
from workflow.protocol.jobs import Merge, Merged
from workflow.protocol.reasons import Reason


def open_pull_request(
    spec: Merge, into: str, repository: Repository, grant: Grant, home: BridgeHome, stop: Stop
) -> Merged:
    environment = {**os.environ, **grant.environment, "GH_PROMPT_DISABLED": "1"}
    program = shutil.which("gh", path=environment.get("PATH"))
    if not program:
        raise Blocked(Reason.MISSING_TOOL, "A pull request needs GitHub's `gh` on the node's PATH.")
    remote, branch = grant.workspace.push or "origin", spec.branch or spec.contract.branch
    if push_result(repository.objects, remote, spec.contract.task, branch, spec.commit) != spec.commit:
        detail = f"Branch {branch} on {remote} holds commits that the receipt does not cover."
        raise Blocked(Reason.DEPENDENCY_CONFLICT, detail)
    address = repository.source.config.get(f"remote.{remote}.url", remote)

    def gh(verb: str, *options: str, stdin: str = "") -> str:
        argv = [program, "pr", verb, f"--repo={address}", f"--head={branch}", f"--base={into}", *options]
        ran = run_outside(argv, repository.source.path, environment, stdin.encode(), home, stop)
        stop.raise_if_requested()
        if not ran.exit.succeeded:
            raise Blocked(Reason.SETTLEMENT_FAILED, f"gh pr {verb} {ran.exit}: {ran.errors}")
        return ran.output.rpartition("\n")[2]

    url = gh("list", "--state=open", "--json=url", "--jq=.[].url")
    return Merged(
        into=into, url=url or gh("create", f"--title={spec.title}", "--body-file=-", stdin=spec.body)
    )
