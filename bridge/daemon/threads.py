import threading
from collections.abc import Callable


def spawn(name: str, target: Callable[[], object]) -> threading.Thread:
    """The Bridge may end at any moment without waiting for it: what matters is on disk."""
    thread = threading.Thread(target=target, name=name, daemon=True)
    thread.start()
    return thread
