"""Every route and tool, tried as every role, as another project's owner, as two nodes and as nobody."""

import json
from collections import defaultdict
from uuid import uuid4

import pytest
from django.test import Client
from django.urls import get_resolver, resolve
from starlette.routing import Match, Route

from tests.doors import access_table as table
from tests.server.factories import NodeFactory
from tests.server.world import World
from workflow.operations import OPERATIONS
from workflow.protocol.access import Role
from workflow.services.enrolment import issue_credentials

SECRET = "Only for this project"
CSRF = "c" * 32


class Scene:
    """One project with a finished task, and all who might call. Whatever a call can use up is made anew."""

    def __init__(self, world, http, settings):
        self.world, self.http, self.settings = world, http, settings
        plan = world.call("plan_create", tasks=[{"name": "a", "goal": SECRET, "criteria": table.CHECK}])
        world.pin()
        self.attempt = world.work().assignment.attempt
        world.verify()
        self.project, self.plan, self.task = world.project.name, plan.id, plan.tasks["a"]

        elsewhere = World()
        people = {role.value: world.member(role) for role in (Role.VIEWER, Role.OPERATOR)}
        people |= {
            "stranger": elsewhere.owner,
            "owner": world.owner,
            "administrator": world.member(Role.OWNER),
        }
        administrator = people["administrator"].user
        administrator.is_superuser = administrator.is_staff = True
        administrator.save()
        self.tokens = {
            name: world.call("token_create", who, role="owner").token for name, who in people.items()
        }
        self.tokens["node"] = issue_credentials(world.node, "han_test", True).token
        self.tokens["another node"] = issue_credentials(elsewhere.node, "han_other", True).token
        self.sessions = {name: self._session(who.user) for name, who in people.items()}

    def _session(self, user):
        client = Client()
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        return client.session.session_key

    def __getitem__(self, name):
        makers = {
            "uuid": uuid4,
            "owners_token": lambda: self.world.call("token_create").id,
            "spare_user": lambda: self.world.member().name,
            "spare_node": lambda: self._spare_node(),
            "spare_webhook": lambda: self.world.call("webhook_add", url="https://hooks.example/").id,
        }
        return makers[name]() if name in makers else getattr(self, name)

    def _spare_node(self):
        node = NodeFactory()
        node.projects.add(self.world.project)
        return node.name

    def send(self, caller, method, path, fields, page=False):
        """The status, and the text unless it is a stream."""
        headers = {
            "HeyAira-Protocol": "1",
            "Accept": "application/json, text/event-stream",
            "X-CSRFToken": CSRF,
        }
        if page and caller in self.sessions:
            cookies = {
                self.settings.SESSION_COOKIE_NAME: self.sessions[caller],
                self.settings.CSRF_COOKIE_NAME: CSRF,
            }
            headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())
        elif caller in self.tokens:
            headers["Authorization"] = f"Bearer {self.tokens[caller]}"
        place = "params" if method in ("GET", "DELETE") else "data" if page else "json"
        self.http.cookies.clear()
        with self.http.stream(method, path, headers=headers, **{place: fields}) as response:
            endless = path.startswith("/live/") and response.status_code == 200
            text = "" if endless else response.read().decode()
        assert response.status_code < 500, (caller, method, path)
        assert caller in table.VIEWER or caller == "node" or SECRET not in text, (caller, method, path)
        to_login = "/login" in response.headers.get("Location", "")
        return 401 if to_login else response.status_code, text

    def passes(self, caller, route, fields, page=False):
        method, path = table.filled(route, self).split()
        return self.send(caller, method, path, table.filled(fields, self), page)[0] not in (401, 403, 404)

    def passes_as_tool(self, caller, name, fields):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        message["params"] = {"name": name, "arguments": table.filled(fields, self)}
        status, text = self.send(caller, "POST", "/mcp", message)
        result = json.loads(text).get("result") if status == 200 else None
        refused = result and result["isError"] and json.loads(result["content"][0]["text"])["code"]
        return bool(result) and refused not in ("forbidden", "not_found")


@pytest.fixture
def scene(committed_world, http, settings):
    return Scene(committed_world, http, settings)


def who(passes, *arguments):
    return [caller for caller in table.CALLERS if passes(caller, *arguments)]


def test_operations_by_rest_and_as_tools(scene):
    by_rest, as_tools = {}, {}
    for name, (_, fields) in table.OPERATIONS.items():
        operation = OPERATIONS[name]
        route = f"{operation.method} /api/v1/{operation.path.format_map(fields)}"
        by_rest[name] = who(
            scene.passes, route, {k: v for k, v in fields.items() if f"{{{k}}}" not in operation.path}
        )
        as_tools[name] = who(scene.passes_as_tool, name, fields)
    assert by_rest == {name: allowed for name, (allowed, _) in table.OPERATIONS.items()}
    assert as_tools == {
        name: allowed * OPERATIONS[name].tool for name, (allowed, _) in table.OPERATIONS.items()
    }


@pytest.mark.parametrize(
    ("routes", "page"), [(table.CALLS, False), (table.PAGES, True)], ids=["calls", "pages"]
)
def test_other_routes(scene, routes, page):
    passed = {route: who(scene.passes, route, fields, page) for route, (_, fields) in routes.items()}
    assert passed == {route: allowed for route, (allowed, _) in routes.items()}


def test_the_table_has_every_route(app):
    assert set(table.OPERATIONS) == set(OPERATIONS)
    subjects = defaultdict(lambda: 1, uuid=uuid4(), attempt=uuid4())
    routes = [*table.CALLS, *table.PAGES, *(f"{op.method} /api/v1/{op.path}" for op in OPERATIONS.values())]
    unreached = {route.path: route for route in app.app.routes if isinstance(route, Route)}
    unreached |= dict.fromkeys(django_routes(get_resolver()))
    for method, path in (table.filled(route, subjects).partition("?")[0].split() for route in routes):
        scope = {"type": "http", "method": method, "path": path}
        first = next(route for route in app.app.routes if route.matches(scope)[0] is Match.FULL)
        unreached.pop(first.path, None)
        if not isinstance(first, Route) or path.startswith("/api/v1/tasks/"):
            unreached.pop(resolve(path).route, None)
    assert list(unreached) == []


def django_routes(resolver, prefix=""):
    for entry in resolver.url_patterns:
        route = f"{prefix}{entry.pattern}"
        # The admin's own views all sit behind its one check.
        nested = hasattr(entry, "url_patterns") and route != "admin/"
        yield from django_routes(entry, route) if nested else [route]
