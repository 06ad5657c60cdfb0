"""Where work goes: to this machine's own Bridge, whose policy we may extend, or to another node."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

from heyaira.cli.client import Client, uses_embedded_stack
from heyaira.cli.launch.options import LaunchOptions
from heyaira.cli.output import Json, tell
from heyaira.cli.repository import Repository
from heyaira.home import Home
from workflow.protocol.errors import BadInput

EMBEDDED_NODE = "local"


@dataclass(frozen=True)
class Place:
    home: Home
    repository: Repository | None
    local: bool
    node: str | None
    workspace: str | None

    @classmethod
    def of(cls, options: LaunchOptions, dispatch: Json) -> Self:
        home, repository = Home.current(), Repository.here()
        node, workspace = options.node or dispatch.get("node"), options.workspace or dispatch.get("workspace")
        if repository is None and (not workspace or options.local_only):
            raise BadInput(f"{Path.cwd()} is not in a Git repository. Run this inside one, or `git init`.")
        own = own_node(home)
        local = repository is not None and own is not None and node in (None, own)
        if options.local_only and not local:
            raise BadInput(
                f"{options.local_only[0]} is for this machine's own Bridge, and this work goes to another "
                "node. Set it in that node's bridge.toml."
            )
        return cls(home, repository, local, node, workspace)

    def connect(self) -> Client:
        if uses_embedded_stack():
            from heyaira.stack import control

            control.up(self.home, announce=tell)
        return Client.configured()

    def allowed_workspace(self, client: Client, project: str | None) -> str:
        """Never just the only one there is: that could be another repository."""
        wanted = self.workspace or (self.repository.root.name if self.repository else "")
        nodes_with = partial(client.get, "overview", patient=True, project=project, node=self.node)
        with suppress(BadInput):  # A folder's name need not be a valid one.
            if nodes_with(workspace=wanted)["nodes"]:
                return wanted
        nodes = nodes_with()["nodes"]
        if self.node and not nodes:  # The server has the words for an unknown node.
            return wanted
        names = sorted({workspace["name"] for node in nodes for workspace in node["workspaces"]})
        hint = (
            f"Choose --workspace: {', '.join(names)}." if names else "On a node, run `heyaira bridge allow`."
        )
        who = f"Node '{self.node}' allows no" if self.node else "No node allows a"
        raise BadInput(f"{who} workspace named '{wanted}'. {hint}", field="workspace")


def own_node(home: Home) -> str | None:
    """The name under which this home's Bridge works for the server in use, if it does."""
    if uses_embedded_stack():
        return EMBEDDED_NODE
    url = Client.configured().url
    try:
        enrolled = json.loads(home.node.read_bytes())
        return str(enrolled["name"]) if enrolled["url"].rstrip("/") == url else None
    except (FileNotFoundError, ValueError, KeyError):
        return None
