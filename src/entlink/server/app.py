"""The ASGI application, and running it."""

import gc
import socket
import sys
from collections.abc import Callable
from importlib.metadata import version
from importlib.resources import files
from pathlib import PurePath

import uvicorn
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from entlink import highlighting, progress
from entlink.errors import InputError
from entlink.linker import Linker
from entlink.server import api, gerbil, reconciliation, spotlight, tagme
from entlink.server.errors import error_response
from entlink.server.guard import Guard, allowed_origins
from entlink.server.service import Service
from entlink.server.settings import Settings

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


def create_app(linker: Linker, settings: Settings | None = None) -> FastAPI:
    """Every endpoint over this linker, whose options are the defaults. It is warm when this returns."""
    settings = settings or Settings()
    app = FastAPI(
        title="entlink",
        version=version("entlink"),
        description=f"A body may have {settings.max_body:,} bytes, and a batch {settings.max_batch:,} items.",
        docs_url=None,  # FastAPI's own pages load scripts from another site
        redoc_url=None,
        exception_handlers={HTTPException: _not_routed, ClientDisconnect: _cut_off},
    )
    app.add_middleware(Guard, hosts=list(settings.hosts), origins=allowed_origins(settings))
    app.state.service = Service(linker, settings)
    for module in (api, tagme, spotlight, gerbil, reconciliation):
        app.include_router(module.router)
    _add_page(app)
    return app


def _add_page(app: FastAPI) -> None:
    """Each file has a route of its own, so no part of a request is ever taken for a path."""
    contents = {file.name: file.read_bytes() for file in files(__package__).joinpath("page").iterdir()}
    contents["highlighting.css"] = highlighting.stylesheet().encode()
    for name, content in contents.items():
        if kind := _TYPES.get(PurePath(name).suffix):
            path = "/" if name == "index.html" else f"/page/{name}"
            app.add_route(path, Response(content, headers=_PAGE_HEADERS, media_type=kind), ["GET"])  # type: ignore[arg-type]


async def _not_routed(request: Request, error: HTTPException) -> Response:
    cause = f"{request.method} {request.url.path[:100]}: {error.detail.lower()}."
    response = error_response(error.status_code, f"{cause} /openapi.json lists the endpoints.")
    response.headers.update(error.headers or {})
    return response


async def _cut_off(request: Request, error: ClientDisconnect) -> Response:
    return error_response(400, "The request was cut off.")


def serve(load: Callable[[], FastAPI], host: str, port: int, ready: Callable[[str], None]) -> None:
    """Take the port, load the application, call ``ready`` with its address, and answer until interrupted."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise InputError(
            f"Cannot listen on {host}:{port} ({cause}). Choose another --port or --host."
        ) from None
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(load(), log_level="warning", access_log=False, ws="none", server_header=False)
        gc.freeze()  # or each full collection would walk the compiler's objects while every caller waits
        sys.setswitchinterval(1e-4)  # a short request takes the GIL back from a long one dozens of times
        ready(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
        with progress.reporting(False):  # remarks on a caller's input would quote it
            uvicorn.Server(config).run([listener])
