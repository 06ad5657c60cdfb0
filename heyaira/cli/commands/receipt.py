import base64
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from heyaira.cli.client import Client
from heyaira.cli.exits import Exit
from heyaira.cli.options import FILE, task_argument
from heyaira.cli.output import Json, json_option, one_line, print_json, say, styled, tell
from heyaira.cli.report import print_criteria, print_facts
from heyaira.cli.repository import Repository, git
from heyaira.home import Home
from workflow.protocol.errors import BadInput
from workflow.protocol.terminal import plain

if TYPE_CHECKING:
    from workflow.protocol.receipt import Acceptance


@click.group()
def receipt() -> None:
    """Print a task's signed receipt, or check one with no server running.

    \b
      heyaira receipt show 12 --json > receipt.json
      heyaira receipt verify receipt.json --repo . --rerun
    """


@receipt.command()
@task_argument
@json_option
def show(task_id: int, as_json: bool) -> None:
    """Print what the receipt of a done task says. With --json: the signed envelope."""
    served = Client.configured().get(f"tasks/{task_id}/receipt")
    if as_json:
        print_json(served["envelope"])
        return
    _describe(json.loads(base64.b64decode(served["envelope"]["payload"]))["predicate"], served["digest"])
    say(
        "\n", styled("Next: ", bold=True), f"heyaira receipt show {task_id} --json > receipt.json, to keep it"
    )


@receipt.command()
@click.argument("file", type=FILE)
@click.option("--key", type=FILE, help="The server's public key, in PEM. Default: this home's.")
@click.option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="It must hold the accepted commit.",
)
@click.option("--commit", metavar="REV", help="It must have exactly the accepted commit's files.")
@click.option("--rerun", is_flag=True, help="Run setup and the commands again, in a fresh checkout.")
@click.option("--copy", multiple=True, metavar="PATH", help="An untracked file that the rerun needs.")
@click.option("--env", multiple=True, metavar="NAME", help="A variable that the rerun needs.")
@click.option("--no-sandbox", is_flag=True, help="Rerun without one.")
@json_option
def verify(
    file: Path,
    key: Path | None,
    repo: Path | None,
    commit: str | None,
    rerun: bool,
    copy: tuple[str, ...],
    env: tuple[str, ...],
    no_sandbox: bool,
    as_json: bool,
) -> None:
    """Check a receipt offline. Exits 0 if it holds, 1 if not.

    --commit and --rerun use the present repository, unless --repo names another.
    """
    from heyaira.cli.receipts import InvalidReceipt, check_against, read_receipt, trusted_key

    own_key = Home.current().receipt_key
    if not key and not own_key.exists():
        raise BadInput("This home has no receipt key. Name the server's public key with --key.", field="key")
    trusted = trusted_key(key or own_key)
    repository = _repository(repo or Path.cwd()) if repo or commit or rerun else None
    checked = [
        "signature",
        *["repository"] * bool(repository),
        *["commit"] * bool(commit),
        *["rerun"] * rerun,
    ]
    try:
        acceptance, digest = read_receipt(file, trusted)
        if repository:
            check_against(acceptance, repository, commit)
        settings = {"path": repository and repository.root, "copy": copy, "env": env}
        if rerun and (failed := _rerun(acceptance, settings | {"sandbox": "none" if no_sandbox else "auto"})):
            raise InvalidReceipt(f"The command of '{failed[0]}' does not pass on the accepted commit here.")
    except InvalidReceipt as error:
        tell(f"heyaira: {file} does not hold. {one_line(error.message)}")
        if as_json:
            print_json({"valid": False, **error.as_json()})
        sys.exit(Exit.NOT_DONE)
    if as_json:
        facts = {"task": acceptance.contract.task, "candidate": acceptance.candidate, "tree": acceptance.tree}
        print_json({"valid": True, "digest": digest, **facts, "checked": checked})
        return
    _describe(acceptance.as_json(), digest)
    say("\n", styled("The receipt holds.", "green", bold=True), f" Checked: {', '.join(checked)}.")


def _repository(folder: Path) -> Repository:
    bare = git(folder, "rev-parse", "--is-bare-repository") == "true"
    return Repository(Path(git(folder, "rev-parse", "--absolute-git-dir" if bare else "--show-toplevel")))


def _rerun(acceptance: "Acceptance", settings: Json) -> list[str]:
    """The criteria whose commands fail."""
    from bridge.policy.schema import Workspace
    from bridge.verification.rerun import rerun
    from workflow.protocol.schema import parse

    workspace = parse(Workspace, settings | {"setup": acceptance.verdict.setup})
    tell(f"Running the commands again on {acceptance.candidate[:12]}...")
    failed = [run for run in rerun(acceptance.contract, acceptance.candidate, workspace) if run.problem]
    for run in failed:
        tell("\n".join(f"  {line}" for line in plain(run.account).splitlines()))
    return [run.criterion.id for run in failed]


def _describe(acceptance: Json, digest: str) -> None:
    contract, verdict = acceptance["contract"], acceptance["verdict"]

    def agent(role: str, purpose: str) -> str:
        profile, run = contract[role], acceptance[purpose]["run"] or {}
        model = run.get("model") or (profile and profile["model"])
        named = profile and f"{profile['name']} v{profile['version']} (snapshot), model {model}"
        return f"{named or 'commands alone'}; sandbox {acceptance[purpose]['sandbox']}"

    say(
        styled(f"Task {contract['task']} accepted", "green", bold=True),
        ": ",
        one_line(contract["goal"])[:200],
    )
    results = {result["criterion"]: result for result in verdict["results"]}
    print_criteria([criterion | results[criterion["id"]] for criterion in contract["criteria"]], full=True)
    facts = [
        ("Commit", acceptance["candidate"]),
        ("Base", acceptance["base"]),
        ("Contract", f"{acceptance['contract_digest']} (revision {contract['revision']})"),
        ("Worker", agent("worker", "work")),
        ("Verifier", agent("verifier", "verify")),
        *(("Guarded", f"the work edits {path}") for path in verdict["guarded_edits"]),
        *(("Note", note) for note in verdict["notes"]),
        ("Evidence", verdict["evidence_commit"]),
        ("Accepted", acceptance["accepted_at"]),
        ("Receipt", digest),
    ]
    print_facts(facts)
