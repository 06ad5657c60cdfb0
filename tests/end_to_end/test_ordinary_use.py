"""`heyaira run` from a shell as people have it. Synthetic agents, the real stack, default settings."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from tests.bridge.sandbox.machine import write
from tests.harness import needs

PROJECT = {
    "calc.py": "def add(a, b):\n    return a - b\n",
    "tests/__init__.py": "",
    "tests/test_calc.py": (
        "import os, sys, unittest\n"
        "sys.path.insert(0, os.path.join(os.path.dirname(__file__), '..'))\n"
        "from calc import add\n"
        "class Sums(unittest.TestCase):\n"
        "    def test_add(self):\n"
        "        self.assertEqual(add(2, 3), 5)\n"
        "if __name__ == '__main__':\n"
        "    unittest.main()\n"
    ),
    "test.sh": "python3 tests/test_calc.py\n",
    "package.json": '{"scripts": {"test": "sh test.sh"}}\n',
}
AGENT = {
    "agent.py": "import fix\nfix.apply()\n",
    "fix.py": "def apply():\n    open('calc.py', 'w').write('def add(a, b):\\n    return a + b\\n')\n",
}
CHECKS = [
    "python3 tests/test_calc.py",
    "pytest -q",
    "python -m unittest",
    "sh test.sh",
    "npm test",
    "grep -q 'a + b' calc.py",
]


def test_usual_agents_and_checks_need_no_configuration(stack):
    needs.program("npm")
    mine, beside = stack.folder / "user/agents", stack.folder / "repositories"
    for folder in (mine, beside):
        write(folder, AGENT | {"check.py": "assert 'a + b' in open('calc.py').read()\n"})
    environment = stack.folder / "user/.virtualenvs/agent"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    shell = {"PATH": f"{sys.prefix}/bin:{stack.env['PATH']}", "VIRTUAL_ENV": sys.prefix}

    def run(case):
        agent, checks, repository = case
        options = [part for check in checks for part in ("--check", check)]
        arguments = ("run", "Make add() add.", "--agent-command", agent, *options)
        return stack.cli_json(*arguments, cwd=repository.path, env=shell)["phase"]

    cases = [
        (f"python3 {beside}/agent.py", CHECKS, stack.repository(PROJECT)),
        (
            f"{environment}/bin/python ~/agents/agent.py",
            [f"{environment}/bin/python ~/agents/check.py"],
            stack.repository(PROJECT),
        ),
    ]
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, cases)) == ["done", "done"]
