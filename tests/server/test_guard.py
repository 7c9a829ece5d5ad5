"""The headers are those that a browser would send. Every request goes to the test's own server."""

import pytest

from entlink.errors import InputError
from entlink.server import Settings, create_app

CROSS = {"sec-fetch-site": "cross-site"}
REFINE = {"origin": "http://127.0.0.1:3333"}


@pytest.mark.parametrize(
    ("path", "headers", "status", "shared"),
    [
        ("/api/entity?id=007", {}, 200, False),
        ("/api/entity?id=007", {"host": "LOCALHOST:8000"}, 200, False),
        ("/api/entity?id=007", {"host": "[::1]:8000"}, 200, False),
        ("/api/entity?id=007", {"host": "kb.test", "origin": "https://kb.test"}, 200, False),
        ("/api/entity?id=007", {"host": "rebound.test", "origin": "http://rebound.test"}, 403, False),
        ("/api/entity?id=007", {"host": "127.0.0.1.rebound.test"}, 403, False),
        ("/api/entity?id=007", {"origin": "https://other.test"}, 403, False),
        ("/api/entity?id=007", {"origin": "null"}, 403, False),
        ("/api/entity?id=007", {"origin": "https://app.test"}, 200, True),
        ("/api/entity?id=007", {**CROSS, "sec-fetch-dest": "script"}, 403, False),
        ("/api/entity?id=007", REFINE, 403, False),
        ("/reconcile", REFINE, 200, True),
        ("/reconcile", {"origin": "https://other.test"}, 403, False),
        ("/reconcile/preview?id=007", {**CROSS, "sec-fetch-dest": "iframe"}, 200, False),
        ("/", {**CROSS, "sec-fetch-dest": "document"}, 200, False),
    ],
)
def test_who_may_read(private, path, headers, status, shared):
    response = private.get(path, headers=headers)
    assert (response.status_code, "access-control-allow-origin" in response.headers) == (status, shared)


@pytest.mark.parametrize(("origin", "status"), [("https://app.test", 200), ("https://other.test", 403)])
def test_preflight(private, origin, status):
    asked = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
    assert private.options("/api/link", headers={"origin": origin, **asked}).status_code == status


def test_refusals_name_the_option(wiki):
    assert "--allow-host kb.test" in wiki.get("/health", headers={"host": "kb.test:80"}).json()["error"]
    assert "--allow-origin https://app.test" in wiki.get("/", headers={"origin": "https://app.test"}).text


def test_an_origin_needs_its_scheme(linker):
    with pytest.raises(InputError, match="not an origin"):
        create_app(linker, Settings(origins=["app.test"]))


def test_no_reply_is_a_script(private):
    assert private.get("/reconcile?callback=steal").json()["name"]
