"""The policy's lock. It is held from an edit until the server knows of it, so no older report overtakes."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock

from bridge.home import BridgeHome
from workflow.protocol.errors import Unavailable


def policy_lock(home: BridgeHome) -> FileLock:
    home.create()
    return FileLock(home.state / "policy.lock", is_singleton=True)


@contextmanager
def dispatching(home: BridgeHome) -> Iterator[ExitStack]:
    """Holds the lock around a dispatch. What is put on the stack runs only if that is refused."""
    with policy_lock(home), ExitStack() as undo:
        try:
            yield undo
        except (Unavailable, KeyboardInterrupt):  # With no answer, the dispatch may have gone through.
            undo.pop_all()
            raise
        undo.pop_all()
