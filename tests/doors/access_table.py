"""Every route, the least that it takes to pass, and what to send. `{name}` is filled in by the test."""

from string import Formatter

PEOPLE = ["stranger", "viewer", "operator", "owner", "administrator"]
"""Each may do what those before may. The stranger owns another project."""
CALLERS = ["nobody", "another node", "node", *PEOPLE]

ANYONE = CALLERS
USER, VIEWER, OPERATOR, OWNER, ADMINISTRATOR = (PEOPLE[start:] for start in range(len(PEOPLE)))
ANY_NODE, ITS_NODE = ["another node", "node"], ["node"]
NO_ONE = []

HERE = {"project": "{project}"}
TASK = {"task_id": "{task}"}
CHECK = [{"command": "make test"}]

# By REST, and by MCP where it is a tool.
OPERATIONS = {
    "project_overview": (VIEWER, HERE),
    "task_list": (VIEWER, HERE),
    **dict.fromkeys(
        ["task_get", "task_wait", "task_history", "task_log", "task_diff", "task_receipt"], (VIEWER, TASK)
    ),
    **dict.fromkeys(
        ["task_update", "task_dispatch", "task_revise", "task_retry", "task_cancel", "task_merge"],
        (OPERATOR, TASK),
    ),
    "task_create": (OPERATOR, HERE | {"goal": "More."}),
    "plan_create": (OPERATOR, HERE | {"tasks": [{"name": "a", "goal": "More.", "criteria": CHECK}]}),
    "profile_save": (OPERATOR, HERE | {"name": "claude", "runtime": "claude"}),
    "receipt_key": (USER, {}),
    "login_link_create": (USER, {}),
    "token_create": (VIEWER, HERE),
    "token_list": (USER, {}),
    "token_revoke": (["owner"], {"token_id": "{owners_token}"}),
    "member_list": (VIEWER, HERE),
    "member_set": (OWNER, HERE | {"user": "{spare_user}"}),
    "member_remove": (OWNER, HERE | {"user": "{spare_user}"}),
    "node_add": (OWNER, HERE | {"name": "new"}),
    "node_share": (OWNER, HERE | {"name": "{spare_node}"}),
    "node_revoke": (OWNER, {"name": "{spare_node}"}),
    "webhook_add": (OWNER, HERE | {"url": "https://hooks.example/"}),
    "webhook_list": (OWNER, HERE),
    "webhook_deliveries": (OWNER, {"webhook_id": "{spare_webhook}"}),
    "webhook_remove": (OWNER, {"webhook_id": "{spare_webhook}"}),
    "project_add": (ADMINISTRATOR, {"name": "{project}"}),
    "user_add": (ADMINISTRATOR, {"name": "new"}),
    "user_password": (ADMINISTRATOR, {"name": "{spare_user}"}),
    "user_disable": (ADMINISTRATOR, {"name": "{spare_user}"}),
}

# With a bearer token and JSON.
CALLS = {
    "GET /api/v1/tasks/{task}/stream": (VIEWER, {}),
    "GET /api/v1/openapi.json": (ANYONE, {}),
    "GET /api/v1/anything-else": (NO_ONE, {}),
    "POST /api/v1/node/enroll": (NO_ONE, {"code": "guessed"}),
    "POST /api/v1/node/heartbeat": (ANY_NODE, {}),
    "POST /api/v1/node/report": (ANY_NODE, {}),
    "POST /api/v1/node/claim": (ANY_NODE, {"key": "{uuid}"}),
    "POST /api/v1/node/jobs": (ANY_NODE, {}),
    "POST /api/v1/node/jobs/{uuid}": (ANY_NODE, {"result": {"kind": "announced"}}),
    "POST /api/v1/node/attempts/{attempt}/events": (ITS_NODE, {"fence": 1, "events": []}),
    "POST /api/v1/node/attempts/{attempt}/abandon": (ITS_NODE, {"fence": 1, "detail": ""}),
    "POST /mcp": (USER, {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
    "GET /healthz": (ANYONE, {}),
    "GET /metrics": (NO_ONE, {}),
    "GET /.well-known/oauth-authorization-server": (ANYONE, {}),
    "GET /.well-known/oauth-protected-resource": (ANYONE, {}),
    "GET /.well-known/oauth-protected-resource/mcp": (ANYONE, {}),
    "POST /oauth/register": (ANYONE, {"redirect_uris": ["https://client.example/"]}),
    "GET /oauth/register/another-client": (NO_ONE, {}),
    "POST /oauth/token": (ANYONE, {}),
    "POST /oauth/revoke": (ANYONE, {}),
}

# With a session cookie and a form.
PAGES = {
    "GET /login": (ANYONE, {}),
    "GET /login/guessed": (USER, {}),
    "GET /oauth/authorize": (USER, {}),
    "GET /admin/": (ADMINISTRATOR, {}),
    "GET /": (USER, {}),
    "GET /live/board": (USER, {}),
    "GET /live/task": (VIEWER, {"id": "{task}"}),
    "GET /live/plan": (VIEWER, {"id": "{plan}"}),
    "GET /plans/{plan}": (VIEWER, {}),
    **{
        f"GET /{page}": (VIEWER, HERE) for page in ["insights", "nodes", "live/nodes", "profiles", "settings"]
    },
    **{
        f"GET /tasks/{{task}}{part}": (VIEWER, {})
        for part in [
            "",
            "/diff",
            "/log",
            "/contract",
            "/history",
            "/receipt",
            "/diff/piece",
            "/diff/files",
        ]
    },
    **{
        f"POST /tasks/{{task}}/{verb}": (OPERATOR, {})
        for verb in ["retry", "cancel", "merge", "merge/dismiss", "status"]
    },
    "GET /tasks/{task}/log/piece": (VIEWER, {"attempt": "{attempt}", "stream": "agent"}),
    "POST /tasks/{task}/revise": (OPERATOR, {"goal": "Other."}),
    "POST /tasks/new?project={project}": (OPERATOR, {"goal": "More."}),
    "POST /profiles/save": (OPERATOR, HERE | {"name": "claude", "runtime": "claude"}),
    "POST /nodes/add": (OWNER, HERE | {"name": "new"}),
    "POST /nodes/revoke": (OWNER, {"name": "{spare_node}"}),
    "POST /settings/members": (OWNER, HERE | {"user": "{spare_user}"}),
    "POST /settings/tokens": (VIEWER, HERE),
    "POST /settings/tokens/{owners_token}/revoke": (["owner"], {}),
    "POST /settings/clients/1/disconnect": (USER, {}),
    "POST /settings/webhooks": (OWNER, HERE | {"url": "https://hooks.example/"}),
    "GET /settings/webhooks/{spare_webhook}": (OWNER, {}),
    "POST /settings/webhooks/{spare_webhook}/remove": (OWNER, {}),
    # Last, as it ends the sessions. It answers everyone with the way to the login page.
    "POST /logout": (NO_ONE, {}),
}


def filled(value, subjects):
    if isinstance(value, dict):
        return {name: filled(each, subjects) for name, each in value.items()}
    return Formatter().vformat(value, (), subjects) if isinstance(value, str) else value
