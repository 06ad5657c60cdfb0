"""A project on real Postgres, with a scripted node that calls the services as a Bridge would."""

from datetime import timedelta
from itertools import count
from uuid import uuid4

from tests.server.factories import MembershipFactory, NodeFactory
from workflow.actor import Actor
from workflow.models import Attempt, Node
from workflow.models.rules import Clock
from workflow.operations import OPERATIONS
from workflow.protocol import events as e
from workflow.protocol.access import Role
from workflow.protocol.jobs import JobResult, Pinned
from workflow.protocol.node import EventBatch, NodeReport, RuntimeReport, WorkspaceReport
from workflow.protocol.schema import digest_of, parse
from workflow.protocol.verdict import CheckRun, CriterionResult, Evidence, Verdict
from workflow.selectors.assignments import owed_jobs
from workflow.services.claim import claim
from workflow.services.events import take_events
from workflow.services.node_jobs import finish_job
from workflow.services.nodes import take_report
from workflow.services.sweep import sweep
from workflow.signing import create_signing_key_if_missing

BASE = "b" * 40
DIGEST = digest_of("anything")
_shas = (f"{number:040x}" for number in count(1))


def kept(**fields):
    return e.KeptWork(**{"commit": next(_shas), "tree": next(_shas), "changed": True} | fields)


def ran(**fields):
    return e.RunFacts(**{"exit_code": 0, "seconds": 1.5} | fields)


def verdict_for(assignment, **results):
    """An honest verdict: every criterion passes, but for those named."""
    contract = assignment.contract
    checks = [
        CheckRun(name=c.id, command=c.command, exit_code=int(c.id in results), seconds=0.1, log_digest=DIGEST)
        for c in contract.criteria
        if c.command
    ]
    entries = [
        CriterionResult(
            criterion=c.id,
            result=results.get(c.id, "pass"),
            feedback=f"Output of {c.id}" if c.id in results else "",
            evidence=[
                Evidence(check=c.id, log_digest=DIGEST) if c.command else Evidence(path=".", blob=BASE)
            ],
        )
        for c in contract.criteria
    ]
    return Verdict(
        contract_digest=assignment.contract_digest,
        candidate=assignment.candidate.commit,
        work_attempt=assignment.candidate.attempt,
        verify_attempt=assignment.attempt,
        results=entries,
        checks=checks,
        evidence_commit=BASE,
    )


class Run:
    """One claimed attempt."""

    def __init__(self, world, assignment, key):
        self.world, self.assignment, self.key, self.sent = world, assignment, key, []

    def send(self, *bodies):
        events = [
            e.Event(sequence=number, body=body) for number, body in enumerate(bodies, len(self.sent) + 1)
        ]
        self.sent += events
        return self.deliver(events)

    def deliver(self, events):
        batch = EventBatch(fence=self.assignment.fence, events=events)
        return take_events(self.world.node, self.assignment.attempt, batch)

    def start(self):
        self.send(e.Preparing(sandbox="bubblewrap"), e.Running(session_id=str(uuid4())))
        return self

    def end(self, facts=None, **ending):
        """Send the last events. By default: a clean exit with a change, or with a verdict that passes."""
        if not self.sent:
            self.start()
        if self.assignment.purpose == "work":
            ending.setdefault("work", kept())
        else:
            ending.setdefault("verdict", verdict_for(self.assignment))
        self.send(e.AgentExited(facts=facts or ran()), e.Ended(**ending))
        return self

    def expire(self):
        Attempt.objects.filter(pk=self.assignment.attempt).update(
            lease_expires_at=Clock() - timedelta(seconds=1)
        )


class World:
    def __init__(self):
        create_signing_key_if_missing()
        membership = MembershipFactory()
        self.project, self.owner = membership.project, Actor.of(membership.user)
        self._node = NodeFactory().pk
        self.project.nodes.add(self._node)
        self.report()

    @property
    def node(self):
        return Node.objects.get(pk=self._node)

    def report(self, **workspace):
        fields = {"name": "shop", "project": self.project.name, "runtimes": ["claude"], "sandboxed": True}
        workspaces = [WorkspaceReport(**fields | {"settings_digest": DIGEST} | workspace)]
        runtimes = [
            RuntimeReport(name=name, ready=True, measures_tokens=True) for name in workspaces[0].runtimes
        ]
        number = self.node.reported.number + 1 if self.node.reported else 1
        report = NodeReport(
            number=number,
            version="1",
            slots=1,
            sandbox="bubblewrap",
            workspaces=workspaces,
            runtimes=runtimes,
        )
        take_report(self.node, report)

    def member(self, role=Role.OPERATOR):
        return Actor.of(MembershipFactory(project=self.project, role=role).user)

    def call(self, operation, actor=None, /, **arguments):
        operation = OPERATIONS[operation]
        return operation.run(actor or self.owner, parse(operation.input, arguments))

    def dispatch(self, actor=None, after=(), **task):
        fields = {"goal": "Add the numbers.", "criteria": [{"id": "tests", "command": "make test"}]} | task
        fields["dispatch"] = {"base": BASE, "after": list(after)} | task.get("dispatch", {})
        return self.call("task_create", actor, **fields).id

    def act(self, verb, task_id, **arguments):
        return self.call(f"task_{verb}", task_id=task_id, **arguments)

    def get(self, task_id):
        return self.act("get", task_id)

    def claim(self, key=None):
        key = key or uuid4()
        assignment = claim(self.node, key).assignment
        return assignment and Run(self, assignment, key)

    def pin(self):
        """Answer every pin that is owed; returns their specs."""
        jobs = [job for job in owed_jobs(self.node).jobs if job.spec.kind == "pin"]
        for job in jobs:
            pinned = Pinned(base=BASE, held_out=dict.fromkeys(job.spec.held_out, BASE), policy=DIGEST)
            finish_job(self.node, job.id, JobResult(result=pinned))
        return [job.spec for job in jobs]

    def sweep(self):
        sweep(grace_seconds=0)

    def work(self, facts=None, **ending):
        run = self.claim().end(facts, **ending)
        self.sweep()
        return run

    def verify(self, **results):
        run = self.claim()
        run.end(verdict=verdict_for(run.assignment, **results))
        self.sweep()
        return run

    def accept(self):
        self.work()
        return self.verify()

    def age(self, **filters):
        """Bring back-offs to their end."""
        Attempt.objects.filter(node=self._node, outcome=None, **filters).update(due_at=Clock())
