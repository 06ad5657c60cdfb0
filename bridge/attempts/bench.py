"""Where an attempt or a merge runs things: private checkouts of one workspace, each with its confinement."""

from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from bridge.home import BridgeHome
from bridge.policy.grant import Grant
from bridge.policy.schema import Workspace
from bridge.report import node_sandbox
from bridge.repository import Checkout, Repository, repository_of
from bridge.repository.program import interrupted_by
from bridge.sandbox.confinement import Confinement
from bridge.sandbox.environment import allowed_environment
from bridge.sandbox.probe import NO_SANDBOX, Sandbox
from bridge.sandbox.toolchains import pyenv_choice
from bridge.supervision.log import AttemptLog
from bridge.supervision.stop import Stop
from workflow.protocol.contract import Contract
from workflow.protocol.phases import Purpose


def checkout_name(owner: UUID, number: int) -> str:
    return f"{owner}.{number}"


@dataclass
class Bench:
    home: BridgeHome
    grant: Grant
    contract: Contract
    owner: UUID
    """The attempt or job. Its scratch space is under `home.attempt(owner)`."""
    purpose: Purpose
    log: AttemptLog
    stop: Stop
    checkouts: list[Checkout] = field(default_factory=list, init=False)

    @property
    def workspace(self) -> Workspace:
        return self.grant.workspace

    @cached_property
    def repository(self) -> Repository:
        return repository_of(self.home, self.grant.name, self.workspace)

    @property
    def sandbox(self) -> Sandbox:
        return NO_SANDBOX if self.workspace.sandbox == "none" else node_sandbox()

    def checkout(self, commit: str) -> Checkout:
        """A fresh checkout of `commit`, with the files that policy copies in."""
        self.stop.raise_if_requested()
        name = checkout_name(self.owner, len(self.checkouts) + 1)
        with interrupted_by(self.stop):
            checkout = self.repository.checkouts.make(name, commit, self.contract.base)
        self.checkouts.append(checkout)
        checkout.copy_in(self.workspace.copy_files)
        return checkout

    def confine(self, checkout: Checkout, scratch: str = "scratch") -> Confinement:
        """Another `scratch` name gives new scratch space."""
        number = self.checkouts.index(checkout) + 1
        environment = allowed_environment(self.grant.environment, self.workspace.env)
        if self.workspace.path and "/shims" in environment.get("PATH", ""):
            environment = (
                pyenv_choice(self.workspace.path, self.contract.workdir, checkout.path) | environment
            )
        return Confinement(
            sandbox=self.sandbox,
            home=self.home.root,
            checkout=checkout.path,
            scratch=self.home.attempt(self.owner) / f"{scratch}-{number}",
            caches=self.home.caches(self.grant.name),
            purpose=self.purpose,
            environment=environment,
            stop=self.stop,
            log=self.log,
            workdir=self.contract.workdir,
            trees=[*self.repository.source.work_trees().values()],
            hidden=self.repository.hidden,
            readable=[*checkout.readable, *self.workspace.read],
            copied=checkout.copied.confidential(),
            owners_checks=self.grant.checks,
            setup_command=self.workspace.setup or "",
        )

    def discard_checkouts(self) -> None:
        for checkout in self.checkouts:
            checkout.discard()
