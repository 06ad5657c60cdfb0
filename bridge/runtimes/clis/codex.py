"""Codex CLI, by `exec --json`."""

import json
import re
import tomllib
from datetime import datetime, timedelta

import tomlkit

from bridge.runtimes.adapter import VERDICT_SCHEMA, Adapter, Json, Launch, read_settings
from bridge.runtimes.logins import Login, LoginFile
from bridge.runtimes.mcp_servers import Connection
from bridge.runtimes.refusals import failure_from
from bridge.runtimes.session import Session
from workflow.protocol import limits
from workflow.protocol.events import Failure
from workflow.protocol.reasons import Reason

_PROVIDER_SETTINGS = (
    *("model", "model_provider", "model_providers", "model_reasoning_effort", "service_tier"),
    *("openai_base_url", "chatgpt_base_url", "forced_login_method", "forced_chatgpt_workspace_id"),
)
_SETTINGS = {
    "allow_login_shell": False,  # It would replace the PATH that the task was given.
    "analytics": {"enabled": False},
    "check_for_update_on_startup": False,
    "cli_auth_credentials_store": "file",
    "features": {"apps": False, "plugins": False, "hooks": False, "goals": False},
    "project_doc_fallback_filenames": ["CLAUDE.md"],
    "skills": {"include_instructions": False},
}
_TOOL_ITEMS = {
    "command_execution": ("Shell", "command"),
    "file_change": ("Edit", "changes"),
    "mcp_tool_call": ("MCP", "arguments"),
    "web_search": ("Search", "query"),
    "collab_tool_call": ("Agent", "prompt"),
}
_RESET = re.compile(r"[Tt]ry again at (?:(\w+ \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)")


class Codex(Adapter):
    name = "codex"
    package = "@openai/codex"
    how_to_log_in = "Run `codex login`"
    home_variable = "CODEX_HOME"
    usual_home = ".codex"
    key_variables = ("OPENAI_API_KEY", "CODEX_API_KEY")
    address_variables = ("OPENAI_BASE_URL",)
    verifies_from_outside = True  # A `$name` anywhere in its prompt loads that skill of the folder.
    journals = "sessions/*/*/*/*.jsonl"

    _begun: frozenset[str] = frozenset()

    def logins(self) -> dict[str, Login]:
        return {"auth.json": LoginFile(self.home / "auth.json")}

    def logged_in(self) -> bool:
        return (self.home / "auth.json").exists() or self._settings().get(
            "model_provider", "openai"
        ) != "openai"

    def _settings(self) -> Json:
        return read_settings(self.home / "config.toml", tomllib.loads, *_PROVIDER_SETTINGS)

    def launch(self, run: Launch) -> tuple[list[str], dict[str, str]]:
        settings = self._settings() | _SETTINGS
        settings["mcp_servers"] = {name: _server(server) for name, server in run.servers.items()}
        if address := run.variables.get("OPENAI_BASE_URL"):
            settings["openai_base_url"] = address
        arguments = ["exec", "--json", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
        arguments += [f"--model={run.model}"] if run.model else []
        if run.verifying:
            schema = run.folder.write(VERDICT_SCHEMA.name, VERDICT_SCHEMA.read_bytes())
            arguments += [f"--output-schema={schema}"]
        run.lend_settings("config.toml", settings, tomlkit.dumps)
        if key := run.variables.get("CODEX_API_KEY") or run.variables.get("OPENAI_API_KEY"):
            run.lend_settings("auth.json", {"auth_mode": "apikey", "OPENAI_API_KEY": key}, json.dumps)
        return [*arguments, "-"], {self.home_variable: str(run.folder.path)}

    def take(self, event: Json, session: Session) -> bool:
        match event:
            case {"type": "thread.started"}:
                session.start(event["thread_id"])
            case {"type": "item.started" | "item.updated" | "item.completed", "item": item}:
                return self._take_item(item, event["type"] == "item.completed", session)
            case {"type": "error", "message": str(message)}:
                # It gives up a refused login by itself, and a proxy may refuse its WebSocket alone.
                if (failure := _failure(message)).reason is Reason.NOT_LOGGED_IN:
                    session.remark(message)
                else:
                    session.retrying(failure)
            case {"type": "turn.failed"}:
                session.finish(_failure(event["error"]["message"]))
            case {"type": "turn.completed", "usage": usage}:
                session.used_in_all(usage["input_tokens"] + usage["output_tokens"])
                session.finish()
            case {"type": "turn.started"}:
                pass
            case _:
                return False
        return True

    def _take_item(self, item: Json, completed: bool, session: Session) -> bool:
        match item:
            case {"type": "agent_message"} if completed:
                session.say(item["text"])
            case {"type": "error"}:
                session.remark(item["message"])
            case {"type": "agent_message" | "reasoning" | "todo_list"}:
                session.served()
            case {"type": kind, "id": call} if kind in _TOOL_ITEMS:
                label, subject = _TOOL_ITEMS[kind]
                if call not in self._begun:
                    self._begun |= {call}
                    session.call(call, item.get("tool", label), item.get(subject))
                if completed:
                    self._begun -= {call}
                    output = item.get("aggregated_output") or item.get("error") or item.get("result")
                    session.result(call, output, failed=item.get("status") == "failed")
            case _:
                return False
        return True

    def take_stderr(self, line: str, session: Session) -> None:
        if not line.startswith("Reading prompt") and "responses_websocket" not in line:
            session.remark(line)

    def take_journal(self, entry: Json, session: Session) -> None:
        match entry:
            case {"type": "token_usage_record", "payload": reply}:
                session.model = session.model or reply.get("model")
                session.used(reply["response_id"], reply["usage"]["total_tokens"])


def _server(server: Connection) -> Json:
    reach = {"url": server["url"], "http_headers": server["headers"]} if "url" in server else server
    return {**reach, "required": True, "startup_timeout_sec": limits.MCP_HANDSHAKE_SECONDS}


def _failure(message: str) -> Failure:
    """Codex gives a quota's reset only in words, in local time, with no date if it is today."""
    if not (found := _RESET.search(message)):
        return failure_from(message)
    day = found[1] + found[2] if found[1] else f"{datetime.now().astimezone():%b %d, %Y}"
    minute = datetime.strptime(f"{day} {found[3]}", "%b %d, %Y %I:%M %p").astimezone()
    return failure_from(message, 429, minute + timedelta(minutes=1))
