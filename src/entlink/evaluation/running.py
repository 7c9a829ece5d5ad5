"""Getting answers to score, from a linker or from stored predictions."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from entlink import progress
from entlink.errors import InputError
from entlink.evaluation.report import Report
from entlink.evaluation.scoring import Link, Resolve, Tally, entity_id, gold_of
from entlink.formats.documents import OFFSETS, Fields, first_misreading, parse
from entlink.parallel import chunks
from entlink.results import Document

if TYPE_CHECKING:
    from entlink.kb import KnowledgeBase
    from entlink.linker import Linker

BATCH_CHARACTERS = 200_000


def evaluate(
    linker: "Linker", gold_documents: Iterable[Fields], *, examples: int = 3, **options: Any
) -> Report:
    """Score a linker on labelled documents, both with their spans given and end to end.

    ``options`` are those of ``linker.link``. ``examples`` is the number of errors kept for each cause.
    """
    tally, resolve = Tally(examples), _resolver(linker.kb)
    explained = {**options, "explain": "candidates"}
    for batch in chunks(_named(gold_documents), BATCH_CHARACTERS, lambda item: len(item[1]["text"]) + 20):
        texts = [document["text"] for _, document in batch]
        golds = [gold_of(document, name, resolve) for name, document in batch]
        spans = [[label.span for label in gold] for gold in golds]
        found = linker.link_many(texts, **explained)
        forced = linker.link_many(texts, spans, **{**explained, "min_score": 0})
        free = linker.link_many(texts, spans, **{**options, "explain": False})
        for (name, _), gold, links, choices, answers in zip(batch, golds, found, forced, free, strict=True):
            tally.add_document(gold)
            tally.add_choices(gold, _links(choices))
            tally.add_refusals(gold, _links(answers))
            tally.add_links(name, links.text, gold, _links(links))
    return tally.report()


def evaluate_predictions(
    kb: "KnowledgeBase",
    gold_documents: Iterable[Fields],
    predictions: Iterable[Fields],
    *,
    given: bool = False,
    min_score: float = 0,
    examples: int = 3,
) -> Report:
    """Score stored predictions of any system, whose entities may be ids, redirects or Wikidata ids.

    Predictions are matched to the gold by ``id``, or in order if either lacks ids. ``given`` says that
    they were made for the gold spans, so that accuracy and the unknown rate can be reported too.
    """
    tally, resolve = Tally(examples), _resolver(kb)
    for name, document, predicted in _paired(gold_documents, predictions):
        gold = gold_of(document, name, resolve)
        if predicted.get("text", document["text"]) != document["text"]:
            raise InputError(
                f"The prediction for document {name} has another text. Link the gold's own texts."
            )
        links = [_stored(mention, name, resolve, min_score) for mention in predicted["mentions"]]
        tally.add_document(gold)
        tally.add_links(name, document["text"], gold, links)
        if given:
            listed = frozenset[str]() if any(link.candidates for link in links) else None
            answers = [Link(label.span, None, None, listed) for label in gold]
            answers += [link._replace(candidates=link.candidates or listed) for link in links]
            tally.add_choices(gold, answers)
            tally.add_refusals(gold, answers)
    return tally.report()


def _resolver(kb: "KnowledgeBase") -> Resolve:
    @lru_cache(maxsize=100_000)
    def resolve(id: str) -> str | None:
        entity = kb.get(id)
        return entity.id if entity else None

    return resolve


def _named(documents: Iterable[Fields]) -> Iterator[tuple[str, Fields]]:
    """Checked gold documents, each with its id or else its number."""
    warned = False
    for number, fields in enumerate(documents, 1):
        name, document = (
            str(fields.get("id", number)),
            parse(("Gold document", number, dict(fields)), spans=True),
        )
        if not warned and (complaint := first_misreading(document)):
            progress.say(f"Gold document {name}: {complaint}, and is used as written. {OFFSETS}")
            warned = True
        yield name, document


def _links(document: Document) -> list[Link]:
    return [
        Link(
            (mention.start, mention.end),
            mention.entity.id if mention.entity else None,
            mention.score,
            frozenset(candidate.entity.id for candidate in mention.candidates),
        )
        for mention in document.mentions
    ]


def _stored(mention: Fields, name: str, resolve: Resolve, min_score: float) -> Link:
    def canonical(fields: Any) -> str | None:
        id = entity_id(fields.get("entity") if isinstance(fields, dict) else fields, name)
        return id and (resolve(id) or id)

    score, listed = mention.get("score"), mention.get("candidates")
    if not isinstance(score, int | float):
        score = None
    entity = canonical(mention) if score is None or not min_score or score >= min_score else None
    candidates = frozenset(filter(None, map(canonical, listed))) if isinstance(listed, list) else None
    probability = score if score is not None and 0 <= score <= 1 else None
    return Link((mention["start"], mention["end"]), entity, probability, candidates)


def _paired(gold: Iterable[Fields], predictions: Iterable[Fields]) -> Iterator[tuple[str, Fields, Fields]]:
    golds = list(_named(gold))
    stored = [
        parse(("Prediction", n, dict(p)), column=None, spans=True) for n, p in enumerate(predictions, 1)
    ]
    by_id = {str(predicted["id"]): predicted for predicted in stored if "id" in predicted}
    if len(by_id) == len(stored) and all("id" in document for _, document in golds):
        names = {name for name, _ in golds}
        if by_id.keys() & names:
            if strays := by_id.keys() - names:
                raise InputError(f"The prediction {min(strays)!r} has no gold document. Check both files.")
            yield from ((name, document, by_id.get(name, {"mentions": []})) for name, document in golds)
            return
        if not all("text" in predicted for predicted in stored):  # texts would show a wrong order
            raise InputError("The predictions share no id with the gold. Give each the id of its document.")
    for named, predicted in zip_longest(golds, stored):
        if named is None or predicted is None:
            raise InputError(
                f"There are {len(golds)} gold documents and {len(stored)} predictions. "
                "Give one for each, in order, or give them the same ids."
            )
        yield named[0], named[1], predicted
