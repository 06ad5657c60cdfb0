"""The server's processes: `python -m heyaira.server web|worker|prepare|owner|manage`."""

import gc
import json
import os
import socket
import threading
import warnings
from pathlib import Path

import click

_REQUIRED = ("DATABASE_URL", "REDIS_URL", "SECRET_KEY", "SIGNING_KEY_FILE")
_WORKER_THREADS = 4


def _use_own_settings() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "heyaira.settings"


def _set_up() -> None:
    import django

    names = [f"HEYAIRA_{name}" for name in _REQUIRED]
    if missing := [name for name in names if not (os.environ.get(name) or os.environ.get(f"{name}_FILE"))]:
        raise click.UsageError(f"Set {', '.join(missing)}.")
    _use_own_settings()
    # Nothing imported is garbage; collecting during start-up only slows it.
    gc.disable()
    django.setup()


def _started() -> None:
    gc.freeze()
    gc.enable()


def manage(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line

    _use_own_settings()
    execute_from_command_line(["manage.py", *arguments])


@click.group()
def server() -> None:
    pass


@server.command()
@click.option("--host", default="127.0.0.1")
@click.option("--port", default=8000)
@click.option("--fd", type=int, help="Serve on this inherited listening socket instead.")
@click.option("--proxies", default="127.0.0.1", help="Whose X-Forwarded-For to believe: networks, or *.")
def web(host: str, port: int, fd: int | None, proxies: str) -> None:
    """Serve MCP, REST and the Work Center."""
    import uvicorn

    inherited = None if fd is None else socket.socket(fileno=fd)
    port = inherited.getsockname()[1] if inherited else port
    os.environ["HEYAIRA_LOCAL_URL"] = f"http://127.0.0.1:{port}"
    _set_up()
    from django.urls import get_resolver

    from heyaira.asgi import create_app
    from heyaira.listener import Listener

    app = create_app()
    get_resolver().url_patterns  # noqa: B018 - loads the views before the first request has to
    _started()
    config = uvicorn.Config(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
        workers=1,
        forwarded_allow_ips=proxies,
    )
    Listener(config).run([inherited] if inherited else None)


@server.command()
def worker() -> None:
    """Run the Celery jobs and the sweep."""
    _set_up()
    from celery.signals import worker_ready

    from heyaira.celery import app
    from workflow.jobs import sweep_until

    warnings.filterwarnings("ignore", message="You're running the worker with superuser")
    if ready_file := os.environ.get("HEYAIRA_READY_FILE"):
        worker_ready.connect(lambda **_: Path(ready_file).touch(), weak=False)
    stopping = threading.Event()
    threading.Thread(target=sweep_until, args=[stopping], name="sweep", daemon=True).start()
    consumer = app.Worker(
        pool="threads",
        concurrency=_WORKER_THREADS,
        quiet=True,
        loglevel="WARNING",
        without_mingle=True,
        without_gossip=True,
        without_heartbeat=True,
    )
    _started()
    consumer.start()
    stopping.set()


@server.command()
@click.option(
    "--local", type=click.Path(path_type=Path), help="Also set up the embedded stack's owner and node."
)
def prepare(local: Path | None) -> None:
    """Migrate the database, and create the signing key if there is none."""
    _set_up()
    from django.core.management import call_command

    from workflow.services.bootstrap import set_up_local
    from workflow.signing import create_signing_key_if_missing, public_key_pem

    _started()
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    create_signing_key_if_missing()
    if local:
        token, node = set_up_local()
        local.touch(mode=0o600)
        local.write_text(json.dumps({"token": token, "node": node.as_json(), "public_key": public_key_pem()}))


@server.command()
def owner() -> None:
    """Print a token of the administrator `owner`, who is made if missing. It replaces the last one."""
    _set_up()
    from workflow.services.bootstrap import set_up_owner

    click.echo(set_up_owner("server"))


@server.command("manage", context_settings={"ignore_unknown_options": True, "help_option_names": []})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage_command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's management commands."""
    manage(list(arguments))


if __name__ == "__main__":
    server()
