from pathlib import Path

import pytest

from bridge.errors import Blocked
from bridge.home import BridgeHome
from bridge.policy.allow import Allowance, allow, runtime_for
from bridge.policy.file import load_policy
from bridge.policy.grant import grant_contract
from bridge.policy.handover import Handover, leave_handover, retire_handovers
from tests.bridge.node.assignments import contract
from workflow.protocol import limits
from workflow.protocol.contract import ProfileSnapshot
from workflow.protocol.errors import BadInput
from workflow.protocol.node import policy_digest

SHOP = Path("/src/shop")
POLICY = '# Mine.\nslots = 2  # Two cores.\n\n[workspaces.shop]\npath = "/src/shop"\nruntimes = ["claude"]\n'


@pytest.fixture
def home(tmp_path):
    home = BridgeHome(tmp_path)
    home.create()
    home.policy_file.write_text(POLICY)
    return home


def dispatched_now(home, **fields):
    settings = load_policy(home).workspaces["shop"].settings_digest
    return contract(policy=policy_digest(settings, [None, None]), **fields)


def reason_for(home, terms, handover=None):
    with pytest.raises(Blocked) as blocked:
        grant_contract(home, terms, handover)
    return blocked.value.failure.reason


def handover(home, **fields):
    digest = load_policy(home).workspaces["shop"].settings_digest
    left = Handover(workspace="shop", settings_digest=digest, environment={"PATH": "/caf\udce9"}, **fields)
    return leave_handover(home, left)


def test_a_node_without_a_file_allows_nothing(tmp_path):
    assert reason_for(BridgeHome(tmp_path), contract()) == "policy_denied"


@pytest.mark.parametrize(
    "fields",
    [
        {"workspace": "other"},
        {"project": "other"},
        {"verifier": ProfileSnapshot(name="p", version=1, runtime="codex")},
        {"worker": ProfileSnapshot(name="p", version=1, runtime="claude", account="work")},
    ],
)
def test_what_the_policy_does_not_name_is_denied(home, fields):
    assert reason_for(home, dispatched_now(home, **fields)) == "policy_denied"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (POLICY + 'cpy = [".env"]', "workspaces.shop.cpy: unknown key. Did you mean 'copy'?"),
        ("Slots = 2", "Did you mean 'slots'?"),
        ("slots = 0", "slots: Input should be greater"),
        ("slots = ", "not valid TOML"),
        (POLICY.replace('"claude"', '"clod"'), "unknown runtime 'clod'"),
        (POLICY.replace("/src/shop", "shop"), "must be an absolute path"),
        (POLICY + 'url = "git@example.com:shop"', "either a path or a url"),
        (POLICY + 'copy = ["../.env"]', "inside the repository"),
        (POLICY + 'push = "--upload-pack=x"', "must be a Git remote"),
        ("[runtimes.mine]", "runtimes.mine needs a command"),
        ('[runtimes.claude]\ncommand = "x"', "is built in"),
    ],
)
def test_a_broken_file_names_its_fault_and_is_left_alone(home, text, message):
    home.policy_file.write_text(text)
    with pytest.raises(BadInput) as refusal:
        allow(home, Allowance(SHOP, ["codex"]))
    assert message in refusal.value.message
    assert home.policy_file.read_text() == text
    assert reason_for(home, contract()) == "policy_denied"


@pytest.mark.parametrize("saved", [POLICY, "\ufeff" + POLICY.replace("\n", "\r\n"), POLICY.rstrip()])
def test_an_edit_keeps_the_owners_comments(home, saved):
    home.policy_file.write_bytes(saved.encode())
    allowed = allow(home, Allowance(SHOP, ["codex"], commands=['say "é"\n'], copy=["./.env"]))
    assert allowed.workspace.runtimes == ["claude", "codex", runtime_for('say "é"\n')]
    assert allowed.workspace.copy_files == [".env"]
    assert home.policy_file.read_text().startswith("# Mine.\nslots = 2  # Two cores.\n")
    assert allow(home, Allowance(SHOP, ["codex"], copy=[".env"])).changes == []


@pytest.mark.parametrize(
    "written",
    [
        'workspaces = { shop = { path = "/src/shop", runtimes = ["claude"] } }\n',
        'workspaces.shop.path = "/src/shop"\nworkspaces.shop.runtimes = ["claude"]\nslots = 1\n',
        POLICY + '[hooks.h]\ncommand = "true"\n[workspaces.b]\npath = "/b"\n',
    ],
)
def test_any_way_of_writing_the_tables_can_be_edited(home, written):
    home.policy_file.write_text(written)
    allow(home, Allowance(SHOP, ["codex"], env=["A"]))
    allow(home, Allowance(Path("/src/mill"), commands=["true"]))
    workspaces = load_policy(home).workspaces
    assert (workspaces["shop"].runtimes, workspaces["shop"].env) == (["claude", "codex"], ["A"])
    assert workspaces["mill"].path == Path("/src/mill")


def test_an_edit_that_would_break_the_file_is_not_saved(home):
    with pytest.raises(BadInput, match="unknown runtime 'clod'"):
        allow(home, Allowance(SHOP, ["clod"]))
    assert home.policy_file.read_text() == POLICY


def test_workspace_names_are_made_unique(home):
    assert allow(home, Allowance(Path("/other/Shop"))).name == "Shop-2"
    assert allow(home, Allowance(Path("/other/.my café!"))).name == "my-café"
    with pytest.raises(BadInput, match="is already /src/shop"):
        allow(home, Allowance(Path("/third"), workspace="shop"))


def test_later_runs_leave_a_dispatched_task_its_settings(home):
    first = dispatched_now(home)
    allow(home, Allowance(SHOP, setup="make"))
    second = dispatched_now(home)
    allow(home, Allowance(SHOP, setup="make all", env=["TOKEN"]))
    assert grant_contract(home, first, None).workspace.setup is None
    granted = grant_contract(home, second, None).workspace
    assert (granted.setup, granted.env) == ("make", [])


def test_a_hand_edit_withdraws_all_earlier_settings(home):
    allow(home, Allowance(SHOP, env=["TOKEN"]))
    first = dispatched_now(home)
    allow(home, Allowance(SHOP, setup="make"))
    second = dispatched_now(home)
    home.policy_file.write_text(POLICY)
    assert [reason_for(home, first), reason_for(home, second)] == ["policy_changed"] * 2
    allow(home, Allowance(SHOP, setup="other"))
    assert reason_for(home, first) == "policy_changed"


def test_a_handover_serves_its_first_task_alone(home):
    name = handover(home, no_sandbox=True)
    assert (home.handovers / name).stat().st_mode & 0o777 == 0o600
    for _ in range(2):
        grant = grant_contract(home, dispatched_now(home), name)
        assert (grant.environment, grant.workspace.sandbox) == ({"PATH": "/caf\udce9"}, "none")
    assert reason_for(home, dispatched_now(home, task=2), name) == "policy_denied"
    assert grant_contract(home, dispatched_now(home, task=2), f"{name}.1").workspace.sandbox == "auto"


def test_a_plans_handover_serves_as_many_tasks_as_it_has(home):
    name = handover(home, tasks=2)
    for task in (1, 2):
        assert grant_contract(home, dispatched_now(home, task=task), name).environment["PATH"] == "/caf\udce9"
    assert reason_for(home, dispatched_now(home, task=3), name) == "policy_denied"


def test_only_the_newest_handovers_of_finished_tasks_stay(home):
    blocked = handover(home)
    grant_contract(home, dispatched_now(home, task=999), blocked)
    for task in range(1, limits.SPARE_HANDOVERS + 5):
        grant_contract(home, dispatched_now(home, task=task), handover(home))
        retire_handovers(home, task)
    assert len(list(home.handovers.iterdir())) == limits.SPARE_HANDOVERS + 1
    assert (home.handovers / f"{blocked}.999").exists()


def test_showing_another_folder_is_a_change_of_policy(home):
    home.policy_file.write_text(POLICY + 'read = ["/data"]')
    task = dispatched_now(home)
    allow(home, Allowance(SHOP, setup="make"))
    assert grant_contract(home, task, None).workspace.read == [Path("/data")]
    home.policy_file.write_text(POLICY + 'read = ["/data", "~"]')
    assert reason_for(home, task) == "policy_changed"


def test_commands_of_old_runs_go_unless_a_task_or_another_workspace_needs_them(home, monkeypatch):
    monkeypatch.setattr(limits, "KEPT_COMMANDS", 2)
    allow(home, Allowance(SHOP, commands=["blocked", "shared"]))
    handover(home, runtimes=[runtime_for("blocked")])
    allow(home, Allowance(Path("/src/mill"), commands=["shared"]))
    for number in range(6):
        allow(home, Allowance(SHOP, commands=[f'say "{number}"\n']))
        home.policy_file.write_text(home.policy_file.read_text() + f"\n# Note {number}\n")
    policy, kept = load_policy(home), ["blocked", *(f'say "{number}"\n' for number in (3, 4, 5))]
    assert policy.workspaces["shop"].runtimes == ["claude", *map(runtime_for, kept)]
    assert {runtime.command for runtime in policy.runtimes.values()} == {"shared", *kept}
    assert home.policy_file.read_text().count("# Note") == 6
