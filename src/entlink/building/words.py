"""The vocabulary, and what is known of each word: how common, how often capitalised, how used in names."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.building.context import BATCH_ROWS, Build, write_staged
from entlink.building.usage import WORD_COUNTS, count_words
from entlink.files import open_text
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.store import Strings
from entlink.kb.writing import write_part
from entlink.text import english
from entlink.text.phrases import PhraseIndex, find_keys, make_index, phrase_keys, token_keys
from entlink.text.tokens import Tokens, tokenize

MAX_WORDS = 2_000_000
STOP_RATE = 2000  # uses in a million words, above which a word says nothing of its context
BACKGROUND_SIZE = 7e6  # about how many words of text the starter's table of roles stands for

_VOCABULARY = f"""
SELECT * FROM (
    SELECT key, min_by(text, (length(text), text)) AS text, sum(uses)::DOUBLE AS uses, sum(inside)::DOUBLE AS inside,
        sum(capital)::DOUBLE AS capital, sum(own)::DOUBLE AS own, max(rate) AS rate
    FROM (
        SELECT *, 0 AS own, 0 AS rate FROM prose_words UNION ALL SELECT *, 0, 0 FROM table_words
        UNION ALL SELECT key, text, 0, 0, 0, uses, 0 FROM own_words
        UNION ALL SELECT key, text, 0, 0, 0, 0, rate FROM background
    ) GROUP BY key
) WHERE uses > 1 OR own > 0 OR rate > 0 ORDER BY uses + 3 * own + 10 * rate DESC, key LIMIT {MAX_WORDS}
"""


@cache
def _english() -> pa.Table:
    """Ordinary English words, with their uses in lower case in a million words."""
    rates: Counter[str] = Counter()
    with open_text(str(files("entlink") / "starter" / "roles.tsv.xz")) as lines:
        for word, role, count in (line.split("\t") for line in lines):
            if word.isalpha() and int(count) > 2:
                rates[word] += (rate := float(count) * 1e6 / BACKGROUND_SIZE)  # type: ignore[assignment]
                rates.update(dict.fromkeys(english.inflections(word, role), rate / 3))
    words = {**rates, **dict.fromkeys(sorted(english.FUNCTION_WORDS), STOP_RATE)}
    words = dict.fromkeys(sorted(english.CALENDAR), 1) | words
    return pa.table(
        {"key": phrase_keys(list(words)), "text": list(words), "rate": list(map(float, words.values()))}
    )


def tokenized(strings: Strings) -> Iterator[tuple[int, Tokens]]:
    """A stored column's tokens in bounded batches, each with the number of its first row."""
    column = strings.arrow()
    for start in range(0, len(column), BATCH_ROWS // 4):
        yield start, tokenize(column[start : start + BATCH_ROWS // 4].to_pylist())


def _gather(build: Build, kb: KnowledgeBase) -> pa.Table:
    """Words of the prose, of the entities' own names and descriptions, of names.tsv and of the language."""
    folder, entities = build.scratch("own_words"), kb.entities
    lists = (entities.types, entities.categories, entities.keywords)
    columns = [kb.part("names").strings("alias"), entities.descriptions, *(each.vocabulary for each in lists)]
    batches = (tokens for column in columns for _, tokens in tokenized(column))
    for number, counts in enumerate(build.threads.map(count_words, batches)):
        write_staged(counts, folder / f"{number}.parquet")
    build.view("own_words", sorted(folder.iterdir()), WORD_COUNTS)
    listed = build.db.sql(
        """SELECT lower(text) AS text, occurs::BIGINT AS uses, (occurs * (capital >= 0)::INT)::BIGINT AS inside,
        (occurs * capital)::BIGINT AS capital FROM names WHERE regexp_full_match(text, '[\\pL\\pN]+')"""
    ).to_arrow_table()
    build.db.register("table_words", listed.add_column(0, "key", [phrase_keys(listed["text"].to_pylist())]))
    build.db.register("background", _english()[: None if build.settings["language"] == "en" else 0])
    return build.db.sql(f"FROM ({_VOCABULARY}) ORDER BY key").to_arrow_table()


def _name_traits(kb: KnowledgeBase, index: PhraseIndex, traits: np.ndarray) -> None:
    """How often a word opens or ends a person's name, and how many entities have it in theirs."""
    size, entities = len(traits), kb.entities
    opens, ends, people_open, people_end, uses = np.zeros((5, size))
    for start in range(0, len(entities), BATCH_ROWS):
        ids, names = (column.arrow()[start : start + BATCH_ROWS] for column in (entities.ids, entities.names))
        names = pc.replace_substring_regex(pc.if_else(pc.equal(names, ""), ids, names), r" \(.*", "")
        tokens = tokenize(names.to_pylist())
        words = find_keys(index, token_keys(tokens)) % size
        several = np.diff(tokens.offsets) > 1
        person = entities.traits[start : start + BATCH_ROWS, layout.PERSON][several]
        firsts, lasts = words[tokens.offsets[:-1][several]], words[tokens.offsets[1:][several] - 1]
        uses += np.bincount(words, minlength=size)
        opens += np.bincount(firsts, minlength=size)
        ends += np.bincount(lasts, minlength=size)
        people_open += np.bincount(firsts, person, size)
        people_end += np.bincount(lasts, person, size)
    traits[:-1, layout.GIVEN] = (people_open / (opens + ends + 1))[:-1]
    traits[:-1, layout.FAMILY] = (people_end / (opens + ends + 1))[:-1]
    traits[:-1, layout.IN_NAMES] = np.log1p(uses * 1e5 / max(len(entities), 1e5))[:-1]


def _traits(words: pa.Table, corpus_size: float) -> np.ndarray:
    """Frequencies from the sources' prose where there is enough, and from the language otherwise."""
    uses, inside, capital, own, rate = (
        words[name].fill_null(0).to_numpy() for name in words.column_names[2:]
    )
    trust = corpus_size / (corpus_size + 3e5)
    overall = np.maximum(uses * 1e6 / max(corpus_size, 1) * trust, rate * np.where(inside > 0, 1 - trust, 1))
    share = (capital + 1 - np.minimum(1, 1.5 * rate / (overall + 0.05))) / (inside + 1)
    traits = np.zeros((len(words) + 1, len(layout.WORD_TRAITS)), np.float32)
    traits[:-1, layout.FREQUENCY] = np.log1p(overall)
    traits[:-1, layout.LOWER_FREQUENCY] = np.log1p(overall * (1 - share))
    traits[:, layout.CAPITAL] = np.append(share, 1)
    own_rate = np.minimum(own * 1e6 / (10 * own.sum() + 1e5), STOP_RATE / 4)
    weights = np.log(STOP_RATE / (np.maximum(overall, own_rate) + 1)).clip(0)
    traits[:-1, layout.WEIGHT] = np.where(rate >= STOP_RATE, 0, weights)
    return traits


def _stems(texts: pa.ChunkedArray, index: PhraseIndex, traits: np.ndarray) -> np.ndarray:
    """A plural stands with its singular, where both are ordinary words."""
    stems = np.append(np.arange(len(texts), dtype=np.int32), np.int32(-1))
    plurals = np.flatnonzero(pc.match_substring_regex(texts, "^...*[^su]s$"))
    singulars = find_keys(index, phrase_keys(pc.utf8_slice_codeunits(texts.take(plurals), 0, -1).to_pylist()))
    regular = traits[singulars, layout.LOWER_FREQUENCY] > 0.3 * traits[plurals, layout.FREQUENCY]
    stems[plurals[regular]] = singulars[regular]
    silent = traits[:, layout.WEIGHT] == 0
    silent[:-1] |= pc.match_substring_regex(texts, r"^([a-z]|\d{1,2})$").to_numpy()
    stems[silent | silent[stems]] = -1
    return stems


def build_words(build: Build) -> None:
    kb = build.kb()
    words = _gather(build, kb)
    index = make_index(words["key"].to_numpy())
    traits = _traits(words, pc.sum(words["uses"]).as_py() or 0)
    _name_traits(kb, index, traits)
    if build.settings["language"] == "en":
        traits[find_keys(index, phrase_keys(sorted(english.CALENDAR))), layout.CALENDAR] = 1
    with write_part(build.folder, "words") as out:
        out.add_index("words", index)
        out.add_strings("text", words["text"])
        out.add("uses", words["uses"].to_numpy().astype(np.float32))
        out.add("traits", traits)
        out.add("stems", _stems(words["text"], index, traits))
