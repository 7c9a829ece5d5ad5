"""Whether the ranker's gain over the prior carries over to a domain, or a knowledge base, that it never saw."""

from pathlib import Path
from unittest.mock import patch

from corpora import built, corpora, knowledge_bases
from fit_ranker import train, train_cues
from measuring import parser_for, percent, print_header, print_row

import entlink
from entlink.building.ranker import fit_weights
from entlink.evaluation import evaluate
from entlink.formats import read_documents
from entlink.linking.weights import shipped_weights

DOMAINS = {
    "news": ["linking/test/aida", "linking/test/msnbc", "linking/test/reuters128"],
    "tweets": ["linking/test/tweets"],
    "queries": ["linking/test/queries"],
    "diseases": ["catalogues/diseases-test"],
}


def compare(label, path, data, name):
    """A row of accuracies with given spans. The knowledge base is opened anew, to read the weights again."""
    documents = list(read_documents(data / f"{name}.jsonl.gz", spans=True))
    linker = entlink.load(path, mentions="all" if "queries" in name else None)
    prior, fast = (evaluate(linker, documents, method=method).accuracy for method in ("prior", "fast"))
    print_row(label, Path(name).name, percent(prior), percent(fast), percent(fast - prior))


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--work", type=Path, default=Path("build/ranker"), help="as for fit_ranker.py")
    args = parser.parse_args()
    kbs = knowledge_bases(args.data, entlink.open_kb(args.kb), args.work)
    dump = args.data / "wikipedia-sample"
    unseen = built(args.work / "second", [*dump.glob("*multistream2.*"), *dump.glob("*.sql.gz")])
    print_header("Knowledge base", "Test set", "`prior`", "`fast`", "Gain")
    for label, kb in {
        "Starter": kbs["starter"],
        "Part 1 of 4": kbs["quarter"],
        "Part 2 of 4": unseen,
    }.items():
        for name in ("aida", "msnbc", "tweets"):
            compare(label, kb.path, args.data, f"linking/test/{name}")
    print_header("Left out", "Test set", "`prior`", "`fast`", "Gain")
    everything = list(corpora(args.data, kbs))
    for domain, names in DOMAINS.items():
        weights = fit_weights(
            [corpus for own, corpus in everything if own != domain],
            shipped_weights().types,
            train,
            train_cues,
        )
        with patch("entlink.linking.weights.shipped_weights", return_value=weights):
            for name in names:
                compare(domain, kbs.get(domain, kbs["sample"]).path, args.data, name)


if __name__ == "__main__":
    main()
