"""``entlink serve``."""

from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer, echo

import entlink
from entlink import progress
from entlink.cli import options
from entlink.errors import require_extra

if TYPE_CHECKING:
    from fastapi import FastAPI


def register(app: Typer, train: Typer) -> None:
    app.command()(serve)


def serve(
    kb: options.KbOption = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="0.0.0.0 lets other machines call.")] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    method: options.MethodOption = None,
    mentions: options.MentionsOption = None,
    lang: options.LangOption = None,
    min_score: options.MinScoreOption = None,
    neural: Annotated[bool, Option("--neural", help="Also load and offer the neural methods.")] = False,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A name by which callers reach it. May be repeated.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, Option(metavar="URL", help="A web site that may call it. May be repeated.")
    ] = None,
    max_body: Annotated[float, Option(metavar="MB", min=0.001, max=50, help="The largest request.")] = 5,
    max_batch: Annotated[int, Option(metavar="N", min=1, help="The most items in a batch.")] = 1000,
) -> None:
    """Answer over HTTP: a page, a JSON API, and TagMe's, Spotlight's, NIF's and OpenRefine's protocols.

    \b
    entlink serve --kb kb/
    curl localhost:8000/api/link -d '{"text": "Jordan scored 63 points against the Celtics."}'
    """
    require_extra("serve", "fastapi", "entlink serve")
    from entlink.server import Settings, app

    settings = Settings(
        [host, *(allow_host or [])], allow_origin or [], int(max_body * 1e6), max_batch, neural
    )
    defaults = options.chosen(method=method, mentions=mentions, lang=lang, min_score=min_score)

    def load() -> "FastAPI":
        linker = entlink.load(kb, **defaults)
        progress.say("Warming up")
        return app.create_app(linker, settings)

    app.serve(load, host, port, lambda address: echo(f"Serving at {address} (Ctrl-C stops it)", err=True))
