"""Secrets that are shown once and stored as hashes."""

import hashlib
import secrets

from django.utils.crypto import salted_hmac

API_TOKEN = "hat"
NODE_TOKEN = "han"


def new_secret(prefix: str) -> tuple[str, str]:
    """The secret and its hash. With 256 random bits, a fast hash is as good as a slow one."""
    secret = f"{prefix}_{secrets.token_urlsafe(32)}"
    return secret, hashed(secret)


def derived_secret(prefix: str, source: str) -> str:
    """One that this server can work out again, from a source that it does not store."""
    return f"{prefix}_{salted_hmac(f'heyaira.{prefix}', source, algorithm='sha256').hexdigest()}"


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
