"""The node's calls to its server. Connections go outward only."""

from typing import TypeVar

import urllib3
from pydantic import ValidationError

from bridge.home import BridgeHome, write_privately
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, HeyAiraError, Unavailable
from workflow.protocol.node import PROTOCOL_HEADER, PROTOCOL_VERSION, Enrolment, NodeCredentials
from workflow.protocol.schema import Schema
from workflow.protocol.views import Error

Reply = TypeVar("Reply", bound=Schema)

_WORTH_REPEATING = (408, 429)


class Membership(NodeCredentials):
    """`node.json`."""

    url: str


class Refused(HeyAiraError):
    """The server's final answer: sending the same again would change nothing."""

    def __init__(self, http_status: int, error: Error) -> None:
        super().__init__(error.message, code=error.code, field=error.field)
        self.http_status = http_status


class Link:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = url.rstrip("/")
        self._headers = {PROTOCOL_HEADER: str(PROTOCOL_VERSION), "Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token}"
        self._pool = urllib3.PoolManager(maxsize=8)

    def call(
        self, path: str, body: Schema | str, reply: type[Reply], timeout: float = limits.NODE_CALL_SECONDS
    ) -> Reply:
        """Raises `Refused`, or `Unavailable` where the same call is worth making again."""
        data = body if isinstance(body, str) else body.model_dump_json()
        try:
            response = self._pool.request(
                "POST",
                f"{self.url}/api/v1/node/{path}",
                body=data.encode(),
                headers=self._headers,
                timeout=timeout,
                retries=False,
            )
            if response.status == 200:
                return reply.model_validate_json(response.data)
            if 400 <= response.status < 500 and response.status not in _WORTH_REPEATING:
                raise Refused(response.status, Error.model_validate_json(response.data))
        except urllib3.exceptions.HTTPError as error:
            raise Unavailable(f"Cannot reach the server at {self.url}: {error.__cause__ or error}") from None
        except ValidationError:
            pass  # A proxy's page or a captive portal is not the server's word.
        raise Unavailable(f"The server at {self.url} gave no usable answer (HTTP {response.status}).")


def load_membership(home: BridgeHome) -> Membership:
    try:
        return Membership.model_validate_json(home.credentials_file.read_bytes())
    except FileNotFoundError:
        raise BadInput("This node is not enrolled. Run `heyaira bridge enroll URL CODE` first.") from None
    except ValidationError:
        raise BadInput(f"{home.credentials_file} is damaged. Remove it and enrol the node again.") from None


def enroll(home: BridgeHome, url: str, enrolment: Enrolment) -> Membership:
    home.create()
    link = Link(url)
    membership = Membership(url=link.url, **dict(link.call("enroll", enrolment, NodeCredentials)))
    write_privately(home.credentials_file, membership.model_dump_json(indent=2))
    return membership
