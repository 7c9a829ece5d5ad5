"""A warm linker, and the limits on what may be asked of it."""

from collections.abc import Callable, Sequence, Sized
from contextlib import suppress
from typing import Any

from entlink.errors import InputError, KnowledgeBaseError
from entlink.formats import nif
from entlink.linker import Linker
from entlink.methods import METHODS, NEURAL, method_named
from entlink.results import Document
from entlink.server.errors import Refusal
from entlink.server.scheduling import Job, Scheduler
from entlink.server.settings import MAX_EXPLAINED, MAX_SPANS, Settings

Spans = Sequence[tuple[int, int]]

_RARE = "Xylophonia Trust (XT) 北京."  # loads the kernels of near spellings, abbreviations and Chinese


class Service:
    """What every endpoint shares. Making one loads and compiles all that a request can need."""

    def __init__(self, linker: Linker, settings: Settings) -> None:
        self.linker, self.kb, self.settings = linker, linker.kb, settings
        #: The best-known entities' names, as a sentence that any knowledge base can link.
        self.sample = ", ".join(map(self.kb.entities.name, range(min(4, len(self.kb))))) + "."
        #: Each method that this server offers, and its threshold.
        self.methods: dict[str, float] = {}
        self._warm()
        self.scheduler = Scheduler(linker, slow=not NEURAL.isdisjoint(self.methods))

    def _warm(self) -> None:
        text, default = f"{_RARE} {self.sample}", self.linker.options.method
        for name in dict.fromkeys([default, *METHODS]):
            if name == default or name not in NEURAL or self.settings.neural:
                try:
                    self.linker.link(text, method=name, explain=True)
                except KnowledgeBaseError:  # it was built without this method's model
                    if name == default:
                        raise
                else:
                    least = self.linker.options.min_score
                    self.methods[name] = method_named(name).threshold if least is None else least
        self.linker.link(text, [(0, 10), (len(_RARE) + 1, len(text))], explain="candidates")
        nif.parse(nif.dumps([{"text": "Turtle", "mentions": []}]))
        first, last = self.kb.entities.ids[0], self.kb.entities.ids[len(self.kb) - 1]
        self.kb.senses(self.kb[first].name)
        with suppress(KnowledgeBaseError):
            self.linker.concepts(text)
        with suppress(KnowledgeBaseError):
            self.linker.expand(text)
            self.kb.relatedness(first, last)

    def check_batch(self, items: Sized) -> None:
        if len(items) > self.settings.max_batch:
            raise Refusal(
                413,
                f"The batch has {len(items):,} items, and the limit is {self.settings.max_batch:,}. "
                "Split it, or start the server with a higher --max-batch.",
            )

    def check_method(self, name: str | None) -> None:
        if name is None or name in self.methods:
            return
        if name in NEURAL and not self.settings.neural:
            raise InputError(f"The method {name!r} is not loaded. Start the server with --neural.")
        raise InputError(f"This server has no method {name[:60]!r}. Choose from {', '.join(self.methods)}.")

    def check_types(self) -> None:
        """A filter by type would silently match nothing where no entity has one."""
        if not len(self.kb.entities.types.vocabulary):
            raise InputError("The knowledge base gives its entities no types. Ask without a type.")

    def _check_linking(self, texts: list[str], spans: Sequence[Spans], options: dict[str, Any]) -> None:
        """Refuse what would cost far more than the request's size suggests."""
        self.check_batch(texts)
        self.check_method(options.get("method"))
        given = [span for own in spans for span in own]
        covered = sum(end - start for start, end in given if 0 <= start < end <= self.settings.max_body)
        if len(given) > MAX_SPANS or covered > self.settings.max_body:
            limits = f"{MAX_SPANS:,} spans, of {self.settings.max_body:,} characters in all"
            raise Refusal(413, f"A request may give {limits}. Split it.")
        if options.get("explain") and max(sum(map(len, texts)), 10 * len(given)) > MAX_EXPLAINED:
            limits = f"{MAX_EXPLAINED:,} characters or {MAX_EXPLAINED // 10:,} spans"
            raise Refusal(413, f"Candidates are listed for at most {limits} at a time. Split the request.")

    def link(self, texts: list[str], spans: Sequence[Spans] | None = None, **options: Any) -> list[Document]:
        """``link_many``, within the limits."""
        self._check_linking(texts, spans or (), options)
        return list(self.linker.link_many(texts, spans, **options))

    def linking(self, text: str, finish: Callable[[Document], Any], **options: Any) -> Job:
        """The job of linking one text, within the limits."""
        self._check_linking([text], (), options)
        return Job("link", text, options, finish)
