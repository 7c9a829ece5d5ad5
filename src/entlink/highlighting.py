"""A document as HTML, with its mentions marked: for notebooks, files and web pages. It needs no script."""

from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

Fields = dict[str, Any]

SURE = 0.7  # links below this score get another colour
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
PAGE_END = "</main>\n</body>\n</html>\n"


@cache
def stylesheet() -> str:
    """The CSS of ``article``, for light and dark screens."""
    return files("entlink").joinpath("highlighting.css").read_text(encoding="utf-8")


def page_start() -> str:
    """What precedes the articles of a page of their own. ``PAGE_END`` follows them."""
    return (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">\n<title>entlink</title>\n'
        f'<style>\n{stylesheet()}</style>\n</head>\n<body class="entlink-page">\n<main>\n'
    )


def fragment(document: Fields) -> str:
    """A document, as a dict, with its styles: what a notebook shows."""
    return f"<style>{stylesheet()}</style>{article(document)}"


def article(document: Fields, result: str | None = None) -> str:
    """A document without styles. ``result`` is the field shown: ``mentions``, ``terms`` or ``related``."""
    result = result or next((name for name in ("related", "terms") if name in document), "mentions")
    items = document.get(result, [])
    if result == "terms":
        marks, listed = items, document.get("concepts", [])
    elif result == "related":
        marks, listed = [item["source"] for item in items], items
    else:
        marks, listed = items, []
    name = document.get("id")
    heading = "" if name is None else f'<div class="entlink-id">{_escape(name)}</div>'
    entries = "".join(f"<li>{_anchor(item, item['name'], _score(item))}</li>" for item in listed)
    return (
        f'<article class="entlink tex2jax_ignore mathjax_ignore">{heading}'
        f'<div class="entlink-text" dir="auto">{_marked(document["text"], marks)}</div>'
        + (f'<ul class="entlink-list">{entries}</ul>' if entries else "")
        + "</article>\n"
    )


def _marked(text: str, marks: list[Fields]) -> str:
    """Of spans that overlap, which given ones may, the first and longest is marked."""
    parts: list[str] = []
    done = 0
    for mark in sorted(marks, key=lambda mark: (mark["start"], -mark["end"])):
        if mark["start"] >= done:
            parts += _escape(text[done : mark["start"]]), _mark(mark, text[mark["start"] : mark["end"]])
            done = mark["end"]
    return "".join(parts) + _escape(text[done:])


def _mark(mark: Fields, text: str) -> str:
    if "role" in mark:
        concepts = mark["concepts"]
        style, label = ("", concepts[0]["name"]) if concepts else ("unknown", mark["role"])
        hint = "\n".join(f"{concept['name']} {_score(concept)}" for concept in concepts) or label
    elif mark.get("entity") is None:
        style, label, hint = "unknown", "unknown", "No entity fits"
    else:
        name = mark.get("name") or mark["entity"]
        style, label = "unsure" if mark.get("score", 1) < SURE else "", "" if name == text else name
        others = (f"or {other['entity']} {_score(other)}" for other in mark.get("candidates", [])[1:5])
        hint = "\n".join(filter(None, [f"{mark['entity']} {_score(mark)}", mark.get("description"), *others]))
    classes = f' class="entlink-{style}"' if style else ""
    return f'<mark{classes} title="{_escape(hint)}">{_anchor(mark, text, label)}</mark>'


def _anchor(item: Fields, text: str, label: str) -> str:
    """A link, if the address is a web page's: a catalogue may hold anything, ``javascript:`` included."""
    url = item.get("url") or ""
    attributes = f' data-label="{_escape(label)}"' if label else ""
    if url.startswith(("https://", "http://")):
        return f'<a href="{_escape(url)}" target="_blank" rel="noreferrer"{attributes}>{_escape(text)}</a>'
    return f"<span{attributes}>{_escape(text)}</span>"


def _score(item: Fields) -> str:
    return f"{item['score']:.2f}" if "score" in item else ""


def _escape(value: object) -> str:
    return escape(str(value))
