"""Endpoints as plain functions of their checked fields.

Fields are parsed with the rest of a request's work, off the event loop if the request is large. FastAPI would
parse them on it, so it is given only their description, for OpenAPI.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Literal, TypeVar, get_origin
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from entlink.errors import EntlinkError, InputError
from entlink.server.errors import Refusal, described, error_response, status_of
from entlink.server.replies import Error
from entlink.server.service import Service

M = TypeVar("M", bound=BaseModel)
Body = Literal["application/json", "application/x-www-form-urlencoded", "application/x-turtle"]
JSON: Body = "application/json"
FORM: Body = "application/x-www-form-urlencoded"
TURTLE: Body = "application/x-turtle"


@dataclass(frozen=True)
class Call:
    """One request, read to its end."""

    service: Service
    request: Request
    body: bytes


class _PlainRoute(APIRoute):
    """Calls its endpoint with the request, sparing FastAPI's search for dependencies."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        return self.endpoint


Answer = Callable[[Call, M], Any]


def route(
    router: APIRouter,
    path: str,
    fields: type[M],
    reply: type[BaseModel] | None = None,
    *,
    get: bool = True,
    post: Body | None = None,
) -> Callable[[Answer[M]], Answer[M]]:
    """Serve ``answer(call, fields)``: it gives a response, JSON or a job. ``post`` is the body's type."""

    def register(answer: Answer[M]) -> Answer[M]:
        def work(call: Call) -> Any:
            return answer(call, _parse(fields, call, post if call.request.method == "POST" else None))

        async def endpoint(request: Request) -> Response:
            service: Service = request.app.state.service
            try:
                call = Call(service, request, await _read(request, service.settings.max_body))
                size = len(call.body) + len(request.scope["query_string"])
                return await service.scheduler.respond(partial(work, call), size)
            except ValidationError as error:
                return error_response(400, described(error))
            except EntlinkError as error:
                return error_response(status_of(error), str(error).replace(f" {service.kb.path}", ""))

        for method, body in [("GET", None)] * get + [("POST", post)] * bool(post):
            router.add_api_route(
                path,
                endpoint,
                methods=[method],
                name=answer.__name__,
                description=answer.__doc__,
                responses={200: {"model": reply} if reply else {}, "4XX": {"model": Error}},
                openapi_extra=_description(fields, body),
                route_class_override=_PlainRoute,
            )
        return answer

    return register


async def _read(request: Request, limit: int) -> bytes:
    """The body. One that states too great a length is refused unread."""
    pieces, size = [], 0
    if int(request.headers.get("content-length", 0)) <= limit:
        async for piece in request.stream():
            pieces.append(piece)
            if (size := size + len(piece)) > limit:
                break
        else:
            return b"".join(pieces)
    cure = "Split it, or start the server with a higher --max-body."
    raise Refusal(413, f"The request is larger than the limit of {limit:,} bytes. {cure}")


def _parse(fields: type[M], call: Call, body: Body | None) -> M:
    """The fields in a JSON body, or else in the query string and any form."""
    query = call.request.scope["query_string"]
    if body == JSON:
        if query:
            raise InputError("A POST takes its options in the JSON body. Take them out of the address.")
        return fields.model_validate_json(call.body.removeprefix(b"\xef\xbb\xbf"), strict=True)
    if body == FORM:
        if call.request.headers.get("content-type", "").startswith(("multipart/", JSON)):
            raise Refusal(415, f"This protocol takes a form. Send the fields as {FORM}.")
        query += b"&" + call.body
    try:
        pairs = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InputError("The fields are not UTF-8 text. Encode them as UTF-8.") from None
    values: dict[str, Any] = {}
    for name, value in pairs:
        if name in _lists(fields):
            values.setdefault(name, []).append(value)
        elif value or name in _required(fields):  # forms send an option that is not set as empty
            values[name] = value
    return fields.model_validate(values)


@cache
def _lists(fields: type[BaseModel]) -> set[str]:
    return {name for name, field in fields.model_fields.items() if get_origin(field.annotation) is list}


@cache
def _required(fields: type[BaseModel]) -> set[str]:
    return {name for name, field in fields.model_fields.items() if field.is_required()}


def _description(fields: type[BaseModel], body: Body | None) -> dict[str, Any]:
    """An operation's input, in OpenAPI."""
    schema, described = fields.model_json_schema(), dict[str, Any]()
    if body in (None, TURTLE):
        described["parameters"] = [
            {"name": name, "in": "query", "required": name in _required(fields), "schema": own}
            for name, own in schema["properties"].items()
            if name != "spans"  # which only JSON can spell
        ]
        schema = {"type": "string"}
    if body:
        described["requestBody"] = {"required": True, "content": {body: {"schema": schema}}}
    return described
