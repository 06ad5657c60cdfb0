"""Running an attempt, or winding up one that a dead Bridge left. Either way it ends in one `ended` event."""

import logging
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from bridge.attempts.context import AttemptContext
from bridge.attempts.failures import failure_of, require_room
from bridge.attempts.keeping import NothingLeft, diffs, keep
from bridge.attempts.outbox import Outbox
from bridge.attempts.work import prepare_work
from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.grant import allowed_workspace, grant_contract
from bridge.repository import Checkout, Repository, repository_of
from bridge.repository.program import meanwhile
from bridge.sandbox.pruning import using_caches
from bridge.supervision.log import AttemptLog
from bridge.supervision.masking import Secrets
from bridge.supervision.stop import Stop
from bridge.verification import verify
from workflow.protocol import limits
from workflow.protocol.events import AgentExited, BranchMoved, Ended, Failure, KeptWork, Preparing
from workflow.protocol.phases import Purpose
from workflow.protocol.reasons import Reason
from workflow.protocol.verdict import Result

logger = logging.getLogger(__name__)


class Attempt:
    def __init__(self, home: BridgeHome, outbox: Outbox) -> None:
        self.outbox, self.assignment = outbox, outbox.assignment
        self.id, self.task = self.assignment.attempt, self.assignment.contract.task
        self.stop = Stop()
        self._home = home
        folder = home.attempt(self.id)
        secrets = Secrets(record=folder / "secrets" if self.assignment.purpose is Purpose.WORK else None)
        self._log = AttemptLog(folder / "logs", outbox.append, secrets)
        self._context: AttemptContext | None = None
        self._kept = bool(outbox.ended and outbox.ended.work)
        self._keeping = threading.Lock()
        self.kept_late: str | None = None
        """The commit of work that was frozen after the last event, which therefore does not name it."""

    def run(self, earlier: Sequence["Attempt"]) -> None:
        """`earlier` are the task's other attempts on this node. The server has given them up."""
        working = self.assignment.purpose is Purpose.WORK
        try:
            self._follow(earlier)
            context = self._open()
            with using_caches(self._home.caches(context.grant.name)):
                ended = self._work(context) if working else self._verify(context)
        except Exception as error:
            failure = failure_of(error, Reason.PREPARATION_FAILED if working else Reason.MISSING_EVIDENCE)
            ended = Ended(failure=self._full_disk() or failure)
        self._end(ended)

    def recover(self) -> None:
        """Its processes have been ended. Its agent is never started again."""
        if self.outbox.ended is None:
            when = "while it settled this attempt" if self.outbox.agent_exited else "during this attempt"
            failure = Failure(reason=Reason.INTERRUPTED, detail=f"The node's Bridge died {when}.")
            self._end(self._with_work(failure) if self.outbox.began else Ended(failure=failure))

    def secure(self) -> Failure | None:
        """Try again to freeze work that could not be frozen. While that fails, its checkout must stay."""
        with self._keeping:
            try:
                if self.outbox.began and not self._kept:
                    with suppress(NothingLeft):
                        self.kept_late = keep(self._repository(), self.assignment, self._log).work.commit
                    self._kept = True
            except Exception as error:
                return failure_of(error, Reason.SETTLEMENT_FAILED)
        return None

    def discard_checkouts(self) -> None:
        """Only once `secure` has succeeded."""
        with suppress(Blocked, OSError):
            self._store_long_logs()
        with suppress(Blocked, OSError):
            if self._context:
                self._context.discard_checkouts()
                return
            checkouts = self._repository().checkouts
            for name in checkouts.names():
                if name.startswith(str(self.id)):
                    checkouts.discard(name)

    def _follow(self, earlier: Sequence["Attempt"]) -> None:
        """This attempt starts from their work, so that must be in Git first."""
        for attempt in earlier:
            attempt.outbox.wait_for_end()
            if problem := attempt.secure():
                if problem.reason is Reason.DISK_FULL:
                    raise Blocked(problem.reason, problem.detail)
                self._log.note(f"Going on without the work of attempt {attempt.id}. {problem.detail}")

    def _open(self) -> AttemptContext:
        assignment, contract = self.assignment, self.assignment.contract
        self.stop.raise_if_requested()
        require_room(self._home.state)
        if contract.digest != assignment.contract_digest:
            raise Blocked(Reason.PREPARATION_FAILED, "The contract that arrived does not match its digest.")
        grant = grant_contract(self._home, contract, assignment.handover)
        self._context = context = AttemptContext(
            self._home,
            grant,
            contract,
            self.id,
            assignment.purpose,
            self._log,
            self.stop,
            assignment,
            self.outbox.append,
        )
        context.emit(Preparing(sandbox=context.sandbox.kind))
        return context

    def _work(self, context: AttemptContext) -> Ended:
        prepared = prepare_work(context)
        self.stop.raise_if_requested()
        self.outbox.begin_work(prepared.checkout.commit)
        words: dict[str, str | None] = {}
        try:
            # No agent starts until a restart, even after a power cut, would know that it had.
            self.outbox.sync()
            facts, report = prepared.agent.work(context.agent_started)
            context.emit(AgentExited(facts=facts))
            failure = self.stop.failure if facts.failure == self.stop.failure else None
            words = {"summary": report.summary, "question": report.question}
        except Exception as error:
            failure = failure_of(error, Reason.AGENT_FAILED)
        return self._with_work(self._full_disk() or failure, prepared.checkout, words)

    def _with_work(
        self,
        failure: Failure | None,
        checkout: Checkout | None = None,
        words: dict[str, str | None] | None = None,
    ) -> Ended:
        assert self.outbox.began
        try:
            repository = self._repository()
            frozen = keep(repository, self.assignment, self._log, checkout)
        except Exception as error:
            problem = failure_of(error, Reason.SETTLEMENT_FAILED)
            where = checkout.path if checkout else self._home.workspace(self.assignment.contract.workspace)
            causes = [cause.detail for cause in (failure, problem) if cause]
            detail = " ".join([*causes, f"The agent's files stay on the node, in {where}."])
            return Ended(failure=Failure(reason=(failure or problem).reason, detail=detail))
        self._kept = True
        for note in frozen.notes:
            self._log.note(note)
        setup = self._context.workspace.setup if self._context else None
        for diff in diffs(
            repository, self.assignment, setup, self.outbox.began.start, frozen.work.commit, self._log
        ):
            self.outbox.append(diff)
        if frozen.work.changed and not failure:
            repository.checkouts.expect(frozen.work.commit, self.assignment.contract.base)
        return Ended(failure=failure, work=KeptWork.model_validate(dict(frozen.work) | (words or {})))

    def _verify(self, context: AttemptContext) -> Ended:
        self.outbox.sync()
        with meanwhile(partial(self._move_branch, context)):
            verdict = verify(context)
        passed = all(result.result is Result.PASS for result in verdict.results)
        failure = None if passed else self._full_disk()
        return Ended(failure=failure) if failure else Ended(verdict=verdict)

    def _move_branch(self, context: AttemptContext) -> None:
        candidate = self.assignment.candidate
        assert candidate
        try:
            branch = context.repository.branches.move(self.task, context.contract.branch, candidate.commit)
            context.emit(BranchMoved(branch=branch))
        except Blocked as error:  # The branch is a convenience; the attempt's ref is what counts.
            self._log.note(error.failure.detail)

    def _end(self, ended: Ended) -> None:
        if failure := ended.failure:
            failure = failure.model_copy(update={"detail": self._log.mask(failure.detail)})
            ended = ended.model_copy(update={"failure": failure})
        self.outbox.append(ended)
        how = f"{failure.reason}: {failure.detail!r}" if failure else "cleanly"
        logger.info("task=%s attempt=%s Ended %s", self.task, self.id, how)

    def _full_disk(self) -> Failure | None:
        try:
            require_room(self._home.state)
        except Blocked as full:
            return full.failure
        return None

    def _repository(self) -> Repository:
        if self._context:
            return self._context.repository
        contract = self.assignment.contract
        _, workspace = allowed_workspace(self._home, contract.project, contract.workspace)
        return repository_of(self._home, contract.workspace, workspace)

    def _store_long_logs(self) -> None:
        """The server got only their head and tail. A verdict's logs are in its evidence already."""
        logs = {path.name: path for path in sorted(self._log.folder.glob("*.log"))}
        judged = self.outbox.ended and self.outbox.ended.verdict
        criteria = self.assignment.contract.criteria
        if self.assignment.purpose is Purpose.VERIFY and any(each.held_out for each in criteria):
            return  # They may quote held-out files, and refs are pushed to a backup.
        if not judged and any(path.stat().st_size > limits.LOG_HEAD_BYTES for path in logs.values()):
            self._repository().kept.evidence(self.task, self.id, logs)
