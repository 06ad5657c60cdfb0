"""The REST client, on the standard library alone: importing urllib3 would double the time of `list`."""

import json
import os
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote, urlencode, urlsplit

from heyaira.cli.output import Json, tell
from heyaira.home import Home
from workflow.protocol import limits
from workflow.protocol.errors import BadInput, HeyAiraError, NotAuthenticated, TooLarge, Unavailable

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LARGEST_PAGE: Json = {"limit": limits.PAGE_ROWS, "max_bytes": limits.MOST_PAGE_BYTES}
_REFUSALS = {error.status: error for error in HeyAiraError.__subclasses__()}


def server_url(text: str) -> str:
    try:
        parts = urlsplit(text.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or parts.username or parts.query or parts.fragment or not text.isascii():
        raise BadInput(f"'{text}' is not a server's address, such as https://heyaira.example.com.")
    return parts.geturl().rstrip("/")


def uses_embedded_stack() -> bool:
    return not os.environ.get("HEYAIRA_URL") and not Home.current().login.exists()


def _stored(file: Path) -> tuple[str, str] | None:
    try:
        stored = json.loads(file.read_bytes())
        return server_url(stored["url"]), str(stored["token"])
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BadInput(f"{file} is damaged. Remove it, then run `heyaira login` or `heyaira up`.") from None


@dataclass
class Client:
    url: str
    token: str = field(repr=False)
    embedded: bool = False
    answered: bool = False

    @classmethod
    def configured(cls) -> Self:
        """For the server that the environment names, else the one logged in to, else the embedded one."""
        home, token = Home.current(), os.environ.get("HEYAIRA_TOKEN", "").strip()
        stored = filter(None, map(_stored, (home.login, home.client)))
        if named := os.environ.get("HEYAIRA_URL"):
            url = server_url(named)
            # A stored token goes only to the server that issued it.
            token = token or next((known for issuer, known in stored if issuer == url), "")
            if not token:
                raise NotAuthenticated(f"No token for {url}. Set HEYAIRA_TOKEN, or run `heyaira login`.")
            return cls(url, token)
        if (first := next(stored, None)) is None:
            raise Unavailable("No server is running. Start one with `heyaira up --detach`.")
        return cls(first[0], token or first[1], embedded=uses_embedded_stack())

    def get(self, path: str, /, *, patient: bool = False, **query: object) -> Json:
        return self.call("GET", _with_query(path, query), patient=patient)

    def delete(self, path: str, /, **query: object) -> Json:
        return self.call("DELETE", _with_query(path, query))

    def post(self, path: str, body: Json | None = None, *, once: bool = False) -> Json:
        """With `once`, an idempotency key makes the request safe to repeat through a loss of the server."""
        body = {name: value for name, value in (body or {}).items() if value is not None}
        if once:
            body.setdefault("idempotency_key", os.urandom(16).hex())
        return self.call("POST", path, body, patient=once)

    def pages(self, path: str, /, **query: Any) -> Iterator[Json]:
        while True:
            yield (page := self.get(path, **query))
            if page["next"] is None:
                return
            query["cursor"] = page["next"]

    def call(self, method: str, path: str, body: Json | None = None, *, patient: bool = False) -> Json:
        outage = Outage(self)
        while True:
            try:
                with self.open(method, path, body) as response:
                    return self._document(response.read())
            except (Unavailable, OSError, HTTPException) as error:
                if not patient:
                    raise self.lost(error) from None
                outage.endure(error)

    def open(self, method: str, path: str, body: Json | None = None, **headers: str) -> Any:
        """The response, unread. Raises the server's refusal, or what the network raised."""
        if not (self.token.isascii() and self.token.isprintable()):
            raise NotAuthenticated("The token holds characters that no token has. Copy it again.")
        data = (
            None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        )
        if data and len(data) > limits.REQUEST_BYTES:
            raise TooLarge(f"The request is past the limit REQUEST_BYTES ({limits.REQUEST_BYTES} bytes).")
        headers |= {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/api/v1/{path}", data, headers, method=method)
        response = self._opener().open(request, timeout=limits.REPLY_SECONDS)
        if response.status >= 300:
            with response:
                raise self._refusal(response.status, response.read(limits.REQUEST_BYTES))
        self.answered = True
        return response

    def lost(self, error: Exception) -> Unavailable:
        if isinstance(error, Unavailable):
            return error
        cause = getattr(error, "reason", error)
        hint = "Start it with `heyaira up --detach`." if self.embedded else "Check the address and network."
        return Unavailable(f"Cannot reach {self.url}: {getattr(cause, 'strerror', None) or cause}. {hint}")

    def _opener(self) -> urllib.request.OpenerDirector:
        # Built by hand so that it follows no redirect, which would carry the token to another host.
        opener = urllib.request.OpenerDirector()
        secure = self.url.startswith("https:")
        opener.add_handler(urllib.request.HTTPHandler())
        if urlsplit(self.url).hostname not in LOOPBACK:
            opener.add_handler(urllib.request.ProxyHandler())
        if secure:
            opener.add_handler(urllib.request.HTTPSHandler())
        return opener

    def _document(self, data: bytes) -> Json:
        try:
            if isinstance(document := json.loads(data or b"{}"), dict):
                return document
        except ValueError:
            pass
        raise BadInput(f"{self.url} does not answer as a HeyAira server. Check the address.")

    def _refusal(self, status: int, data: bytes) -> HeyAiraError:
        kind = Unavailable if status >= 500 else _REFUSALS.get(status, BadInput)
        try:
            error = json.loads(data)
            return kind(error["message"], code=error["code"], field=error.get("field"))
        except (ValueError, KeyError, TypeError):
            return kind(f"{self.url} answered with HTTP {status}. Check the address, and the server's log.")


class Outage:
    """One loss of the server, waited out for a while."""

    def __init__(self, client: Client, announce: Callable[[str], None] = tell) -> None:
        self._client = client
        self._announce = announce
        self._since: float | None = None

    def endure(self, error: Exception) -> None:
        # A server that has never answered is more likely stopped or mistyped than restarting.
        patience = limits.OUTAGE_SECONDS if self._client.answered else limits.FIRST_CONTACT_SECONDS
        if self._since is None:
            self._since = time.monotonic()
            if self._client.answered:
                self._announce(f"Lost the server; trying again for {patience} s.")
        waited = time.monotonic() - self._since
        if waited > patience:
            raise self._client.lost(error) from None
        time.sleep(min(0.1 + waited / 4, 2))
        if self._client.embedded and (stored := _stored(Home.current().client)):
            self._client.url = stored[0]  # A stack that was started again may listen on another port.

    def end(self) -> None:
        self._since = None


def segment(name: str) -> str:
    """A name as one part of a path."""
    return quote(name, safe="")


def _with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path
