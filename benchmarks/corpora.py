"""The labelled text that the shipped ranker is fitted on: train and dev sets, over several knowledge bases."""

import itertools
import random
import re
from pathlib import Path

import numpy as np
import orjson

import entlink
from entlink.building.ranker import Corpus, Example, examples
from entlink.formats import read_documents

_TOKENISED = r" (?=[.,;:!?)%]|'s\b|n't\b|' )|(?<=[($]) |(?<=[a-z,])\n(?=[a-z])"


def untokenised(example):
    """As people write: no spaces before punctuation."""
    gone = [match.start() for match in re.finditer(_TOKENISED, example.text) if match.group() == " "]
    text = re.sub(_TOKENISED, lambda match: "" if match.group() == " " else " ", example.text)
    moved = {
        tuple((span - np.searchsorted(gone, span)).tolist()): entity
        for span, entity in example.entities.items()
    }
    return Example(text, moved)


def lowered(example):
    text = example.text.lower()
    return Example(text, example.entities) if len(text) == len(example.text) else example


def sentences(example):
    """Each sentence of running prose as a text of its own."""
    for match in re.finditer(r"[^\n]{30,}", example.text):
        start, end = match.span()
        if sum(map(str.islower, match.group())) > 0.5 * (end - start):
            inside = {
                (a - start, b - start): entity
                for (a, b), entity in example.entities.items()
                if start <= a and b <= end
            }
            yield Example(match.group(), inside)


def built(folder, sources):
    return entlink.open_kb(folder) if folder.exists() else entlink.build(sources, folder)


def _bare_catalogue(sample, documents, folder):
    """Entities as a user's spreadsheet might list them: no counts or links, and some with only a name."""
    source, draw = folder.with_suffix(".jsonl"), random.Random(0)
    if not folder.exists():
        named = {
            sample.entities.number(str(m["entity"])) for document in documents for m in document["mentions"]
        }
        rows = []
        for number in sorted((named | set(range(0, 60_000, 2))) - {-1}, key=lambda _: draw.random()):
            entity, kind = sample.entities.entity(number), draw.random()
            aliases = list(sample.entities.redirects[number])
            aliases = draw.sample(aliases, min(len(aliases), 4 * (kind > 0.4)))
            rows.append(
                {
                    "name": entity.id,
                    "aliases": aliases,
                    "description": entity.description if kind > 0.25 else "",
                }
            )
        source.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    return built(folder, [source])


def knowledge_bases(data, sample, work):
    """The sample, and the others, which are built in ``work`` once."""
    work.mkdir(parents=True, exist_ok=True)
    dump = data / "wikipedia-sample"
    labelled = [
        *read_documents(data / "linking/train/aida.jsonl.gz", spans=True),
        *itertools.islice(sample.examples(), 0, None, 8),
    ]
    return {
        "sample": sample,
        "starter": entlink.open_kb(),
        "quarter": built(work / "quarter", [*dump.glob("*multistream1.*"), *dump.glob("*.sql.gz")]),
        "bare": _bare_catalogue(sample, labelled, work / "bare"),
        "diseases": built(work / "diseases", [data / "catalogues/diseases.jsonl.gz"]),
        "skills": built(work / "skills", [data / "catalogues/skills.csv.gz"]),
    }


def corpora(data: Path, kbs):
    """Each corpus with its domain. The weights favour the small sets, so that no domain is learned alone."""

    def labelled(kb, name):
        documents = read_documents(data / f"{name}.jsonl.gz", spans=True)
        return examples(
            kbs[kb], ({**d, "mentions": [_resolved(kbs, kb, m) for m in d["mentions"]]} for d in documents)
        )

    for turn, (kb, share) in enumerate([("sample", 1), ("starter", 2), ("quarter", 5), ("bare", 5)]):
        news, tweets = (
            labelled(kb, f"linking/train/{name}")[turn % share :: share] for name in ("aida", "tweets")
        )
        plain = [untokenised(example) if number % 2 else example for number, example in enumerate(news)]
        short = [part for example in news[::2] for part in sentences(untokenised(example))]
        common, finds = kb == "bare", float(kb != "bare")
        yield "news", Corpus(kbs[kb], plain, common, 1, finds)
        yield "news", Corpus(kbs[kb], short, common, 1, 1)
        yield "news", Corpus(kbs[kb], list(map(lowered, short[::2])), False, 0.7, 0.7 * finds)
        yield "tweets", Corpus(kbs[kb], tweets, False, 1.5, 0.7 * finds)
        yield "tweets", Corpus(kbs[kb], list(map(lowered, tweets[::4])), False, 0.7, 0.5 * finds)
        yield "queries", Corpus(kbs[kb], labelled(kb, "linking/train/queries"), True, 4 / share, 6 / share)
    for kb in ("sample", "starter"):
        for name in ("rss500", "ace2004"):
            yield "news", Corpus(kbs[kb], labelled(kb, f"linking/dev/{name}"), False, 2, 0)
    for kb, first in (("starter", 1), ("bare", 0)):  # the sample's own counts hold these links
        paragraphs = itertools.islice(kbs["sample"].examples(), first, None, 16)
        yield "wikipedia", Corpus(kbs[kb], examples(kbs[kb], paragraphs), True, 0.7, 0)
    yield "chinese", Corpus(kbs["sample"], labelled("sample", "linking/dev/chinese-news"), False, 2, 2)
    yield "diseases", Corpus(kbs["diseases"], labelled("diseases", "catalogues/diseases-dev"), True, 5, 4)


def _resolved(kbs, kb, mention):
    """A gold title that this knowledge base lacks may be there under one of its redirects."""
    id, sample = str(mention["entity"]), kbs["sample"].entities
    if id not in kbs[kb] and (number := sample.number(id)) >= 0:
        id = next((other for other in sample.redirects[number] if other in kbs[kb] and kb == "starter"), id)
    return {**mention, "entity": id}
