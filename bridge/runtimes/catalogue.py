"""Which runtime a name means, and whether it is ready on this node."""

from collections.abc import Mapping

from bridge.errors import Blocked
from bridge.policy.schema import Account, Policy
from bridge.runtimes.agent import Agent, AgentSettings
from bridge.runtimes.built_in import BuiltIn, installed_program, not_logged_in
from bridge.runtimes.clis import ADAPTERS
from bridge.runtimes.installation import version_of
from bridge.runtimes.profile import ReadBase
from bridge.runtimes.program import Program
from bridge.sandbox.confinement import Confinement
from workflow.protocol.node import Assignment, RuntimeReport


def prepare_agent(
    assignment: Assignment, settings: AgentSettings, confinement: Confinement, read_base: ReadBase
) -> Agent:
    """The assignment's worker or verifier, ready to run. Raises `Blocked` before a token is spent."""
    kind = Program if settings.runtime.command else BuiltIn
    return kind(assignment, settings, confinement, read_base)


def runtime_report(name: str, policy: Policy, environ: Mapping[str, str]) -> RuntimeReport:
    """Ready if it is installed and one account has a login. Looks at files only: it starts no process."""
    runtime, accounts = policy.runtime(name), policy.accounts.get(name, {}).values()
    if runtime.command:
        return RuntimeReport(name=name, ready=True, command_digest=runtime.command_digest)
    usual = ADAPTERS[name](None, environ)
    version = problem = ""
    try:
        version = version_of(installed_program(usual, runtime))
        if not any(_has_login(name, account, environ) for account in (*accounts, Account())):
            raise not_logged_in(usual)
    except Blocked as blocked:
        problem = blocked.failure.detail
    return RuntimeReport(
        name=name,
        ready=not problem,
        problem=problem,
        version=version,
        measures_tokens=True,
        measures_cost=usual.measures_cost,
    )


def _has_login(name: str, account: Account, environ: Mapping[str, str]) -> bool:
    adapter = ADAPTERS[name](account.home, environ)
    return any(environ.get(key) for key in account.env if key in adapter.key_variables) or adapter.logged_in()


def folder_variables(runtime: str) -> tuple[str, ...]:
    """Those by which a user's shell tells this CLI where its usual account is. No agent is given them."""
    adapter = ADAPTERS.get(runtime)
    return (adapter.home_variable, *adapter.other_folder_variables) if adapter else ()
