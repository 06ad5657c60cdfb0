"""An error as HTTP."""

from starlette.responses import JSONResponse

from workflow.protocol.errors import HeyAiraError, NotAuthenticated, RateLimited


def headers_for(error: HeyAiraError) -> dict[str, str]:
    if isinstance(error, NotAuthenticated):
        return {"WWW-Authenticate": "Bearer"}
    return {"Retry-After": "60"} if isinstance(error, RateLimited) else {}


def error_response(error: HeyAiraError) -> JSONResponse:
    return JSONResponse(error.as_json(), error.status, headers_for(error))
