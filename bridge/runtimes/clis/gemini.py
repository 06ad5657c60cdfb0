"""Gemini CLI, by `--output-format stream-json`."""

import io
import json
import os
import re
from pathlib import Path

from bridge.runtimes.adapter import Adapter, Json, Launch, json_with_comments, read_settings
from bridge.runtimes.logins import Login, LoginFile
from bridge.runtimes.refusals import failure_from
from bridge.runtimes.session import Session

_KEY_STORE, _VARIABLES = ".gemini/gemini-credentials.json", ".gemini/.env"
# That file often holds tokens for other tools too, which no policy has named.
_PROVIDER_PREFIXES = ("GEMINI_", "GOOGLE_", "CODE_ASSIST_")
# They reach only folders whose GEMINI.md is loaded too, so the verifier reads the checkout by its shell.
_FILE_TOOLS = [
    "glob",
    "grep_search",
    "list_directory",
    "read_file",
    "read_many_files",
    "replace",
    "write_file",
]
_MENTION = re.compile(r"""(?<!\\)@(?=([^\s,;!?()\[\]{}"'`]+))""")
_AUTHENTICATION_FAILED = 41
_RETRY = re.compile(r"Attempt \d+ failed")
_NOISE = re.compile(
    r"\s|[}\]]|Warning: .*(color|terminal)|YOLO mode|Ripgrep is not|Loaded cached credentials"
)


class Gemini(Adapter):
    name = "gemini"
    package = "@google/gemini-cli"
    how_to_log_in = "Run `gemini` and sign in"
    home_variable = "GEMINI_CLI_HOME"
    usual_home = "."
    key_variables = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI")
    address_variables = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT")
    verifies_from_outside = True
    journals = ".gemini/tmp/*/chats/**/*.jsonl"

    _speaking = False

    @property
    def skills(self) -> Path:
        return self.home / ".gemini/skills"

    def logins(self) -> dict[str, Login]:
        return {".gemini/oauth_creds.json": LoginFile(self.home / ".gemini/oauth_creds.json")}

    def logged_in(self) -> bool:
        has_key = any(map(self._variables().get, self.key_variables))
        return has_key or any((self.home / name).exists() for name in (*self.logins(), _KEY_STORE))

    def _variables(self) -> Json:
        given = read_settings(self.home / _VARIABLES, _dotenv)
        return {name: value for name, value in given.items() if value and name.startswith(_PROVIDER_PREFIXES)}

    def launch(self, run: Launch) -> tuple[list[str], dict[str, str]]:
        own = read_settings(self.home / ".gemini/settings.json", json_with_comments, "model", "security")
        settings = {
            "model": own.get("model", {}),
            "security": {"auth": {"selectedType": self._auth_type(own, run)}},
            "advanced": {"ignoreLocalEnv": True, "autoConfigureMemory": False},
            "context": {
                "fileName": ["GEMINI.md", "AGENTS.md", "CLAUDE.md"],
                "fileFiltering": {"enableRecursiveFileSearch": False},
            },
            "general": {"enableAutoUpdate": False, "plan": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {
                "shell": {"inactivityTimeout": run.limits.max_seconds},
                "exclude": _FILE_TOOLS if run.verifying else [],
            },
            "mcpServers": {
                name: {**s, "type": "http"} if "url" in s else s for name, s in run.servers.items()
            },
        }
        run.lend_settings(".gemini/settings.json", settings, json.dumps)
        if (self.home / _KEY_STORE).is_file():
            run.folder.write(_KEY_STORE, (self.home / _KEY_STORE).read_bytes())
        run.lend_settings(
            _VARIABLES, self._variables(), lambda env: "".join(f"{n}='{env[n]}'\n" for n in env)
        )
        shown = [*run.folder.path.glob("skills"), *([] if run.verifying else [run.checkout])]
        arguments = [
            *("--output-format=stream-json", "--approval-mode=yolo", "--skip-trust"),
            *(f"--include-directories={folder}" for folder in shown),
            *(f"--allowed-mcp-server-names={name}" for name in run.servers or [run.folder.path.name]),
            *([f"--model={run.model}"] if run.model else []),
        ]
        variables = {
            "NO_BROWSER": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }
        return arguments, {**variables, self.home_variable: str(run.folder.path)}

    def _auth_type(self, own: Json, run: Launch) -> str:
        if run.variables.get("GOOGLE_GENAI_USE_VERTEXAI"):
            return "vertex-ai"
        if any(map(run.variables.get, self.key_variables)):
            return "gemini-api-key"
        usual = "oauth-personal" if (self.home / ".gemini/oauth_creds.json").exists() else "gemini-api-key"
        return str(own.get("security", {}).get("auth", {}).get("selectedType", usual))

    def escape(self, prompt: str, start: Path) -> str:
        """One `@` that names a file makes it put a space before every other, in addresses too."""
        return _MENTION.sub(lambda at: "\\@" if os.path.lexists(start / at[1].rstrip(".")) else "@", prompt)

    def take(self, event: Json, session: Session) -> bool:
        speaking = event["type"] == "message" and event["role"] == "assistant"
        if self._speaking and not speaking:
            session.say("\n", more=True)
        self._speaking = speaking
        match event:
            case {"type": "init"}:
                session.start(event["session_id"])
            case {"type": "message"}:
                if speaking:
                    session.say(event["content"], more=True)
            case {"type": "tool_use"}:
                session.call(event["tool_id"], event["tool_name"], event["parameters"])
            case {"type": "tool_result"}:
                output = event.get("output") or event.get("error")
                session.result(event["tool_id"], output, failed=event["status"] != "success")
            case {"type": "error"}:
                session.remark(event["message"])
            case {"type": "result"}:
                session.used_in_all(event.get("stats", {}).get("total_tokens", 0))
                message = event.get("error", {}).get("message", "Gemini CLI ended with an error.")
                session.finish(None if event["status"] == "success" else failure_from(message))
            case _:
                return False
        return True

    def take_stderr(self, line: str, session: Session) -> None:
        if _RETRY.match(line):
            session.retrying(failure_from(line))
        elif not _NOISE.match(line):
            session.remark(line)

    def take_journal(self, entry: Json, session: Session) -> None:
        match entry:
            case {"type": "gemini", "tokens": {"total": int(tokens)}}:
                session.model = session.model or entry.get("model")
                session.used(entry["id"], tokens)

    def exited(self, code: int | None, session: Session) -> None:
        if code == _AUTHENTICATION_FAILED:
            session.finish(failure_from(f"Gemini CLI could not log in. {self.how_to_log_in}.", 401))


def _dotenv(text: str) -> Json:
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(text), interpolate=False)
