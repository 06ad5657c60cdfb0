import plistlib
from pathlib import Path

from bridge.home import BridgeHome
from bridge.service import launchd_service, systemd_service

HOME = BridgeHome(Path("/data/heyaira"))
COMMAND = ["/my tools/100%/python", "-m", "heyaira"]
VARIABLES = {"TOKEN": 'a"b\\c\nExecStartPost=/bin/false <&>'}


def test_a_systemd_unit_keeps_odd_values_as_text():
    lines = systemd_service(HOME, COMMAND, VARIABLES, Path("/config")).text.splitlines()
    assert 'ExecStart="/my tools/100%%/python" "-m" "heyaira"' in lines
    assert r'Environment="TOKEN=a\"b\\c\nExecStartPost=/bin/false <&>"' in lines


def test_one_process_out_of_memory_does_not_stop_the_service():
    assert "OOMPolicy=continue" in systemd_service(HOME, COMMAND, {}, Path("/config")).text.splitlines()


def test_a_launchd_agent_reads_back_as_given():
    agent = plistlib.loads(launchd_service(HOME, COMMAND, VARIABLES, Path("/Users/u"), 501).text.encode())
    assert (agent["ProgramArguments"], agent["EnvironmentVariables"]) == (COMMAND, VARIABLES)


def test_each_home_has_its_own_service():
    paths = {systemd_service(home, COMMAND, {}, Path("/c")).path for home in (HOME, BridgeHome(Path("/b")))}
    assert len(paths) == 2
