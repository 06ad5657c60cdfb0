"""The product's settings, pointed at the servers that the tests start."""

import os
from unittest import mock

from tests.harness.servers import FOLDER, POSTGRES, REDIS

# Nothing in the developer's shell may point a test at a real home, server or broker.
for _name in list(os.environ):
    if _name.startswith(("HEYAIRA_", "CELERY_", "PG")) and _name != "HEYAIRA_PROGRAMS":
        del os.environ[_name]
os.environ["HEYAIRA_HOME"] = str(FOLDER / "home")

with mock.patch.dict(
    os.environ,
    HEYAIRA_DATABASE_URL=POSTGRES.url,
    HEYAIRA_REDIS_URL=REDIS.url,
    HEYAIRA_SECRET_KEY="only for tests " * 4,
    HEYAIRA_SIGNING_KEY_FILE=str(FOLDER / "signing-key.pem"),
):
    from heyaira.settings import *  # noqa: F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
