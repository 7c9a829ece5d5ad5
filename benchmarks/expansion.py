"""Expansion: precision at k of a document's hidden links from one of its sentences, and speed.

python benchmarks/expansion.py [--kb DIR] [--articles DIR] [--split dev|test]

The hidden links are those of a Wikipedia article's paragraphs, or the gold entities of a news story, less the
sentence's own. The article itself is not counted as an answer.
"""

import argparse
import re
import statistics
import time
from collections import defaultdict
from pathlib import Path

from accuracy import percent, print_header, print_row
from short_texts import labelled_texts

import entlink
from entlink.formats import read_documents
from entlink.kb.similarity import SIMILARITIES

KS, MOST = (1, 5, 10), 1000
NEWS = {"dev": ("aida", "ace2004"), "test": ("aida", "msnbc")}


def sentences(document):
    """Those of 40 to 200 characters that have a link, each with its own entities."""
    for match in re.finditer(r"[^\n]+?(?:\.(?= [A-Z])|$)", document["text"], re.MULTILINE):
        own = {m["entity"] for m in document["mentions"] if match.start() <= m["start"] < match.end()} - {
            None
        }
        if own and 40 <= len(match.group()) <= 200:
            yield match.group().strip(), own


def cases(kb, groups):
    """For each (id, documents, entities) with five hidden links in ``kb``: (sentence, hidden, ignored)."""
    for id, documents, entities in groups:
        if found := [sentence for document in documents for sentence in sentences(document)]:
            text, own = found[len(found) // 2]
            hidden, ignored = ({kb[e].id for e in each if e and e in kb} for each in (entities, own | {id}))
            if len(hidden - ignored) >= 5:
                yield text, hidden - ignored, ignored


def article_cases(kb, wiki, split):
    """From the articles that have running text: even pages for dev, odd for test."""
    pages = defaultdict(list)
    for paragraph in wiki.examples():
        pages[paragraph["id"]].append(paragraph)
    chosen = sorted(id for id, paragraphs in pages.items() if len(paragraphs) > 2)[split == "test" :: 2]
    links = ({wiki.entities.ids[n] for n in wiki.outlinks.row(wiki.number(id)).tolist()} for id in chosen)
    every = list(cases(kb, zip(chosen, map(pages.get, chosen), links, strict=True)))
    return every[:: -(-len(every) // MOST)]


def news_cases(kb, data, split):
    stories = read_documents(
        [data / "linking" / split / f"{name}.jsonl.gz" for name in NEWS[split]], spans=True
    )
    return list(cases(kb, ((None, [story], {m["entity"] for m in story["mentions"]}) for story in stories)))


def precisions(linker, cases, **options):
    """A place that is left empty counts as wrong."""
    results = linker.expand_many([text for text, _, _ in cases], 2 * KS[-1], **options)
    hits = [
        [related.entity.id in hidden for related in result.related if related.entity.id not in ignored]
        for result, (_, hidden, ignored) in zip(results, cases, strict=True)
    ]
    return [statistics.mean(sum(row[:k]) / k for row in hits) for k in KS]


def speed(path, texts):
    """Each pass opens the knowledge base anew, so it starts with no neighbours remembered."""
    entlink.load(path).expand(texts[0])
    linker, start = entlink.load(path), time.process_time()
    for _ in linker.expand_many(texts):
        pass
    rate, linker, times = len(texts) / (time.process_time() - start), entlink.load(path), []
    for text in texts[:1000]:
        start = time.process_time()
        linker.expand(text)
        times.append(1000 * (time.process_time() - start))
    print(
        f"\n{rate:,.0f} titles a second in batch. One title: median {statistics.median(times):.2f} ms,",
        end=" ",
    )
    print(f"99th percentile {statistics.quantiles(times, n=100)[-1]:.2f} ms.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--articles", required=True, help="a knowledge base built from wikipedia-sample")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()
    linker = entlink.load(args.kb)
    sets = {
        "articles": article_cases(linker.kb, entlink.open_kb(args.articles), args.split),
        "news": news_cases(linker.kb, args.data, args.split),
    }
    print(", ".join(f"{len(each)} {name}" for name, each in sets.items()))
    print_header("Similarity", "Context", *(f"{name} P@{k}" for name in sets for k in KS))
    for similarity in SIMILARITIES:
        for context in (True, False):
            rows = [
                precisions(linker, each, similarity=similarity, context=context) for each in sets.values()
            ]
            print_row(similarity, "yes" if context else "no", *(percent(p) for row in rows for p in row))
    speed(args.kb, list(labelled_texts(args.data, "news-titles")[0]))


if __name__ == "__main__":
    main()
