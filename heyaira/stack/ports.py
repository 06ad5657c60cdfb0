"""Ports on loopback."""

import random
import socket

LOOPBACK = "127.0.0.1"

# Below the range of outgoing connections, one of which could take a port while its server restarts.
_QUIET_PORTS = range(20_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def free_port(*wanted: int | None, but: int | None = None) -> int:
    """The first of the wanted ports that is free, else any free one."""
    others = random.SystemRandom().sample(_QUIET_PORTS, 100)
    return next(port for port in (*wanted, *others) if port and port != but and is_free(port))


def answers(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex((LOOPBACK, port)) == 0
