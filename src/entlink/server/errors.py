"""Refusals. Each is a status and ``{"error": "The cause. The cure."}``."""

from typing import Any

import orjson
from pydantic import ValidationError
from starlette.responses import Response

from entlink.errors import EntlinkError, InputError, UnknownEntityError

_MAX_MESSAGE = 600  # characters; a message may quote the caller's own input


class Refusal(InputError):
    """Bad input that has a more telling status than 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def json_response(content: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, media_type="application/json")


def error_response(status: int, message: str) -> Response:
    return json_response({"error": message[:_MAX_MESSAGE].encode(errors="replace").decode()}, status)


def status_of(error: EntlinkError) -> int:
    if isinstance(error, Refusal):
        return error.status
    if isinstance(error, UnknownEntityError):
        return 404
    return 400 if isinstance(error, InputError) else 501  # else the knowledge base lacks a part


def described(error: ValidationError) -> str:
    """The first few faults of a request's fields, without their values."""
    faults = error.errors(include_url=False, include_input=False, include_context=False)[:3]
    return " ".join(_fault(".".join(map(str, f["loc"])), f["type"], f["msg"]) for f in faults)


def _fault(field: str, kind: str, message: str) -> str:
    if kind == "missing":
        return f"The field {field!r} is missing."
    if kind == "extra_forbidden":
        return f"There is no field {field[:60]!r}; /openapi.json lists the fields."
    return f"{field[:60] or 'The body'}: {message}."
