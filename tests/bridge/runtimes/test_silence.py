"""Programs that fall silent, in the real sandbox. The `claude` here replays a recorded stream."""

import pytest

from bridge.errors import Blocked
from bridge.policy.schema import McpServer
from tests.agent_clis import write_files
from tests.bridge.runtimes.recordings import lines_of
from tests.bridge.runtimes.replaying_cli import LOGIN, install, login
from workflow.protocol import limits


def install_pausing(rig, seconds, before):
    """It pauses ahead of the first line that holds `before`."""
    lines = [line for channel, line in lines_of("claude-work") if channel == "out"]
    at = next(number for number, line in enumerate(lines) if before in line)
    write_files(rig.checkout, {"early": "\n".join([*lines[:at], ""]), "late": "\n".join([*lines[at:], ""])})
    write_files(rig.home, {LOGIN: login("token-value")})
    install(rig, before=f"cat early; sleep {seconds}; cat late; exit")


def test_silent_program_is_ended_as_idle(rig):
    failure = rig.work(command="sleep 900", limits={"idle_seconds": 1})[0].failure
    assert (failure.reason, failure.detail) == ("agent_idle", "It printed nothing for 1 s.")


def test_cli_without_a_first_output_is_ended_as_idle(rig, monkeypatch):
    monkeypatch.setattr(limits, "FIRST_OUTPUT_SECONDS", 0.2)
    install_pausing(rig, 30, before='"init"')
    failure = rig.work("claude")[0].failure
    assert (failure.reason, failure.detail) == ("agent_idle", "It printed nothing in its first 0.2 s.")


def test_pause_inside_a_tool_call_is_no_idleness(rig):
    install_pausing(rig, 3, before='"tool_result"')
    facts, report = rig.work("claude", limits={"idle_seconds": 2})
    assert (facts.failure, report.summary) == (None, "It adds now.")


def test_pause_after_a_tool_call_is_idleness(rig):
    install_pausing(rig, 30, before="It adds now.")
    assert rig.work("claude", limits={"idle_seconds": 1})[0].failure.reason == "agent_idle"


def test_mute_mcp_server_blocks_before_the_agent_starts(rig, monkeypatch):
    monkeypatch.setattr(limits, "MCP_HANDSHAKE_SECONDS", 0.5)
    rig.servers = {"mute": McpServer(command="sleep", args=["900"])}
    with pytest.raises(Blocked) as blocked:
        rig.agent(command="true", profile={"mcp_servers": ["mute"]})
    assert blocked.value.failure.reason == "missing_mcp"
    assert "mute did not answer a handshake: it timed out" in blocked.value.failure.detail
