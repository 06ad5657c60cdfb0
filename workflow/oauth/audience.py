"""The addresses under which this server's MCP endpoint is a resource."""

from urllib.parse import urlsplit

from django.conf import settings

from workflow.api import LOOPBACK_HOSTS


def origin_for(host: str) -> str:
    """The origin as a caller who sent this (already validated) Host header knows it."""
    public: str = settings.HEYAIRA_PUBLIC_URL
    return f"http://{host}" if not public or urlsplit(f"//{host}").hostname in LOOPBACK_HOSTS else public


def is_ours(resource: str, host: str) -> bool:
    origins = filter(None, [origin_for(host), settings.HEYAIRA_PUBLIC_URL])
    return resource.lower().rstrip("/").removesuffix("/mcp") in [origin.lower() for origin in origins]


def challenge(host: str) -> str:
    metadata = f"{origin_for(host)}/.well-known/oauth-protected-resource/mcp"
    return f'Bearer resource_metadata="{metadata}", scope="{" ".join(settings.OAUTH2_PROVIDER["SCOPES"])}"'
