"""One home, with an awkward path, taken through starts, stops and kills."""

import os
import signal
import socket

import psutil
import pytest

from heyaira.stack.pids import PROCESSES, SUPERVISOR
from heyaira.stack.ports import free_port
from tests.harness.stack import Stack
from tests.harness.waiting import until


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lifecycle")
    for package in ("workflow", "bridge", "celery", "django", "click"):
        (folder / package).mkdir()
        (folder / package / "__init__.py").write_text("raise SystemExit('the wrong package was imported')")
    home = "my hôme 100%s $x 'q'/" + "long " * 40 + "path"
    stack = Stack(folder, home=home, env={"PYTHONPATH": str(folder)})
    yield stack
    print(stack.logs())
    stack.down()


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_status_and_down_create_nothing(private_stack):
    stack = private_stack()
    assert stack.cli_json("status", exits=3)["processes"] == {}
    assert stack.cli_json("down") == {"stopped": False}
    assert not stack.home.stack.exists()


def test_taken_port_is_refused_in_one_line(own):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        refusal = own.cli("up", "--detach", "--port", port, exits=2)
    assert f"port {port}: address already in use" in refusal.stderr.splitlines()[-1]
    own.cli("status", exits=3)


def test_two_starts_at_once_give_one_stack(own):
    port = free_port()  # The home keeps it. Any other stack would take the default one while this is down.
    starts = [own.spawn("up", "--detach", "--json", "--port", port) for _ in range(2)]
    first, second = (start.communicate() for start in starts)
    assert [start.returncode for start in starts] == [0, 0], (first, second)
    assert first[0] == second[0]
    status = own.cli_json("status")
    assert list(status["processes"]) == list(PROCESSES)
    assert status["mcp_url"] == f"{own.url}/mcp"
    assert [node["online"] for node in own.get("overview")["nodes"]] == [True]


def test_all_is_private_and_on_loopback(own):
    own.up()
    assert own.home.path.stat().st_mode & 0o777 == 0o700
    sockets = [each for name in PROCESSES for each in psutil.Process(own.pid(name)).net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_running_stack_refuses_other_settings(own):
    own.up()
    assert "another port" in own.cli("up", "--detach", "--port", free_port(), exits=2).stderr


def test_every_killed_process_comes_back_and_no_task_is_lost(own):
    before = own.up().post("tasks", goal="Outlive the kills")
    for name in PROCESSES:
        own.kill(name)
    assert own.up().task(before["id"]).goal == "Outlive the kills"
    assert own.run().wait().phase == "done"


def test_start_ends_the_orphans_of_a_killed_supervisor(own):
    own.up()
    orphans = [psutil.Process(own.pid(name)) for name in PROCESSES]
    own.signal(SUPERVISOR, signal.SIGKILL)
    until(lambda: not own.pid(SUPERVISOR))
    assert "supervisor was killed" in own.cli("doctor", exits=1).stdout
    own.up()
    until(lambda: all(map(is_gone, orphans)), "the orphans to end")


def test_a_start_during_a_stop_waits_and_starts_anew(own):
    stopping = own.up().pid(SUPERVISOR)
    own.signal(SUPERVISOR, signal.SIGTERM)  # As a `down` that was interrupted leaves it.
    until(lambda: not own.pid("bridge"))
    assert own.up().pid(SUPERVISOR) not in (stopping, None)


def test_start_survives_stale_pid_files_and_taken_ports(own):
    ports = [each.laddr.port for name in ("postgres", "redis", "web") for each in listening(own.up(), name)]
    own.down()
    # As after a reboot: the numbers now belong to a bystander, this very process.
    for name in (*PROCESSES, SUPERVISOR):
        (own.home.stack / f"{name}.pid").write_text(f"{os.getpid()}\n")
    (own.home.server / "postgres/postmaster.pid").write_text(f"{os.getpid()}\n")
    own.cli("status", exits=3)
    squatters = [socket.create_server(("127.0.0.1", port)) for port in set(ports)]
    try:
        assert own.up().run().wait().phase == "done"
    finally:
        for squatter in squatters:
            squatter.close()


def listening(stack, name):
    return [each for each in psutil.Process(stack.pid(name)).net_connections() if each.status == "LISTEN"]


def test_a_start_enrols_a_revoked_local_node_again_and_ends_whole_on_ctrl_c(own):
    own.up().post("nodes/local/revoke")
    own.down()
    with own.spawn("up") as up:
        assert "Work Center" in up.stdout.readline()
        assert [node["online"] for node in own.get("overview")["nodes"]] == [True]
        processes = psutil.Process(own.pid(SUPERVISOR)).children(recursive=True)
        up.send_signal(signal.SIGINT)
        _, said = up.communicate()
    assert up.returncode == 0, said
    until(lambda: all(map(is_gone, processes)), "all processes to end")
    own.cli("status", exits=3)


@pytest.mark.parametrize(
    ("name", "url", "cause"),
    [
        ("HEYAIRA_DATABASE_URL", "postgresql://127.0.0.1:{port}/x", "Connection refused"),
        ("HEYAIRA_DATABASE_URL", "sqlite:///x", "must look like postgresql://"),
        ("HEYAIRA_REDIS_URL", "redis://127.0.0.1:{port}", "Connection refused"),
    ],
)
def test_unusable_server_is_named_at_once(private_stack, name, url, cause):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        stack = private_stack(env={name: url.format(port=deaf.getsockname()[1])})
        assert cause in stack.cli("up", "--detach", exits=2).stderr.splitlines()[-1]


def test_enrolled_nodes_credentials_are_never_replaced(private_stack):
    stack = private_stack()
    stack.home.node.write_text(credentials := '{"name": "mac", "url": "https://heyaira.example.com"}')
    assert "node 'mac'" in stack.cli("up", "--detach", exits=2).stderr
    assert stack.home.node.read_text() == credentials


def test_broken_policy_is_named_before_anything_starts(private_stack):
    stack = private_stack()
    stack.home.policy.write_text("slot = 2\n")
    assert "Did you mean 'slots'?" in stack.cli("up", "--detach", exits=2).stderr
    assert not stack.home.stack.exists()
