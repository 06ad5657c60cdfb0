"""A task keeps the setup and variables that it started with, unless they may be why it could not start."""

import os

from bridge.home import BridgeHome
from bridge.local import publish_policy, variables_named
from bridge.policy.file import load_policy
from bridge.policy.handover import Handover, renew_handover
from bridge.sandbox.environment import allowed_environment
from heyaira.cli.launch.place import own_node
from heyaira.cli.output import Json
from heyaira.home import Home


def renew(task: Json) -> None:
    """Hand this shell's variables and the workspace's present settings to a task of this machine."""
    if task["node"] != own_node(Home.current()):
        return
    home = BridgeHome(Home.current().path)
    policy = load_policy(home)
    if workspace := policy.workspaces.get(task["workspace"]):
        environment = allowed_environment(os.environ, variables_named(policy, [workspace]))
        renew_handover(home, task["id"], Handover(task["workspace"], workspace.settings_digest, environment))
        publish_policy(home)  # The server would hear of an edit by hand only with the next heartbeat.
