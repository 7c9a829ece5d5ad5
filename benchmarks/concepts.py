"""Concepts in context, hypernyms, segmentation and speed, for each method.

python benchmarks/concepts.py [--kb DIR] [--split dev|test] [--errors] [--fit]
"""

import csv
import json
import statistics
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from measuring import cpu_seconds, parser_for, percent, print_header, print_row, texts_of

import entlink
from entlink.concepts import METHODS, Conceptualizer
from entlink.concepts.context import Weights
from entlink.files import read_lines
from entlink.kb import KnowledgeBase
from entlink.results import Concept, Conceptualization

OWN = Path(__file__).parent / "data"
QUERY_WEIGHT = 4  # of a query beside a sentence, when fitting


class Case(NamedTuple):
    text: str
    start: int
    end: int
    accepted: set[str]

    def accepts(self, concept: Concept) -> bool:
        return concept.name.lower() in self.accepted or concept.name.lower().split()[-1] in self.accepted

    def answer(self, result: Conceptualization, exact: bool) -> tuple[Concept, ...]:
        """The concepts of the term at this span ("fox news" for "fox"), or with ``exact`` equal to it."""
        for term in result.terms:
            if term.start < self.end and self.start < term.end:
                return () if exact and (term.start, term.end) != (self.start, self.end) else term.concepts
        return ()


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in read_lines(path)]


def queries(path: Path) -> list[Case]:
    return [
        Case(
            q["query"], at := q["query"].index(q["term"]), at + len(q["term"]), set(q["concepts"].split("|"))
        )
        for q in csv.DictReader(read_lines(path), delimiter="\t")
    ]


def senses(path: Path) -> list[Case]:
    return [Case(row["text"], row["start"], row["end"], set(row["concepts"])) for row in rows(path)]


def accuracy(cases: list[Case], answers: Sequence[tuple[Concept, ...]]) -> float:
    return statistics.mean(bool(a) and c.accepts(a[0]) for c, a in zip(cases, answers, strict=True))


def linked(kb: KnowledgeBase, path: Path) -> list[Case]:
    """Mentions whose gold entity has types, which are the accepted concepts. Senses come at natural rates."""
    return [
        Case(row["text"], mention["start"], mention["end"], set(entity.types))
        for row in rows(path)
        for mention in row["mentions"]
        if mention["entity"] and (entity := kb.get(mention["entity"])) and entity.types
    ]


def in_context(
    model: Conceptualizer, cases: list[Case], method: str = "context", exact: bool = False
) -> list[tuple[Concept, ...]]:
    results = model.many([case.text for case in cases], method)
    return [case.answer(result, exact) for case, result in zip(cases, results, strict=True)]


def report_senses(model: Conceptualizer, sets: dict[str, list[Case]], errors: bool) -> None:
    print_header("Set", "Cases", "No context", "context", "context, exact span", "walk")
    for name, cases in sets.items():
        alone = [model.concepts_of(case.text[case.start : case.end]) for case in cases]
        found = [
            alone,
            in_context(model, cases),
            in_context(model, cases, exact=True),
            in_context(model, cases, "walk"),
        ]
        print_row(name, len(cases), *(percent(accuracy(cases, answers)) for answers in found))
        for case, answer in zip(cases, found[1], strict=True):
            if errors and name.startswith("queries") and not (answer and case.accepts(answer[0])):
                print(f"    {case.text}: {[concept.name for concept in answer[:3]]}")


def report_hypernyms(model: Conceptualizer, data: Path, split: str) -> None:
    """Mean reciprocal rank and precision at 1 of ``concepts_of``. An unknown term scores 0."""
    cases = rows(data / "concepts/hypernyms.jsonl.gz")
    cases = [row for row in cases if (row["split"] == "test") == (split == "test")]
    ranks = []
    for case in cases:
        gold = {name.lower() for name in case["hypernyms"]}
        if found := model.concepts_of(case["term"], 15):
            ranks.append(next((1 / at for at, c in enumerate(found, 1) if c.name.lower() in gold), 0))
    print_header("Hypernyms", "Terms", "MRR", "P@1")
    for name, size in {"all": len(cases), "known": len(ranks)}.items():
        print_row(name, size, percent(sum(ranks) / size), percent(ranks.count(1) / size))


def report_segmentation(model: Conceptualizer, data: Path, split: str) -> None:
    """Against the segmentation with most votes. Even rows are for development and odd ones for the test."""
    cases = rows(data / "concepts/segmentation.jsonl.gz")[split == "test" :: 2]
    results = {method: model.many([case["query"] for case in cases], method) for method in METHODS}
    print_header("Segmentation", "Breaks right", "Whole queries right", "Joins right")
    for name, found in {"every word alone": [Conceptualization("", (), ())] * len(cases), **results}.items():
        agreed, exact, joins = [], [], []
        for case, result in zip(cases, found, strict=True):
            best = max(case["segmentations"], key=lambda each: each["votes"])["segments"]
            breaks = {end - 1 for end in accumulate(len(segment) + 1 for segment in best)}
            spaces = [at for at, character in enumerate(case["query"]) if character == " "]
            joined = [any(t.start < at < t.end for t in result.terms) for at in spaces]
            right = [join != (at in breaks) for at, join in zip(spaces, joined, strict=True)]
            agreed += right
            exact.append(all(right))
            joins += [each for each, join in zip(right, joined, strict=True) if join]
        print_row(
            name, *(percent(statistics.mean(each) if each else None) for each in (agreed, exact, joins))
        )


def report_speed(model: Conceptualizer, data: Path) -> None:
    titles = texts_of(data / "short-texts/news-titles.csv.gz")
    searches = [row["query"] for row in rows(data / "concepts/segmentation.jsonl.gz")]
    print_header("Texts", "Method", "Texts a CPU-second", "One text, ms")
    for name, texts in {"queries": searches, "news titles": titles[:10_000]}.items():
        for method in METHODS:
            model.many(texts[:1000], method)
            batch = cpu_seconds(model.many, texts, method)
            alone = statistics.mean(cpu_seconds(model.many, [text], method) for text in texts[:500])
            print_row(name, method, f"{len(texts) / batch:,.0f}", f"{1000 * alone:.2f}")


def fit(model: Conceptualizer, weighted: list[tuple[list[Case], float]]) -> Weights:
    """The weights that give the accepted concepts most probability."""
    from scipy.optimize import minimize

    def loss(values: np.ndarray) -> float:
        trial, total = Conceptualizer(model.network, Weights(*values.tolist())), 0.0
        for cases, weight in weighted:
            for case, answer in zip(cases, in_context(trial, cases), strict=True):
                total -= weight * np.log(0.05 + sum(c.score for c in answer if case.accepts(c)))
        return total + 2 * np.square(values - Weights()).sum()

    options = {"eps": 0.03, "maxiter": 10, "maxfun": 130}
    return Weights(*minimize(loss, Weights(), method="L-BFGS-B", options=options).x.round(2).tolist())


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--errors", action="store_true", help="list the wrong queries")
    parser.add_argument("--fit", action="store_true", help="fit the default method's weights on the dev sets")
    options = parser.parse_args()
    data, split = options.data, "dev" if options.fit else options.split
    kb = entlink.open_kb(options.kb)
    model = Conceptualizer(kb)
    sets = {
        f"queries-{split}": queries(OWN / f"queries-{split}.tsv"),
        f"senses-{split}": senses(data / f"concepts/senses-{split}.jsonl.gz"),
    }
    if options.fit:
        tweets = linked(kb, data / "linking/train/tweets.jsonl.gz")[::2]
        print(fit(model, [(sets["queries-dev"], QUERY_WEIGHT), (sets["senses-dev"], 0.5), (tweets, 1)]))
        return
    if split == "test":
        sets = {"queries": queries(data / "concepts/queries.tsv"), **sets}
    report_senses(model, sets, options.errors)
    report_hypernyms(model, data, split)
    report_segmentation(model, data, split)
    report_speed(model, data)


if __name__ == "__main__":
    main()
