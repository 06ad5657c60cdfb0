"""Keeps those requests off private networks.

The check sits on the `connect` call itself, so it holds for any library, after any redirect, and
whatever a name resolves to the second time.
"""

import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Any

from django.conf import settings

_refusals: ContextVar[list[str] | None] = ContextVar("refusals", default=None)
_NAT64 = ip_network("64:ff9b::/96")


def reachable(host: str) -> bool:
    """Whether an IP address is public, or within HEYAIRA_PRIVATE_TARGETS."""
    address = ip_address(host)
    if isinstance(address, IPv6Address):
        translated = ip_address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    allowed = any(
        address in ip_network(network, strict=False) for network in settings.HEYAIRA_PRIVATE_TARGETS
    )
    return allowed or (address.is_global and not address.is_multicast)


def refusal_of(host: str) -> str:
    return f"{host} is a private address. The server's HEYAIRA_PRIVATE_TARGETS can allow its network."


@contextmanager
def public_addresses_only() -> Iterator[list[str]]:
    """Yields the refusals so far, because libraries swallow the error or bury its words."""
    _install()
    refusals: list[str] = []
    token = _refusals.set(refusals)
    try:
        yield refusals
    finally:
        _refusals.reset(token)


@cache
def _install() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("socket.connect", "socket.sendto") or (refusals := _refusals.get()) is None:
        return
    connection, address = arguments
    host = address[0] if connection.family in (socket.AF_INET, socket.AF_INET6) else "A local socket"
    with suppress(ValueError):
        if reachable(host):
            return
    refusals.append(refusal_of(host))
    raise ConnectionRefusedError(refusals[-1])
