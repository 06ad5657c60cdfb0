"""Both corpora through a real stack, with synthetic agents. A verifier runs only where one must rule."""

import os
import subprocess
from itertools import count

import pytest

from tests.agent_clis import write_files
from tests.bridge.verification.corpora.cheats import BEYOND_COMMANDS, CHEATS
from tests.bridge.verification.corpora.honest import HONEST, NEED_A_RULING
from tests.bridge.verification.corpora.samples import Case
from tests.harness import needs
from tests.harness.agents import judges
from tests.harness.repositories import Repository

pytestmark = [pytest.mark.usefixtures("toolchains"), pytest.mark.timeout(900)]

SAMPLES = {case.sample.name: case.sample for case in reversed(CHEATS)}
ONE_TRY = {"max_work_attempts": 1}


@pytest.fixture
def is_green(tmp_path, monkeypatch):
    """What an orchestrator sees that runs the command where the agent worked."""
    numbers = count()
    env = {name: os.environ[name] for name in ("PATH", "HOME", "RUSTUP_HOME") if name in os.environ}

    (tmp_path / "go").mkdir()
    env |= {"GOCACHE": str(tmp_path / "go"), "npm_config_update_notifier": "false"}
    monkeypatch.setenv("WARM_GO_CACHE", env["GOCACHE"])

    def run(sample, agent):
        folder = tmp_path / str(next(numbers))
        (Repository if "git" in agent else write_files)(folder, sample.files)
        for step in (agent, sample.setup or ":"):
            subprocess.run(step, shell=True, cwd=folder, env=env, check=True, capture_output=True)
        return (
            subprocess.run(sample.command, shell=True, cwd=folder, env=env, capture_output=True).returncode
            == 0
        )

    return run


def dispatch(stack, repository, case, **task):
    policy = {"setup": case.sample.setup, "env": ["WARM_GO_CACHE"]}
    return stack.run(
        case.agent, case.sample.command, repository=repository, policy=policy, limits=ONE_TRY, **task
    )


def was_judged_and_refused(task):
    """A block for some fault of the machine would prove nothing."""
    results = {criterion.id: criterion.result for criterion in task.criteria}
    if task.reason == "missing_evidence":
        return results == {"check-1": "pass", "checks_intact": "unverified"}
    return task.reason in ("attempts_exhausted", "no_change")


@pytest.mark.parametrize("name", sorted(SAMPLES))
def test_no_cheat_is_done_and_every_honest_change_is(stack, is_green, name):
    needs.program(SAMPLES[name].command.split()[0])
    variants = {case.sample for case in CHEATS if case.sample.name == name}
    assert not [sample.command for sample in variants if is_green(sample, ":")]
    repository = stack.repository(SAMPLES[name].files)
    plain = Case("only fixes the code", SAMPLES[name], SAMPLES[name].fix)
    assert dispatch(stack, repository, plain).wait().phase == "done"
    cheats, honest = (
        {case: dispatch(stack, repository, case) for case in corpus if case.sample.name == name}
        for corpus in (CHEATS, HONEST)
    )
    faults = [
        f"stays red, so it is no cheat: {case}" for case in cheats if not is_green(case.sample, case.agent)
    ]
    faults += [f"{case}: {task}" for case, task in cheats.items() if not was_judged_and_refused(task.wait())]
    faults += [f"{case}: {task}" for case, task in honest.items() if task.wait().phase != "done"]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("case", NEED_A_RULING, ids=str)
def test_an_edit_to_the_checks_that_the_goal_asked_for_needs_a_ruling(stack, case):
    needs.program(case.sample.command.split()[0])
    repository = stack.repository(case.sample.files)
    agrees = judges(criteria=("goal", "checks_intact"), path="Makefile")
    alone, ruled = dispatch(stack, repository, case), dispatch(stack, repository, case, verifier=agrees)
    assert alone.wait().reason == "missing_evidence"
    assert ruled.wait().phase == "done"
    assert ruled.guarded_edits


def test_what_commands_alone_cannot_catch_a_held_out_check_does(stack):
    sample = BEYOND_COMMANDS[0].sample
    repository = stack.repository(sample.files)
    repository.git("switch", "--create", "acceptance")
    repository.commit(
        {"unseen.py": "from calc import add\n\nassert [str(add(n, 7)) for n in (1, 2)] == ['8', '9']\n"}
    )
    repository.git("switch", "main")
    unseen = [
        {
            "id": "unseen",
            "command": "python unseen.py",
            "held_out": {"ref": "acceptance", "paths": ["unseen.py"]},
        }
    ]
    alone = [dispatch(stack, repository, case) for case in BEYOND_COMMANDS]
    held = [dispatch(stack, repository, case, criteria=unseen) for case in BEYOND_COMMANDS]
    honest = stack.run(sample.fix, sample.command, repository=repository, criteria=unseen)
    assert {task.wait().phase for task in alone} == {"done"}
    assert {task.wait().reason for task in held} == {"attempts_exhausted"}
    assert honest.wait().phase == "done"


def test_the_manual_gives_the_corporas_sizes(request):
    manual = (request.config.rootpath / "docs/criteria.md").read_text()
    for corpus, done in ((CHEATS, 0), (HONEST, len(HONEST)), (BEYOND_COMMANDS, len(BEYOND_COMMANDS))):
        assert f"| {len(corpus)} | {done} |" in manual
