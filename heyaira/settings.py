"""Django's settings. Every variable read here starts with HEYAIRA_, so a user's own are never picked up."""

from datetime import timedelta
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from psycopg import IsolationLevel

from workflow.protocol import limits

env = environ.FileAwareEnv()
env.prefix = "HEYAIRA_"

# Empty defaults let tools import this module; `heyaira.server` refuses to start without the values.
SECRET_KEY = env.str("SECRET_KEY", "")
HEYAIRA_REDIS_URL = env.str("REDIS_URL", "")
HEYAIRA_SIGNING_KEY_FILE = env.str("SIGNING_KEY_FILE", "")
HEYAIRA_PUBLIC_URL = env.str("PUBLIC_URL", "").rstrip("/")
HEYAIRA_LOCAL_URL = env.str("LOCAL_URL", "http://127.0.0.1:8000")
HEYAIRA_NODE_REDIS_URL = env.str("NODE_REDIS_URL", "")
HEYAIRA_LEASE_SECONDS = env.int("LEASE_SECONDS", 300)
HEYAIRA_METRICS_TOKEN = env.str("METRICS_TOKEN", "")
HEYAIRA_LOG_RETENTION_DAYS = env.int("LOG_RETENTION_DAYS", 30)
# Networks that webhooks and notifications may reach although they are private.
HEYAIRA_PRIVATE_TARGETS = env.list("PRIVATE_TARGETS", default=[])

DATABASES = {"default": env.db("DATABASE_URL", default="postgres:///heyaira", engine="heyaira.database")}
# The URL may say otherwise. Left to the kernel, a database host that vanished is noticed after hours.
_PATIENCE = {"connect_timeout": 10, "keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
DATABASES["default"]["OPTIONS"] = _PATIENCE | DATABASES["default"].get("OPTIONS", {})
DATABASES["default"]["OPTIONS"]["pool"] = {
    "min_size": 1,
    "max_size": 16,
    "max_idle": 60,
    "timeout": 10,
    # The pauses between tries double until then, and would make a long outage nearly twice as long.
    "reconnect_timeout": 10,
}
# Whoever has waited for a lock must see what its holder wrote, whatever the server's default.
DATABASES["default"]["OPTIONS"]["isolation_level"] = IsolationLevel.READ_COMMITTED
# Postgres keeps the plans of `workflow.models.direct`'s statements. The ORM's own are never prepared.
DATABASES["default"]["OPTIONS"]["prepare_threshold"] = 1
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    # Without discovery: the URLs load the admin, so the worker never does.
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "oauth2_provider",
    "pgtrigger",
    "workflow",
    "heyaira",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "workflow.api.shortcut.shortcut",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "heyaira.urls"
APPEND_SLASH = True
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.NODE_REQUEST_BYTES

_public = urlsplit(HEYAIRA_PUBLIC_URL)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [_public.hostname])]
ALLOWED_HOSTS += env.list("ALLOWED_HOSTS", default=[])
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"] if HEYAIRA_PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
if env.bool("HTTPS_ONLY", False):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    # These are also called from inside, past the proxy; and a redirect cannot unsend a bearer token.
    SECURE_REDIRECT_EXEMPT = ["^api/", "^metrics$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# Browsers share cookies among a host's ports: another home, or the user's own Django app, must not clash.
_INSTALLATION = sha256(f"cookies:{SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"heyaira_{_INSTALLATION}_session"
CSRF_COOKIE_NAME = f"heyaira_{_INSTALLATION}_csrf"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

LOGIN_URL = "/login"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AXES_FAILURE_LIMIT = limits.LOGIN_FAILURES
AXES_COOLOFF_TIME = timedelta(seconds=limits.LOCKOUT_SECONDS)
# By address alone, one person's typing would lock out all who come through the same proxy.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_USERNAME_CALLABLE = "workflow.center.login.throttled_name"
AXES_LOCKOUT_CALLABLE = "workflow.center.login.locked_out"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False

OAUTH2_PROVIDER: dict[str, Any] = {
    "OIDC_ISS_ENDPOINT": HEYAIRA_PUBLIC_URL,
    "SCOPES": {
        "read": "Read tasks, logs, diffs and receipts",
        "operate": "Start, steer and merge tasks, which run agents and commands on your nodes",
    },
    "WRITE_SCOPE": "operate",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": ["https", "http", "cursor", "vscode", "vscode-insiders"],
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "DCR_ENABLED": True,
    "DCR_REGISTRATION_PERMISSION_CLASSES": ["oauth2_provider.dcr.AllowAllDCRPermission"],
    "CIMD_ENABLED": True,
    "CIMD_METADATA_FETCHER": "workflow.oauth.clients.MetadataFetcher",
    "OAUTH2_RESPONSE_TYPES_SUPPORTED": ["code"],
    "OAUTH2_GRANT_TYPES_SUPPORTED": ["authorization_code", "refresh_token"],
    "OAUTH2_TOKEN_ENDPOINT_AUTH_METHODS_SUPPORTED": ["none", "client_secret_post", "client_secret_basic"],
    "OAUTH2_PROTECTED_RESOURCE_NAME": "HeyAira",
    **{
        f"COMPLIANT_BCP_RFC9700_{rule}": True
        for rule in [
            "IMPLICIT_GRANT",
            "PASSWORD_GRANT",
            "PKCE_METHOD",
            "ACCESS_TOKEN_TRANSPORT",
            "AUTHZ_RESPONSE_ISS",
            "TOKEN_STORAGE",
        ]
    },
}
# The toolkit warns of any http redirect. Ours are held to loopback, which RFC 8252 requires for CLIs.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        **dict.fromkeys(["default-src", "base-uri", "frame-ancestors"], ("'none'",)),
        **dict.fromkeys(["script-src", "style-src", "img-src", "connect-src", "form-action"], ("'self'",)),
    }
}

# The wheel carries the templates inside this package; a checkout has them at its top.
_PACKAGE = Path(__file__).resolve().parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_PACKAGE / "templates", _PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["workflow.center.filters"],
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

USE_I18N = False
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "UNAUTHENTICATED_USER": None,
}

_LOG_FIELDS = "%(asctime)s %(levelname)s %(name)s %(message)s"
_JSON_LOG = {"class": "pythonjsonlogger.json.JsonFormatter"} if env.str("LOG_FORMAT", "") == "json" else {}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": _LOG_FIELDS, **_JSON_LOG}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"workflow": {"level": "INFO"}, "django.request": {"level": "ERROR"}},
}

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
