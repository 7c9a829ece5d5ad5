"""Mining a lexicon from a parsed corpus: roles, attributes, verbs, adjectives and co-occurrence."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain, islice, permutations
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from entlink.building.concepts import stored_table, write_concepts
from entlink.building.hearst import confirmed, hearst_pairs, summed
from entlink.concepts.tables import COUNTS
from entlink.errors import InputError, require_extra
from entlink.kb.base import KnowledgeBase
from entlink.parallel import chunks, workers
from entlink.progress import track
from entlink.sources.records import SCHEMAS
from entlink.text.phrases import find_keys, phrase_keys

BATCH_CHARACTERS = 200_000
PIECE_CHARACTERS = 10_000  # the most that is parsed at once
MAX_NOUNS = 12  # of one sentence, paired with each other
MAX_NAME_WORDS = 5
PENDING_ROWS = 2_000_000  # mined rows held before their repeats are summed
MIN_TOGETHER = 2  # sentences in which two nouns must meet

_ROLES = {"NOUN": "noun", "PROPN": "noun", "VERB": "verb", "ADJ": "adjective"}
_OBJECTS = {"dobj", "obj", "nsubjpass", "nsubj:pass"}


@lru_cache(1)
def _parser(model: str) -> Any:
    import spacy

    try:
        parser = spacy.load(model, exclude=["ner"])
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot load the spaCy pipeline {model!r}. Install one with `python -m spacy download "
            "en_core_web_sm`, or name another as the model."
        ) from error
    if "parser" not in parser.pipe_names:
        raise InputError(f"The spaCy pipeline {model!r} has no parser. Use one such as en_core_web_sm.")
    return parser


def _lemma(token: Any) -> str:
    return (token.text if token.pos_ == "PROPN" else token.lemma_ or token.text).lower()


def _nouns(kb: KnowledgeBase, doc: Any) -> dict[int, str]:
    """By token, each noun that heads a phrase: the longest known name that ends with it, or its lemma."""
    heads = [t for t in doc if _ROLES.get(t.pos_) == "noun" and t.dep_ != "compound" and not t.like_url]
    nouns = {token.i: _lemma(token) for token in heads if any(map(str.isalpha, token.text))}
    longer = [
        (at, f"{doc[first:at].text_with_ws}{lemma}".lower())
        for at, lemma in nouns.items()
        for first in range(at - 1, max(at - MAX_NAME_WORDS, doc[at].left_edge.i - 1), -1)
        if doc[first].pos_ not in ("DET", "PUNCT", "SPACE")
    ]
    known = find_keys(kb.names.index, phrase_keys([name for _, name in longer])) >= 0
    return nouns | {at: name for (at, name), found in zip(longer, known, strict=True) if found}


def _owner(token: Any) -> Any:
    """The term of "the ⟨attribute⟩ of (the|a|an) ⟨term⟩ (is|are|was|were)", if ``token`` is its attribute."""
    if token.dep_.startswith("nsubj") and token.head.lemma_ == "be" and token.left_edge.lower_ == "the":
        for child in token.rights:
            if child.lower_ == "of":
                return next(child.rights, None)
    return None


def _relations(sentence: Any, nouns: dict[int, str]) -> Iterator[tuple[str, str, str]]:
    """Rows of the words table, without their counts."""
    present = [token for token in sentence if token.i in nouns]
    for token in present:
        noun = nouns[token.i]
        if token.dep_ in _OBJECTS and token.head.pos_ == "VERB":
            yield _lemma(token.head), "verb", noun
        said = token.head.rights if token.dep_ == "nsubj" else ()
        for word in chain(
            (t for t in token.children if t.dep_ == "amod"), (t for t in said if t.dep_ == "acomp")
        ):
            if word.pos_ == "ADJ" and _lemma(word) not in noun.split():
                yield _lemma(word), "adjective", noun
        if (owner := _owner(token)) is not None and owner.i in nouns:
            yield noun, "attribute", nouns[owner.i]
    for first, second in permutations(dict.fromkeys(nouns[token.i] for token in present[:MAX_NOUNS]), 2):
        yield first, "noun", second


def _table(name: str, counts: Counter[Any]) -> pa.Table:
    schema = SCHEMAS[name]
    return pa.Table.from_pylist(
        [dict(zip(schema.names, (*key, n), strict=True)) for key, n in counts.items()], schema
    )


def _mine(kb: KnowledgeBase, model: str, texts: list[str]) -> dict[str, pa.Table]:
    roles: Counter[tuple[str, str]] = Counter()
    words: Counter[tuple[str, str, str]] = Counter()
    for doc in _parser(model).pipe(texts, batch_size=32):
        roles.update((_lemma(t), _ROLES[t.pos_]) for t in doc if t.pos_ in _ROLES and t.is_alpha)
        nouns = _nouns(kb, doc)
        for sentence in doc.sents:
            words.update(_relations(sentence, nouns))
    isa = hearst_pairs(kb, pa.array(texts, pa.string()))
    return {"isa": isa, "roles": _table("roles", roles), "words": _table("words", words)}


def _pieces(texts: Iterable[str]) -> Iterator[str]:
    """Each line, cut between words where it is too long to parse at once."""
    for line in (line for text in texts for line in text.encode(errors="replace").decode().splitlines()):
        for words in chunks(line.split(), PIECE_CHARACTERS, len):
            yield " ".join(words)[: 2 * PIECE_CHARACTERS]


def train_lexicon(
    kb: KnowledgeBase,
    texts: Iterable[str],
    *,
    model: str = "en_core_web_sm",
    replace: bool = False,
    jobs: int | None = None,
) -> dict[str, int]:
    """Add a corpus's counts to the knowledge base's own tables, and compile its concepts again.

    With ``replace``, its roles and words are dropped first. Returns the number of rows in each table.
    """
    require_extra("spacy", "spacy", "Mining a lexicon")
    own = {name: stored_table(kb, name).read() for name in COUNTS}
    _parser(model)  # a wrong name fails here, before any worker starts
    mined = {name: [SCHEMAS[name].empty_table()] for name in COUNTS}
    batches = chunks(_pieces([texts] if isinstance(texts, str) else texts), BATCH_CHARACTERS, len)
    opening = list(islice(batches, 3))
    with workers(jobs if len(opening) == 3 else 1) as pool:
        for found in track(
            pool.map(partial(_mine, kb, model), chain(opening, batches)), "Parsing the corpus"
        ):
            for name, tables in mined.items():
                tables.append(found[name])
                if sum(map(len, tables[1:])) > max(PENDING_ROWS, len(tables[0])):
                    tables[:] = [summed(pa.concat_tables(tables))]
    new = {name: summed(pa.concat_tables(tables)) for name, tables in mined.items()}
    if not len(new["roles"]):
        raise InputError("The corpus has no nouns, verbs or adjectives. Check the files and the text column.")
    new["words"] = new["words"].filter((pc.field("role") != "noun") | (pc.field("count") >= MIN_TOGETHER))
    new["isa"] = confirmed(new["isa"])
    kept = ("isa",) if replace else COUNTS
    counts = {
        name: summed(pa.concat_tables([own[name], new[name]])) if name in kept else new[name]
        for name in COUNTS
    }
    write_concepts(kb, counts)
    return {name: len(table) for name, table in counts.items()}
