"""Training Sil's ranker on labelled documents, or on a knowledge base's own links."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from entlink import progress
from entlink.building.profiles import CONTEXTS, WINDOW
from entlink.building.ranker import Example, examples
from entlink.building.word_vectors import with_vectors
from entlink.errors import InputError, require_extra
from entlink.files import AnyPath
from entlink.formats.documents import parse
from entlink.kb import KnowledgeBase, layout
from entlink.kb.writing import write_part
from entlink.linking.batch import Batch
from entlink.linking.pipeline import prepare
from entlink.linking.tables import read_tables
from entlink.neural.sil_inputs import Inputs, Space, read_inputs, shortlist, window
from entlink.neural.sil_method import RANKER, basis
from entlink.parallel import chunks
from entlink.text.tokens import tokenize

MENTIONS = 30_000  # of the knowledge base's own links
MIN_SEEN = 40_000  # mentions seen in training: few examples are gone through often

Documents = Iterable[Mapping[str, Any]]


def leave_out(batch: Batch, gold: np.ndarray, pages: np.ndarray) -> None:
    """Take each link out of the counts that score it. ``gold`` and ``pages`` are each spot's entity and page.

    A sense that only this link gave is dropped, and so is the page, whose lead may be this very text.
    """
    rows, spots = batch.candidates, batch.candidates["spot"]
    own = (rows["entity"] == gold[spots]) & (rows["routes"] & layout.ANCHOR > 0) & (rows["count"] > 0)
    one, before = batch.kb.memo(read_tables).scale, np.bincount(spots, rows["prior"])[spots]
    rows["prior"][own] *= (1 - one / rows["weight"][own]).clip(0)
    rows["prior"] *= before / np.bincount(spots, rows["prior"])[spots].clip(1e-9)
    unseen = own & (rows["count"] < 1.5 * one) & (rows["routes"] == layout.ANCHOR)
    batch.set_candidates(rows[~unseen & (rows["entity"] != pages[spots])])


def _hide_context(space: Space, batch: Batch, rows: np.ndarray, pages: np.ndarray, inputs: Inputs) -> None:
    """A rare entity's profile holds the words around this link, and its page's title: hide those words.

    They are hidden from the wrong candidates too, so that their absence tells nothing.
    """
    kb, stems, offsets = batch.kb, batch.text.stems, batch.text.tokens.offsets
    content, spots = np.flatnonzero(stems >= 0), batch.candidates["spot"][rows]
    words, documents = space.of_stems(stems[content]), batch.documents[spots]
    bounds = content.searchsorted(offsets[documents]), content.searchsorted(offsets[documents + 1])
    nearest = (
        content.searchsorted(batch.spots["first"][spots]) - WINDOW,
        content.searchsorted(batch.spots["end"][spots]),
    )
    hidden = [window(words, place[:, None] + np.arange(WINDOW), *bounds) for place in nearest]
    titles = tokenize(list(map(kb.entities.name, pages[spots].tolist())))
    stems, starts = kb.words.content(titles), titles.offsets
    hidden.append(
        window(
            space.of_stems(stems) * (stems >= 0),
            starts[:-1, None] + np.arange(WINDOW),
            starts[:-1],
            starts[1:],
        )
    )
    rare = kb.entities.traits[batch.entities[rows], layout.POPULARITY] < CONTEXTS / 4
    inputs.page_weights[(inputs.pages[:, :, None] == np.hstack(hidden)[:, None]).any(2) & rare[:, None]] = 0


def _labelled(
    space: Space, part: list[Example], pages: np.ndarray | None
) -> Iterator[tuple[Inputs, np.ndarray]]:
    """Inputs, and which candidates are right. ``pages`` says that the labels are links of those pages."""
    kb, spans = space.kb, [list(example.entities) for example in part]
    batch = prepare(kb, [example.text for example in part], spans, common=kb.settings["mentions"] == "all")
    space.check(batch)
    gold = np.array([*(entity for example in part for entity in example.entities.values()), -1])
    gold = gold[batch.spots["given"]]
    if pages is not None:
        leave_out(batch, gold, pages := pages[batch.documents])
    if len(rows := shortlist(batch)):
        inputs = read_inputs(space, batch, rows)
        if pages is not None:
            _hide_context(space, batch, rows, pages, inputs)
        yield inputs, batch.entities[rows] == gold[batch.candidates["spot"][rows]]


def _own_links(kb: KnowledgeBase, count: int) -> list[Mapping[str, Any]]:
    """Paragraphs from all over the sources, with about ``count`` links in them."""
    paragraphs = list(kb.examples())
    order = np.random.default_rng(0).permutation(len(paragraphs))
    sizes = np.cumsum([0, *(len(paragraphs[place]["mentions"]) for place in order)])
    return [paragraphs[place] for place in order[sizes[:-1] < count]]


def _checked(documents: Documents) -> Documents:
    return (parse(("Document", number, dict(each)), spans=True) for number, each in enumerate(documents, 1))


def training_data(
    space: Space, documents: Documents | None, count: int = MENTIONS
) -> tuple[Inputs, np.ndarray]:
    """The inputs of the documents' mentions, or of ``count`` own links, and which candidates are right."""
    kb, own = space.kb, documents is None
    found: list[tuple[Inputs, np.ndarray]] = []
    with progress.step("Finding the candidates of the examples"):
        source = _own_links(kb, count) if documents is None else _checked(documents)
        for chunk in chunks(source, 100_000, lambda document: len(document["text"]) + 20):
            pages = np.array([kb.number(document["id"]) for document in chunk]) if own else None
            found += _labelled(space, examples(kb, chunk), pages)
    if not any(right.any() for _, right in found):
        raise InputError(
            "No labelled mention has its entity among its candidates, so there is nothing to learn. "
            'Check that the documents have "mentions" whose entities are ids in this knowledge base.'
        )
    return Inputs.join([inputs for inputs, _ in found]), np.concatenate([right for _, right in found])


def train_sil(
    path: AnyPath,
    documents: Documents | None = None,
    *,
    epochs: int | None = None,
    without: Sequence[str] = (),
) -> list[float]:
    """Train ``--method sil`` and store it in the knowledge base at ``path``. Gives each step's loss.

    It learns from labelled ``documents``, or else from the knowledge base's own links. Word vectors are
    trained first if there are none. ``without`` leaves out some of cnn, lstm, ldc and mpcm.
    """
    require_extra("neural", "torch", "Training the method sil")
    from entlink.neural.sil_network import PARTS
    from entlink.neural.sil_ranker import Ranker

    kb = KnowledgeBase(path)
    if unknown := set(without) - set(PARTS):
        raise InputError(f"The ranker has no part {min(unknown)!r}. Choose from {', '.join(PARTS)}.")
    if epochs is not None and epochs < 1:
        raise InputError(f"The number of epochs must be 1 or more, not {epochs}.")
    if documents is None and next(kb.examples(), None) is None:
        raise InputError(
            f"The knowledge base {kb.path} keeps no linked text to learn from. "
            f"Name labelled documents: entlink train sil labelled.jsonl --kb {kb.path}"
        )
    kb = with_vectors(kb)
    ranker = Ranker(Space(kb), [part for part in PARTS if part not in without])
    inputs, right = training_data(ranker.space, documents)
    losses = ranker.fit(inputs, right, epochs or int(np.clip(MIN_SEEN / len(inputs.sentences), 1, 10)))
    with write_part(kb.path, RANKER) as out:
        out.settings.update(lasting=True, basis=basis(kb))
        ranker.write(out)
    return losses
