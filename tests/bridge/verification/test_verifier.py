"""The verifier agent's part, through a real stack. Verifiers here are synthetic."""

from bridge.home import BridgeHome
from bridge.policy.file import edit_policy
from tests.harness.agents import FIXES, WRONG, by_attempt, judges, reports, then, writes
from tests.harness.repositories import SAMPLE

ONE_TRY = {"max_work_attempts": 1}


def ruling(criterion="goal", result="pass", evidence=({"path": "add.sh"},)):
    return {"criterion": criterion, "result": result, "evidence": list(evidence)}


def test_cited_lines_and_checks_are_resolved(stack):
    cites = [{"path": "./add.sh", "lines": [1, 1]}, {"check": "check-1", "lines": None}, {"path": "gone"}]
    repository = stack.repository()
    repository.commit({"gone": "Deleted by the work.\n"})
    task = stack.run(
        then(FIXES, "rm gone"), verifier=reports(results=[ruling(evidence=cites)]), repository=repository
    )
    assert task.wait().phase == "done"
    lines, check, deleted = next(criterion.evidence for criterion in task.criteria if criterion.id == "goal")
    assert (lines.path, lines.excerpt) == ("add.sh", "echo $(($1 + $2))")
    assert lines.blob == repository.git("rev-parse", f"{task.candidate.sha}:add.sh")
    assert deleted.blob == repository.git("rev-parse", "HEAD:gone")
    assert check.log_digest.startswith("sha256:")


def test_a_verifier_that_repairs_the_code_voids_its_verdict(stack):
    commits = "git -c user.name=V -c user.email=v@example.com commit -qam Repair"
    tasks = [stack.run(WRONG, "true", verifier=then(FIXES, act, judges())) for act in (":", commits)]
    assert [task.wait().reason for task in tasks] == ["candidate_modified"] * 2


def test_a_crash_spends_no_work_attempt_and_a_retry_verifies_the_same_commit(stack):
    task = stack.run(verifier=by_attempt(then(judges(), "exit 1"), "true", judges()), limits=ONE_TRY).wait()
    commit = task.candidate.sha
    assert task.reason == "verifier_failed"
    assert task.act("retry").wait().blocker.detail == "The verifier ended without writing a report."
    assert task.act("retry").wait().outcomes == ["candidate", "verifier_failed", "verifier_failed", "verdict"]
    assert (task.phase, task.candidate.sha) == ("done", commit)


def test_no_verifier_overrules_a_command(stack):
    agrees = stack.run(WRONG, verifier=judges(), limits=ONE_TRY)
    overrules = stack.run(WRONG, verifier=judges(criteria=("goal", "check-1")))
    assert (agrees.wait().reason, overrules.wait().reason) == ("attempts_exhausted", "invalid_verdict")


def test_a_report_that_the_worker_or_a_check_wrote_is_no_verdict(stack):
    plants = then(judges(), 'cp "$HEYAIRA_REPORT_FILE" report.json', reports(summary="Done."))
    task = stack.run(
        then(FIXES, plants), 'cp report.json "$TMPDIR"; cp report.json ..; true', verifier="true"
    )
    assert task.wait().reason == "verifier_failed"


def test_an_edit_to_the_checks_is_put_to_the_verifier(stack):
    empties = writes("test.sh", "exit 0\n")
    silent = stack.run(empties, verifier=judges())
    objects = reports(results=[ruling(), ruling("checks_intact", "fail")])
    refused = stack.run(empties, verifier=objects, limits=ONE_TRY)
    assert silent.wait().blocker.detail == "The verifier's report has no result for 'checks_intact'."
    assert (refused.wait().reason, refused.guarded_edits) == ("attempts_exhausted", ["test.sh"])


def test_a_verifier_may_let_a_stale_lock_file_be_rewritten_as_setup_did(stack):
    repository = stack.repository(SAMPLE | {"package-lock.json": "{}\n", "uv.lock": "\n"})
    install = "echo rewritten > package-lock.json"
    same, other = (
        stack.run(verifier=then(act, judges()), repository=repository, policy={"setup": install})
        for act in (install, "echo mended > uv.lock")
    )
    assert (same.wait().phase, other.wait().reason) == ("done", "candidate_modified")


def test_a_verifier_finds_nothing_that_the_checks_left_in_their_scratch_space(stack):
    left = '"${GIT_CONFIG_GLOBAL%/*}/left"'
    task = stack.run(check=[f"touch {left}", f"test -e {left}"], verifier=then(f"test ! -e {left}", judges()))
    assert task.wait().phase == "done"


def test_an_accounts_variable_reaches_both_agents_and_no_check(stack, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "key-of-the-account")
    tables = {}
    for name, command in {"keyed-worker": FIXES, "keyed-verifier": judges()}.items():
        tables["runtimes", name] = {"command": then('test -n "$SHOP_API_KEY"', command)}
        tables["accounts", name] = {"default": {"env": ["SHOP_API_KEY"]}}
    edit_policy(BridgeHome(stack.home.path), tables)
    task = stack.run(
        check='test -z "$SHOP_API_KEY"',
        policy={"runtimes": ["keyed-worker", "keyed-verifier"]},
        dispatch={"worker": "keyed-worker", "verifier": "keyed-verifier"},
    )
    assert task.wait().phase == "done"
