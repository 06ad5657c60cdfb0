"""REST, under /api/v1/. Calls that answer at once are DRF views; those that wait are Starlette routes."""

PREFIX = "api/v1/"
LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
