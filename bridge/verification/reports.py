"""Test reports (JUnit XML): what one says, and whether that bears out an exit code of 0."""

import os
import stat
from pathlib import Path

from workflow.protocol import limits
from workflow.protocol.verdict import ReportCounts


def read_plainly(file: Path) -> bytes | None:
    """None unless it is a plain file of bounded size: the check that wrote it may have made it anything."""
    try:
        descriptor = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        is_plain = stat.S_ISREG(status.st_mode) and status.st_size <= limits.TEST_REPORT_BYTES
        return os.read(descriptor, status.st_size) if is_plain else None
    finally:
        os.close(descriptor)


def count(document: bytes) -> ReportCounts | None:
    """Counts the cases themselves: totals are optional, and Node's runner puts cases outside any suite."""
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError):
        return None
    cases = [{child.tag for child in case} for case in root.iter("testcase")]
    failed = sum(1 for tags in cases if tags & {"failure", "error"})
    skipped = sum(1 for tags in cases if "skipped" in tags and not tags & {"failure", "error"})
    return ReportCounts(run=len(cases) - skipped, failed=failed, skipped=skipped)


def objection(counts: ReportCounts | None) -> str:
    """Why a command that owes a report does not pass on its exit code of 0; empty if it does."""
    if counts is None:
        return "wrote no readable test report, so its tests did not run to their end"
    if counts.failed:
        return f"its test report lists {counts.failed} of {counts.run} tests as failed"
    if not counts.run:
        return f"its test report shows that no test ran ({counts.skipped} skipped)"
    return ""
