"""What topics cost: training as a build does it, and the signal and the classic rules in linking."""

import shutil
import tempfile
import time

from measuring import cpu_seconds, parser_for, print_header, print_row, texts_of, word_count

import entlink
from entlink.building.topics import train_topics
from entlink.linker import BATCH_SIZE
from entlink.linking.classic import RULES
from entlink.linking.pipeline import prepare
from entlink.linking.topics import topic_cosines
from entlink.methods import method_named
from entlink.parallel import chunks


def main():
    args = parser_for(__doc__).parse_args()
    kb, texts = entlink.open_kb(args.kb), texts_of(args.data / "linking/dev/aida.jsonl.gz")
    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(kb.path, copy, dirs_exist_ok=True)
        started, seconds = time.perf_counter(), cpu_seconds(train_topics, copy)
        print(f"Training: {seconds:.1f} s of CPU, {time.perf_counter() - started:.1f} s by the clock")
    print(f"{len(kb.part('topics')['shares'])} topics in {kb.part('topics').size / 1e6:.1f} MB")

    batches = [prepare(kb, batch) for batch in chunks(texts, BATCH_SIZE, len)]
    print_header("Step", "µs a word")
    for name, work in {"signal": topic_cosines, **{name: method_named(name).rank for name in RULES}}.items():
        seconds = min(sum(cpu_seconds(work, batch) for batch in batches) for _ in range(4))
        print_row(name, f"{1e6 * seconds / word_count(texts):.2f}")


if __name__ == "__main__":
    main()
