"""Giving any trouble on the node its reason."""

import errno
import logging
import os
from pathlib import Path

from bridge.errors import Blocked
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason

logger = logging.getLogger(__name__)


def failure_of(error: Exception, otherwise: Reason) -> Failure:
    if isinstance(error, Blocked):
        return error.failure
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Failure(reason=Reason.DISK_FULL, detail=f"The node's disk is full: {error}")
    logger.error("Unexpected fault", exc_info=error)
    return Failure(reason=otherwise, detail=f"The Bridge met an unexpected {type(error).__name__}: {error}")


def require_room(folder: Path) -> None:
    """On a full disk an agent's or a check's failure proves nothing, and their files may be cut short."""
    disk = os.statvfs(folder)
    free = disk.f_bavail * disk.f_frsize
    if free < limits.FREE_DISK_BYTES:
        raise Blocked(
            Reason.DISK_FULL, f"The node's disk is full: {free // limits.KIB} KiB free at {folder}."
        )
    if disk.f_files and disk.f_favail < limits.FREE_DISK_FILES:
        raise Blocked(
            Reason.DISK_FULL, f"The node's disk is full: room for {disk.f_favail} files at {folder}."
        )
