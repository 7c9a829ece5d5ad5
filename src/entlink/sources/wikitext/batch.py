"""A batch of XML pages as a table of records. Python runs for the batch, and never for a page or link."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from entlink.sources import records
from entlink.sources.shards import table
from entlink.sources.site import Site
from entlink.sources.wikitext import articles, markup, prose
from entlink.sources.wikitext import pages as xml_pages
from entlink.sources.wikitext.lexicon import Bytes, Ints, Words, lexicon
from entlink.sources.wikitext.titles import MAX_WRITTEN
from entlink.sources.wikitext.words import DISAMBIGUATION_TITLES, VARIANT_LANGUAGES

_DISAMBIGUATION_TITLE = rf"[(（](?:{'|'.join(DISAMBIGUATION_TITLES)})[)）]$"
_SLACK = 4 * MAX_WRITTEN
_MAX_ALIAS = 120  # characters


class MalformedDump(ValueError):
    """XML that no MediaWiki wrote."""


def _strings(data: Bytes, ends: NDArray[np.integer]) -> pa.Array:
    """Texts that lie end to end in ``data``. An empty one is null."""
    offsets = np.concatenate([[0], ends]).astype(np.int32)
    valid = np.packbits(np.diff(offsets) > 0, bitorder="little")
    buffers = [pa.py_buffer(part) for part in (valid, offsets, data[: offsets[-1]])]
    return pa.Array.from_buffers(pa.string(), len(ends), buffers)


def _split(words: Words, xml: bytearray) -> tuple[Words, Bytes, pa.Array, pa.Array]:
    """A row for each article or redirect, their wikitext, their titles and the redirects' targets."""
    data = np.frombuffer(xml, np.uint8)
    try:
        _strings(data, np.array([len(data)])).validate(full=True)
    except pa.ArrowInvalid:
        raise MalformedDump("it is not UTF-8 text") from None
    pages = np.empty((len(data) // 32 + 2, xml_pages.PAGE_COLUMNS), np.int64)
    titles, targets, texts = (np.empty(len(data) + _SLACK, np.uint8) for _ in range(3))
    count = xml_pages.split_pages(words, data, pages, titles, targets, texts)
    if count < 0:
        page = " ".join(xml[-1 - count : 120 - count].decode(errors="ignore").split())
        raise MalformedDump(f"the page {page!r} lacks a title, a namespace, plain text or its end")
    pages = pages[:count]
    return (
        pages,
        texts,
        _strings(titles, pages[:, xml_pages.TITLE_END]),
        _strings(targets, pages[:, xml_pages.TARGET_END]),
    )


class _Articles:
    """What the kernels find in the pages of a batch."""

    def __init__(self, site: Site, pages: Words, texts: Bytes) -> None:
        total = int(pages[-1, xml_pages.TEXT_END]) + _SLACK
        longest = int((pages[:, xml_pages.TEXT_END] - pages[:, xml_pages.TEXT]).max()) + _SLACK
        scratch = (
            np.empty(longest, np.uint8),
            np.empty(longest, np.int32),
            np.empty((longest // 2, 2), np.int32),
            np.empty(markup.KINDS, np.int32),
        )
        text, sentences, targets, anchors = (np.empty(2 * total, np.uint8) for _ in range(4))
        rows = np.empty((total // 3, prose.FINDING_COLUMNS), np.int32)
        rows[0] = 0
        results = np.zeros((len(pages) + 1, articles.RESULT_COLUMNS), np.int32)
        variants = site.language.split("-")[0] in VARIANT_LANGUAGES
        articles.read_articles(
            *lexicon(site), variants, pages, texts, *scratch, text, sentences, targets, anchors, rows, results
        )
        self.bounds: Ints = results[:, articles.FINDINGS_END]
        self.rows: Ints = rows[1 : self.bounds[-1] + 1]
        self.found: Ints = results[1:, articles.FOUND]
        self.text = _strings(text, results[1:, articles.PROSE_END])
        self.sentences = _strings(sentences, results[1:, articles.SENTENCE_END])
        self.targets = _composed(_strings(targets, self.rows[:, prose.TARGET_END]))
        self.anchors = _strings(anchors, self.rows[:, prose.ANCHOR_END])

    def of_page(self, values: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each finding, the value of its page."""
        return np.repeat(values, np.diff(self.bounds))

    def _offsets(self, keep: NDArray[np.bool_]) -> Ints:
        return np.searchsorted(np.flatnonzero(keep), self.bounds).astype(np.int32)

    def lists(self, items: pa.Array, keep: NDArray[np.bool_]) -> pa.Array:
        """For each page, its items to keep; null if there is none."""
        offsets = self._offsets(keep)
        return pa.ListArray.from_arrays(offsets, items.filter(keep), mask=pa.array(np.diff(offsets) == 0))

    def first(self, items: pa.Array, keep: NDArray[np.bool_]) -> pa.Array:
        offsets = self._offsets(keep)
        return items.filter(keep).take(pa.array(offsets[:-1], mask=np.diff(offsets) == 0))


def _composed(titles: pa.Array) -> pa.Array:
    """In normal form C. Stored wikitext is, so only escapes and foreign dumps give anything to do."""
    wide = pc.fill_null(pc.invert(pc.string_is_ascii(titles)), False)
    some = titles.filter(wide)
    composed = pc.utf8_normalize(some, "NFC")
    return titles if composed.equals(some) else pc.replace_with_mask(titles, wide, composed)


def _flags(values: pa.Array) -> NDArray[np.bool_]:
    return pc.fill_null(values, False).to_numpy(zero_copy_only=False)


def read_pages(xml: bytearray, site: Site) -> Iterator[tuple[str, pa.Table]]:
    """The records of whole ``<page>`` elements, and the problems met in them."""
    pages, texts, titles, redirects = _split(lexicon(site)[0], xml)
    if not len(pages):
        return
    read = _Articles(site, pages, texts)
    kind = read.rows[:, prose.KIND]
    redirect = pages[:, xml_pages.IS_REDIRECT] > 0
    listing = (read.found & markup.DISAMBIGUATES > 0) | _flags(
        pc.match_substring_regex(titles, _DISAMBIGUATION_TITLE)
    )
    kinds = np.where(redirect, records.REDIRECT, np.where(listing, records.DISAMBIGUATION, records.ENTITY))
    in_redirect, in_article = read.of_page(redirect), read.of_page(kinds == records.ENTITY)

    spans = [pa.array(read.rows[:, column]) for column in (prose.START, prose.END)]
    links = pa.StructArray.from_arrays([read.targets, read.anchors, *spans], fields=list(records.LINK))
    aliases = pa.StructArray.from_arrays(
        [read.anchors, pa.nulls(len(kind), pa.float32())], fields=list(records.ALIAS)
    )
    is_alias = (kind == prose.BOLD_NAME) & _flags(pc.less_equal(pc.utf8_length(read.anchors), _MAX_ALIAS))
    short = read.first(read.anchors, (kind == prose.DESCRIPTION) & in_article)
    short = pc.if_else(pc.equal(pc.ascii_lower(short), "none"), None, short)
    yield table(
        "records",
        {
            "id": titles,
            "kind": kinds.astype(np.int8),
            "target": pc.coalesce(redirects, read.first(read.targets, (kind <= prose.SENSE) & in_redirect)),
            "page": pa.array(pages[:, xml_pages.ID], mask=pages[:, xml_pages.ID] == 0),
            "description": pc.coalesce(short, read.sentences),
            "aliases": read.lists(aliases, is_alias & in_article),
            "categories": read.lists(read.targets, (kind == prose.CATEGORY) & ~in_redirect),
            "text": read.text,
            "links": read.lists(
                links, ((kind == prose.LINK) & in_article) | ((kind == prose.SENSE) & ~in_redirect)
            ),
        },
    )
    if len(broken := titles.filter(read.found & markup.UNCLOSED > 0)):
        yield table("problems", {"id": broken, "problem": pa.repeat("unclosed markup", len(broken))})
