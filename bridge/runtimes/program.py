"""Any program as an agent: the prompt on stdin, the task in one file and the report in another."""

import json
from uuid import uuid4

from bridge import prompts
from bridge.errors import Blocked
from bridge.prompts import Review
from bridge.runtimes.agent import Agent, AgentSettings, OnStart
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.mcp_servers import paths_for
from bridge.runtimes.profile import PERSONAL, ReadBase
from bridge.sandbox.exposure import Access
from bridge.shell import programs_of
from workflow.protocol.events import RunFacts
from workflow.protocol.reasons import Reason

_REPORT = "report.json"


class Program(Agent):
    def prepare(self, settings: AgentSettings, read_base: ReadBase) -> None:
        assert settings.runtime.command
        self._command, self._account_home = settings.runtime.command, settings.account.home
        if (program := next(programs_of(self._command), None)) and not self.confinement.which(program):
            detail = f"The command of {self.profile.runtime} runs `{program}`, which this node does not have."
            raise Blocked(Reason.MISSING_TOOL, detail)
        if personal := [path for path in self.profile.skills if path.startswith(PERSONAL)]:
            detail = f"Only a built-in runtime has personal skills, such as {personal[0]}."
            raise Blocked(Reason.PREPARATION_FAILED, detail)

    def run(
        self, folder: AgentFolder, review: Review | None, on_start: OnStart
    ) -> tuple[RunFacts, bytes | None]:
        session, report = str(uuid4()), folder.path / _REPORT
        guidance = self.materials.lay_out(folder)
        if review:
            prompt = prompts.verifier_prompt(
                self.assignment, review, guidance, report, self.confinement.checkout
            )
        else:
            prompt = prompts.worker_prompt(self.assignment, guidance, report)
        task = folder.write("task.json", json.dumps(self._task(review)))
        shown = [*filter(None, [self._account_home]), *paths_for(self.servers, self.confinement)]
        with self.confinement.log.stream("agent") as output:
            ended = self.confinement.run(
                ["/bin/sh", "-c", self._command],
                self.watch(),
                output.write,
                stdin=prompt.encode(),
                env={**self.variables, "HEYAIRA_TASK_FILE": str(task), "HEYAIRA_REPORT_FILE": str(report)},
                access=Access(read=shown, write=[folder.path]),
                on_start=lambda: on_start(session),
            )
        facts = RunFacts(
            exit_code=ended.code,
            signal=ended.signal,
            seconds=ended.seconds,
            session_id=session,
            failure=ended.failure,
        )
        return facts, self._report(folder)

    def _task(self, review: Review | None) -> dict[str, object]:
        assignment, contract = self.assignment, self.assignment.contract
        criteria = review.criteria if review else prompts.worker_criteria(contract)
        return {
            "purpose": assignment.purpose,
            "attempt": assignment.number,
            "goal": contract.goal,
            "criteria": [{"id": each.id, "description": each.description} for each in criteria],
            "feedback": "" if review else prompts.feedback(assignment),
            "base": contract.base,
            "candidate": assignment.candidate.commit if assignment.candidate else None,
            "model": self.profile.model,
            "mcp_servers": self.servers,
        }

    def _report(self, folder: AgentFolder) -> bytes | None:
        try:
            return folder.read(_REPORT)
        except FileNotFoundError:
            return None
        except OSError as error:
            self.confinement.log.note(f"The agent's report was not read. {error.strerror}.")
            return b""
