"""Commands, tools and pages on one large input each, beside the same on a small one."""

from functools import partial
from itertools import islice
from statistics import median

from perf.scale.node import BASE, SimulatedNode
from perf.scale.server import milliseconds, running
from perf.table import print_table
from workflow.protocol import events as e
from workflow.protocol import limits

_MORE_HISTORY = """
WITH task AS (UPDATE workflow_task SET history_length = history_length + %s WHERE id = %s
              RETURNING id, old.history_length AS first, history_length AS last)
INSERT INTO workflow_historyentry (task_id, sequence, kind, phase, status, at_rest, actor, detail)
SELECT id, n, 'updated', 'running', 'in_progress', false, 'owner', 'title'
FROM task, generate_series(first + 1, last) n
"""
_MORE_NODES = """
WITH added AS (
    INSERT INTO workflow_node (id, name, report, last_seen_at)
    SELECT gen_random_uuid(), 'node-' || n,
           replace(report::text, '"shop"', '"shop-' || n || '"')::jsonb, now()
    FROM workflow_node, generate_series((SELECT count(*) FROM workflow_node) + 1, %s) n
    WHERE name = 'simulated' RETURNING id
) INSERT INTO workflow_node_projects (node_id, project_id)
SELECT added.id, project.id FROM added, workflow_project project
"""


def measure():
    with running() as server:
        node = SimulatedNode(server, "simulated", slots=16)
        inputs = {
            "History of 50 and 50,000 entries": (_history, 50, 50_000),
            "Diff of 50 and 10,000 files": (partial(_diff, patch_bytes=800), 50, limits.DIFF_FILES),
            "Diff of 1 and 60 files of 120 KB": (partial(_diff, patch_bytes=120_000), 1, 60),
            "Log of 2 and 500 chunks of 32 KB": (partial(_log, size=limits.LOG_CHUNK_BYTES), 2, 500),
            "Log of 500 and 20,000 lines, each a chunk": (partial(_log, size=100), 500, 20_000),
            "Plan of 5 and 500 tasks": (_plan, 5, 500),
            "Fleet of 50 and 10,000 nodes": (_fleet, 50, 10_000),
        }
        rows = []
        for name, (make, *sizes) in inputs.items():
            small, large = (make(server, node, size) for size in sizes)
            rows += [(name, way, small[way], large[way], large[way] / small[way]) for way in small]
    print_table("Small and large inputs, in ms", ("Input", "Call", "Small", "Large", "Ratio"), rows)


def _timed(calls):
    return {name: median(milliseconds(call) for _ in range(3)) for name, call in calls.items()}


def _history(server, node, entries):
    task = node.start().task
    server.sql(_MORE_HISTORY, entries, task)
    return _timed(
        {
            "task_history, last page": partial(
                server.tool, "task_history", task_id=task, cursor=entries - 50
            ),
            "task page": partial(server.page, f"/tasks/{task}"),
            "heyaira show": partial(server.cli, "show", task),
        }
    )


def _diff(server, node, count, patch_bytes):
    run, patch = (
        node.start(),
        f"@@ -0,0 +1,{patch_bytes // 40} @@\n" + f"+{'x = 1':38}\n" * (patch_bytes // 40),
    )
    files = (e.FileDiff(path=f"src/m{n}.py", status="added", patch=patch) for n in range(count))
    while batch := list(islice(files, limits.EVENT_BATCH_BYTES // patch_bytes)):
        run.send(e.Diff(files=batch))
    run.send(e.Ended(work=e.KeptWork(commit=BASE, tree=BASE, changed=False)))
    return _timed(
        {
            "task_diff, a page": partial(server.tool, "task_diff", task_id=run.task),
            "diff page": partial(server.page, f"/tasks/{run.task}/diff"),
        }
    ) | {"heyaira diff, whole": milliseconds(partial(server.cli, "diff", run.task))}


def _log(server, node, chunks, size):
    run, text = node.start(), (f"{'A line':99}\n" * (size // 100))
    texts = iter([text] * chunks)
    while batch := list(islice(texts, min(limits.ITEMS_PER_LIST, limits.EVENT_BATCH_BYTES // size))):
        run.log(*batch)
    return _timed(
        {
            "task_log, a page": partial(server.tool, "task_log", task_id=run.task, limit=limits.PAGE_ROWS),
            "log page": partial(server.page, f"/tasks/{run.task}/log"),
        }
    ) | {"heyaira logs, whole": milliseconds(partial(server.cli, "logs", run.task))}


def _plan(server, node, count):
    steps = [
        {
            "name": f"t{n}",
            "goal": f"Step {n}",
            "criteria": [{"command": "true"}],
            "after": [f"t{n // 3}"] * (n > 0),
        }
        for n in range(count)
    ]
    plan = {}
    creating = milliseconds(
        lambda: plan.update(server.tool("plan_create", tasks=steps, dispatch=node.dispatch))
    )
    return {"plan_create": creating} | _timed(
        {
            "task_list, whole plan": partial(
                server.tool, "task_list", plan=plan["id"], limit=limits.PAGE_ROWS
            ),
            "plan page": partial(server.page, f"/plans/{plan['id']}"),
        }
    )


def _fleet(server, node, count):
    server.sql(_MORE_NODES, count)
    server.sql("ANALYZE workflow_node, workflow_node_projects")
    dispatch = node.dispatch | {"node": None, "workspace": f"shop-{count}"}
    task = {"goal": "Work on.", "criteria": [{"command": "true"}], "dispatch": dispatch}
    return _timed(
        {
            "project_overview": partial(server.tool, "project_overview"),
            "task_create, naming no node": partial(server.tool, "task_create", **task),
            "home page": partial(server.page, "/"),
            "nodes page": partial(server.page, "/nodes"),
            "task form": partial(server.page, "/tasks/new"),
        }
    )
