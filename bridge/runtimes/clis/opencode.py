"""OpenCode, by `run --format json`. Its retries and its model show only in its log, on stderr."""

import json
import re
from pathlib import Path

from bridge.runtimes.adapter import Adapter, Json, Launch, json_with_comments, read_settings
from bridge.runtimes.logins import Login, LoginFile
from bridge.runtimes.mcp_servers import Connection
from bridge.runtimes.refusals import failure_from
from bridge.runtimes.session import Session
from workflow.protocol import limits

_PROVIDER_SETTINGS = ("model", "small_model", "provider", "enabled_providers", "disabled_providers")
_PROVIDERS = (
    "ANTHROPIC",
    "OPENAI",
    "OPENROUTER",
    "OPENCODE",
    "GEMINI",
    "GOOGLE_GENERATIVE_AI",
    "XAI",
    "GROQ",
)
_SWITCHES = ("AUTOUPDATE", "EXTERNAL_SKILLS", "LSP_DOWNLOAD")
_PLUGIN_KIT = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
_LOG_FIELD = re.compile(r'([\w.]+)=("(?:[^"\\]|\\.)*"|\S*)')


class OpenCode(Adapter):
    name = "opencode"
    package = "opencode-ai"
    how_to_log_in = "Run `opencode auth login`"
    home_variable = "XDG_DATA_HOME"
    usual_home = ".local/share"
    key_variables = tuple(f"{provider}_API_KEY" for provider in (*_PROVIDERS, "MISTRAL", "DEEPSEEK"))
    address_variables = ("ANTHROPIC_BASE_URL", "OPENAI_BASE_URL")
    other_folder_variables = ("XDG_CONFIG_HOME", "XDG_STATE_HOME")
    measures_cost = True
    verifies_from_outside = True

    _stopped = _left_loop = False

    def logins(self) -> dict[str, Login]:
        return {"data/opencode/auth.json": LoginFile(self.home / "opencode/auth.json")}

    def logged_in(self) -> bool:
        # With no provider at all, OpenCode would send the repository to a free model of its own choice.
        file = self.home / "opencode/auth.json"
        return (file.exists() and file.stat().st_size > len("{}\n")) or "provider" in self._settings()

    @property
    def skills(self) -> Path:
        return self._folder("XDG_CONFIG_HOME", ".config") / "skills"

    def _folder(self, variable: str, usual: str) -> Path:
        """An account's own folder stands for all of OpenCode's."""
        return Path(self.account_home or self.environ.get(variable) or self.user_home / usual, "opencode")

    def _settings(self) -> Json:
        settings: Json = {}
        for name in ("config.json", "opencode.json", "opencode.jsonc"):
            file = self._folder("XDG_CONFIG_HOME", ".config") / name
            settings |= read_settings(file, json_with_comments, *_PROVIDER_SETTINGS)
        return settings

    def launch(self, run: Launch) -> tuple[list[str], dict[str, str]]:
        # A sub-agent's usage is in no event, so a budget could not count it.
        budgeted = run.limits.max_tokens or run.limits.max_cost_usd
        settings = self._settings() | {
            "mcp": {name: _server(server) for name, server in run.servers.items()},
            "permission": {"external_directory": "allow", "question": "deny"}
            | ({"task": "deny"} if budgeted else {}),
            "share": "disabled",
            "snapshot": False,
        }
        run.lend_settings("config/opencode/opencode.json", settings, json.dumps)
        # Without these two, every run would download a kit for plugins, of which there are none here.
        run.folder.write("config/opencode/node_modules/.keep", "")
        run.folder.write("config/opencode/package-lock.json", json.dumps(_PLUGIN_KIT))
        last_used = read_settings(
            self._folder("XDG_STATE_HOME", ".local/state") / "model.json", json.loads, "recent"
        )
        run.lend_settings("state/opencode/model.json", last_used, json.dumps)
        variables = {
            f"XDG_{kind.upper()}_HOME": str(run.folder.path / kind)
            for kind in ("data", "config", "state", "cache")
        }
        variables |= {f"OPENCODE_DISABLE_{switch}": "1" for switch in _SWITCHES}
        # Otherwise it reads ~/.claude/CLAUDE.md and ~/.opencode, where no sandbox hides them.
        variables["OPENCODE_TEST_HOME"] = str(run.folder.path)
        if run.verifying:
            variables["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
        arguments = ["run", "--format=json", "--auto", "--title=HeyAira", "--print-logs", "--log-level=INFO"]
        return [*arguments, *([f"--model={run.model}"] if run.model else [])], variables

    def take(self, event: Json, session: Session) -> bool:
        session.start(event["sessionID"])
        match event:
            case {"type": "step_start"}:
                # A tool call is told only once it is over, so the whole step counts as one.
                session.busy("step", True)
            case {"type": "text", "part": part}:
                session.say(part["text"])
            case {"type": "tool_use", "part": {"callID": call, "tool": tool, "state": state}}:
                session.call(call, tool, state.get("input"))
                session.result(
                    call, state.get("output") or state.get("error"), failed=state["status"] == "error"
                )
            case {"type": "step_finish", "part": part}:
                session.served()
                session.busy("step", False)
                session.used(part["id"], _tokens(part["tokens"]), part.get("cost"))
                self._stopped = part["reason"] == "stop"
                self._finish_if_over(session)
            case {"type": "error", "error": {"name": name} as error}:
                data = error.get("data", {})
                status = 401 if name == "ProviderAuthError" else data.get("statusCode")
                session.finish(failure_from(data.get("message", name), status))
            case {"type": "reasoning"}:
                pass
            case _:
                return False
        return True

    def take_stderr(self, line: str, session: Session) -> None:
        if not line.startswith("timestamp="):
            return session.remark(line)
        fields = {
            name: json.loads(value) if value.startswith('"') else value
            for name, value in _LOG_FIELD.findall(line)
        }
        match fields:
            case {"message": "stream", "small": "false", "mode": "primary"}:
                session.start(fields["session.id"])
                session.model = session.model or f"{fields['providerID']}/{fields['modelID']}"
            case {"message": "stream error", "small": "false"}:
                session.busy("step", False)
                session.retrying(failure_from(fields["error.error"]), wait=None)
            case {"message": "exiting loop"} if fields["session.id"] == session.id:
                self._left_loop = True
                self._finish_if_over(session)
            case {"level": "ERROR", "error": error}:
                session.remark(error)
        return None

    def _finish_if_over(self, session: Session) -> None:
        """It has no final event. A stop may be a compaction's, and the two streams come in any order."""
        if self._stopped and self._left_loop:
            session.finish()

    def exited(self, code: int | None, session: Session) -> None:
        if code == 0 and self._stopped:
            session.finish()


def _server(server: Connection) -> Json:
    timeout = limits.MCP_HANDSHAKE_SECONDS * 1000
    if "url" in server:
        return {"type": "remote", "oauth": False, "timeout": timeout, **server}
    return {"type": "local", "command": [server["command"], *server["args"]], "timeout": timeout}


def _tokens(used: Json) -> int:
    return int(used["input"] + used["output"] + used["reasoning"] + sum(used["cache"].values()))
