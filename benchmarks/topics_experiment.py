"""The eLDA paper's experiment: link the links of 500 articles from four subject areas, ten-fold.

Candidates and all counts come from a knowledge base that is built, once, from the sample with those articles
emptied. eLDA is trained on nine folds, and infers each article of the tenth from its words. The weights of
LINDEN and of the cosine against the prior are chosen on the nine folds. The case study is on --kb.
"""

import bz2
import json
import random
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from classic_weights import decisions, labelled
from matplotlib.figure import Figure
from measuring import parser_for, percent, print_header, print_row
from topics_speed import full_articles

import entlink
from entlink.building.topic_corpus import joined, text_documents
from entlink.kb import layout
from entlink.kb.topics import Topics
from entlink.linking.classic import RULES
from entlink.linking.prior import prior
from entlink.methods import method_named
from entlink.models.elda import ELDA

AREAS = {
    "sport": "basketball|football|baseball|league|coach|championship|playoffs",
    "computing": "software|computers?|programming|algorithms?|processors?|compilers?",
    "music": "albums?|band|songs?|guitar|singer|vocals",
    "war": "battle|army|troops|infantry|artillery|cavalry",
}
PER_AREA, FOLDS = 125, 10
TABLES = layout.TITLE | layout.ALIAS | layout.LISTED | layout.BASE  # the paper's synonym and ambiguity tables


def choose(data):
    """For each area, a random half of the well-linked articles that use its words most."""
    patterns, found = [re.compile(rf" (?:{words})\b") for words in AREAS.values()], [[] for _ in AREAS]
    for record in full_articles(data):
        links = [link for link in record["links"] or () if link["start"] >= 0]
        if len(links) >= 20 and not record["id"].startswith("List of"):
            rates = [len(pattern.findall(record["text"])) / len(record["text"]) for pattern in patterns]
            mentions = [{"start": a["start"], "end": a["end"], "entity": a["target"]} for a in links]
            article = {
                "id": record["id"],
                "page": record["page"],
                "text": record["text"],
                "mentions": mentions,
            }
            found[np.argmax(rates)].append((-max(rates), record["page"], article))
    draw = random.Random(0)
    chosen = [row[2] for area in found for row in draw.sample(sorted(area)[: 2 * PER_AREA], PER_AREA)]
    return draw.sample(chosen, len(chosen))


def build_without(articles, data, out):
    pages = {article["page"] for article in articles}

    def emptied(page):
        number = re.search(rb"<id>(\d+)</id>", page)
        held_out = number and int(number[1]) in pages
        return re.sub(rb"(?s)(<text[^>]*>).*</text>", rb"\1</text>", page) if held_out else page

    with tempfile.TemporaryDirectory(dir=out.parent) as dump:
        for file in (data / "wikipedia-sample").iterdir():
            if file.suffix == ".bz2":
                with bz2.open(file) as xml:
                    Path(dump, file.stem).write_bytes(
                        b"<page>".join(map(emptied, xml.read().split(b"<page>")))
                    )
            else:
                shutil.copyfile(file, Path(dump, file.name))
        entlink.build(dump, out, jobs=1)


def held_out_cosines(batch, bags, topics):
    """Each candidate's cosine with its article, plain and of square roots, by the other folds' model."""
    documents, cosines = batch.documents[batch.candidates["spot"]], np.zeros((2, len(batch.candidates)))
    for fold in range(FOLDS):
        training = np.arange(len(batch.texts)) % FOLDS != fold
        model = ELDA(topics, seed=fold).fit(bags[0][training], bags[1][training], tolerance=1e-3)
        rows = ~training[documents]
        a, b = (
            model.transform(bags[0][~training])[documents[rows] // FOLDS],
            model.entities.vectors(batch.entities[rows]),
        )
        cosines[0, rows] = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
        cosines[1, rows] = np.sqrt(a * b).sum(axis=1)
    return cosines


def accuracy(batch, gold, *choices):
    """Of several scorings, each fold takes the one that does best on the other folds."""
    hits = []
    for scores in choices:
        rows, right = decisions(batch, gold, scores)
        hits.append(np.bincount(batch.documents[batch.candidates["spot"][rows]] % FOLDS, right, FOLDS))
    hits = np.array(hits)
    return (
        hits[(hits.sum(axis=1, keepdims=True) - hits).argmax(axis=0), range(FOLDS)].sum() / (gold >= 0).sum()
    )


def plot(topics, curves, baselines, file):
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    for name, values in curves.items():
        axes.plot(topics, 100 * np.array(values), "o-", label=f"eLDA: {name}")
    for number, (name, value) in enumerate(baselines.items(), len(curves)):
        axes.axhline(100 * value, color=f"C{number}", linestyle="--", linewidth=1, label=name)
    axes.set(xscale="log", xlabel="Topics, K", ylabel="Accuracy, %")
    axes.set_xticks(topics, map(str, topics))
    axes.minorticks_off()
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(file)


def case_study(kb):
    topics = Topics(kb)
    print_header("Entity", "Share", "Top words", "Top entities")
    for id in "Michael Jordan", "Michael I. Jordan":
        for topic in topics.of_entity(id, 2):
            names = (entity.name for entity in topic.entities[:5])
            print_row(id, f"{topic.share:.2f}", ", ".join(topic.words[:5]), ", ".join(names))


def main():
    parser = parser_for(__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path("build/topics"), help="keeps the articles and the KB"
    )
    parser.add_argument("--topics", type=int, nargs="+", default=[15, 20, 25, 50, 100])
    parser.add_argument("--plot", type=Path, default=Path("docs/topics.png"))
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    if not (file := args.work / "articles.json").exists():
        file.write_text(json.dumps(choose(args.data)))
    articles = json.loads(file.read_bytes())
    if not (args.work / "kb").exists():
        build_without(articles, args.data, args.work / "kb")
    kb = entlink.open_kb(args.work / "kb")
    assert not any(len(kb.outlinks.row(kb.number(article["id"]))) for article in articles)

    (batch, gold), bags = labelled(kb, articles, common=True), joined(text_documents(kb, articles))
    right = batch.entities == gold[batch.candidates["spot"]]
    print(f"{(gold >= 0).sum():,} links; candidate recall {percent(right.sum() / (gold >= 0).sum())}")
    priors, in_tables = prior(batch), batch.candidates["routes"] & TABLES > 0
    curves = {"cosine": [], "cosine, the paper's candidates first": [], "cosine and prior": []}
    for topics in args.topics:
        bare, roots = held_out_cosines(batch, bags, topics)
        weighed = [np.log(priors + 1e-6) + weight * np.log(roots + 0.05) for weight in (1, 2, 3, 4, 6, 8)]
        for curve, choices in zip(curves.values(), ([bare], [bare + in_tables], weighed), strict=True):
            curve.append(accuracy(batch, gold, *choices))
    print_header("eLDA", *(f"K = {topics}" for topics in args.topics))
    for name, values in curves.items():
        print_row(name, *map(percent, values))

    association = RULES["linden"](batch, 1).parts["relatedness"]
    baselines = {
        "linden": accuracy(batch, gold, *(priors + weight * association for weight in (0.5, 1, 2, 4, 8)))
    }
    for name in "prior", "in-degree", "out-degree", "tagme", "elda":
        baselines[name] = accuracy(batch, gold, method_named(name).rank(batch))
    print_header(*baselines)
    print_row(*map(percent, baselines.values()))
    del baselines["elda"]
    plot(args.topics, curves, baselines, args.plot)
    case_study(entlink.open_kb(args.kb))


if __name__ == "__main__":
    main()
