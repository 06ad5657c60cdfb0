import os
import signal
from contextlib import ExitStack

import pytest

from tests.harness import servers
from tests.harness.gates import Gate
from tests.harness.stack import Stack

# What a user's own project may leave in their shell. The shared stack gets all of it, and must use none.
FOREIGN_SETTINGS = {
    "DATABASE_URL": "shop://",
    "REDIS_URL": "shop://",
    "CELERY_BROKER_URL": "shop://",
    "CELERY_RESULT_BACKEND": "shop://",
    "CELERY_CONFIG_MODULE": "shop.celery",
    "CELERY_LOADER": "shop.loader",
    "DJANGO_SETTINGS_MODULE": "shop.settings",
    "PGOPTIONS": "-c default_transaction_read_only=on",
    "PGSSLMODE": "require",
    "WEB_CONCURRENCY": "many",
    "http_proxy": "shop://",
}


def pytest_configure():
    # A run that is told to end still stops the stacks and servers that it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@pytest.fixture(scope="session")
def postgres_server():
    with servers.running(servers.POSTGRES, fsync="off") as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with servers.running(servers.REDIS) as server:
        yield server


@pytest.fixture(scope="session")
def django_db_modify_db_settings(postgres_server, redis_server):
    """pytest-django calls this before it makes its database. Each xdist worker has its own servers."""


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """One running stack for all tests, so they must leave its processes and other tests' tasks alone."""
    stack = Stack(tmp_path_factory.mktemp("stack"), slots=8, env=FOREIGN_SETTINGS)
    try:
        yield stack.up()
    finally:
        stack.down()


@pytest.fixture
def private_stack(tmp_path_factory):
    """Makes stacks that a test may break: `private_stack(lease_seconds=4).up()`."""
    with ExitStack() as cleanup:

        def make(**options):
            stack = Stack(tmp_path_factory.mktemp("private"), **options)
            cleanup.callback(stack.down)
            cleanup.callback(lambda: print(stack.logs()))
            return stack

        yield make


@pytest.fixture
def gates():
    """Makes gates, for a test that needs several."""
    with ExitStack() as cleanup:
        yield lambda: cleanup.enter_context(Gate())


@pytest.fixture
def gate(gates):
    return gates()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and isinstance(shared := getattr(item, "funcargs", {}).get("stack"), Stack):
        report.sections.append(("The stack's logs", shared.logs()))
    return report


def pytest_xdist_auto_num_workers(config):
    """The whole suite is spread over the cores. Chosen tests run in this process, which starts sooner."""
    whole = config.args_source is not config.ArgsSource.ARGS and not config.option.keyword
    return min(os.cpu_count() or 1, 8) if whole else 0
