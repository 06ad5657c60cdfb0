"""Claude Code, by `--output-format stream-json`."""

import getpass
import hashlib
import json
import re
import sys
from datetime import UTC, datetime

from bridge.runtimes.adapter import VERDICT_SCHEMA, Adapter, Json, Launch, read_settings
from bridge.runtimes.logins import KeychainItem, Login, LoginFile
from bridge.runtimes.refusals import after, failure_from
from bridge.runtimes.session import Session

_PROVIDER_SETTINGS = ("model", "effortLevel", "env", "apiKeyHelper")
# The `env` of personal settings often holds tokens for other tools, which no policy has named.
_PROVIDER_VARIABLE = re.compile(
    r"(ANTHROPIC|CLAUDE|CLOUD_ML|VERTEX|DISABLE|MAX|API|BASH|MCP)_\w+"
    r"|(?i:(HTTPS?|NO)_PROXY)|NODE_EXTRA_CA_CERTS"
)
_OF_CLOUD = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}
# Each would move the work out of the checkout, or past the end of the run.
_WITHHELD_TOOLS = "EnterWorktree,ExitWorktree,ScheduleWakeup,RemoteTrigger,Monitor,Workflow"
_SWITCHES = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
    "CLAUDE_CODE_DISABLE_CRON": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    # The profile's servers are there from the first request on.
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_CONNECTION_NONBLOCKING": "false",
    "IS_SANDBOX": "1",  # Without it, root may not run unattended.
}
_STATUS_OF_ERROR = {
    "authentication_failed": 401,
    "billing_error": 402,
    "rate_limit": 429,
    "server_error": 500,
}
_TOKEN_KINDS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Claude(Adapter):
    name = "claude"
    package = "@anthropic-ai/claude-code"
    how_to_log_in = "Run `claude auth login`"
    home_variable = "CLAUDE_CONFIG_DIR"
    usual_home = ".claude"
    key_variables = (
        *("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        *("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"),
    )
    address_variables = ("ANTHROPIC_BASE_URL",)
    measures_cost = True

    _reply: Json = {}
    _status: int | None = None
    _resets_at: datetime | None = None

    def logins(self) -> dict[str, Login]:
        file = self.home / ".credentials.json"
        if sys.platform != "darwin" or file.exists():
            return {file.name: LoginFile(file)}
        suffix = f"-{hashlib.sha256(bytes(self.home)).hexdigest()[:8]}" if self.chosen_home else ""
        return {file.name: KeychainItem(f"Claude Code-credentials{suffix}", getpass.getuser())}

    def logged_in(self) -> bool:
        settings = self._settings()
        by_settings = settings.get("apiKeyHelper") or any(map(settings["env"].get, self.key_variables))
        return (
            (self.home / ".credentials.json").exists() or bool(by_settings) or any(self._identity().values())
        )

    def _settings(self) -> Json:
        settings = read_settings(self.home / "settings.json", json.loads, *_PROVIDER_SETTINGS)
        given = settings["env"] if isinstance(settings.get("env"), dict) else {}
        clouds = tuple(prefix for switch, prefix in _OF_CLOUD.items() if switch in given)
        names = [name for name in given if _PROVIDER_VARIABLE.fullmatch(name) or name.startswith(clouds)]
        return settings | {"env": {name: given[name] for name in names}}

    def _identity(self) -> Json:
        file = (self.chosen_home or self.user_home) / ".claude.json"
        return read_settings(file, json.loads, "oauthAccount", "primaryApiKey")

    def launch(self, run: Launch) -> tuple[list[str], dict[str, str]]:
        # The checkout may lie below the user's home, whose files would then count as the project's.
        personal = {"claudeMdExcludes": [f"{self.user_home}/.claude/**", f"{self.user_home}/CLAUDE.md"]}
        settings: Json = self._settings() | personal
        identity = self._identity()
        if any(map(run.variables.get, self.key_variables)):  # The settings would overrule that key.
            overruling = {*self.key_variables, *run.variables}
            settings["env"] = {
                name: value for name, value in settings["env"].items() if name not in overruling
            }
            settings.pop("apiKeyHelper", None)
            identity = {}
        run.lend_settings("settings.json", settings, json.dumps)
        run.lend_settings(".claude.json", identity, json.dumps)
        servers = {name: {"type": "http" if "url" in s else "stdio", **s} for name, s in run.servers.items()}
        arguments = [
            *("--print", "--output-format=stream-json", "--verbose", "--include-partial-messages"),
            *("--permission-mode=bypassPermissions", "--no-session-persistence", "--strict-mcp-config"),
            f"--mcp-config={run.folder.write('mcp.json', json.dumps({'mcpServers': servers}))}",
            f"--disallowed-tools={_WITHHELD_TOOLS}",
            *([f"--model={run.model}"] if run.model else []),
            *([f"--max-budget-usd={run.limits.max_cost_usd}"] if run.limits.max_cost_usd else []),
        ]
        variables = {
            **_SWITCHES,
            self.home_variable: str(run.folder.path),
            "BASH_MAX_TIMEOUT_MS": str(max(run.limits.check_seconds, 600) * 1000),
        }
        if run.verifying:
            schema = json.dumps(json.loads(VERDICT_SCHEMA.read_bytes()))
            arguments += ["--setting-sources=user", "--disable-slash-commands", f"--json-schema={schema}"]
            variables["CLAUDE_CODE_DISABLE_CLAUDE_MDS"] = "1"
        if sys.platform == "darwin" and not run.sandboxed:
            # It can reach the keychain itself, and would save a refreshed token under another name.
            variables["CLAUDE_SECURESTORAGE_CONFIG_DIR"] = str(self.chosen_home or "")
        return arguments, variables

    def take(self, event: Json, session: Session) -> bool:
        match event:
            case {"type": "system", "subtype": "init"}:
                session.start(event["session_id"])
            case {"type": "system", "subtype": "api_retry"}:
                status, wait = event["error_status"], event["retry_delay_ms"] / 1000
                said = f"The provider answered with status {status}: {event['error']}."
                message = said if status else "The provider is unavailable: no reply came."
                session.retrying(failure_from(message, status, self._resets_at or after(wait)), wait=wait)
            case {"type": "rate_limit_event", "rate_limit_info": info}:
                refused = info["status"] == "rejected" and info.get("resetsAt")
                self._resets_at = datetime.fromtimestamp(refused, UTC) if refused else None
            case {"type": "stream_event", "event": part}:
                self._take_part(part, session)
            case {"type": "assistant", "error": str(error)}:
                self._status = _STATUS_OF_ERROR.get(error)
            case {"type": "assistant" | "user", "message": message}:
                self._take_message(event, message, session)
            case {"type": "result"}:
                self._take_result(event, session)
            case {"type": "tool_progress"} | {"type": "system", "subtype": "status" | "thinking_tokens"}:
                pass
            case _:
                return False
        return True

    def _take_part(self, part: Json, session: Session) -> None:
        """A reply's true count of output tokens is only in its last part."""
        if part["type"] == "message_start":
            self._reply = part["message"]
            session.served()
        elif part["type"] == "message_delta":
            session.used(self._reply["id"], _tokens(self._reply["usage"] | part["usage"]))

    def _take_message(self, event: Json, message: Json, session: Session) -> None:
        if event["type"] == "assistant":
            session.used(message["id"], _tokens(message["usage"]))
            if not event.get("parent_tool_use_id") and message["model"] != "<synthetic>":
                session.model = message["model"]
        for block in message["content"]:
            match block:
                case {"type": "text"} if event["type"] == "assistant":
                    session.say(block["text"])
                case {"type": "tool_use"}:
                    session.call(block["id"], block["name"], block["input"])
                case {"type": "tool_result"}:
                    session.result(
                        block["tool_use_id"], block.get("content"), failed=bool(block.get("is_error"))
                    )

    def _take_result(self, event: Json, session: Session) -> None:
        models = event.get("modelUsage", {}).values()
        kinds = ("inputTokens", "outputTokens", "cacheCreationInputTokens", "cacheReadInputTokens")
        session.used_in_all(
            sum(m.get(kind, 0) for m in models for kind in kinds), event.get("total_cost_usd")
        )
        if event["subtype"] == "error_max_budget_usd":
            session.over_budget("It reached max_cost_usd.")
        # A failed request ends with the subtype `success` too.
        elif event["is_error"] or event["subtype"] != "success":
            message = event.get("result") or " ".join(event.get("errors", [])) or event["subtype"]
            session.finish(
                failure_from(message, event.get("api_error_status") or self._status, self._resets_at)
            )
        else:
            structured = event.get("structured_output")
            session.answer = json.dumps(structured) if structured else event.get("result", "")
            session.finish()


def _tokens(usage: Json) -> int:
    return sum(usage.get(kind) or 0 for kind in _TOKEN_KINDS)
