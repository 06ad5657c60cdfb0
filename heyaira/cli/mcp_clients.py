"""Where each MCP client keeps its servers, and how to add one while keeping all else."""

import json
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from bridge.home import write_privately
from heyaira.cli.output import Json
from workflow.protocol.errors import BadInput

SERVER = "heyaira"
# Left over from an earlier entry, any of these would contradict the address or the token.
_REPLACED = ("type", "command", "args", "env", "cwd", "bearer_token_env_var", "headersHelper")


@dataclass(frozen=True)
class McpClient:
    title: str
    variable: str | None
    """Names another folder for the file."""
    folder: str
    name: str
    extra: Json

    @property
    def file(self) -> Path:
        moved = os.environ.get(self.variable or "")
        return (Path(moved).expanduser() if moved else Path.home() / self.folder) / self.name

    @property
    def _keys(self) -> tuple[str, str]:
        return ("mcp_servers", "http_headers") if self._is_toml else ("mcpServers", "headers")

    @property
    def _is_toml(self) -> bool:
        return self.name.endswith(".toml")

    def entry(self, url: str, token: str) -> str:
        return self._with_server("", url, token)

    def edited(self, url: str, token: str) -> str:
        """The file with the server in it. One that could not be written back whole is refused."""
        try:
            present = self.file.read_bytes().decode("utf-8-sig") if self.file.exists() else ""
            return self._with_server(present, url, token)
        except ValueError as error:
            raise BadInput(
                f"{self.file} was left as it is: {error}. Use --print, and add the entry by hand."
            ) from None

    def add(self, url: str, token: str) -> None:
        text = self.edited(url, token)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_privately(self.file, text)

    def _with_server(self, text: str, url: str, token: str) -> str:
        wanted = tomllib.loads(text) if self._is_toml else json.loads(text.strip() or "{}")
        servers_key, headers_key = self._keys
        servers = _section(wanted, servers_key)
        _section(_section(servers, SERVER), headers_key)["Authorization"] = f"Bearer {token}"
        kept = {key: value for key, value in servers[SERVER].items() if key not in _REPLACED}
        servers[SERVER] = self.extra | kept | {"url": url}
        if not self._is_toml:
            # JavaScript writes half of a surrogate pair as an escape, and must get it back as one.
            return (
                json.dumps(wanted, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
                + "\n"
            )
        document: Any = tomlkit.parse(text)
        document.setdefault(servers_key, tomlkit.table(is_super_table=True))[SERVER] = servers[SERVER]
        # After dotted keys, a new table would swallow the settings that follow it.
        if tomllib.loads(text := tomlkit.dumps(document)) != wanted:
            raise ValueError("a new table would change the meaning of its other keys")
        return text


def _section(holder: object, key: str) -> Json:
    if isinstance(holder, dict) and isinstance(section := holder.setdefault(key, {}), dict):
        return section
    raise ValueError("its servers are not laid out as the client expects")


CONFIGURED = {
    "claude-code": McpClient("Claude Code", "CLAUDE_CONFIG_DIR", "", ".claude.json", {"type": "http"}),
    "codex": McpClient("Codex", "CODEX_HOME", ".codex", "config.toml", {}),
    "cursor": McpClient("Cursor", None, ".cursor", "mcp.json", {}),
    "vscode": McpClient(
        "VS Code", "COPILOT_HOME", ".copilot", "mcp-config.json", {"type": "http", "tools": ["*"]}
    ),
}

HOSTED = {
    "chatgpt": (
        "In ChatGPT's settings, under Apps (formerly Connectors), turn on developer mode.",
        "Create an app named HeyAira with the address {url} and OAuth as its authentication.",
    ),
    "claude": (
        "In Claude's settings, under Connectors, choose to add a custom connector.",
        "Name it HeyAira, give the address {url}, and connect.",
    ),
}
