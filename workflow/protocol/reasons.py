"""Why a task blocks, and what the operator can do about it."""

from enum import StrEnum


class Reason(StrEnum):
    ATTEMPTS_EXHAUSTED = "attempts_exhausted"
    """Verification rejected the last work attempt that the contract allows."""
    NO_CHANGE = "no_change"
    """The agent changed nothing, or its correction equals the rejected work."""
    MISSING_RESULT = "missing_result"
    """A result file is missing or blank."""
    NEEDS_INPUT = "needs_input"
    """The agent asked the operator a question."""
    AGENT_FAILED = "agent_failed"
    """The worker crashed or reported an error."""
    AGENT_IDLE = "agent_idle"
    """The agent was silent for too long."""
    DEADLINE_EXCEEDED = "deadline_exceeded"
    """A run took longer than its deadline."""
    BUDGET_EXCEEDED = "budget_exceeded"
    """A run crossed max_tokens or max_cost_usd."""
    QUOTA_EXHAUSTED = "quota_exhausted"
    """The provider refused because the account is out of quota."""
    PROVIDER_UNAVAILABLE = "provider_unavailable"
    """The provider kept failing or could not be reached."""
    NOT_LOGGED_IN = "not_logged_in"
    """The agent's CLI has no login that the provider accepts."""
    POLICY_DENIED = "policy_denied"
    """The node's policy does not allow this work."""
    POLICY_CHANGED = "policy_changed"
    """The node's policy is no longer the one that the contract froze."""
    PREPARATION_FAILED = "preparation_failed"
    """The checkout or its setup could not be made."""
    MISSING_TOOL = "missing_tool"
    """A program that the agent, the profile or a check needs is not on the node."""
    MISSING_MCP = "missing_mcp"
    """An MCP server that the profile names did not answer."""
    MISSING_EVIDENCE = "missing_evidence"
    """No criterion failed, but at least one could not be verified."""
    VERIFIER_FAILED = "verifier_failed"
    """The verifier crashed or wrote no report."""
    INVALID_VERDICT = "invalid_verdict"
    """The verdict is malformed, incomplete or stale, or cites what does not exist."""
    CANDIDATE_MODIFIED = "candidate_modified"
    """The verifier changed a tracked file, which voids its verdict."""
    LEASE_EXPIRED = "lease_expired"
    """The node did not renew its lease in time."""
    INTERRUPTED = "interrupted"
    """The Bridge stopped during the attempt."""
    AUTHORIZATION_LOST = "authorization_lost"
    """The node, the account or the dispatching operator lost access."""
    NODE_UNAVAILABLE = "node_unavailable"
    """The node stayed silent while it was owed work."""
    DISK_FULL = "disk_full"
    """The node ran out of disk space."""
    SETTLEMENT_FAILED = "settlement_failed"
    """The attempt's facts could not be turned into an outcome."""
    DEPENDENCY_UNMET = "dependency_unmet"
    """A parent task is blocked or cancelled."""
    DEPENDENCY_CONFLICT = "dependency_conflict"
    """The parents' accepted commits conflict with each other or with the base."""


class Outcome(StrEnum):
    """How an attempt ended, where that is no `Reason`."""

    CANDIDATE = "candidate"
    VERDICT = "verdict"
    CANCELLED = "cancelled"
    SUPERSEDED = "superseded"


PROVIDER_REFUSALS = frozenset({Reason.QUOTA_EXHAUSTED, Reason.PROVIDER_UNAVAILABLE, Reason.NOT_LOGGED_IN})

# Either nobody knows how far the run got, or only a person can answer.
NEVER_AUTOMATIC = frozenset(
    {
        Reason.LEASE_EXPIRED,
        Reason.INTERRUPTED,
        Reason.NEEDS_INPUT,
        Reason.ATTEMPTS_EXHAUSTED,
        Reason.POLICY_CHANGED,
        Reason.AUTHORIZATION_LOST,
        Reason.NODE_UNAVAILABLE,
        Reason.DEPENDENCY_UNMET,
        Reason.DEPENDENCY_CONFLICT,
    }
)

RETRY = "`heyaira retry {id}`"
REVISE = "`heyaira revise {id} --file TASK.toml`"
_LOG = "Read `heyaira logs {id}`"

REMEDIES = {
    Reason.ATTEMPTS_EXHAUSTED: (
        "Allow more attempts with `heyaira retry {id} --attempts 2`, "
        "or finish by hand with `heyaira checkout {id}`."
    ),
    Reason.NO_CHANGE: "Tell the agent what is missing: `heyaira retry {id} --note TEXT`.",
    Reason.MISSING_RESULT: f"Have the agent write the result file: {RETRY}.",
    Reason.NEEDS_INPUT: "Answer the question: `heyaira retry {id} --note ANSWER`.",
    Reason.AGENT_FAILED: f"{_LOG}, then {RETRY}.",
    Reason.AGENT_IDLE: f"{_LOG}, then {RETRY}, or raise idle_seconds with {REVISE}.",
    Reason.DEADLINE_EXCEEDED: f"Go on from the kept work with {RETRY}, or raise max_seconds with {REVISE}.",
    Reason.BUDGET_EXCEEDED: f"Go on from the kept work with {RETRY}, or raise the budget with {REVISE}.",
    Reason.QUOTA_EXHAUSTED: f"Run {RETRY}; the task starts when the quota resets.",
    Reason.PROVIDER_UNAVAILABLE: f"When the provider is back, run {RETRY}.",
    Reason.NOT_LOGGED_IN: f"Log the agent's CLI in on the node, then {RETRY}.",
    Reason.POLICY_DENIED: f"Allow it in the node's bridge.toml, then {RETRY}.",
    Reason.POLICY_CHANGED: f"Accept the node's new policy with {RETRY}, which makes a new revision.",
    Reason.PREPARATION_FAILED: f"{_LOG}, mend the setup or the base, then {RETRY}.",
    Reason.MISSING_TOOL: f"Install the program on the node, then {RETRY}.",
    Reason.MISSING_MCP: f"Mend the MCP server in the node's bridge.toml, then {RETRY}.",
    Reason.MISSING_EVIDENCE: (
        f"Verify again with {RETRY}, send it back to the worker by adding `--note TEXT`, "
        f"or change the criteria with {REVISE}."
    ),
    Reason.VERIFIER_FAILED: f"{_LOG}, then verify the same commit again with {RETRY}.",
    Reason.INVALID_VERDICT: f"Verify the same commit again with {RETRY}.",
    Reason.CANDIDATE_MODIFIED: f"Verify the same commit again with {RETRY}.",
    Reason.LEASE_EXPIRED: f"Check that the node is awake and online, then {RETRY}.",
    Reason.INTERRUPTED: f"Go on from the kept work with {RETRY}.",
    Reason.AUTHORIZATION_LOST: f"Have an operator run {RETRY}, or choose another node with {REVISE}.",
    Reason.NODE_UNAVAILABLE: f"Start the node's Bridge, then {RETRY}.",
    Reason.DISK_FULL: f"Free disk space on the node, then {RETRY}.",
    Reason.SETTLEMENT_FAILED: f"{_LOG} and the server's log, then {RETRY}.",
    Reason.DEPENDENCY_UNMET: f"Retry the parent task, or change `after` with {REVISE}.",
    Reason.DEPENDENCY_CONFLICT: f"Merge the parents' work by hand and name that base with {REVISE}.",
}
