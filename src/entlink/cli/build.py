"""``entlink build``."""

import shlex
from typing import Annotated, Literal

from typer import Argument, Option, Typer

import entlink
from entlink import progress
from entlink.cli import options


def register(app: Typer, train: Typer) -> None:
    app.command()(build)


def build(
    sources: Annotated[
        list[str],
        Argument(
            metavar="SOURCE...",
            help="Catalogues, dump files or their folder, folders of tables, or a wiki's name.",
        ),
    ],
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The knowledge base to write.")],
    jobs: options.JobsOption = None,
    mentions: Annotated[
        Literal["names", "all"] | None,
        Option(help="What it links by default. Default: names if there is a dump, else all."),
    ] = None,
    models: Annotated[bool, Option(help="Fit the models too, after names, links and the graph.")] = True,
    languages: Annotated[
        list[str] | None,
        Option(metavar="CODES", help="Other languages whose names to keep, such as de,fr,zh."),
    ] = None,
    memory: Annotated[
        str | None,
        Option(metavar="SIZE", help="For counting and merging, which spill beyond it, such as 8GB."),
    ] = None,
    cluster: options.ClusterOption = None,
    mirror: Annotated[str | None, Option(metavar="URL", help="Download dumps from this mirror.")] = None,
) -> None:
    """Build a knowledge base from catalogues or a Wikipedia.

    \b
    entlink build products.csv -o kb
    entlink build simplewiki -o kb
    """
    codes = languages and [code for listed in languages for code in listed.replace(",", " ").split()]
    settings = options.chosen(
        jobs=jobs, mentions=mentions, languages=codes or None, memory=memory, cluster=cluster, mirror=mirror
    )
    count = len(entlink.build(sources, output, models=models, **settings))
    progress.say(
        f"Built {output} with {count:,} {'entity' if count == 1 else 'entities'}. "
        f'Try: entlink link --kb {shlex.quote(output)} "your text"'
    )
