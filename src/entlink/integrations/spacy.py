"""The spaCy component: ``nlp.add_pipe("entlink")``.

spaCy imports this module whenever it makes any pipeline, so the linker is loaded only when first used.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

import entlink
from entlink.results import Mention

if TYPE_CHECKING:
    from entlink.linker import Linker

NIL = "NIL"  # spaCy's id for an unknown entity
LABEL = "ENTITY"
NUMERIC = ["CARDINAL", "DATE", "MONEY", "ORDINAL", "PERCENT", "QUANTITY", "TIME"]


@Language.factory(
    "entlink",
    assigns=["doc.ents", "token.ent_kb_id", "span._.entlink"],
    default_config={
        **dict.fromkeys(["kb", "method", "lang", "min_score", "mentions", "find"]),
        "labels_discard": NUMERIC,
    },
)
def make_component(
    nlp: Language,
    name: str,
    kb: str | None,
    method: str | None,
    lang: str | None,
    min_score: float | None,
    mentions: str | None,
    find: bool | None,
    labels_discard: list[str],
) -> "Component":
    Span.set_extension("entlink", default=None, force=True)
    options = {"method": method, "lang": lang, "min_score": min_score, "mentions": mentions}
    return Component(kb, options, find, labels_discard)


class Component:
    """Sets each entity's ``kb_id_``, and ``_.entlink`` to its link as plain data.

    It links ``doc.ents``. With ``find`` it also adds the mentions that it finds between them, which by
    default it does only where no recognizer has run.
    """

    def __init__(
        self, kb: str | None, options: dict[str, Any], find: bool | None, discard: list[str]
    ) -> None:
        self._configured, self._options, self._find, self._discard = kb, options, find, frozenset(discard)
        self._path = None if kb is None else Path(kb).expanduser().absolute()

    @cached_property
    def linker(self) -> "Linker":
        return entlink.load(self._path, **self._options)

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], batch_size: int = 256) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            self._annotate(docs)
            yield from docs

    def _annotate(self, docs: list[Doc]) -> None:
        if given := [(doc, ents) for doc in docs if (ents := self._linkable(doc))]:
            spans = [list(map(_name, ents)) for _, ents in given]
            results = self.linker.link_many([doc.text for doc, _ in given], spans)
            for (_, ents), result in zip(given, results, strict=True):
                for ent, mention in zip(ents, result.mentions, strict=True):
                    _record(ent, mention)
        if searched := list(filter(self._to_search, docs)):
            for doc, result in zip(
                searched, self.linker.link_many(doc.text for doc in searched), strict=True
            ):
                _add(doc, result.mentions)

    def _to_search(self, doc: Doc) -> bool:
        return not doc.has_annotation("ENT_IOB") if self._find is None else self._find

    def _linkable(self, doc: Doc) -> list[Span]:
        """The entities to link. The discarded ones become unknown, as in spaCy's own linker."""
        kept = []
        for ent in doc.ents:
            if ent.label_ not in self._discard:
                kept.append(ent)
            elif not ent.kb_id:
                _set_id(ent, NIL)
        return kept

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy the knowledge base, unless it is the starter, so that the saved pipeline loads anywhere."""
        copy = Path(path, "kb")
        Path(path).mkdir(parents=True, exist_ok=True)
        if self._path is not None and self._path.resolve() != copy.resolve():
            source = self.linker.kb.path  # which opens it, so a wrong path fails before anything is replaced
            if copy.exists():
                shutil.rmtree(copy)
            shutil.copytree(source, copy)
        Path(path, "cfg").write_text(json.dumps({"kb": self._configured}), encoding="utf-8")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "Component":
        """Use the saved copy, unless the config has since been pointed at another knowledge base."""
        saved = json.loads(Path(path, "cfg").read_text(encoding="utf-8"))["kb"]
        if saved is not None and saved == self._configured:
            self._path = Path(path, "kb").absolute()
            self.__dict__.pop("linker", None)
        return self


def _name(ent: Span) -> tuple[int, int]:
    """An entity's characters, less the article and the possessive that spaCy's English models include."""
    first, last = ent.start, ent.end - 1
    if first < last and ent.doc[first].text == "the":
        first += 1
    if first < last and ent.doc[last].lower_ in ("'s", "’s", "'", "’"):
        last -= 1
    return ent.doc[first].idx, ent.doc[last].idx + len(ent.doc[last])


def _add(doc: Doc, mentions: Iterable[Mention]) -> None:
    """Add the mentions, widened to whole tokens, that overlap no entity."""
    found: dict[Span, Mention] = {}
    for mention in mentions:
        span = doc.char_span(mention.start, mention.end, LABEL, alignment_mode="expand")
        if span and not any(token.ent_type for token in span):
            found.setdefault(span, mention)
    ents = filter_spans(found)
    doc.set_ents(ents, default="unmodified" if doc.has_annotation("ENT_IOB") else "outside")
    for ent in ents:
        _record(ent, found[ent])


def _record(ent: Span, mention: Mention) -> None:
    entity = mention.entity
    _set_id(ent, entity.id if entity else NIL)
    if entity:
        ent._.entlink = {**entity.reference(), "description": entity.description, "score": mention.score}
    else:
        ent._.entlink = None


def _set_id(ent: Span, id: str) -> None:
    """The id lives on the tokens: ``doc.ents`` makes new spans each time."""
    for token in ent:
        token.ent_kb_id_ = id
