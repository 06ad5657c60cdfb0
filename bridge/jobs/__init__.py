"""What a node owes outside an attempt. Each job may be done twice, and side by side with any other."""

from bridge.home import BridgeHome
from bridge.jobs.announce import announce
from bridge.jobs.merge import merge
from bridge.jobs.pin import pin
from bridge.repository.program import interrupted_by
from bridge.supervision.stop import Stop
from workflow.protocol.jobs import Announce, Announced, Job, Merge, Merged, Pin, Pinned


def perform(job: Job, home: BridgeHome, stop: Stop) -> Pinned | Merged | Announced:
    """Raises `Blocked` if the job cannot be done."""
    with interrupted_by(stop):
        match job.spec:
            case Pin():
                return pin(job.spec, job.task, home)
            case Merge():
                return merge(job.spec, job.id, home, stop)
            case Announce():
                return announce(job.spec, job.task, home, stop)
