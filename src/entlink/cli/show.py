"""``entlink show``. Any module of this package may add to it by defining ``show_sections``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import entlink
from entlink import cli
from entlink.cli import documents, options, reports
from entlink.errors import UnknownEntityError

if TYPE_CHECKING:
    from entlink.results import Entity

Sections = dict[str, list[dict[str, Any]]]


def register(app: Typer, train: Typer) -> None:
    app.command()(show)


def show(
    name: Annotated[str | None, Argument(metavar="NAME", help="A name, or an entity's id.")] = None,
    kb: options.KbOption = None,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="The most entries in each list.")] = 10,
    format: options.ReportFormatOption = None,
) -> None:
    """Describe the knowledge base, an entity, or a name's senses.

    \b
    entlink show
    entlink show Jordan
    """
    base = entlink.open_kb(kb)
    entity, sections = None, {}
    if name is None:
        facts = base.describe()
    else:
        name = documents.decoded(name)
        senses = base.senses(name)
        entity = base.get(name) or (senses[0].entity if len(senses) == 1 else None)
        facts = _facts(entity) if entity else {"name": name}
        sections["senses"] = [_row(sense.entity, score=sense.score) for sense in senses[:k]]
        sections["neighbours"] = [_row(other) for other in base.neighbours(entity.id, k)] if entity else []
    for module in cli.modules():
        if hasattr(module, "show_sections"):
            sections |= {title: rows[:k] for title, rows in module.show_sections(base, name, entity).items()}
    if name is not None and entity is None and not any(sections.values()):
        raise UnknownEntityError(
            f"The knowledge base has no entity or name {name!r}. Check the spelling, and --kb."
        )
    reports.emit(facts | sections, format, partial(_parts, facts, sections, name, k))


def _facts(entity: "Entity") -> dict[str, Any]:
    more = {"description": entity.description, "types": entity.types, "aliases": entity.aliases}
    return entity.reference() | more


def _row(entity: "Entity", **more: Any) -> dict[str, Any]:
    return {"entity": entity.id, "name": entity.name, **more, "description": entity.description}


def _parts(facts: dict[str, Any], sections: Sections, name: str | None, k: int, width: int) -> Iterator[Any]:
    from entlink.formats import terminal

    if facts.keys() != {"name"}:
        yield terminal.facts((_label(key), _short(value, k)) for key, value in facts.items())
    for title, rows in sections.items():
        if not rows or (title == "senses" and [row["entity"] for row in rows] == [facts.get("entity")]):
            continue
        if "entity" in rows[0] and "name" in rows[0]:
            rows = [{**row, "entity": terminal.entity_label(row)} for row in rows]
            rows = [{key: value for key, value in row.items() if key != "name"} for row in rows]
        header = [
            f"Senses of {name}" if title == "senses" else _label(title),
            *map(_label, list(rows[0])[1:]),
        ]
        yield terminal.table(header, (list(row.values()) for row in rows), width, header[-1] == "Description")


def _label(key: str) -> str:
    return {"url": "URL", "qid": "Wikidata"}.get(key) or key[:1].upper() + key[1:].replace("_", " ")


def _short(value: Any, k: int) -> Any:
    if type(value) is int:
        return f"{value:,}"
    if isinstance(value, list | tuple) and len(value) > k:
        return [*value[:k], f"and {len(value) - k:,} more"]
    return value
