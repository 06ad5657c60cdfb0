"""A project with one of everything that the pages show. Its node is scripted and its data invented."""

from secrets import token_hex

from django.contrib.auth.models import User

from tests.server.world import BASE, DIGEST, World, kept, ran, verdict_for
from workflow.models import Task
from workflow.protocol import events as e
from workflow.protocol.node import NodeReport, RuntimeReport, WorkspaceReport
from workflow.protocol.verdict import Evidence, ReportCounts
from workflow.services.nodes import take_report

GOAL = """Refunds of a partly shipped order come out one cent short.

`split_refund` rounds each line on its own. Make the parts always add up to the amount that was paid:

- give the leftover cents to the largest lines first
- keep the public signature as it is"""
CRITERIA = [
    {"id": "tests", "command": "pytest -q"},
    {"id": "signature", "description": "`split_refund` takes and returns the same types as before."},
]
FAILURE = """`pytest -q` exited with 1:
    def test_parts_add_up():
>       assert sum(split_refund(1000, [1, 1, 1])) == 1000
E       assert 1002 == 1000
1 failed, 47 passed in 2.31s"""
CODE = """@@ -1,9 +1,15 @@
 from decimal import Decimal
\x20
\x20
 def split_refund(cents: int, weights: list[int]) -> list[int]:
-    \"\"\"Share a refund among an order's lines.\"\"\"
+    \"\"\"Share a refund among an order's lines. The parts add up to `cents`.\"\"\"
     whole = sum(weights)
     if whole == 0:
         raise ValueError("an order needs at least one line")
-    return [round(cents * weight / whole) for weight in weights]
+    parts = [cents * weight // whole for weight in weights]
+    # Rounding down leaves fewer cents over than there are lines.
+    largest = sorted(range(len(weights)), key=lambda i: -weights[i])
+    for index in largest[: cents - sum(parts)]:
+        parts[index] += 1
+    return parts
"""
TEST = """@@ -20,0 +21,2 @@ def test_one_line():
+def test_leftover_goes_to_the_largest():
+    assert split_refund(100, [1, 4, 1]) == [16, 68, 16]
"""
TRANSCRIPT = """I will start with the function and its tests.
> Read billing/refunds.py
> Bash pytest -q tests/test_refunds.py
\x1b[31m1 failed\x1b[0m, 11 passed in 0.42s
Each line is rounded alone, so the parts can miss the total by a cent.
> Edit billing/refunds.py
"""


def finish_work(run, transcript=TRANSCRIPT, cost=0.41, files=None, **work):
    files = files or [
        e.FileDiff(path="billing/refunds.py", status="modified", added=7, removed=2, patch=CODE),
        e.FileDiff(path="tests/test_refunds.py", status="modified", added=2, patch=TEST, guarded=True),
    ]
    run.start().send(
        e.Log(stream="setup", text="Installed 41 packages in 180ms\n"),
        e.Log(stream="agent", text=transcript),
        e.Diff(files=files),
        e.Diff(files=files[:1], against="previous"),
    )
    run.end(
        ran(seconds=94.2, tokens=48_210, cost_usd=cost, model="sample-model"),
        work=kept(commit=token_hex(20), **work),
    )
    run.world.sweep()


def finish_verdict(run, feedback=FAILURE, path="billing/refunds.py", **results):
    verdict = verdict_for(run.assignment, **results)
    cited = Evidence(path=path, lines=(9, 14), blob=BASE, excerpt="    parts = [cents * weight // whole ...")

    def filled_in(entry):
        changes = {"feedback": feedback} if entry.feedback else {}
        return entry.model_copy(update=changes | ({} if entry.evidence[0].check else {"evidence": [cited]}))

    counts = ReportCounts(run=48, failed=len(results), skipped=0)
    changes = {
        "results": [filled_in(entry) for entry in verdict.results],
        "checks": [check.model_copy(update={"seconds": 2.31, "tests": counts}) for check in verdict.checks],
    }
    run.start().send(
        e.BranchMoved(branch=run.assignment.contract.branch),
        e.Log(stream="check:tests", text=feedback if results else "48 passed in 2.31s\n"),
    )
    run.end(
        ran(seconds=21.5, tokens=9_804, cost_usd=0.08, model="sample-model"),
        verdict=verdict.model_copy(update=changes),
    )
    run.world.sweep()


class Showroom(World):
    def __init__(self):
        super().__init__()
        runtimes = ["claude", "codex", "gemini"]
        workspace = {
            "project": self.project.name,
            "runtimes": runtimes,
            "sandboxed": True,
            "settings_digest": DIGEST,
        }
        report = NodeReport(
            number=self.node.reported.number + 1 if self.node.reported else 1,
            version="1",
            slots=4,
            sandbox="bubblewrap",
            workspaces=[WorkspaceReport(name="shop", **workspace)],
            runtimes=[
                *(RuntimeReport(name=name, ready=True) for name in runtimes[:2]),
                RuntimeReport(name="gemini", ready=False, problem="Not logged in. Run `gemini` once."),
            ],
        )
        take_report(self.node, report)

    def start(self, title, worker="claude", **task):
        return self.dispatch(
            **{"title": title, "goal": GOAL, "criteria": CRITERIA, "dispatch": {"worker": worker}} | task
        )

    def accepted(self, title, worker="claude", corrected=False, cost=0.41, **task):
        task_id = self.start(title, worker, **task)
        if corrected:
            finish_work(self.claim(), cost=cost, summary="Rounded each part up.")
            finish_verdict(self.claim(), tests="fail")
        finish_work(self.claim(), cost=cost, summary="Rounded down, and handed out the leftover cents.")
        finish_verdict(self.claim())
        return task_id

    def furnish(self):
        """Returns a path for each kind of page."""
        done = self.accepted("Refunds must add up to the cent", corrected=True, labels=["billing"])
        self.accepted("Add a --json flag to the export command", "codex", cost=0.27)
        spent = self.start("Stop the flaky checkout test", "codex", limits={"max_work_attempts": 1})
        finish_work(self.claim())
        finish_verdict(self.claim(), tests="fail")
        asking = self.start("Move sessions from cookies to Redis", labels=["auth"])
        finish_work(self.claim(), question="Should people who are logged in stay so through the change?")
        self.start("Upgrade the payment client", "gemini")
        self.work(ran(exit_code=1, failure=e.Failure(reason="not_logged_in", detail="The CLI has no login.")))

        steps = {
            "schema": ("Add a currency to prices", []),
            "api": ("Quote prices by currency", ["schema"]),
            "invoice": ("Show it on invoices", ["schema"]),
            "docs": ("Document currencies", ["api", "invoice"]),
        }
        tasks = [
            {"name": name, "title": title, "goal": GOAL, "criteria": CRITERIA, "after": after}
            for name, (title, after) in steps.items()
        ]
        plan = self.call(
            "plan_create",
            title="Prices in any currency",
            tasks=tasks,
            dispatch={"base": BASE, "worker": "claude"},
        )
        self.accept()
        self.sweep()
        self.pin()
        running = self.claim().start()
        running.send(e.Log(stream="agent", text=TRANSCRIPT))
        self.call("task_create", goal="Write the release notes")
        webhook = self.call("webhook_add", url="https://hooks.example.com/heyaira")
        self.call("token_create", name="CI")
        cited = "path=billing/refunds.py&first=9&last=14"
        return {
            "home": "/",
            "accepted": f"/tasks/{done}",
            "blocked": f"/tasks/{spent}",
            "question": f"/tasks/{asking}",
            "running": f"/tasks/{running.assignment.contract.task}",
            **{tab: f"/tasks/{done}/{tab}" for tab in ("diff", "log", "contract", "history")},
            "evidence": f"/tasks/{done}/diff?{cited}",
            "new": "/tasks/new",
            "revise": f"/tasks/{spent}/revise",
            "plan": f"/plans/{plan.id}",
            **{name: f"/{name}" for name in ("insights", "nodes", "profiles", "settings")},
            "deliveries": f"/settings/webhooks/{webhook.id}",
        }

    def open_the_admin(self):
        """Makes the owner staff. Returns a path for each kind of page there."""
        User.objects.filter(pk=self.owner.user.pk).update(is_staff=True, is_superuser=True)
        return {
            "admin": "/admin/",
            "admin list": "/admin/workflow/task/",
            "admin record": f"/admin/workflow/task/{Task.objects.earliest('pk').pk}/change/",
        }
