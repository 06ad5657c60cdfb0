"""Secrets that are shown once and stored as hashes."""

import hashlib
import secrets

API_TOKEN = "hat"


def new_secret(prefix: str) -> tuple[str, str]:
    """The secret and its hash. With 256 random bits, a fast hash is as good as a slow one."""
    secret = f"{prefix}_{secrets.token_urlsafe(32)}"
    return secret, hashed(secret)


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
