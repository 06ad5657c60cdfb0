"""The MCP servers that a profile names: how to reach each, and proof that it answers."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from bridge.errors import Blocked
from bridge.policy.schema import McpServer
from bridge.runtimes.folder import AgentFolder
from bridge.runtimes.installation import existing_files
from bridge.sandbox.confinement import Confinement
from bridge.sandbox.exposure import Access
from bridge.sandbox.given import credentials_in_environment
from bridge.supervision.watch import Watch
from workflow.protocol import limits
from workflow.protocol.reasons import Reason

Connection = dict[str, Any]
"""In the shape that MCP clients share: `command`, `args` and `env`, or `url` and `headers`."""

_MANIFESTS = ("package.json", "pyproject.toml")
_HANDSHAKE = Path(__file__).with_name("handshake.py")


def connection_to(name: str, servers: Mapping[str, McpServer], environ: Mapping[str, str]) -> Connection:
    if not (server := servers.get(name)):
        raise Blocked(Reason.MISSING_MCP, f"The node's policy has no [mcp_servers.{name}].")
    if unset := [each for each in (*server.env, server.bearer_token_env) if each and each not in environ]:
        raise Blocked(
            Reason.MISSING_MCP, f"MCP server {name} needs {unset[0]}, which is not set on the node."
        )
    if server.command:
        return {
            "command": server.command,
            "args": server.args,
            "env": {key: environ[key] for key in server.env},
        }
    token = server.bearer_token_env
    return {"url": server.url, "headers": {"Authorization": f"Bearer {environ[token]}"} if token else {}}


def behind_scripts(servers: Mapping[str, Connection], folder: AgentFolder) -> dict[str, Connection]:
    """For a CLI's settings. Each CLI expands `$NAME` or the like in them, which would garble a password."""
    started = {}
    for number, (name, server) in enumerate(servers.items()):
        if "command" in server:
            lines = [shlex.join(["export", f"{key}={value}"]) for key, value in server["env"].items()]
            lines.append(shlex.join(["exec", server["command"], *server["args"]]))
            script = folder.write(f"mcp/{number}.sh", os.fsencode("\n".join(lines)))
            started[name] = {"command": "/bin/sh", "args": [str(script)]}
    return {**servers, **started}


def paths_for(servers: Mapping[str, Connection], confinement: Confinement) -> list[Path]:
    """The servers' programs, and the projects of their scripts, which a sandbox hides in a home folder."""
    local = [server for server in servers.values() if "command" in server]
    programs = [confinement.which(server["command"]) for server in local]
    files = existing_files(word for server in local for word in server["args"])
    home = Path(confinement.variables["HOME"]).resolve()
    folders = {folder for file in files for folder in file.resolve().parents[:2]} - {home, *home.parents}
    projects = [folder for folder in folders if any((folder / name).exists() for name in _MANIFESTS)]
    return [*filter(None, programs), *files, *projects]


def require_handshakes(servers: Mapping[str, Connection], confinement: Confinement) -> None:
    """From inside the sandbox, as the agent will meet them. The SDK stays out of the Bridge's memory."""
    for name, server in servers.items():
        tokens = [value.removeprefix("Bearer ") for value in server.get("headers", {}).values()]
        confinement.log.secrets.add_keys(tokens)
        variables = server.get("env", {})
        confinement.log.secrets.add(variables.values(), credentials_in_environment(variables))
        python, packages = Path(sys.executable).resolve(), _site_packages()
        shown = [
            python,
            Path(sys.base_prefix),
            packages,
            _HANDSHAKE,
            *paths_for({name: server}, confinement),
        ]
        with confinement.log.stream("setup") as output:
            ended = confinement.run(
                [str(python), "-I", "-S", str(_HANDSHAKE), str(packages)],
                Watch(limits.MCP_HANDSHAKE_SECONDS),
                output.write,
                stdin=json.dumps(server).encode(),
                access=Access(read=shown),
            )
        confinement.stop.raise_if_requested()
        if not ended.succeeded:
            why = f"it {ended}" if ended.timed_out else output.excerpt().strip()
            raise Blocked(Reason.MISSING_MCP, f"MCP server {name} did not answer a handshake: {why}")


def _site_packages() -> Path:
    sdk = find_spec("mcp")
    assert sdk and sdk.origin
    return Path(sdk.origin).parents[1]
