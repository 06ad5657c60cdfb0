"""What a client says of itself, by registration or in a metadata document, narrowed to what we grant."""

from typing import Any
from urllib.parse import urlsplit

from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher

from workflow.api import LOOPBACK_HOSTS
from workflow.protocol.text import storable

_CODE_FLOW = ["authorization_code", "refresh_token"]


def narrowed(metadata: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError for a client that we cannot serve.

    The toolkit refuses a client for listing anything that it lacks. Claude lists a grant type that it does
    not need, and ChatGPT prefers signed assertions while offering to be a public client.
    """
    grants, redirects = metadata.get("grant_types", _CODE_FLOW), metadata.get("redirect_uris")
    if not isinstance(grants, list) or _CODE_FLOW[0] not in grants:
        raise ValueError("Only the authorization_code grant is offered.")
    if not isinstance(redirects, list) or not all(isinstance(uri, str) and _safe(uri) for uri in redirects):
        raise ValueError("Each redirect URI must use https, a loopback address or an editor's own scheme.")
    changes = {"grant_types": _CODE_FLOW, "client_name": storable(str(metadata.get("client_name", "")))[:200]}
    offered = metadata.get("token_endpoint_auth_methods_supported")
    if isinstance(offered, list) and "none" in offered:
        changes["token_endpoint_auth_method"] = "none"
    return metadata | changes


def _safe(uri: str) -> bool:
    parts = urlsplit(uri)
    return (
        uri.isprintable() and " " not in uri and (parts.scheme != "http" or parts.hostname in LOOPBACK_HOSTS)
    )


class MetadataFetcher(SafeMetadataFetcher):  # type: ignore[misc]
    """The toolkit's fetcher connects to public addresses only, and follows no redirect."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        metadata, max_age = super().fetch(client_id)
        try:
            return narrowed(metadata), max_age
        except ValueError as error:
            raise CIMDError(str(error)) from None
