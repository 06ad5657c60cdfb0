"""compose.yaml without a Docker engine: Compose itself reads it, and its commands run as plain processes."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from bridge import programs
from heyaira.stack.ports import free_port
from heyaira.stack.readiness import is_healthy
from tests.harness.waiting import until

COMPOSE_FILE = Path(__file__).parents[2] / "compose.yaml"
REQUIRED = {
    "HEYAIRA_DOMAIN": "heyaira.example.com",
    "HEYAIRA_SECRET_KEY": "0123456789abcdef" * 4,
    "HEYAIRA_POSTGRES_PASSWORD": "for-postgres",
    "HEYAIRA_REDIS_PASSWORD": "for-redis",
}


def compose_config(variables):
    """Validates against the Compose schema, and fills in the variables."""
    compose = programs.fetch("docker-compose") / "bin/docker-compose"
    command = [compose, "--file", COMPOSE_FILE, "--env-file", os.devnull, "config", "--format=json"]
    return subprocess.run(command, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("left_out", REQUIRED)
def test_no_secret_has_a_default(left_out):
    result = compose_config({name: value for name, value in REQUIRED.items() if name != left_out})
    assert result.returncode != 0
    assert left_out in result.stderr


def test_the_services_commands_take_a_task_to_done(external_servers, private_stack):
    result = compose_config(REQUIRED | {"HEYAIRA_METRICS_TOKEN": "for-prometheus"})
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"]
    node = private_stack()
    folder = node.folder
    env = services["web"]["environment"] | {
        "PATH": str(Path(sys.executable).parent),
        "HEYAIRA_HOME": str(folder / "state"),
        "HEYAIRA_PROGRAMS": str(programs.folder()),
        **external_servers,
        "HEYAIRA_SIGNING_KEY_FILE": str(folder / "signing-key.pem"),
        "HEYAIRA_READY_FILE": str(folder / "ready"),
    }

    def run(*command):
        done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def start(name):
        command = [{"0.0.0.0": "127.0.0.1", "8000": str(port)}.get(w, w) for w in services[name]["command"]]
        log = running.enter_context((folder / "server.log").open("a"))
        process = running.enter_context(subprocess.Popen(command, env=env, cwd=folder, stderr=log))
        running.callback(process.terminate)

    run(*services["migrate"]["command"])
    run("python", "-m", "heyaira.server", "manage", "check", "--deploy", "--fail-level=WARNING")
    token = run("python", "-m", "heyaira.server", "owner")
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    node.home.client.write_text(json.dumps({"url": url, "token": token}))
    with ExitStack() as running:
        start("web")
        start("worker")
        until(lambda: is_healthy(port) and (folder / "ready").exists(), "the services to be healthy")
        node.cli("bridge", "enroll", url, node.post("nodes", name="elsewhere")["code"])
        bridge = running.enter_context(node.spawn("bridge", "run"))
        running.callback(bridge.terminate)
        task = node.run(dispatch={"node": "elsewhere"}).wait()
        assert task.phase == "done"

        assert urllib3.request("GET", f"{url}/metrics").status == 401
        scrape = urllib3.request("GET", f"{url}/metrics", headers={"Authorization": "Bearer for-prometheus"})
        families = text_string_to_metric_families(scrape.data.decode())
        samples = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
        assert samples["heyaira_tasks", "done"] == samples["heyaira_nodes", "online"] == 1
        assert samples["heyaira_queue_length", "settlements"] == 0
        page = urllib3.request("GET", f"{url}/admin/", redirect=False)
        assert page.headers["Location"] == "https://heyaira.example.com/admin/"
        run("heyaira", "backup", "state.zip")

    records = [json.loads(line) for line in (folder / "server.log").read_text().splitlines()]
    logged = {(record.get("task"), record.get("attempt")) for record in records}
    assert {(task.id, str(attempt.id)) for attempt in task.attempts} <= logged
