"""The labelled text that the shipped ranker is fitted on: train and dev sets, over several knowledge bases."""

import itertools
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson

import entlink
from entlink.building.adapting import folds
from entlink.building.ranker import UNKNOWN, UNSURE, Corpus, Example, examples
from entlink.building.starter import TABLES
from entlink.formats import read_documents
from entlink.kb import layout

OWN = Path(__file__).with_name("data")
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


def sentences(example, pattern=r"[^\n]{30,}"):
    """Each sentence of running prose as a text of its own."""
    for match in re.finditer(pattern, example.text):
        start, end = match.span()
        if sum(letter.isalpha() and not letter.isupper() for letter in match.group()) > (end - start) / 2:
            inside = {
                (a - start, b - start): entity
                for (a, b), entity in example.entities.items()
                if start <= a and b <= end
            }
            yield Example(match.group(), inside)


def written(kb, file, common):
    """A file of lines that mark [name|id] and {term|id}. An id that the knowledge base lacks teaches nothing."""
    found = []
    for line in file.read_text("utf-8").splitlines():
        text, entities = "", {}
        for plain, bracket, name, bar, id in re.findall(r"([^[{]+)|(.)([^]}|]+)(\|?)([^]}]*).", line):
            if bracket == "[" or (bracket and common):
                number = kb.entities.number(id if bar else name)
                entities[len(text), len(text + name)] = UNSURE if number < 0 and (id or not bar) else number
            text += plain + name
        if not line.startswith("#"):
            found.append(Example(text, entities))
    return found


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
        proper = np.flatnonzero(sample.entities.traits[:, layout.COMMON_NOUN] < 0.2)
        for number in draw.sample(
            numbers := np.intersect1d(proper, [*named, *range(0, 60_000, 4)]).tolist(), len(numbers)
        ):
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


def _redirects(sample):
    """Common nouns with their redirects, shuffled: the first for a catalogue of terms, the rest to train on."""
    draw = random.Random(0)
    for number in np.flatnonzero(sample.entities.traits[:150_000, layout.COMMON_NOUN] > 0.2).tolist():
        names = list(sample.entities.redirects[number])
        draw.shuffle(names)
        kept = draw.choice([0, 0, len(names) // 2, len(names) * 3 // 4])
        yield sample.entities.ids[number], names[:kept], names[kept:][:3]


def _term_catalogue(sample, folder):
    """Terms as a vocabulary lists them: names and synonyms, and nothing else."""
    source = folder.with_suffix(".jsonl")
    if not folder.exists():
        rows = [{"name": name, "aliases": aliases} for name, aliases, _ in _redirects(sample)]
        source.write_bytes(b"\n".join(map(orjson.dumps, random.Random(0).sample(rows, len(rows)))))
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
        "terms": _term_catalogue(sample, work / "terms"),
        "tiny": built(work / "tiny", [OWN / "ranker-catalogue.jsonl"]),
        "mixed": built(work / "mixed", [TABLES, OWN / "ranker-catalogue.jsonl"]),
        "diseases": built(work / "diseases", [data / "catalogues/diseases.jsonl.gz"]),
        "skills": built(work / "skills", [data / "catalogues/skills.csv.gz"]),
    }


def corpora(data: Path, kbs):
    """Each corpus with its domain. The weights favour the small sets, so that no domain is learned alone."""

    def labelled(kb, name):
        return examples(kbs[kb], read_documents(data / f"{name}.jsonl.gz", spans=True))

    for turn, (kb, share) in enumerate([("sample", 1), ("starter", 2), ("quarter", 6), ("bare", 6)]):
        news, tweets = (
            labelled(kb, f"linking/train/{name}")[turn % share :: share] for name in ("aida", "tweets")
        )
        if kb == "bare":  # a catalogue's own names are not left unknown by chance, as a wiki's are
            news = [
                Example(
                    text,
                    {
                        span: UNSURE if e == UNKNOWN and kbs[kb].get(text[slice(*span)]) else e
                        for span, e in known.items()
                    },
                )
                for text, known in news
            ]
        plain = [untokenised(example) if number % 2 else example for number, example in enumerate(news)]
        short = [part for example in news[::2] for part in sentences(untokenised(example))]
        common = kb == "bare"
        yield "news", Corpus(kbs[kb], plain, common)
        yield "news", Corpus(kbs[kb], short, common)
        yield "news", Corpus(kbs[kb], list(map(lowered, short[::2])), False, 0.7, 0.7)
        yield "tweets", Corpus(kbs[kb], tweets, False, 1.5, 0.7, complete=False)
        yield "tweets", Corpus(kbs[kb], list(map(lowered, tweets[::4])), False, 0.7, 0.5, complete=False)
        if not common:
            yield (
                "queries",
                Corpus(
                    kbs[kb],
                    labelled(kb, "linking/train/queries") + labelled(kb, "linking/dev/queries"),
                    True,
                    3 / share,
                    4 / share,
                ),
            )
    for kb in ("sample", "starter"):
        for name in ("rss500", "ace2004"):
            yield (
                "news",
                Corpus(
                    kbs[kb],
                    labelled(kb, f"linking/dev/{name}"),
                    False,
                    1.5,
                    1.5 * (name == "ace2004"),
                    complete=False,
                ),
            )
        chinese = labelled(kb, "linking/dev/chinese-news")
        yield (
            "chinese",
            Corpus(
                kbs[kb],
                chinese + [part for each in chinese for part in sentences(each, "[^。，]{6,}")],
                False,
                1,
                1,
            ),
        )
    for first, kb in enumerate(("starter", "bare", "sample")):
        choice = 0.7 * (kb != "sample")  # the sample's own counts hold these links
        paragraphs = examples(kbs[kb], itertools.islice(kbs["sample"].examples(), first * 4, None, 16))
        names = [
            Example(
                text,
                {
                    (a, b): e
                    for (a, b), e in known.items()
                    if text[a:b] != text[a:b].lower() and kbs[kb].senses(text[a:b])
                },
            )
            for text, known in paragraphs[1::2]
        ]
        yield (
            "wikipedia",
            Corpus(kbs[kb], paragraphs[::2], True, choice, 0.4 * (kb != "bare"), complete=False),
        )
        short = [
            part for example in names for part in sentences(example, r"(?:^|(?<=[a-z]{3}\. ))[^.]{20,}\.")
        ]
        yield (
            "wikipedia",
            Corpus(
                kbs[kb], names[::2] + short, False, choice, 0.8 if kb == "sample" else 0.4, complete=False
            ),
        )
    for kb, file in (
        ("sample", "sentences"),
        ("starter", "sentences"),
        ("mixed", "catalogue"),
        ("tiny", "catalogue"),
    ):
        for common in (False, True):
            own = written(kbs[kb], OWN / f"ranker-{file}.txt", common)
            changed = [*map(lowered, own), *(Example(text.upper(), known) for text, known in own[::3])]
            weight = (4 if common and file == "sentences" else 8) * (0.5 if kb == "sample" else 1)
            yield (
                "everyday",
                Corpus(kbs[kb], own, common, weight, 2 * weight, complete=not common or kb == "tiny"),
            )
            yield (
                "everyday",
                Corpus(kbs[kb], changed, common, weight / 3, weight / 2, complete=not common or kb == "tiny"),
            )
    terms = examples(kbs["terms"], itertools.islice(kbs["sample"].examples(), 2, None, 5))
    terms = [
        Example(
            text,
            {
                span: e
                for span, e in known.items()
                if e >= 0 or (text[slice(*span)].islower() and span[0] % 3 == 0)
            },
        )
        for text, known in terms
    ]
    yield "wikipedia", Corpus(kbs["terms"], terms, True, 1.2, 0)
    unlisted = [
        (name.lower(), kbs["terms"].number(id))
        for id, _, names in _redirects(kbs["sample"])
        for name in names
    ]
    yield (
        "wikipedia",
        Corpus(kbs["terms"], [Example(name, {(0, len(name)): e}) for name, e in unlisted[::3]], True, 1.5, 0),
    )
    diseases = Corpus(kbs["diseases"], labelled("diseases", "catalogues/diseases-dev"), True, 5, 4)
    yield "diseases", diseases
    yield from (("diseases", fold) for fold in folds(replace(diseases, weight=3, spot_weight=2), 5))
    yield from (
        ("tweets", fold)
        for fold in folds(
            Corpus(kbs["starter"], labelled("starter", "linking/train/tweets")[::4], False, 1, 0.5)
        )
    )
