"""The server's second check: a node's word alone never makes a task done."""

from uuid import uuid4

import pytest

from tests.server.world import ran, verdict_for
from workflow.protocol.events import AgentExited, Ended, Preparing, Running
from workflow.protocol.receipt import open_signed
from workflow.protocol.schema import digest_of
from workflow.protocol.verdict import Evidence, ReportCounts
from workflow.signing import signing_key


def changed(value, **fields):
    return value.model_copy(update=fields)


def first_result(verdict, **fields):
    return changed(verdict, results=[changed(verdict.results[0], **fields), *verdict.results[1:]])


def first_check(verdict, **fields):
    return changed(verdict, checks=[changed(verdict.checks[0], **fields)])


FORGERIES = {
    "another contract": lambda v: changed(v, contract_digest=digest_of("old")),
    "another commit": lambda v: changed(v, candidate="c" * 40),
    "another work attempt": lambda v: changed(v, work_attempt=uuid4()),
    "another verify attempt": lambda v: changed(v, verify_attempt=uuid4()),
    "a criterion left out": lambda v: changed(v, results=v.results[1:]),
    "no criteria": lambda v: changed(v, results=[]),
    "a criterion twice": lambda v: changed(v, results=[*v.results, v.results[0]]),
    "an unknown criterion": lambda v: changed(v, results=[*v.results, changed(v.results[0], criterion="x")]),
    "no evidence": lambda v: first_result(v, evidence=[]),
    "an unresolved path": lambda v: first_result(v, evidence=[Evidence(path="a.py")]),
    "another log": lambda v: first_check(v, log_digest=digest_of("other")),
    "a check that never ran": lambda v: changed(v, checks=[]),
    "a check twice": lambda v: changed(v, checks=v.checks * 2),
    "a failed command": lambda v: first_check(v, exit_code=1),
    "a command that timed out": lambda v: first_check(v, exit_code=None),
    "another command": lambda v: first_check(v, command="true"),
    "no tests run": lambda v: first_check(v, tests=ReportCounts(run=0, failed=0, skipped=3)),
    "a failed test": lambda v: first_check(v, tests=ReportCounts(run=3, failed=1, skipped=0)),
}


@pytest.mark.parametrize("forge", FORGERIES.values(), ids=FORGERIES)
def test_flawed_verdict_blocks(world, forge):
    task = world.dispatch()
    world.work()
    run = world.claim()
    run.end(verdict=forge(verdict_for(run.assignment)))
    world.sweep()
    seen = world.get(task)
    assert (seen.blocker.reason, seen.receipt, seen.review_summary) == ("invalid_verdict", None, None)
    assert [criterion.result for criterion in seen.criteria] == [None] * 3


@pytest.mark.parametrize("extra", [{"fails_at_base": True}, {"report": "junit.xml"}])
def test_pass_without_the_promised_proof_blocks(world, extra):
    task = world.dispatch(criteria=[{"command": "make test"} | extra])
    world.accept()
    assert world.get(task).blocker.reason == "invalid_verdict"


def test_verifier_in_the_workers_own_session_blocks(world):
    task = world.dispatch()
    world.work()
    run = world.claim()
    run.send(Preparing(sandbox="none"), Running(session_id=world.get(task).attempts[0].session_id))
    run.send(AgentExited(facts=ran()), Ended(verdict=verdict_for(run.assignment)))
    world.sweep()
    assert "session of its own" in world.get(task).blocker.detail


def test_crashed_verifier_voids_its_verdict_and_a_retry_judges_the_same_commit(world):
    task = world.dispatch(limits={"max_work_attempts": 1})
    world.work()
    crashed = world.work(ran(exit_code=3))
    assert world.get(task).blocker.reason == "verifier_failed"
    assert world.act("retry", task).phase == "awaiting_verification"
    assert world.verify().assignment.candidate == crashed.assignment.candidate
    assert world.get(task).phase == "done"


def test_a_failure_outranks_missing_evidence(world):
    task = world.dispatch()
    world.work()
    world.verify(goal="unverified")
    assert world.get(task).blocker.reason == "missing_evidence"
    world.act("retry", task)
    world.verify(goal="unverified", tests="fail")
    assert world.get(task).phase == "queued"


def test_retry_verify_judges_a_rejected_commit_again(world):
    task = world.dispatch(limits={"max_work_attempts": 1})
    world.work()
    world.verify(tests="fail")
    world.act("retry", task, verify=True)
    world.verify()
    assert [attempt.purpose for attempt in world.get(task).attempts] == ["work", "verify", "verify"]
    assert world.get(task).phase == "done"


def test_correction_learns_only_that_a_held_out_criterion_failed(world):
    world.dispatch(criteria=[{"id": "hidden", "command": "make", "held_out": {"ref": "x", "paths": ["t/"]}}])
    assert world.pin()[0].held_out == {"x": ["t/"]}
    world.work()
    world.verify(hidden="fail")
    [rejected] = world.claim().assignment.briefing.rejected
    assert (rejected.criterion, rejected.feedback, rejected.evidence) == ("hidden", "", [])


def test_receipt_binds_contract_commit_and_both_attempts(world):
    task = world.dispatch()
    world.accept()
    seen = world.get(task)
    signed, digest = open_signed(world.act("receipt", task).envelope, signing_key().public_key())
    assert (digest, signed.contract.digest) == (seen.receipt.digest, seen.contract.digest)
    assert (signed.candidate, signed.verify.sandbox) == (seen.candidate.sha, "bubblewrap")
    assert [signed.work.id, signed.verify.id] == [attempt.id for attempt in seen.attempts]
    assert seen.review_summary == "3 of 3 criteria passed"
