"""The node's calls to its server. Connections go outward only."""

import random
import time
from contextlib import suppress
from typing import TypeVar
from urllib.parse import unquote
from urllib.request import getproxies, proxy_bypass

import urllib3
from pydantic import ValidationError

from bridge.home import BridgeHome, write_privately
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, HeyAiraError, Unavailable
from workflow.protocol.node import PROTOCOL_HEADER, PROTOCOL_VERSION, Enrolment, NodeCredentials
from workflow.protocol.schema import Schema, parse
from workflow.protocol.views import Error

Reply = TypeVar("Reply", bound=Schema)

PROTOCOL_MISMATCH = "protocol_mismatch"
_WORTH_REPEATING = (408, 429)


class Membership(NodeCredentials):
    """`node.json`."""

    url: str


class Refused(HeyAiraError):
    """The server's final answer: sending the same again would change nothing."""

    def __init__(self, http_status: int, error: Error) -> None:
        super().__init__(error.message, code=error.code, field=error.field)
        self.of_the_node = http_status == 401 or error.code == PROTOCOL_MISMATCH


class ServerFault(Unavailable):
    """The server is up, and broke on this call."""


def pause_after(failures: int, longest: float = 2) -> float:
    """Short at first, since most losses are one dropped connection."""
    return min(0.025 * 2.0 ** min(failures, 16), longest) * random.uniform(0.5, 1)


def _connections_to(url: str) -> urllib3.PoolManager:
    """Through the machine's proxy for HTTPS only: over plain HTTP a proxy would read the node's token."""
    if (
        url.startswith("https:")
        and (proxy := getproxies().get("https"))
        and not proxy_bypass(url.split("/")[2])
    ):
        try:
            address = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
            login = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
            return urllib3.ProxyManager(address.url, proxy_headers=login, maxsize=8)
        except urllib3.exceptions.HTTPError:
            raise BadInput("HTTPS_PROXY must be an http:// or https:// address.") from None
    return urllib3.PoolManager(maxsize=8)


class Link:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self._headers = {PROTOCOL_HEADER: str(PROTOCOL_VERSION), "Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._pool = _connections_to(self.url).connection_from_url(self.url)
        self._prefix = f"{urllib3.util.parse_url(self.url).path or ''}/api/v1/node"

    def call(
        self, path: str, body: Schema | str, reply: type[Reply], timeout: float = limits.NODE_CALL_SECONDS
    ) -> Reply:
        """Raises `Refused`, or `Unavailable` where the same call is worth making again."""
        data = body if isinstance(body, str) else body.model_dump_json()
        try:
            response = self._pool.urlopen(
                "POST",
                f"{self._prefix}/{path}",
                body=data.encode(),
                headers=self._headers,
                timeout=timeout,
                retries=False,
                assert_same_host=False,
            )
            if response.status == 200:
                return reply.model_validate_json(response.data)
            if 400 <= response.status < 500 and response.status not in _WORTH_REPEATING:
                raise Refused(response.status, Error.model_validate_json(response.data))
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(f"Cannot reach the server at {self.url}: {error.__cause__ or error}") from None
        except ValidationError:
            pass  # A proxy's page or a captive portal is not the server's word.
        kind = ServerFault if response.status == 500 else Unavailable
        raise kind(f"The server at {self.url} gave no usable answer (HTTP {response.status}).")

    def insist(self, path: str, body: Schema | str, reply: type[Reply]) -> Reply:
        """Call until the server answers. A call that breaks the server every time counts as refused."""
        failures = faults = 0
        while True:
            try:
                return self.call(path, body, reply)
            except ServerFault as fault:
                faults += 1
                if faults >= limits.NODE_CALL_FAULTS:
                    raise Refused(500, Error(code=fault.code, message=fault.message)) from None
            except Unavailable:
                faults = 0
            except Refused as refusal:
                # Turning the node away says nothing of this call. The heartbeat ends the Bridge for it.
                if not refusal.of_the_node:
                    raise
            failures += 1
            time.sleep(pause_after(failures))


def load_membership(home: BridgeHome) -> Membership:
    try:
        return Membership.model_validate_json(home.credentials_file.read_bytes())
    except FileNotFoundError:
        raise BadInput("This node is not enrolled. Run `heyaira bridge enroll URL CODE` first.") from None
    except ValidationError:
        raise BadInput(f"{home.credentials_file} is damaged. Remove it and enrol the node again.") from None


def enroll(home: BridgeHome, url: str, code: str) -> Membership:
    try:
        address = urllib3.util.parse_url(url)
    except urllib3.exceptions.LocationParseError:
        address = None
    if not (address and address.scheme in ("http", "https") and address.host):
        raise BadInput(f"'{url}' is no server's address, such as https://heyaira.example.com.", field="url")
    enrolment = parse(Enrolment, {"code": code.strip()})
    home.create()
    # Kept until the credentials are, so that the same command mends a lost reply or a full disk.
    unfinished = home.state / "enrolment.json"
    with suppress(FileNotFoundError, ValidationError):
        earlier = Enrolment.model_validate_json(unfinished.read_bytes())
        enrolment = enrolment.model_copy(update={"key": earlier.key})
    write_privately(unfinished, enrolment.model_dump_json())
    link = Link(url)
    membership = Membership(url=link.url, **dict(link.call("enroll", enrolment, NodeCredentials)))
    write_privately(home.credentials_file, membership.model_dump_json(indent=2))
    unfinished.unlink()
    return membership
