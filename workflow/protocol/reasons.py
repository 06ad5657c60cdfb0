"""Why a task blocks, and what the operator can do about it."""

from enum import StrEnum


class Reason(StrEnum):
    ATTEMPTS_EXHAUSTED = "attempts_exhausted"
    NO_CHANGE = "no_change"
    MISSING_RESULT = "missing_result"
    NEEDS_INPUT = "needs_input"
    AGENT_FAILED = "agent_failed"
    AGENT_IDLE = "agent_idle"
    DEADLINE_EXCEEDED = "deadline_exceeded"
    BUDGET_EXCEEDED = "budget_exceeded"
    QUOTA_EXHAUSTED = "quota_exhausted"
    PROVIDER_UNAVAILABLE = "provider_unavailable"
    NOT_LOGGED_IN = "not_logged_in"
    POLICY_DENIED = "policy_denied"
    POLICY_CHANGED = "policy_changed"
    PREPARATION_FAILED = "preparation_failed"
    MISSING_TOOL = "missing_tool"
    MISSING_MCP = "missing_mcp"
    MISSING_EVIDENCE = "missing_evidence"
    VERIFIER_FAILED = "verifier_failed"
    INVALID_VERDICT = "invalid_verdict"
    CANDIDATE_MODIFIED = "candidate_modified"
    LEASE_EXPIRED = "lease_expired"
    INTERRUPTED = "interrupted"
    AUTHORIZATION_LOST = "authorization_lost"
    NODE_UNAVAILABLE = "node_unavailable"
    DISK_FULL = "disk_full"
    SETTLEMENT_FAILED = "settlement_failed"
    DEPENDENCY_UNMET = "dependency_unmet"
    DEPENDENCY_CONFLICT = "dependency_conflict"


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

_RETRY = "`heyaira retry {id}`"
_REVISE = "`heyaira revise {id} --file TASK.toml`"
_LOG = "Read `heyaira logs {id}`"

REMEDIES = {
    Reason.ATTEMPTS_EXHAUSTED: (
        "Allow more attempts with `heyaira retry {id} --attempts {more}`, "
        "or finish by hand with `heyaira checkout {id}`."
    ),
    Reason.NO_CHANGE: "Tell the agent what is missing: `heyaira retry {id} --note TEXT`.",
    Reason.MISSING_RESULT: f"Have the agent write the result file: {_RETRY}.",
    Reason.NEEDS_INPUT: "Answer the question: `heyaira retry {id} --note ANSWER`.",
    Reason.AGENT_FAILED: f"{_LOG}, then {_RETRY}.",
    Reason.AGENT_IDLE: f"{_LOG}, then {_RETRY}, or raise idle_seconds with {_REVISE}.",
    Reason.DEADLINE_EXCEEDED: f"Go on from the kept work with {_RETRY}, or raise max_seconds with {_REVISE}.",
    Reason.BUDGET_EXCEEDED: f"Go on from the kept work with {_RETRY}, or raise the budget with {_REVISE}.",
    Reason.QUOTA_EXHAUSTED: f"Run {_RETRY}; the task starts when the quota resets.",
    Reason.PROVIDER_UNAVAILABLE: f"When the provider is back, run {_RETRY}.",
    Reason.NOT_LOGGED_IN: f"Log the agent's CLI in on the node, then {_RETRY}.",
    Reason.POLICY_DENIED: f"Allow it in the node's bridge.toml, then {_RETRY}.",
    Reason.POLICY_CHANGED: f"Accept the node's new policy with {_RETRY}, which makes a new revision.",
    Reason.PREPARATION_FAILED: f"{_LOG}, mend the setup or the base, then {_RETRY}.",
    Reason.MISSING_TOOL: f"Install the program on the node, then {_RETRY}.",
    Reason.MISSING_MCP: f"Mend the MCP server in the node's bridge.toml, then {_RETRY}.",
    Reason.MISSING_EVIDENCE: f"Mend the cause, then {_RETRY}; or change the criteria with {_REVISE}.",
    Reason.VERIFIER_FAILED: f"{_LOG}, then verify the same commit again with {_RETRY}.",
    Reason.INVALID_VERDICT: f"Verify the same commit again with {_RETRY}.",
    Reason.CANDIDATE_MODIFIED: f"Verify the same commit again with {_RETRY}.",
    Reason.LEASE_EXPIRED: f"Check that the node is awake and online, then {_RETRY}.",
    Reason.INTERRUPTED: f"Go on from the kept work with {_RETRY}.",
    Reason.AUTHORIZATION_LOST: f"Have an operator run {_RETRY}, or choose another node with {_REVISE}.",
    Reason.NODE_UNAVAILABLE: f"Start the node's Bridge, then {_RETRY}.",
    Reason.DISK_FULL: f"Free disk space on the node, then {_RETRY}.",
    Reason.SETTLEMENT_FAILED: f"{_LOG} and the server's log, then {_RETRY}.",
    Reason.DEPENDENCY_UNMET: f"Retry the parent task, or change `after` with {_REVISE}.",
    Reason.DEPENDENCY_CONFLICT: f"Merge the parents' work by hand and name that base with {_REVISE}.",
}
