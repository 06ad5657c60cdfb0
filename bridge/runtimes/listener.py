"""Hands a CLI's output to its adapter. Nothing that a CLI prints is fatal."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from bridge.runtimes.adapter import Adapter
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.logins import LentLogin
from bridge.runtimes.session import Session
from bridge.supervision.lines import Lines
from bridge.supervision.process import Exit
from workflow.protocol import limits
from workflow.protocol.events import RunFacts

# What an event of an unforeseen shape makes an adapter raise.
_UNFORESEEN = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class Listener:
    def __init__(
        self, adapter: Adapter, session: Session, folder: AgentFolder, logins: Sequence[LentLogin] = ()
    ) -> None:
        self._adapter, self._session, self._folder, self._logins = adapter, session, folder, logins
        self._out, self._err = Lines(self._event), Lines(self._stderr_line)
        self._journals: dict[str, tuple[int, Lines]] = {}

    def stdout(self, data: bytes) -> None:
        self._catch_up()
        self._out(data)

    def stderr(self, data: bytes) -> None:
        self._catch_up()
        self._err(data)

    def facts(self, ended: Exit) -> RunFacts:
        self._out.flush()
        self._err.flush()
        self._catch_up()
        self._adapter.exited(ended.code, self._session)
        return self._session.facts(ended)

    def _event(self, line: bytes) -> None:
        with suppress(*_UNFORESEEN):
            if self._adapter.take(json.loads(line), self._session):
                return
        self._session.remark(line.decode(errors="replace"))

    def _stderr_line(self, line: bytes) -> None:
        with suppress(*_UNFORESEEN):
            self._adapter.take_stderr(_COLOUR.sub("", line.decode(errors="replace")), self._session)

    def _catch_up(self) -> None:
        for login in self._logins:
            login.keep_in_step()
        with suppress(OSError, RecursionError):  # The agent can make anything of its folder.
            for path in self._folder.path.glob(self._adapter.journals) if self._adapter.journals else ():
                self._read_journal(str(path.relative_to(self._folder.path)))

    def _read_journal(self, name: str) -> None:
        offset, lines = self._journals.get(name) or (0, Lines(self._journal_entry))
        with suppress(OSError), self._folder.open(name) as file:
            file.seek(offset)
            lines(file.read(limits.AGENT_LINE_BYTES))
            self._journals[name] = file.tell(), lines

    def _journal_entry(self, line: bytes) -> None:
        with suppress(*_UNFORESEEN):
            self._adapter.take_journal(json.loads(line), self._session)
