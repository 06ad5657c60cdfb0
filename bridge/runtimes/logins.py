"""Lending an account's login to one run.

The CLI gets a copy. Providers retire a refresh token when it is used, so the copy and the account are kept
in step while the run lasts. Only tokens travel back: a login file can also name servers and settings.
"""

import json
import re
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bridge.home import write_privately
from bridge.runtimes.folder import AgentFolder
from bridge.supervision.masking import Secrets
from workflow.protocol import limits

_TOKENS = {"access", "accessToken", "access_token", "id_token", "refresh", "refreshToken", "refresh_token"}
_DATES = {"expires", "expiresAt", "expiry_date", "last_refresh", "refreshTokenExpiresAt"}
_SECRET_NAME = re.compile(r"(?<!env_)key(_id)?$|token$|secret|password|authorization|headers$", re.IGNORECASE)


@dataclass(frozen=True)
class LoginFile:
    path: Path

    def read(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None

    def write(self, text: str) -> None:
        write_privately(self.path.resolve(), text)


@dataclass(frozen=True)
class KeychainItem:
    """macOS. The Bridge reads this one item, so that the keychain stays shut to the agent."""

    service: str
    user: str

    def read(self) -> bytes | None:
        return (
            self._security(f'find-generic-password -a "{self.user}" -s "{self.service}" -w').strip() or None
        )

    def write(self, text: str) -> None:
        self._security(
            f'add-generic-password -U -a "{self.user}" -s "{self.service}" -X {text.encode().hex()}'
        )

    def _security(self, command: str) -> bytes:
        # On stdin, where other users cannot see the token.
        with suppress(subprocess.SubprocessError):
            return subprocess.check_output(
                ["/usr/bin/security", "-i"], input=f"{command}\n".encode(), timeout=limits.PROBE_SECONDS
            )
        return b""


Login = LoginFile | KeychainItem


class LentLogin:
    def __init__(self, login: Login, folder: AgentFolder, name: str, secrets: Secrets) -> None:
        self._login, self._folder, self._name, self._secrets = login, folder, name, secrets
        self._lent: bytes | None = None
        self._copy: bytes | None = None
        self._lend(login.read())

    def keep_in_step(self) -> None:
        # Either file may be half written just now; the next look will find it whole.
        with suppress(OSError, ValueError, RecursionError):
            copy = self._folder.read(self._name)
            if copy == self._copy and isinstance(self._login, KeychainItem):
                return
            if (present := self._login.read()) != self._lent:
                self._lend(present)  # Newer than ours, or the user's own act.
            elif present and copy != self._copy:
                account = json.loads(present)
                if (refreshed := with_tokens(account, json.loads(copy))) != account:
                    self._secrets.add_keys(secrets_by_name(refreshed))
                    self._login.write(json.dumps(refreshed))
                self._lent, self._copy = self._login.read(), copy

    def _lend(self, data: bytes | None) -> None:
        if data:
            self._secrets.add_keys(secrets_by_name(json.loads(data)))
            self._folder.write(self._name, data)
            self._lent = self._copy = data


def with_tokens(account: Any, copy: Any) -> Any:
    """`account`, with each token and expiry date that it has taken from `copy`."""
    if not (isinstance(account, dict) and isinstance(copy, dict)):
        return account
    return {
        name: new
        if (new := copy.get(name)) and name in _TOKENS | _DATES and isinstance(new, str | int | float)
        else with_tokens(old, new)
        for name, old in account.items()
    }


def secrets_by_name(settings: Any) -> Iterator[str]:
    """Settings also hold plain values, such as a model, and masking those would garble the log."""
    for name, value in settings.items() if isinstance(settings, Mapping) else ():
        if isinstance(value, str) and (name in _TOKENS or _SECRET_NAME.search(name)):
            yield value
        yield from secrets_by_name(value)
