"""Bad input gets one line that names the cause and exit code 2, and nothing is started or saved."""

import json
import shutil
import subprocess

import pytest

from tests.cli.arguments import crew, run
from tests.harness.agents import FIXES
from tests.harness.stack import HEYAIRA

FILES = {
    "broken.toml": 'goal = "Add."\n[[criteria]\n',
    "typo.toml": 'goal = "Add."\n[[criteria]]\ncomand = "true"\n',
    "profile.toml": 'goal = "Add."\n[[criteria]]\ncommand = "true"\n[dispatch]\nworker = "nobody"\n',
    "held.toml": '[[criteria]]\ncommand = "true"\nheld_out = {ref = "main", paths = ["unseen/"]}\n',
    "cycle.toml": "".join(
        f'[[tasks]]\nname = "{name}"\ngoal = "Add."\nafter = ["{after}"]\ncriteria = [{{command = "true"}}]\n'
        for name, after in ("ab", "ba")
    ),
}


def refused(home, *arguments, **options):
    policy = home.home.policy.read_text()
    ran = home.cli(*arguments, exits=2, **options)
    assert (ran.stdout, ran.stderr.count("\n")) == ("", 1)
    assert [path.name for path in home.home.path.iterdir()] == ["bridge.toml"]
    assert home.home.policy.read_text() == policy
    return ran.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (run(check=None), "No criterion"),
        (["run", "Add", "--check", "true", "--agent", "cluade"], "Unknown runtime 'cluade'. Did you mean"),
        (["run", "--file", "broken.toml"], "broken.toml: not valid TOML"),
        (["run", "--file", "typo.toml"], "criteria.0.comand: unknown key. Did you mean 'command'?"),
        (["run", "--file", "absent.toml"], "absent.toml: No such file"),
        (["run", "--file", "profile.toml"], "Unknown profile or runtime 'nobody'"),
        (["run", " ", "--check", "true", *crew()], "goal: must not be blank"),
        ([*run(), "--criterion", "Tidy"], "'Tidy' needs a verifier agent"),
        ([*run(), "--attempts", "0"], "max_work_attempts"),
        ([*run(), "--agent", "claude"], "--agent or --agent-command, not both"),
        ([*run(), "--copy", ".env"], ".env does not exist"),
        ([*run(), "--env", "KEY=value"], "name alone"),
        ([*run(), "--base", "nowhere"], "'nowhere' is no branch"),
        ([*run(), "--after", "7"], "no task 7"),
        ([*run(), "--node", "far"], "--agent-command is for this machine's own Bridge"),
        (run(FIXES, "--file", "held.toml", "--no-sandbox", check=None), "Held-out files cannot be kept"),
        (["plan", "cycle.toml", *crew()], "cycle: a -> b -> a"),
        (["show", "twelve"], "'twelve' is not a task's number"),
        (run("echo caf\udce9"), "b'echo caf\\xe9' is not UTF-8"),
        (run("x" * 9000), "COMMAND_BYTES"),
        (["run", "Add", "--check", "sh", "test.sh"], "(test.sh). A value of several words needs quotes."),
        (["run", "typo.toml"], "use --file typo.toml"),
        (["run", "--file", "cycle.toml"], "Start it with `heyaira plan`"),
        (["plan", "typo.toml"], "Start it with `heyaira run --file`"),
        (["bridge", "allow", "."], "needs a --runtime"),
        (["lst"], "Did you mean 'list'?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_in_a_repository(unstarted, arguments, cause):
    repository = unstarted.repository(FILES)
    assert cause in refused(unstarted, *arguments, cwd=repository.path)


def test_outside_a_repository(unstarted):
    assert "is not in a Git repository" in refused(unstarted, *run())


def test_before_the_first_commit(unstarted):
    subprocess.run(["git", "init", "--quiet", "empty"], cwd=unstarted.folder, check=True)
    assert "has no commits yet" in refused(unstarted, *run(), cwd=unstarted.folder / "empty")


def test_in_a_folder_that_is_not_committed(unstarted):
    (folder := unstarted.repository().path / "new").mkdir()
    assert "The folder new is not committed" in refused(unstarted, *run(), cwd=folder)


def test_with_no_agent_or_several_the_choices_are_listed(unstarted):
    (programs := unstarted.folder / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    call = {"cwd": unstarted.repository().path, "env": {"PATH": str(programs)}}
    assert "No agent is installed" in refused(unstarted, "run", "Add", "--check", "true", **call)

    for name in ("claude", "gemini"):
        (programs / name).touch(mode=0o755)
    assert "--agent: claude, gemini." in refused(unstarted, "run", "Add", "--check", "true", **call)


@pytest.mark.parametrize(
    ("script", "code", "cause"),
    [
        ('mkdir gone; cd gone; rmdir ../gone; "$0" list', 2, "no longer exists"),
        ('"$0" login http://127.0.0.1:1 <&- >&-', 2, "No token was given"),
    ],
)
def test_a_missing_folder_or_stream(unstarted, script, code, cause):
    command = ["sh", "-c", script, HEYAIRA]
    ran = subprocess.run(command, cwd=unstarted.folder, env=unstarted.env, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr.count("\n")) == (code, 1)
    assert cause in ran.stderr


def test_a_server_without_a_token(unstarted):
    assert "No token" in refused(unstarted, "list", env={"HEYAIRA_URL": "http://127.0.0.1:1"})


def test_no_server_exits_3_and_json_mode_still_prints_one_document(unstarted):
    ran = unstarted.cli("list", "--json", exits=3)
    assert json.loads(ran.stdout)["code"] == "unavailable"
    assert "heyaira up" in ran.stderr
