"""The one family of errors. Each door translates it once, into `{"code", "message", "field"}`."""

from typing import ClassVar


class HeyAiraError(Exception):
    """A refusal whose message says what happened and what to do next."""

    status: ClassVar[int] = 400
    code: str = "bad_input"

    def __init__(self, message: str, *, code: str | None = None, field: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.field = field

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message} | ({"field": self.field} if self.field else {})


class BadInput(HeyAiraError):
    pass


class NotAuthenticated(HeyAiraError):
    status = 401
    code = "not_authenticated"


class Forbidden(HeyAiraError):
    status = 403
    code = "forbidden"


class NotFound(HeyAiraError):
    status = 404
    code = "not_found"


class Conflict(HeyAiraError):
    status = 409
    code = "conflict"


class TooLarge(HeyAiraError):
    status = 413
    code = "too_large"


class RateLimited(HeyAiraError):
    status = 429
    code = "rate_limited"


class InternalError(HeyAiraError):
    """A fault that nobody foresaw. Its own words could hold secrets, so they go to the log alone."""

    status = 500
    code = "internal_error"

    def __init__(self) -> None:
        super().__init__("The server broke on this request. Its log says why.")


class Unavailable(HeyAiraError):
    """The server, or its database, cannot be reached just now. The same request may be sent again."""

    status = 503
    code = "unavailable"
