"""The text that a knowledge base keeps: each page's lead, and a sample of linked paragraphs to train on."""

from functools import partial
from pathlib import Path

import numpy as np

from entlink.building.context import Build
from entlink.building.prose import read_prose
from entlink.kb.base import KnowledgeBase
from entlink.kb.writing import write_part

LEAD_SIZE = 600  # characters
EXAMPLES = 50_000  # paragraphs

_LEADS = f"""
SELECT lead FROM entities LEFT JOIN (
    SELECT entity, max(left(text, {LEAD_SIZE})) AS lead FROM prose JOIN ids USING (key) GROUP BY entity
) USING (entity) ORDER BY entity
"""


def _sample(kb: KnowledgeBase, rate: float, file: Path) -> list[tuple[int, str, np.ndarray]]:
    """Paragraphs as (page's entity, text, rows of start, end and entity), each around a random link."""
    prose, paragraphs = read_prose(kb, file, tokens=False), {}
    links = np.column_stack([prose.link_starts, prose.link_ends, prose.link_entities])
    bounds = np.searchsorted(prose.link_pages, np.arange(len(prose.texts) + 1))
    for link in np.flatnonzero(np.random.default_rng(0).random(len(links)) < rate).tolist():
        page = prose.link_pages[link]
        text, own = prose.texts[page] + "\n", links[bounds[page] : bounds[page + 1]]
        start, end = text.rfind("\n", 0, links[link, 0]) + 1, text.find("\n", links[link, 1])
        inside = own[(own[:, 0] >= start) & (own[:, 1] <= end)] - [start, start, 0]
        paragraphs[page, start] = int(prose.entities[page]), text[start:end], inside
    return list(paragraphs.values())


def build_passages(build: Build) -> None:
    files = build.files("prose")
    if not files:
        return
    rate = EXAMPLES / max(1, build.one("SELECT count(*) FROM links WHERE prose"))
    with write_part(build.folder, "passages") as out:
        for batch in build.batches(_LEADS):
            out.add_strings("lead", batch[0])
        sizes = [0]
        out.add("links.values", np.zeros((0, 3), np.int32))
        for paragraphs in build.workers.map(partial(_sample, build.kb(), rate), files):
            out.add("page", np.array([page for page, _, _ in paragraphs], np.int32))
            out.add_strings("text", [text for _, text, _ in paragraphs])
            out.add("links.values", np.vstack([np.zeros((0, 3)), *(links for _, _, links in paragraphs)]))
            sizes += [len(links) for _, _, links in paragraphs]
        out.add("links.starts", np.cumsum(sizes, dtype=np.int64))
