"""Keeps other web sites from reading the knowledge base through a visitor's browser.

A site could call the server directly, which the browser reports in ``Origin`` and ``Sec-Fetch-Site``; or
point a name of its own at this address (DNS rebinding), which shows in ``Host``.
"""

import re
from functools import lru_cache
from ipaddress import ip_address

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from entlink.errors import InputError
from entlink.server.errors import error_response
from entlink.server.settings import Settings

#: OpenRefine's page calls the reconciliation service from these origins, and may call nothing else.
OPENREFINE = ("http://127.0.0.1:3333", "http://localhost:3333")


def allowed_origins(settings: Settings) -> list[str]:
    """The settings' origins as a browser writes them."""
    origins = [origin.lower().rstrip("/") for origin in settings.origins]
    for origin in origins:
        if not re.fullmatch(r"\*|[a-z][a-z+-]*://[\w.:\[\]-]+", origin):
            raise InputError(f"{origin!r} is not an origin. Write one as in https://example.org:8080.")
    return origins


class Guard:
    """ASGI middleware that refuses foreign hosts and origins, and answers the allowed ones with CORS."""

    def __init__(self, app: ASGIApp, hosts: list[str], origins: list[str]) -> None:
        self.app = app
        self.hosts = {"localhost", *map(_host_name, hosts)}
        self.origins = origins
        self.shared = CORSMiddleware(app, ["*"], allow_methods=["GET", "POST"], allow_headers=["*"])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (self._next(scope) if scope["type"] == "http" else self.app)(scope, receive, send)

    def _next(self, scope: Scope) -> ASGIApp:
        headers = {name: value.decode("latin-1") for name, value in scope["headers"]}
        host, origin = headers.get(b"host", "localhost"), headers.get(b"origin")
        name = _host_name(host)
        if not (name in self.hosts or _is_address(name) or "*" in self.hosts):
            cure = f"If it is this server's name, start it with --allow-host {name}."
            return error_response(403, f"The host {name} is not allowed. {cure}")
        site = headers.get(b"sec-fetch-site", "none")
        if origin is None:
            visit = headers.get(b"sec-fetch-dest") in ("document", "iframe")  # which the site cannot read
            if site in ("none", "same-origin") or visit:
                return self.app
            return error_response(403, "Other web sites may not embed this server's replies.")
        if site == "same-origin" or origin.partition("://")[2] == host:
            return self.app
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        if origin in self.origins or "*" in self.origins:
            return self.shared
        if origin in OPENREFINE and path.startswith("/reconcile"):
            return self.shared
        cure = f"If you trust that site, start the server with --allow-origin {origin}."
        return error_response(403, f"The origin {origin} is not allowed. {cure}")


def _host_name(host: str) -> str:
    return re.sub(r":\d*$", "", host).strip("[]").lower()


@lru_cache(16)
def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True
