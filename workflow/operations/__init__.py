"""What operators can ask for, through MCP and REST alike."""

from workflow.operations import access, reading, teams, webhooks, writing
from workflow.operations.registry import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation", "access", "reading", "teams", "webhooks", "writing"]
