import socket
import threading

import httpx2
import pytest
import uvicorn

from heyaira.asgi import create_app
from tests.server.conftest import committed_world  # noqa: F401


@pytest.fixture
def app():
    return create_app()


@pytest.fixture
def http(transactional_db, app):
    """A client of the whole ASGI app, served on loopback by a thread, from the test database."""
    listener = socket.create_server(("127.0.0.1", 0))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=[[listener]])
    thread.start()
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    with httpx2.Client(base_url=url, timeout=120, trust_env=False) as client:
        yield client
    server.should_exit = True
    thread.join()
