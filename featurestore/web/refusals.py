"""The one place where an error becomes a response: JSON for programs, and a page for people."""

from collections.abc import Mapping

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from featurestore.errors import (
    FeatureStoreError,
    NotAllowedError,
    TimeLimitError,
    UnavailableError,
    excerpt,
    notices,
)
from featurestore.web.rendering import as_json, page

_RETRY = {"Retry-After": "1"}


def refusal(
    request: Request, status: int, message: str, headers: Mapping[str, str] | None = None
) -> Response:
    message = message.encode(errors="replace").decode()
    is_page = not request.scope["path"].startswith(("/v1/", "/health"))
    if is_page and "text/html" in request.headers.get("accept", ""):
        response = page("refusal.html", {"status": status, "message": message})
    else:
        response = as_json({"error": message})
    response.status_code = status
    response.headers.update(headers or {})
    return response


async def handle(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return refusal(request, 422, _invalid(error))
        case UnavailableError():
            # The cause names the database's address, which is for the operator alone.
            notices.warning("%s", error)
            return refusal(request, 503, "The database is not available. Try again.", _RETRY)
        case TimeLimitError():
            limit = request.app.state.service.time_limit
            advice = "Very common words, such as 'the', are slow. `serve --time-limit` raises it."
            return refusal(request, 422, f"A query passed the time limit of {limit:g} s. {advice}")
        case NotAllowedError():
            return refusal(request, 403, f"This service is read-only. {error}")
    return refusal(request, 422, str(error))


def _invalid(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return f"The body is not JSON: {first['ctx']['error']}, at character {first['loc'][1]}."
    if first["loc"] == ("body",):
        return "Send a JSON object as the body, with the header Content-Type: application/json."
    return f"{excerpt('.'.join(map(str, first['loc'][1:])))}: {first['msg']}."


HANDLED = (HTTPException, RequestValidationError, FeatureStoreError)
