"""The spaCy component: what it adds to en_core_web_sm, and its time on every kind of input.

python benchmarks/spacy_component.py --kb DIR [added] [grid] [--scale 0.1]

The added part needs spaCy's en_core_web_sm. Times are processor time.
"""

import tempfile
from argparse import Namespace
from collections import deque
from pathlib import Path

import spacy
from measuring import cpu_seconds, percent, print_header, print_row, texts_of
from speed import grid_parser, workloads
from threadpoolctl import threadpool_limits


def added(args: Namespace) -> None:
    """The whole model makes the documents, and then the component links their entities."""
    nlp, test = spacy.load("en_core_web_sm"), args.data / "linking/test"
    component = nlp.create_pipe("entlink", config={"kb": args.kb})
    others = [*texts_of(args.data / "linking/dev/tweets.jsonl.gz")[:50], "The European Union (EU) met."]
    deque(component.pipe(nlp.pipe(others)), 0)  # loads the kernels
    print_header("Input", "Call", "en_core_web_sm s", "entlink s", "Added %")
    for name in ("msnbc", "reuters128", "tweets", "queries"):
        texts = texts_of(test / f"{name}.jsonl.gz")
        docs = []
        model = cpu_seconds(docs.extend, nlp.pipe(texts))
        own = cpu_seconds(deque, component.pipe(docs, nlp.batch_size), 0)
        print_row(name, "`nlp.pipe`", f"{model:.2f}", f"{own:.3f}", percent(own / model))
        model = own = 0
        for text in texts:  # in turn, so that each finds the processor's cache as it would in a pipeline
            model += cpu_seconds(docs.extend, map(nlp, [text]))
            own += cpu_seconds(component, docs[-1])
        print_row(name, "`nlp(text)`", f"{model:.2f}", f"{own:.3f}", percent(own / model))


def grid(args: Namespace) -> None:
    """A blank pipeline, in which the component finds the mentions."""
    print_header(
        f"Seconds, on {args.scale:.0%} of each input", "`link_many`", "The component", "spaCy's tokenizer"
    )
    with tempfile.TemporaryDirectory() as temporary:
        for label, kb, texts in workloads(args, args.keep or Path(temporary)):
            nlp, docs = spacy.blank("zh" if "Chinese" in label else "en"), []
            python, component = (nlp.create_pipe("entlink", config={"kb": kb}) for _ in range(2))
            component(nlp(texts[0][:2000]))  # loads the kernels
            tokenizer = cpu_seconds(docs.extend, nlp.pipe(texts))
            own = cpu_seconds(deque, component.pipe(docs, nlp.batch_size), 0)
            linking = cpu_seconds(deque, python.linker.link_many(texts), 0)
            print_row(label, *(f"{seconds:.2f}" for seconds in (linking, own, tokenizer)))


def main() -> None:
    parts = {part.__name__: part for part in (added, grid)}
    args = grid_parser(__doc__, parts).parse_args()
    with threadpool_limits(1):
        for name in args.parts or parts:
            parts[name](args)


if __name__ == "__main__":
    main()
