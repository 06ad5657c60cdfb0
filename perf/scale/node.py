"""A simulated node: the Bridge's own HTTP client and messages, with no Git and no agent behind them."""

from itertools import count
from uuid import uuid4

from bridge.link import Link
from workflow.protocol import events as e
from workflow.protocol import node as n
from workflow.protocol.schema import digest_of

BASE = "b" * 40


class SimulatedNode:
    def __init__(self, server, name, slots=1):
        self.server, self.name = server, name
        enrolment = n.Enrolment(code=server.post("nodes", name=name)["code"])
        self.credentials = Link(server.url).call("enroll", enrolment, n.NodeCredentials)
        self.link = Link(server.url, self.credentials.token)
        shop = n.WorkspaceReport(
            name="shop", runtimes=["claude"], sandboxed=True, settings_digest=digest_of(1)
        )
        runtimes = [n.RuntimeReport(name="claude", ready=True)]
        report = n.NodeReport(
            version="1", slots=slots, sandbox="bubblewrap", workspaces=[shop], runtimes=runtimes
        )
        self.link.call("report", report, n.ReportTaken)
        self.dispatch = {
            "node": name,
            "workspace": "shop",
            "base": BASE,
            "worker": "claude",
            "verifier": None,
        }

    def start(self):
        """A new task, running on this node."""
        self.server.post("tasks", goal="Work on.", criteria=[{"command": "true"}], dispatch=self.dispatch)
        run = Run(self.link, self.link.call("claim", n.Claim(key=uuid4()), n.ClaimReply).assignment)
        run.send(e.Preparing(sandbox="bubblewrap"), e.Running(session_id="simulated"))
        return run


class Run:
    def __init__(self, link, assignment):
        self.link, self.assignment, self.task = link, assignment, assignment.contract.task
        self._sequences = count(1)

    def send(self, *bodies):
        events = [e.Event(sequence=next(self._sequences), body=body) for body in bodies]
        batch = n.EventBatch(fence=self.assignment.fence, events=events)
        self.link.insist(f"attempts/{self.assignment.attempt}/events", batch, n.EventsTaken)

    def log(self, *texts):
        self.send(*(e.Log(stream="agent", text=text) for text in texts))

    def renew(self):
        """Whether the lease still holds."""
        lease = n.Lease(attempt=self.assignment.attempt, fence=self.assignment.fence)
        return not self.link.insist("heartbeat", n.Heartbeat(leases=[lease]), n.Owed).stops
