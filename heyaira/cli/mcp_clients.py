"""Where each MCP client keeps its servers, and how to add one while keeping all else."""

import json
import os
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

    def read(self) -> Any:
        """The present configuration. One that could not be written back whole is refused."""
        try:
            text = self.file.read_bytes().decode("utf-8-sig") if self.file.exists() else ""
            document = tomlkit.parse(text) if self._is_toml else json.loads(text.strip() or "{}")
            section = document
            for key in (self._keys[0], SERVER, self._keys[1], None):
                if not isinstance(section, dict):
                    raise ValueError("its servers are not laid out as the client expects")
                section = section.get(key or "", {})
        except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise BadInput(
                f"{self.file} was left as it is: {error}. Mend it, or use --print and add the entry by hand."
            ) from None
        return document

    def with_server(self, document: Any, url: str, token: str) -> str:
        servers, headers = self._keys
        if servers not in document:
            document[servers] = tomlkit.table(is_super_table=True) if self._is_toml else {}
        kept = dict(document[servers].get(SERVER, {}))
        authorised = dict(kept.get(headers, {})) | {"Authorization": f"Bearer {token}"}
        entry = self.extra | {key: value for key, value in kept.items() if key not in _REPLACED}
        document[servers][SERVER] = entry | {"url": url, headers: authorised}
        if self._is_toml:
            return tomlkit.dumps(document)
        # JavaScript writes half of a surrogate pair as an escape, and must get it back as one.
        return (
            json.dumps(document, indent=2, ensure_ascii=False).encode(errors="backslashreplace").decode()
            + "\n"
        )

    def add(self, url: str, token: str) -> None:
        text = self.with_server(self.read(), url, token)
        self.file.parent.mkdir(parents=True, exist_ok=True)
        write_privately(self.file, text)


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
