"""One run of an agent CLI, in the terms that every adapter translates its events into."""

import json
import re
from collections.abc import Callable
from uuid import uuid4

from bridge.supervision.clock import now
from bridge.supervision.masking import Secrets
from bridge.supervision.process import Exit
from bridge.supervision.watch import Ending, Watch
from workflow.protocol import limits
from workflow.protocol.contract import Limits
from workflow.protocol.events import Failure, RunFacts
from workflow.protocol.reasons import PROVIDER_REFUSALS, Reason
from workflow.protocol.text import clip, storable


class Session:
    """Writes the transcript, and ends the run at its result, its budget or the provider's refusal."""

    def __init__(
        self,
        allowed: Limits,
        watch: Watch,
        write: Callable[[str], object],
        secrets: Secrets,
        on_start: Callable[[str], object],
    ) -> None:
        self._allowed, self._watch, self._secrets, self._on_start = allowed, watch, secrets, on_start
        self._write = write
        self.id: str | None = None
        self.model: str | None = None
        self.answer = ""
        """The agent's last message."""
        self._tokens: dict[str, int] = {}
        self._costs: dict[str, float] = {}
        self._open_calls: set[str] = set()
        self._finished = False
        self._failure: Failure | None = None
        self._refusals: list[tuple[float, Failure]] = []
        self._last_words = ""

    def start(self, session_id: str | None = None) -> None:
        if self.id is None:
            self.id = session_id or str(uuid4())
            self._on_start(self.id)

    def say(self, text: str, *, more: bool = False) -> None:
        """`more`: a piece of a message that arrives in pieces."""
        self.served()
        self.answer = (self.answer + text if more else text)[-limits.REPORT_FILE_BYTES :]
        self._write(text if more else text.rstrip() + "\n")

    def call(self, call_id: str, tool: str, arguments: object) -> None:
        self.served()
        self.answer = ""
        self.busy(call_id, True)
        self._show(f"● {tool}", _readable(arguments))

    def result(self, call_id: str, output: object, *, failed: bool = False) -> None:
        self.busy(call_id, False)
        self._show("  ✗" if failed else "  ⎿", _readable(output))

    def busy(self, call_id: str, running: bool) -> None:
        (self._open_calls.add if running else self._open_calls.discard)(call_id)
        self._watch.in_tool_call = bool(self._open_calls)

    def remark(self, text: str) -> None:
        """The CLI's own words, or an event that no adapter knows."""
        self._last_words = (self._last_words + "\n" + self._show("·", text))[-limits.TRANSCRIPT_ENTRY_BYTES :]

    def used(self, reply_id: str, tokens: int, cost: float | None = None) -> None:
        """What one reply of the model used. A later word on the same reply replaces the earlier."""
        self._tokens[reply_id] = max(tokens, 0)
        if cost:
            self._costs[reply_id] = max(cost, 0)
        most_tokens, most_cost = self._allowed.max_tokens, self._allowed.max_cost_usd
        if most_tokens and (total := sum(self._tokens.values())) > most_tokens:
            self.over_budget(f"It used {total} tokens; max_tokens is {most_tokens}.")
        elif most_cost and (spent := sum(self._costs.values())) > most_cost:
            self.over_budget(f"It cost ${spent:.4g}; max_cost_usd is {most_cost:g}.")

    def used_in_all(self, tokens: int, cost: float | None = None) -> None:
        """The CLI's own sum, which may leave out its sub-agents."""
        self.used("rest", tokens - sum(n for reply, n in self._tokens.items() if reply != "rest"), cost)

    def over_budget(self, detail: str) -> None:
        self._abort(Failure(reason=Reason.BUDGET_EXCEEDED, detail=detail))

    def served(self) -> None:
        """The provider has answered, so what it refused before is over."""
        self._refusals.clear()
        self._watch.idle = self._allowed.idle_seconds

    def retrying(self, failure: Failure, *, wait: float | None = 0) -> None:
        """The CLI will ask again, perhaps for ever. `wait` is None if it does not say when."""
        self._show("· Retrying:", failure.detail)
        if failure.reason not in PROVIDER_REFUSALS:
            return
        self._refusals.append((now(), failure))
        tries = limits.LOGIN_TRIES if failure.reason is Reason.NOT_LOGGED_IN else limits.PROVIDER_TRIES
        waited = now() - self._refusals[0][0] + (wait or 0)
        if len(self._refusals) >= tries or waited > limits.PROVIDER_RETRY_SECONDS:
            self._abort(failure)
        elif wait is None:
            self._watch.idle = min(self._watch.idle, limits.PROVIDER_RETRY_SECONDS)

    def finish(self, failure: Failure | None = None) -> None:
        """The CLI's final result."""
        if failure:
            self._show("· Failed:", failure.detail)
        self._finished, self._failure = True, self._failure or failure
        self._watch.finish()

    def facts(self, ended: Exit) -> RunFacts:
        settled = self._finished and ended.ending is Ending.FINISHED
        return RunFacts(
            exit_code=int(bool(self._failure)) if settled else ended.code,
            signal=None if settled else ended.signal,
            seconds=ended.seconds,
            session_id=self.id,
            model=self.model,
            tokens=sum(self._tokens.values()) or None,
            cost_usd=sum(self._costs.values()) or None,
            failure=self._failure_of(ended),
        )

    def _failure_of(self, ended: Exit) -> Failure | None:
        if ended.ending is Ending.STOPPED:
            return ended.failure
        # What a CLI prints while a deadline ends it, such as "cancelled", is no result.
        if (self._finished or self._failure) and not ended.timed_out:
            return self._failure
        if self._refusals:
            return self._refusals[-1][1]
        detail = f"The CLI {ended} without a final result.{self._last_words}"
        return ended.failure or Failure(reason=Reason.AGENT_FAILED, detail=detail)

    def _abort(self, failure: Failure) -> None:
        self._failure = self._failure or failure
        self._watch.abort(failure)

    def _show(self, mark: str, text: str) -> str:
        # Masked before it is cut or indented, either of which could split a secret.
        shown = clip(self._secrets.mask(storable(text)), limits.TRANSCRIPT_ENTRY_BYTES).strip()
        self._write(f"{mark} {_NEW_LINE.sub(_INDENTED, shown)}".rstrip() + "\n")
        return shown


_NEW_LINE = re.compile(r"\r?\n")
_INDENTED = "\n    "


def _readable(value: object) -> str:
    match value:
        case None:
            return ""
        case str(text) | {"command": str(text)} | {"text": str(text)}:
            return text
        case list(parts):
            return "\n".join(map(_readable, parts))
        case dict(fields):
            return "\n".join(
                f"{name}: {part if isinstance(part, str) else json.dumps(part, ensure_ascii=False)}"
                for name, part in fields.items()
            )
    return str(value)
