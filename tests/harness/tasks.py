"""A task as a REST client sees it. Its fields are those of `TaskDetail`, as of the last request."""

from tests.harness.waiting import until
from workflow.protocol.views import TaskDetail


class Task:
    def __init__(self, stack, document, repository=None):
        self.stack = stack
        self.repository = repository
        self._take(document)

    def __getattr__(self, name):
        return getattr(self._view, name)

    def __repr__(self):
        results = {criterion.id: (criterion.result, criterion.feedback) for criterion in self.criteria}
        return f"<task {self.id}: {self.phase}, {self.blocker or self.waiting_on or results}>"

    @property
    def reason(self):
        return self.blocker and self.blocker.reason

    @property
    def outcomes(self):
        return [attempt.outcome for attempt in self.attempts]

    def refresh(self):
        return self._take(self.stack.get(f"tasks/{self.id}"))

    def wait(self):
        """Until it is at rest."""
        until(lambda: self._take(self.stack.get(f"tasks/{self.id}/wait", timeout=10)).at_rest, self)
        return self

    def reaches(self, phase):
        until(lambda: self.refresh().phase == phase, self)
        return self

    def act(self, verb, **body):
        """retry, revise, cancel or merge."""
        return self._take(self.stack.post(f"tasks/{self.id}/{verb}", **body))

    def history(self):
        return self.stack.get(f"tasks/{self.id}/history", limit=500)["entries"]

    def log(self):
        return "".join(chunk["text"] for chunk in self.stack.get(f"tasks/{self.id}/log", limit=500)["chunks"])

    def _take(self, document):
        self.json = document
        self._view = TaskDetail.model_validate(document)
        return self
