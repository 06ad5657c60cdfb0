"""A throwaway home, repository and stack. The user's own home, server and Git settings play no part."""

import os
import shlex
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import tomlkit

from heyaira.cli.output import tell
from heyaira.cli.repository import git
from heyaira.home import Home
from heyaira.stack import control
from heyaira.stack.launch import GIVEN
from heyaira.stack.ports import free_port

HERE = Path(__file__).parent
WORKER, VERIFIER = "synthetic-worker", "synthetic-verifier"
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_NO_CACHES = shutil.ignore_patterns("__pycache__")


@contextmanager
def staged(pause: float) -> Iterator[Path]:
    """Inside the sample repository, with the stack up. The agents wait `pause` seconds after each line."""
    with tempfile.TemporaryDirectory(prefix="heyaira-demo-") as temporary:
        folder = Path(temporary).resolve()
        home = Home(folder / "home").create()
        _isolate(home)
        _write_policy(home, shutil.copytree(HERE / "agents", folder / "agents", ignore=_NO_CACHES), pause)
        repository = _commit_sample(folder / "bill")
        for number in _ENDINGS:  # Whatever ends the demo must also end its stack.
            signal.signal(number, signal.default_int_handler)
        try:
            control.up(home, port=free_port(None), announce=tell)
            with chdir(repository):
                yield folder
        finally:
            for number in _ENDINGS:
                signal.signal(number, signal.SIG_IGN)
            control.down(home)
            tell("\nThe demo has stopped, and keeps nothing.")


def _isolate(home: Home) -> None:
    for name in (*GIVEN, "HEYAIRA_URL", "HEYAIRA_TOKEN", "HEYAIRA_PROJECT"):
        os.environ.pop(name, None)
    # The one Python that is sure to be on this machine is the one that runs this.
    path = os.pathsep.join([str(Path(sys.executable).resolve().parent), os.environ.get("PATH", os.defpath)])
    os.environ.update(HEYAIRA_HOME=str(home.path), PATH=path, GIT_CONFIG_GLOBAL=os.devnull)


def _write_policy(home: Home, agents: Path, pause: float) -> None:
    runtimes = {
        name: {"command": shlex.join(["python3", str(agents / script), str(pause)])}
        for name, script in ((WORKER, "worker.py"), (VERIFIER, "verifier.py"))
    }
    home.policy.write_text(tomlkit.dumps({"runtimes": runtimes}), encoding="utf-8")


def _commit_sample(repository: Path) -> Path:
    shutil.copytree(HERE / "sample-repository", repository, ignore=_NO_CACHES)
    (repository / ".gitignore").write_text("__pycache__/\n")
    identity = ("-c", "user.name=HeyAira demo", "-c", "user.email=demo@heyaira.invalid")
    git(repository, "init", "--quiet", "--initial-branch=main")
    git(repository, "add", ".")
    git(repository, *identity, "commit", "--quiet", "--no-gpg-sign", "--message=Split a bill")
    return repository
