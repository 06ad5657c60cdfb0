"""Keeping the server's picture of the node in step with the policy file."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress

import filelock

from bridge.home import BridgeHome
from bridge.link import Link, Refused
from bridge.policy.file import load_policy
from bridge.policy.lock import policy_lock
from bridge.policy.schema import Policy
from bridge.report import node_report, node_sandbox, send_report
from workflow.protocol.errors import HeyAiraError, Unavailable

logger = logging.getLogger(__name__)


class Reporter:
    def __init__(self, home: BridgeHome, link: Link, taken: Callable[[], None]) -> None:
        self._home, self._link, self._taken = home, link, taken
        self._policy = Policy()
        self._problem = ""
        self._servers_digest: str | None = None
        self._wanted = threading.Event()

    def policy(self) -> Policy:
        """The last that could be read. While the file is broken, attempts block and name the fault."""
        try:
            self._policy, self._problem = load_policy(self._home), ""
        except HeyAiraError as error:
            if error.message != self._problem:
                logger.error("No task can start until the policy is mended. %s", error.message)
            self._problem = error.message
        return self._policy

    def compare_with(self, servers_digest: str | None) -> None:
        self._servers_digest = servers_digest
        self._wanted.set()

    def report_for_ever(self) -> None:
        if problem := node_sandbox().problem:
            logger.warning(
                "No sandbox works here, so only workspaces that do without one can run: %s", problem
            )
        while True:
            # Whoever holds the lock reports; any other failure is mended after the next heartbeat.
            with suppress(filelock.Timeout, Unavailable, OSError), policy_lock(self._home).acquire(timeout=1):
                self._report()
            self._wanted.wait()
            self._wanted.clear()

    def _report(self) -> None:
        sandbox = node_sandbox()
        report = node_report(self.policy(), sandbox.kind, sandbox.problem, os.environ)
        try:
            if report.digest != self._servers_digest:
                send_report(self._home, self._link, report)
        except Refused as refusal:
            logger.error("The server refused the node's report: %s", refusal.message)
        else:
            self._taken()
