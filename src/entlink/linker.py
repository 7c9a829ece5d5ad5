"""The object that users hold."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from entlink.errors import InputError
from entlink.kb import KnowledgeBase
from entlink.kb.topics import Topic, Topics
from entlink.linking.batch import Batch
from entlink.linking.decision import Links, decide, documents
from entlink.linking.given import Spans
from entlink.linking.pieces import Item, is_long, link_pieces
from entlink.linking.pipeline import prepare
from entlink.methods import METHODS, method_named
from entlink.options import Options, checked_spans, checked_text, checked_texts
from entlink.parallel import chunks, workers
from entlink.results import Concept, Conceptualization, Document, Expansion

if TYPE_CHECKING:
    from entlink.concepts import Conceptualizer

__all__ = ["METHODS", "Linker"]

BATCH_SIZE = 40_000  # characters: enough to hide Python's overhead, and few enough to stay in the CPU's cache


class Linker:
    """Links, conceptualizes and expands texts over one knowledge base. Thread-safe; pickles as its path.

    The options, which each call may override, are ``method``, ``lang``, ``min_score``, ``mentions`` and ``explain``.
    """

    def __init__(self, kb: KnowledgeBase, **options: Any) -> None:
        self.kb = kb
        self.options = Options().updated(kb, options)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Linker, **asdict(self.options)), (self.kb,)

    def __repr__(self) -> str:
        return f"<Linker {self.options.method!r} over {self.kb!r}>"

    def analyse(
        self, texts: list[str], spans: list[Spans] | None = None, options: Options | None = None
    ) -> tuple[Batch, np.ndarray, Links]:
        """One batch through the pipeline, as flat arrays: the batch, its candidates' chances, and the links."""
        options = options or self.options
        method = method_named(options.method)
        common = (options.mentions or self.kb.settings["mentions"]) == "all"
        batch = prepare(self.kb, texts, spans, lang=options.lang, common=common, prune=method.prune)
        batch.explain = options.explain is True
        chances = method.rank(batch)
        threshold = method.threshold if options.min_score is None else options.min_score
        return batch, chances, decide(batch, chances, threshold)

    def _link(self, options: Options, items: list[Item]) -> list[Document]:
        if not is_long(items[-1]):  # a long one ends its batch
            return self._link_whole(options, items)
        last = link_pieces(items[-1], lambda piece: self._link_whole(options, [piece])[0])
        return [*(self._link_whole(options, items[:-1]) if items[:-1] else ()), last]

    def _link_whole(self, options: Options, items: list[Any]) -> list[Document]:
        spans = None if items[0][1] is None else [spans for _, spans in items]
        batch, chances, links = self.analyse([text for text, _ in items], spans, options)
        return documents(batch, links, chances if options.explain else None)

    def link(self, text: str, spans: Spans | None = None, **options: Any) -> Document:
        """Find a text's mentions and their entities; or, with ``spans``, link exactly those, in their order."""
        item = checked_text(text), None if spans is None else checked_spans(text, spans)
        return self._link(self.options.updated(self.kb, options), [item])[0]

    def link_many(
        self,
        texts: Iterable[str],
        spans: Iterable[Spans] | None = None,
        *,
        jobs: int | None = 1,
        **options: Any,
    ) -> Iterator[Document]:
        """``link`` for any iterable, lazily and in order. ``spans`` runs parallel to it; ``jobs`` are threads."""
        link = partial(self._link, self.options.updated(self.kb, options))
        batches = chunks(
            _paired(checked_texts(texts), spans),
            BATCH_SIZE,
            lambda item: len(item[0]) + 20 * (1 + len(item[1] or ())),
        )

        def stream() -> Iterator[Document]:
            with workers(jobs, threads=True) as pool:
                yield from chain.from_iterable(pool.map(link, batches))

        return stream()

    def concepts(self, text: str, **options: Any) -> Conceptualization:
        """What kind of thing each term of a short text is, in that context."""
        return next(self.concepts_many([text], **options))

    def concepts_many(self, texts: Iterable[str], **options: Any) -> Iterator[Conceptualization]:
        return chain.from_iterable(map(partial(self._conceptualizer().many, **options), _batches(texts)))

    def _conceptualizer(self) -> "Conceptualizer":
        from entlink.concepts import Conceptualizer

        return self.kb.memo(Conceptualizer)

    def concepts_of(self, instance: str, k: int = 10) -> tuple[Concept, ...]:
        """What a name or noun can be, with no context, best first."""
        return self._conceptualizer().concepts_of(checked_text(instance), k)

    def instances_of(self, concept: str, k: int = 10) -> tuple[Concept, ...]:
        """A concept's typical instances, each with P(instance | concept)."""
        return self._conceptualizer().instances_of(checked_text(concept), k)

    def topics(self, text: str, k: int = 5) -> tuple[Topic, ...]:
        """A text's leading topics, each with its share and its top words and entities."""
        return self.kb.memo(Topics).of_text(checked_text(text), k)

    def expand(self, text: str, k: int = 10, **options: Any) -> Expansion:
        """The ``k`` entities that a short text is most about besides those that it names."""
        return next(self.expand_many([text], k, **options))

    def expand_many(
        self,
        texts: Iterable[str],
        k: int = 10,
        *,
        context: bool = True,
        similarity: str | None = None,
        **options: Any,
    ) -> Iterator[Expansion]:
        """``context`` weighs the rest of the text; ``similarity`` is one of ``kb.relatedness``'s."""
        from entlink.expansion import expand

        settled = self.options.updated(self.kb, options)
        settled = replace(settled, mentions=settled.mentions or "all")  # "how to bake bread" has no name
        analysed = (self.analyse(batch, None, settled) for batch in _batches(texts))
        return chain.from_iterable(
            expand(batch, links, k=k, context=context, similarity=similarity) for batch, _, links in analysed
        )


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    return chunks(checked_texts(texts), BATCH_SIZE, lambda text: len(text) + 20)


def _paired(texts: Iterable[str], spans: Iterable[Spans] | None) -> Iterator[Item]:
    if spans is None:
        yield from ((text, None) for text in texts)
        return
    for text, own in zip_longest(texts, spans):
        if text is None or own is None:
            raise InputError("There must be one list of spans for each text.")
        yield text, checked_spans(text, own)
