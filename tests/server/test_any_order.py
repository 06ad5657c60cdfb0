"""Whatever the order of operators' acts, node calls and sweeps, the design's invariants hold."""

from collections import Counter
from contextlib import suppress
from itertools import pairwise

from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import Phase as Stage
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.server.world import World, kept, ran, verdict_for
from workflow.models import Announcement, Attempt, HistoryEntry, Task
from workflow.protocol.errors import BadInput, Conflict
from workflow.protocol.events import Ended, Failure
from workflow.protocol.phases import Phase, may_move

any_one = st.integers(0, 2)
ENDINGS = ["good"] * 5 + ["rejected", "rejected", "crash", "quota", "unproved"]
reached = Counter()


class Workflow(RuleBasedStateMachine):
    def __init__(self, first_verdict):
        super().__init__()
        self.first_verdict = first_verdict
        self.atomic = transaction.atomic()
        self.atomic.__enter__()
        self.world, self.tasks, self.runs = World(), [], []
        self.published, self.resting, self.proved = {}, {}, set()

    def teardown(self):
        reached.update(HistoryEntry.objects.values_list("phase", flat=True))
        transaction.set_rollback(True)
        self.atomic.__exit__(None, None, None)

    @initialize()
    def begin(self):
        self.dispatch(False, True, False)
        self.claim()
        if self.first_verdict:
            self.make_headway("good", self.first_verdict)

    @precondition(lambda self: len(self.tasks) < 3)
    @rule(dependent=st.booleans(), auto_correct=st.booleans(), retry_on=st.booleans())
    def dispatch(self, dependent, auto_correct, retry_on):
        limits = {"auto_correct": auto_correct, "retry_on": ["agent_failed", "verifier_failed"] * retry_on}
        self.tasks.append(self.world.dispatch(after=self.tasks[-1:] * dependent, limits=limits))

    @rule()
    def claim(self):
        self.world.pin()
        self.world.age()
        if run := self.world.claim():
            self.runs.append(run)

    @rule(which=any_one)
    def start(self, which):
        if not (run := self._run(which)).sent:
            run.start()

    @rule(which=any_one, how=st.sampled_from(ENDINGS))
    def end(self, which, how):
        run = self._run(which)
        if run.sent and isinstance(run.sent[-1].body, Ended):
            return
        quota = Failure(reason="quota_exhausted", detail="")
        facts = {"crash": ran(exit_code=1), "quota": ran(exit_code=1, failure=quota)}.get(how)
        if run.assignment.purpose == "work":
            run.end(facts, work=kept(question="Why?" if how == "unproved" else None))
            return
        results = {"rejected": {"tests": "fail"}, "unproved": {"goal": "unverified"}}.get(how, {})
        if how == "good" and Attempt.objects.get(pk=run.assignment.attempt).leased:
            self.proved.add((run.assignment.contract_digest, run.assignment.candidate.commit))
        run.end(facts, verdict=verdict_for(run.assignment, **results))

    @rule(how=st.sampled_from(ENDINGS), then=st.sampled_from(ENDINGS))
    def make_headway(self, how, then):
        for ending in (how, then):
            self.end(0, ending)
            self.sweep()
            self.claim()

    @rule(which=any_one, first=any_one)
    def replay(self, which, first):
        run = self._run(which)
        run.deliver(run.sent[first:])
        again = self.world.claim(run.key)
        assert again is None or again.assignment.attempt == run.assignment.attempt
        assert Attempt.objects.get(pk=run.assignment.attempt).events.count() == len(run.sent)

    @rule(which=any_one)
    def expire(self, which):
        self._run(which).expire()

    @rule()
    def sweep(self):
        self.world.sweep()

    @rule(which=any_one, options=st.sampled_from([{}, {"note": "Again."}, {"verify": True}, {"attempts": 1}]))
    def retry(self, which, options):
        self._act("retry", which, **options)

    @rule(which=any_one, verb=st.sampled_from(["revise", "revise", "cancel"]))
    def revise_or_cancel(self, which, verb):
        self._act(verb, which)

    def _run(self, which):
        return self.runs[-1 - which % len(self.runs)]

    def _act(self, verb, which, **options):
        with suppress(Conflict, BadInput):
            self.world.act(verb, self.tasks[which % len(self.tasks)], **options)
            self.resting = {
                task: phase for task, phase in self.resting.items() if phase in ("done", "cancelled")
            }

    @invariant()
    def no_status_is_provisional(self):
        for attempt, outcome, tries in Attempt.objects.values_list("pk", "outcome", "settlement_tries"):
            assert self.published.get(attempt) in (None, outcome) and tries == 0
            self.published[attempt] = outcome
        for task in Task.objects.select_related("contract", "candidate"):
            assert self.resting.get(task.pk, task.phase) == task.phase
            if task.at_rest:
                self.resting[task.pk] = task.phase
            assert (task.active_attempt_id is None) == (task.at_rest or task.waiting)
            if task.phase == "done":
                assert (task.contract.digest, task.candidate.commit) in self.proved
            if task.contract:
                assert not task.parents.exclude(phase="done").exists()
                spent = task.attempts.filter(contract=task.contract, counts=True).count()
                assert spent <= task.contract.terms.limits.max_work_attempts

    @invariant()
    def history_is_whole_and_each_rest_is_announced(self):
        rests = set()
        for task in self.tasks:
            entries = list(HistoryEntry.objects.filter(task=task).order_by("sequence"))
            assert [entry.sequence for entry in entries] == list(range(1, len(entries) + 1))
            for before, after in pairwise(entries):
                moved = after.kind == "phase"
                assert (
                    may_move(Phase(before.phase), Phase(after.phase))
                    if moved
                    else before.phase == after.phase
                )
                if moved and after.at_rest:
                    rests.add((task, after.sequence))
        assert set(Announcement.objects.values_list("task", "sequence")) == rests


def test_any_order_keeps_the_invariants(db):
    options = settings(
        max_examples=4,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
        phases=[Stage.generate],
    )
    # Hypothesis draws on constants in the source, so any edit shifts its examples. Reach must not be luck.
    for first_verdict in (None, "rejected", "unproved", "good"):
        run_state_machine_as_test(lambda verdict=first_verdict: Workflow(verdict), settings=options)
    assert set(reached) == set(Phase)
