"""What operators can ask for, through MCP and REST alike."""

from workflow.operations import access, reading, writing
from workflow.operations.registry import OPERATIONS, Operation

__all__ = ["OPERATIONS", "Operation", "access", "reading", "writing"]
