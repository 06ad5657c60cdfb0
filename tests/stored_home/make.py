"""Use a real home for a moment, and store what it leaves: `./dev python -m tests.stored_home.make`."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

import tomlkit

from bridge import programs
from heyaira.stack import archive
from heyaira.stack.postgres import NEWEST_MAJOR
from tests.harness.agents import CHECK, FIXES, WRONG, by_attempt, judges, reports, then, writes
from tests.harness.gates import Gate
from tests.harness.repositories import Repository
from tests.harness.stack import Stack
from tests.harness.waiting import until

TARGET = Path(__file__).with_name(version("heyaira").rpartition(".")[0])
# The rest of a home is made anew (checkouts, caches, logs, pids), or is in the backup.
STORED = """bridge.toml node.json client.json receipt-key.pub last-runs/* server/prepared.json
stack/settings.json bridge/claim-key bridge/report.json bridge/outbox/* bridge/handovers/* bridge/hooks/*
bridge/workspaces/*/replaced-settings.json"""
NOUNS = ("", "/history", "/log", "/diff")


def policy(gate):
    agents = {
        "learner": by_attempt(WRONG, FIXES),
        "judge": judges(),
        "asker": by_attempt(reports(question="Whole numbers only?"), FIXES),
        "slow": by_attempt(then(writes("half.txt", "half\n"), gate.command, FIXES), FIXES),
    }
    shop = {"path": "~/shop", "runtimes": [*agents], "setup": "true", "env": ["SHOP_MODE"]}
    return {
        "slots": 2,
        "workspaces": {"shop": shop | {"accounts": ["default", "work"]}},
        "runtimes": {name: {"command": command} for name, command in agents.items()},
        "accounts": {"claude": {"work": {"home": "~/claude-work"}}},
        "mcp_servers": {"notes": {"command": "notes-server", "args": ["--read-only"]}},
        "hooks": {"slow": {"command": gate.command, "on": ["cancelled"]}},
    }


def use(stack, shop, gate, draft):
    def run(agent, *options):
        arguments = ("run", "Make add.sh add.", "--check", CHECK, "--detach", "--agent", agent, *options)
        return stack.task(stack.cli_json(*arguments, cwd=shop.path)["id"])

    stack.cli("webhook", "add", f"{stack.url}/healthz")
    accepted = run("learner", "--verifier", "judge").wait()
    asking = run("asker", "--verifier", "none").wait()
    assert (accepted.phase, asking.reason) == ("done", "needs_input"), (accepted, asking)
    plain = stack.task(stack.post("tasks", goal="A plain task, with an accent: café.", labels=["old"])["id"])
    cancelled = run("asker", "--verifier", "none").wait().act("cancel")
    run("slow", "--verifier", "none", "--setup", "true # replaced").reaches("running")
    gate.reached(2)  # The hook and the agent.

    routes = [f"tasks/{task.id}{noun}" for task in (accepted, asking, plain, cancelled) for noun in NOUNS]
    answers = {route: stack.get(route) for route in routes}
    (draft / "answers.json").write_text(json.dumps(answers) + "\n")
    (draft / "receipt.json").write_text(stack.cli("receipt", "show", accepted.id, "--json").stdout)
    stack.cli("backup", draft / "backup.zip")

    # With the server deaf, the agent's last events and the hook's result stay in the outbox.
    stack.signal("web", signal.SIGSTOP)
    try:
        gate.open()
        outbox = stack.home.bridge / "outbox"
        until(lambda: any(b'"kind":"ended"' in path.read_bytes() for path in outbox.glob("*.jsonl")))
        until(lambda: any(outbox.glob("*.result")))
        shop.git("bundle", "create", draft / "shop.bundle", "--all")
        for path in (path for pattern in STORED.split() for path in stack.home.path.glob(pattern)):
            copy = draft / "home" / path.relative_to(stack.home.path)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes().replace(stack.env["HOME"].encode(), b"$HOME"))
    finally:
        stack.signal("web", signal.SIGCONT)


def refuse_machine_paths(folder, shop, draft):
    archive.unpack(draft / "backup.zip", folder)
    pg_restore = programs.fetch(f"postgresql={NEWEST_MAJOR}") / "bin/pg_restore"
    contents = {path: path.read_bytes() for path in draft.rglob("*") if path.is_file()} | {
        "The dump": subprocess.check_output([pg_restore, "--file=-", folder / archive.DUMP]),
        "Git": subprocess.check_output(["git", "cat-file", "--batch-all-objects", "--batch"], cwd=shop.path),
    }
    for name, content in contents.items():
        for path in (folder, f"{Path.home()}/", sys.prefix, programs.folder()):
            assert str(path).encode() not in content, f"{name} names {path}"


def main():
    with tempfile.TemporaryDirectory() as name, Gate() as gate:
        folder = Path(name).resolve()
        stack = Stack(folder, env={"PATH": "/usr/bin:/bin", "HEYAIRA_PRIVATE_TARGETS": "127.0.0.1/32"})
        shop, draft = Repository(folder / "user/shop"), folder / "draft"
        draft.mkdir()
        stack.home.policy.write_text(tomlkit.dumps(policy(gate)))
        try:
            stack.up()
            # A handover would hold this machine's certificate paths.
            stack.env = {name: value for name, value in stack.env.items() if not name.startswith("SSL_")}
            use(stack, shop, gate, draft)
        finally:
            stack.down()
        refuse_machine_paths(folder, shop, draft)
        shutil.rmtree(TARGET, ignore_errors=True)
        shutil.copytree(draft, TARGET)
    print(f"Wrote {TARGET}")


if __name__ == "__main__":
    main()
