"""Tables, constraints and triggers. Postgres is the only truth."""

from workflow.models.access import ApiToken, IdempotencyKey, LoginLink, Membership, Project
from workflow.models.announcement import Announcement, Delivery, Webhook
from workflow.models.attempt import Attempt, AttemptEvent, DiffFile
from workflow.models.contract import Contract, Receipt
from workflow.models.history import HistoryEntry
from workflow.models.node import AccountPause, Node, NodeJob
from workflow.models.profile import Profile
from workflow.models.tally import TaskTally
from workflow.models.task import Plan, Task
from workflow.models.words import TaskWords

__all__ = [
    "AccountPause",
    "Announcement",
    "ApiToken",
    "Attempt",
    "AttemptEvent",
    "Contract",
    "Delivery",
    "DiffFile",
    "HistoryEntry",
    "IdempotencyKey",
    "LoginLink",
    "Membership",
    "Node",
    "NodeJob",
    "Plan",
    "Profile",
    "Project",
    "Receipt",
    "Task",
    "TaskTally",
    "TaskWords",
    "Webhook",
]
