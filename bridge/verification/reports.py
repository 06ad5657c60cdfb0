"""Test reports (JUnit XML): what one says, and whether that bears out an exit code of 0."""

import os
import stat
from pathlib import Path

from workflow.protocol import limits
from workflow.protocol.verdict import ReportCounts


def read_counts(report: Path) -> ReportCounts | None:
    """None unless `report` is a plain file of JUnit XML. The check that wrote it may have made it anything."""
    try:
        descriptor = os.open(report, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limits.TEST_REPORT_BYTES:
            return None
        return count(os.read(descriptor, status.st_size))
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
