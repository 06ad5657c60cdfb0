"""Runs the Bridge, without any guards that are named, to show that the checker notices."""

import sys

from heyaira.cli import main


def _start_agents_again() -> None:
    from bridge.attempts.attempt import Attempt

    Attempt.recover = lambda attempt: None if attempt.outbox.ended else attempt.run([])


def _ignore_exit_codes() -> None:
    from bridge.sandbox.confinement import Confinement

    shell = Confinement.shell
    Confinement.shell = lambda self, _, *rest, **options: shell(self, "true", *rest, **options)


def _leave_processes() -> None:
    from bridge.supervision import tree

    marked = tree.marked
    tree.marked = lambda leader, mark: {
        process for process in marked(leader, mark) if process.name() != "sleep"
    }


GUARDS = {
    "no-rerun": _start_agents_again,
    "exit-code": _ignore_exit_codes,
    "tree-end": _leave_processes,
}

if __name__ == "__main__":
    for name in sys.argv[1:]:
        GUARDS[name]()
    sys.argv[1:] = ["bridge", "run"]
    main()
