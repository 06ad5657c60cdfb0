"""`heyaira connect` writes each client's own format and keeps all else."""

import json
import stat
import tomllib

import pytest
import urllib3

from heyaira.cli.mcp_clients import CONFIGURED
from workflow.protocol.errors import BadInput

URL = "http://127.0.0.1:8472/mcp"


@pytest.fixture
def user(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return path


def test_the_saved_entry_reaches_the_tools(stack, tmp_path):
    stack.cli("connect", "Cursor", env={"HOME": str(tmp_path)})

    file = tmp_path / ".cursor/mcp.json"
    entry = json.loads(file.read_text())["mcpServers"]["heyaira"]
    headers = entry["headers"] | {"Accept": "application/json, text/event-stream"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tools = urllib3.request("POST", entry["url"], json=call, headers=headers, timeout=120).json()["result"][
        "tools"
    ]
    assert "task_create" in [tool["name"] for tool in tools]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "path", "extra"),
    [
        ("claude-code", ".claude.json", {"type": "http"}),
        ("cursor", ".cursor/mcp.json", {}),
        ("vscode", ".copilot/mcp-config.json", {"type": "http", "tools": ["*"]}),
    ],
)
def test_json_keeps_other_servers_and_settings(user, name, path, extra):
    before = {
        "théme": "half \ud83d",
        "mcpServers": {"other": {"command": "x"}, "heyaira": {"command": "old"}},
    }
    file = saved(user / path, "\ufeff" + json.dumps(before))

    CONFIGURED[name].add(URL, "secret")

    before["mcpServers"]["heyaira"] = extra | {"url": URL, "headers": {"Authorization": "Bearer secret"}}
    assert json.loads(file.read_text()) == before


@pytest.mark.parametrize(
    "before",
    [
        "",
        '# Mine\nmodel = "m"\n[mcp_servers.other]\ncommand = "x"  # Keep\n'
        '[tui]\nx = 1\n[mcp_servers.more]\nurl = "u"\n',
        'mcp_servers = { other = { command = "x" } }\n',
        '[mcp_servers.heyaira]\r\nurl = "old"\r\ntool_timeout_sec = 99\r\n',
    ],
)
def test_toml_keeps_comments_and_settings_and_a_second_call_replaces_the_token(user, before):
    file = saved(user / ".codex/config.toml", before)

    CONFIGURED["codex"].add(URL, "first")
    CONFIGURED["codex"].add(URL, "second")

    expected = tomllib.loads(before)
    entry = expected.setdefault("mcp_servers", {}).setdefault("heyaira", {})
    entry |= {"url": URL, "http_headers": {"Authorization": "Bearer second"}}
    assert tomllib.loads(file.read_text()) == expected
    assert file.read_text().count("#") == before.count("#")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cursor", '{// Mine\n"mcpServers": {}}'),
        ("cursor", '{"mcpServers": []}'),
        ("cursor", "[]"),
        ("codex", "model = "),
        ("codex", 'mcp_servers.other.command = "x"\nmodel = "m"\n'),
    ],
)
def test_a_file_that_would_lose_something_is_left_alone(user, name, text):
    file = saved(CONFIGURED[name].file, text)
    with pytest.raises(BadInput, match="was left as it is"):
        CONFIGURED[name].add(URL, "secret")
    assert file.read_text() == text


def test_a_hosted_client_gets_steps_that_begin_with_the_public_address(unstarted):
    steps = unstarted.cli("connect", "chatgpt", "--public-url", "https://heyaira.example.com").stdout
    assert "heyaira up --detach --public-url https://heyaira.example.com\n" in steps
    assert "https://heyaira.example.com/mcp" in steps
    assert not unstarted.home.stack.exists()
