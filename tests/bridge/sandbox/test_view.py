import socket
import sys
import tempfile
from pathlib import Path

import pytest

from bridge.errors import Blocked
from bridge.sandbox import seatbelt
from bridge.sandbox.exposure import Access
from bridge.sandbox.homes import remember_home
from bridge.sandbox.naming import named_by
from bridge.sandbox.probe import Sandbox, prove
from bridge.sandbox.rules import Right, Rule, in_order
from bridge.supervision.watch import Watch
from tests.bridge.sandbox.machine import output_of, write
from workflow.protocol.events import SandboxKind

linux = pytest.mark.skipif(sys.platform != "linux", reason="bubblewrap")


def agent(confinement, script, **access):
    output = bytearray()
    confinement.run(["sh", "-c", script], Watch(120), output.extend, access=Access(**access))
    return output.decode()


def test_credentials_and_other_work_cannot_be_read(machine):
    in_home = [".ssh/id_ed25519", ".aws/credentials", ".claude.json", ".netrc", ".cargo/credentials.toml"]
    names = [f"user/{name}" for name in (*in_home, "src/other/.env", ".config/new-tool/token.sh")]
    names += [
        "heyaira/node.json",
        "heyaira/attempt-9/checkout/a",
        "second-home/client.json",
        "shop/held_out.py",
    ]
    write(machine.folder, {**dict.fromkeys(names, "SECRET"), "plain": "plain", "user/.cargo/bin/cargo": ""})
    remember_home(machine.folder / "second-home")
    confinement = machine.confine(shell={"PATH": f"{machine.user}/.cargo/bin:/usr/bin:/bin"})
    script = f"cat {' '.join(str(machine.folder / name) for name in [*names, 'plain'])} 2>/dev/null"
    assert output_of(confinement, script) == agent(confinement, script) == "plain"


@linux
def test_only_checkout_scratch_and_cache_keep_writes(machine):
    write(machine.user, {".pyenv/version": "3"})
    confinement = machine.confine()
    kept = [confinement.checkout, confinement.scratch, machine.home / "caches/work"]
    lost = [machine.folder, machine.user, machine.user / ".pyenv", machine.home, machine.repository]
    output_of(confinement, "; ".join(f"touch {folder}/written" for folder in kept + lost))
    assert [folder for folder in kept + lost if (folder / "written").exists()] == kept
    assert output_of(confinement, "touch ~/a /tmp/a && echo yes; ls ~/written 2>/dev/null") == "yes\n"


def test_an_agent_socket_cannot_be_reached(machine):
    with (
        tempfile.TemporaryDirectory(prefix="ssh-", dir="/tmp") as folder,
        socket.socket(socket.AF_UNIX) as ours,
    ):
        ours.bind(f"{folder}/agent")
        ours.listen()
        assert output_of(machine.confine(), f"test -S {folder}/agent || echo absent") == "absent\n"


def test_toolchains_in_the_home_folder_work(machine):
    reads_its = '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/{}"\n'.format
    tools = machine.user / ".local/share/uv/tools"
    files = {
        ".nvm/versions/node/v22/bin/node": reads_its("../lib/name"),
        ".nvm/versions/node/v22/lib/name": "node ",
        ".local/state/fnm/shell-1": machine.user / ".nvm/versions/node/v22",
        ".cargo/bin/cargo": "#!/bin/sh\ncat ~/.rustup/name",
        ".rustup/name": "cargo ",
        ".local/bin/poetry": tools / "poetry/bin/poetry",
        ".local/share/uv/tools/poetry/bin/poetry": reads_its("../lib/name"),
        ".local/share/uv/tools/poetry/lib/name": "poetry ",
        ".local/lib/x": "",
        ".local/share/opencode/auth.json": "SECRET",
        "npm/bin/cli": Path("../node_modules/cli/cli.js"),
        "npm/node_modules/cli/cli.js": reads_its("../dependency/name"),
        "npm/node_modules/dependency/name": "cli ",
    }
    write(machine.user, files)
    folders = [machine.user / name for name in (".local/state/fnm/shell-1", ".cargo", ".local", "npm")]
    confinement = machine.confine(shell={"PATH": "".join(f"{f}/bin:" for f in folders) + "/usr/bin:/bin"})
    script = "node; cargo; poetry; cli; cat ~/.local/share/opencode/auth.json 2>/dev/null"
    assert output_of(confinement, script) == "node cargo poetry cli "


def test_an_agent_gets_the_folder_of_its_script_and_a_check_only_the_script(machine):
    write(
        machine.user,
        {"my agents/run.sh": 'echo ran; cat "${0%/*}/data" 2>/dev/null', "my agents/data": "data"},
    )
    script = f"sh '{machine.user}/my agents/run.sh'"
    confinement = machine.confine(owners_checks=[script])
    assert (agent(confinement, script), output_of(confinement, script)) == ("ran\ndata", "ran\n")
    assert confinement.hidden_from(script) == []


@pytest.mark.parametrize(
    "check",
    [
        "python3 ~/shop/settings.py; cat ~/shop/settings.py",
        "~/shop/bin/serve; cat ~/shop/.env",
        "{folder}/by-first-line; cat ~/shop/.env",
        "sh {folder}/by-link.sh; cat ~/shop/settings.py",
    ],
)
def test_a_check_that_the_owner_did_not_type_reads_nothing_in_a_home_folder(machine, check):
    shop = machine.user / "shop"
    write(shop, {"settings.py": "SECRET", ".env": "SECRET", "bin/serve": "#!/bin/sh\n", "lib/a": ""})
    write(machine.folder, {"by-first-line": f"#!{shop}/.env\n", "by-link.sh": shop / "settings.py"})
    confinement = machine.confine(owners_checks=["sh test.sh"])
    assert "SECRET" not in output_of(confinement, check.format(folder=machine.folder))


def test_no_link_or_script_of_a_candidates_opens_a_home_folder(machine):
    write(machine.user, {"keys": "SECRET", "tool/bin/run": "#!/bin/sh\n", "tool/lib/keys": "SECRET"})
    keys, tool = machine.user / "keys", machine.user / "tool/bin/run"
    files = {"bin/link": tool, "config": keys, "script": f"#!{keys}\n"}
    shell = {"PATH": f"/usr/bin:/bin:{machine.repository}/bin", "CONFIG": f"{machine.repository}/config"}
    confinement = machine.confine(files, shell=shell, allowed=["CONFIG"])
    script = f"{confinement.checkout}/script; cat ~/keys ~/tool/lib/keys"
    shown = agent(confinement, script, read=[confinement.checkout / "config"])
    assert "SECRET" not in shown + output_of(confinement, script)


@pytest.mark.parametrize(
    ("command", "runs_it"),
    [
        ("{} --fast", True),
        ("cd src && MODE=1 exec /usr/bin/python3.11 -u {}", True),
        ("true\ntimeout 5s uv run '{}'", True),
        (". ~/script", True),
        ("cat {}", False),
        ("python -m pytest {}", False),
        ("echo 'never closed {}", False),
    ],
)
def test_a_file_counts_as_a_program_only_where_it_is_run(tmp_path, command, runs_it):
    write(tmp_path, {"script": ""})
    named = named_by(["sh", "-c", command.format(tmp_path / "script")], tmp_path)
    assert (tmp_path / "script" in named.programs) is runs_it


def test_an_agents_script_in_the_users_tree_is_all_that_it_sees_of_it(machine):
    write(machine.repository, {"agent.sh": 'echo ran; ls "${0%/*}"', "held_out.py": ""})
    assert agent(machine.confine(), f"sh {machine.repository}/agent.sh") == "ran\nagent.sh\n"
    assert "ran" not in output_of(machine.confine(), f"sh {machine.repository}/agent.sh")


def test_a_check_may_name_a_virtual_environment_that_is_not_on_path(machine):
    for prefix in (machine.user / ".virtualenvs/shop", machine.repository / ".venv"):
        files = {"bin/tool": f"#!/bin/sh\ncat {prefix}/lib/name", "lib/name": "tool", "pyvenv.cfg": ""}
        write(prefix, files)
        check = f"{prefix}/bin/tool"
        assert output_of(machine.confine(owners_checks=[check]), check) == "tool"


def test_a_path_in_an_allowed_variable_is_readable(machine):
    write(machine.user, {"certs/ca.pem": "authority", "certs/key.pem": "SECRET"})
    confinement = machine.confine(shell={"SSL_CERT_FILE": f"{machine.user}/certs/ca.pem"})
    assert output_of(confinement, "cat ~/certs/*") == "authority"


@linux
def test_index_settings_are_shown_without_their_logins(machine):
    files = {
        ".npmrc": "registry=http://localhost/\n//localhost/:_authToken=SECRET\n_auth = SECRET\n",
        ".config/pip/pip.conf": "index-url = http://me:SECRET@localhost/\n",
        ".cargo/config.toml": '[registry]\ntoken = "SECRET"\n',
    }
    write(machine.user, files)
    shown = output_of(machine.confine(), "cat ~/.npmrc ~/.config/pip/pip.conf $CARGO_HOME/config.toml")
    assert shown == "registry=http://localhost/\nindex-url = http://localhost/\n[registry]\n"


def test_a_link_left_in_scratch_gains_no_access(machine):
    write(machine.home, {"server/key": "SECRET"})
    confinement = machine.confine()
    agent(confinement, f"ln -s {machine.home}/server {confinement.scratch}/settings")
    link = confinement.scratch / "settings"
    assert "SECRET" not in agent(confinement, f"cat {link}/key", read=[link], write=[link])


@linux
def test_an_agent_can_start_a_sandbox_of_its_own(machine):
    inner = (
        f"{machine.sandbox.program} --unshare-user --unshare-pid --ro-bind / / sh -c 'touch a || echo held'"
    )
    assert agent(machine.confine(), f"{inner} 2>/dev/null") == "held\n"


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "let a hidden file be read"),
        ("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1", "unprivileged user namespaces"),
    ],
)
def test_a_sandbox_that_does_not_work_is_refused_with_the_cause(machine, script, problem):
    write(machine.folder, {"bwrap": f"#!/bin/sh\n{script}"})
    machine.sandbox = prove(Sandbox(SandboxKind.BUBBLEWRAP, machine.folder / "bwrap"))
    with pytest.raises(Blocked, match=f"{problem}.*--no-sandbox"):
        machine.confine()


def test_seatbelt_rules_run_from_the_outside_in_with_paths_as_parameters():
    odd = Path('/h/a") (allow default')
    argv = seatbelt.wrapper(
        seatbelt.PROGRAM, in_order([Rule(odd, Right.WRITE), Rule(odd.parent, Right.HIDE)])
    )
    assert argv[1:5] == ["-D", "PATH_0=/h", "-D", f"PATH_1={odd}"]
    assert argv[-1].index(
        '(deny file-read-data file-read-xattr file-write* (subpath (param "PATH_0")))'
    ) < argv[-1].index('(allow file-read-data file-read-xattr file-write* (subpath (param "PATH_1")))')


def test_a_check_cannot_read_a_file_by_pretending_to_run_it(machine):
    write(machine.user, {"notes/keys.txt": "SECRET"})
    assert "SECRET" not in output_of(machine.confine(), "sh ~/notes/keys.txt; cat ~/notes/keys.txt")


@linux
def test_an_agent_reads_a_temporary_file_that_its_command_names_and_writes_only_its_own(machine):
    with (
        tempfile.NamedTemporaryFile("w", dir="/tmp") as patch,
        tempfile.NamedTemporaryFile(dir="/tmp") as log,
    ):
        print("patch", file=patch, flush=True)
        script = f"cat {patch.name} > {log.name} && cat {log.name}"
        assert (agent(machine.confine(), script), log.read()) == ("patch\n", b"")
