"""Real servers on loopback, each in a thread of this process."""

import socket
from contextlib import ExitStack, contextmanager
from threading import Thread

import httpx
import pytest
import uvicorn

import entlink
from entlink.server import Settings, create_app


@contextmanager
def _running(linker, settings):
    server = uvicorn.Server(uvicorn.Config(create_app(linker, settings), log_level="warning", ws="none"))
    listener = socket.create_server(("127.0.0.1", 0))
    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
    (thread := Thread(target=server.run, args=([listener],), daemon=True)).start()
    with httpx.Client(base_url=address, trust_env=False, timeout=120) as client:
        client.address = address
        yield client
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="session")
def start():
    """``start(linker, **settings)`` gives a client of a new server, with its ``address``."""
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")  # for the protocols' own clients
        yield lambda linker, **settings: stack.enter_context(_running(linker, Settings(**settings)))


@pytest.fixture(scope="session")
def linker(wiki_kb):
    return entlink.load(wiki_kb)


@pytest.fixture(scope="session")
def wiki(start, linker):
    return start(linker)


@pytest.fixture(scope="session")
def private(start, catalogue_kb):
    """A server of the small catalogue, with low limits."""
    settings = {"hosts": ["kb.test"], "origins": ["https://App.test/"], "max_body": 20_000, "max_batch": 3}
    return start(entlink.load(catalogue_kb), **settings)
