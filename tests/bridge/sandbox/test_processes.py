import os
import random
import shutil
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from bridge.errors import Blocked
from bridge.supervision import keeper, process
from bridge.supervision.clock import now
from bridge.supervision.lines import Lines
from bridge.supervision.tree import end_orphans
from bridge.supervision.watch import Ending, Watch
from tests.bridge.sandbox.machine import Sleep
from tests.harness.waiting import until
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason

CANCELLED = Failure(reason=Reason.INTERRUPTED, detail="Stopped.")


def run(confinement, script, watch=None, take=None, **options):
    return confinement.run(["sh", "-c", script], watch or Watch(120), take or (lambda _: None), **options)


@pytest.mark.parametrize(
    ("script", "code", "killed_by"),
    [
        ("true", 0, None),
        ("exit 137", 137, None),
        ("echo Killed >&2; exit 143", 143, None),
        ("kill -KILL $$", None, signal.SIGKILL),
        ("kill -TERM $$", None, signal.SIGTERM),
        ("trap '' TERM; kill 0; exit 3", 3, None),
        ("exec no-such-program", 127, None),
    ],
)
def test_exit_code_and_signal_are_told_apart(any_machine, script, code, killed_by):
    ended = run(any_machine.confine(), script)
    assert (ended.ending, ended.code, ended.signal) == (Ending.EXITED, code, killed_by)


def test_signals_are_told_where_sh_is_bash(any_machine, monkeypatch):
    confinement = any_machine.confine()
    (confinement.scratch / "sh").symlink_to(shutil.which("bash"))
    monkeypatch.setattr(keeper, "_SHELL", str(confinement.scratch / "sh"))
    endings = [run(confinement, script) for script in ("kill -KILL $$", "exit 137")]
    assert [(ended.code, ended.signal) for ended in endings] == [(None, signal.SIGKILL), (137, None)]


@pytest.mark.skipif(sys.platform != "linux", reason="Only builds for Linux lack the flag.")
def test_a_python_that_cannot_spawn_a_session_still_gets_one(any_machine, monkeypatch):
    spawn, sessions = os.posix_spawnp, set()

    def portable(*args, setsid=False, **options):
        if setsid:
            raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
        pid = spawn(*args, **options)
        sessions.add(until(lambda: os.getsid(pid) == pid and pid, "its own session"))
        return pid

    confinement = any_machine.confine()
    monkeypatch.setattr(os, "posix_spawnp", portable)
    assert run(confinement, "exit 3").code == 3
    assert len(sessions) == 1


def test_setup_past_its_deadline_is_ended(any_machine):
    sleep = Sleep()
    ended = any_machine.confine().setup(str(sleep), at_base=True, seconds=0.1).exit
    assert (ended.ending, ended.succeeded, sleep.count()) == (Ending.OVERTIME, False, 0)


def test_leftovers_that_hold_the_output_are_gone_at_exit(any_machine):
    sleep, output = Sleep(), bytearray()
    detached = f"setsid env -i sh -c 'trap \"\" TERM; (touch there; exec {sleep}) &'"
    script = f"{sleep} & {detached}; until [ -e there ]; do :; done; echo last"
    assert run(any_machine.confine(), script, take=output.extend).succeeded
    assert (sleep.count(), output) == (0, b"last\n")


def test_a_stop_gives_every_process_its_grace(any_machine):
    confinement, sleep = any_machine.confine(), Sleep()
    tidy = f"trap 'sleep 0.2; touch tidied; exit' TERM; {sleep} & wait"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run, confinement, f'setsid sh -c "{tidy}" & {sleep}')
        until(lambda: sleep.count() == 2, "both to start")
        confinement.stop.request(CANCELLED)
    assert (running.result().failure, running.result().signal) == (CANCELLED, signal.SIGTERM)
    assert (confinement.checkout / "tidied").exists()
    assert sleep.count() == 0


def test_what_ignores_term_is_killed(any_machine, monkeypatch):
    monkeypatch.setattr(limits, "STOP_GRACE_SECONDS", 0.5)
    confinement, sleep = any_machine.confine(), Sleep()
    script = f"trap '' TERM; setsid {sleep} & echo up; {sleep}"
    ended = run(confinement, script, take=lambda _: confinement.stop.request(CANCELLED))
    assert (ended.ending, ended.signal, sleep.count()) == (Ending.STOPPED, signal.SIGKILL, 0)


def test_nothing_starts_after_a_stop(machine):
    confinement = machine.confine()
    confinement.stop.request(CANCELLED)
    with pytest.raises(Blocked, match="Stopped"):
        confinement.shell("touch ran", "setup", 60)
    assert not (confinement.checkout / "ran").exists()


def test_a_failing_callback_still_ends_the_tree(any_machine):
    sleep = Sleep()
    with pytest.raises(ZeroDivisionError):
        run(any_machine.confine(), f"setsid {sleep} & echo up; {sleep}", take=lambda _: 1 / 0)
    assert sleep.count() == 0


@pytest.mark.parametrize(
    ("script", "deadlines", "ending", "reason"),
    [
        ("sleep 900", {"first_output": 0.1}, Ending.SILENT, Reason.AGENT_IDLE),
        ("echo; sleep 900", {"idle": 0.1}, Ending.IDLE, Reason.AGENT_IDLE),
        ("yes", {"total": 0.1}, Ending.OVERTIME, Reason.DEADLINE_EXCEEDED),
        (
            "sleep 900",
            {"total": 0.3, "idle": 0.1, "in_tool_call": True},
            Ending.OVERTIME,
            Reason.DEADLINE_EXCEEDED,
        ),
    ],
)
def test_deadlines(machine, script, deadlines, ending, reason):
    ended = run(machine.confine(), script, Watch(**{"total": 120, **deadlines}))
    assert (ended.ending, ended.failure.reason) == (ending, reason)


def test_time_spent_suspended_counts(machine, monkeypatch):
    def wake_an_hour_later(_):
        monkeypatch.setattr(process, "now", lambda: now() + 3600)

    assert run(machine.confine(), "echo; sleep 900", take=wake_an_hour_later).ending is Ending.OVERTIME


def test_a_program_that_hangs_after_its_result_is_ended_without_a_failure(machine, monkeypatch):
    monkeypatch.setattr(limits, "RESULT_GRACE_SECONDS", 0.1)
    watch = Watch(120)
    ended = run(machine.confine(), "echo result; sleep 900", watch, lambda _: watch.finish())
    assert (ended.ending, ended.failure) == (Ending.FINISHED, None)


def test_an_abort_ends_only_that_run(machine):
    confinement, watch = machine.confine(), Watch(120)
    assert run(confinement, "echo; sleep 900", watch, lambda _: watch.abort(CANCELLED)).failure == CANCELLED
    assert run(confinement, "true").succeeded


def test_any_bytes_go_in_and_out(machine):
    data, out, err = random.Random(1).randbytes(limits.MIB), bytearray(), bytearray()
    assert run(
        machine.confine(), "cat; echo no >&2", take=out.extend, stderr=err.extend, stdin=data
    ).succeeded
    assert (out, err) == (data, b"no\n")
    assert run(machine.confine(), "true", stdin=data).succeeded


def test_one_endless_line_takes_flat_memory_and_can_be_stopped(machine):
    confinement = machine.confine(shell={"KEY": "a-secret-value"}, allowed=["KEY"])
    lines = Lines(lambda _: None)
    tracemalloc.start()
    with confinement.log.stream("agent") as stream:

        def take(data):
            lines(data)
            stream.write(data)
            if stream.size > 2 * limits.LOG_KEPT_BYTES:
                confinement.stop.request(CANCELLED)

        ended = run(confinement, "cat /dev/zero", take=take)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ended.failure == CANCELLED
    assert peak < 32 * limits.MIB
    assert stream.path.stat().st_size < limits.LOG_KEPT_BYTES + limits.MIB
    stream.path.unlink()


def test_no_descriptor_is_left_open_or_passed_on(any_machine):
    before, output = psutil.Process().num_fds(), bytearray()
    run(any_machine.confine(), "for n in 3 4; do (: >&$n) 2>/dev/null && echo $n; done", take=output.extend)
    assert (psutil.Process().num_fds(), output) == (before, b"")


BRIDGE = """
import sys
from pathlib import Path
from bridge.sandbox.probe import NO_SANDBOX, find_sandbox
from bridge.supervision.process import Command, Stop, Watch, supervise
sandbox = NO_SANDBOX if sys.argv[1] == "none" else find_sandbox()
command = Command(["sh", "-c", sys.argv[3]], Path("/"), {"PATH": "/usr/bin:/bin"}, Path(sys.argv[2]))
supervise(sandbox.confine(command, []), Watch(120), Stop(), print)
"""


def test_a_killed_bridges_orphans_are_ended_and_no_other_process(any_machine):
    sleep = Sleep()
    script = f"(setsid env -i {sleep} &); {sleep}"
    argv = [sys.executable, "-c", BRIDGE, any_machine.sandbox.kind, any_machine.home, script]
    with subprocess.Popen(argv) as bridge:
        until(lambda: sleep.count() == 2, "the agent to start")
        assert end_orphans(any_machine.folder / "another-home") == 0
        os.kill(bridge.pid, signal.SIGKILL)
    end_orphans(any_machine.home)
    assert sleep.count() == 0


BRIDGE_IN_GIT = """
import sys
from pathlib import Path
from bridge.repository.program import Git
from bridge.supervision.tree import mark_as_bridge
mark_as_bridge(Path(sys.argv[1]))
Git(Path(sys.argv[1])).configured({"alias.slow": sys.argv[2]}).run("slow")
"""


@pytest.mark.parametrize("hangs", [True, False])
def test_a_killed_bridges_git_command_finishes_or_is_ended(machine, gate, monkeypatch, hangs):
    monkeypatch.setattr(limits, "STOP_GRACE_SECONDS", 0.2 if hangs else 60)
    sleep, finished = Sleep(), machine.home / "finished"
    script = f"!{sleep} & {gate.command}; sleep 0.3; touch {finished}"
    with subprocess.Popen([sys.executable, "-c", BRIDGE_IN_GIT, machine.home, script]) as bridge:
        gate.reached()
        until(sleep.count, "Git's helper to start")
        os.kill(bridge.pid, signal.SIGKILL)
    assert end_orphans(machine.folder / "another-home") == 0
    if not hangs:
        threading.Timer(0.3, gate.open).start()
    end_orphans(machine.home)
    assert (sleep.count(), finished.exists()) == (0, not hangs)
