"""The name index: every form of every alias, with its senses ranked."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from entlink.building.context import Build, write_staged
from entlink.building.variants import FORM, MAX_FORMS, derive_forms
from entlink.errors import InputError
from entlink.kb import layout
from entlink.kb.languages import language_bits
from entlink.kb.writing import PartWriter, write_part
from entlink.text.alphabet import alphabet
from entlink.text.casing import ALL_LOWER, ALL_UPPER
from entlink.text.phrases import make_index, new_marks
from entlink.text.tokens import tokenize

MAX_SENSES = 40

#: The share of an entity's (damped) popularity that a name inherits by each route, besides its own count.
_INHERITED = {
    layout.TITLE: 0.5,
    layout.LABEL: 0.5,
    layout.ALIAS: 0.15,
    layout.BASE: 0.1,
    layout.LISTED: 0.1,
    layout.JOINED: 0.05,
    layout.SURNAME: 0.05,
    layout.LEADING: 0.015,
    layout.TRAILING: 0.015,
    layout.ACRONYM: 0.01,
    layout.ANCHOR: 0.005,
}

_SENSES = """
SELECT key, entity, (sum(lower + cased + upper) + max(inherited))::FLOAT AS weight,
    sum(lower)::FLOAT AS lower, sum(cased)::FLOAT AS cased, sum(upper)::FLOAT AS upper,
    bit_or(languages) AS languages, bit_or(routes) AS routes, bit_or(gaps) AS gaps,
    bit_or(casings) AS casings, max(tail) AS tail, sum(linked)::FLOAT AS linked
FROM forms GROUP BY key, entity ORDER BY key, weight DESC, entity
"""


def _forms(aliases: pa.RecordBatch, traits: np.ndarray, languages: list[str], marks: np.ndarray) -> pa.Table:
    entities, routes = aliases["entity"].to_numpy(), np.array(aliases["routes"])
    forms = np.empty(MAX_FORMS * len(aliases), FORM)
    tokens = tokenize(aliases["text"].to_pylist())
    forms = forms[: derive_forms(tokens, alphabet(), routes, traits[entities], marks, forms)]
    alias, casing, written = forms["alias"], forms["casing"], forms["routes"] & layout.WRITTEN > 0
    counts = aliases["count"].to_numpy()[alias] * written
    share = np.select([forms["routes"] & route > 0 for route in _INHERITED], list(_INHERITED.values()))
    codes = aliases["lang"].dictionary_encode()
    masks = np.array([language_bits(languages, code) for code in codes.dictionary.to_pylist()], np.uint32)
    return pa.table(
        {name: forms[name] for name in ("key", "routes", "gaps", "tail")}
        | {
            "entity": entities[alias],
            "lower": counts * (casing == ALL_LOWER),
            "cased": counts * ((casing != ALL_LOWER) & (casing != ALL_UPPER)),
            "upper": counts * (casing == ALL_UPPER),
            "linked": aliases["linked"].to_numpy()[alias] * written,
            "inherited": (share * (1 + traits[entities[alias], layout.POPULARITY]) ** 0.75).astype(
                np.float32
            ),
            "languages": masks[codes.indices.to_numpy()][alias],
            "casings": 1 << casing,
        }
    )


def _write_aliases(build: Build, out: PartWriter, marks: np.ndarray, folder: Path) -> None:
    """Store the written names, and put all their forms in Parquet files."""
    traits = build.kb().entities.traits
    sizes = np.zeros(len(traits) + 1, np.int64)
    batches = build.batches("FROM aliases ORDER BY entity, lang, count DESC, routes & 1 DESC, text")
    for number, batch in enumerate(batches):
        forms = _forms(batch, traits, out.settings["languages"], marks)
        write_staged(forms, folder / f"{number}.parquet")
        own = batch.filter(batch["routes"].to_numpy() != layout.LISTED)
        out.add_strings("alias", own["text"])
        out.add_strings("alias.language", own["lang"])
        out.add("alias.count", own["count"].to_numpy())
        out.add("alias.routes", own["routes"].to_numpy().astype(np.uint16))
        np.add.at(sizes[1:], own["entity"].to_numpy(), 1)
    out.add("alias.starts", np.cumsum(sizes))


def _whole_names(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    """The same rows, cut only between names."""
    held: list[pa.RecordBatch] = []
    for batch in batches:
        keys = batch["key"].to_numpy()
        if last := int(np.searchsorted(keys, keys[-1])):
            yield pa.Table.from_batches([*held, batch[:last]])
            held = []
        held.append(batch[last:])
    if held:
        yield pa.Table.from_batches(held)


def _write_senses(build: Build, out: PartWriter) -> np.ndarray:
    """Store each name's best senses. Returns the names' keys."""
    keys, written = [], 0
    for rows in _whole_names(build.batches(_SENSES)):
        key, places = rows["key"].to_numpy(), np.arange(len(rows))
        opens = np.append(True, key[1:] != key[:-1])
        kept = places - np.maximum.accumulate(places * opens) < MAX_SENSES
        senses, starts = np.empty(int(kept.sum()), layout.SENSE), np.flatnonzero(opens[kept])
        for field in layout.SENSE.names or ():
            senses[field] = rows[field].to_numpy()[kept]
        out.add("senses", senses)
        out.add("starts", (written + starts).astype(np.uint32))
        out.add("linked", np.add.reduceat(rows["linked"].to_numpy()[kept], starts))
        keys.append(key[opens])
        written += len(senses)
    if not written:
        raise InputError("No name in the sources has a letter or a digit in it, so nothing could be linked.")
    out.add("starts", np.array([written], np.uint32))
    return np.concatenate(keys)


def build_names(build: Build) -> None:
    marks, folder = new_marks(2 * build.one("SELECT count(*) FROM aliases")), build.scratch("forms")
    by_use = "SELECT lang FROM aliases WHERE lang <> '' GROUP BY lang ORDER BY count(*) DESC, lang"
    with write_part(build.folder, "names") as out:
        others = [lang for (lang,) in build.db.execute(by_use).fetchall()]
        out.settings["languages"] = [build.settings["language"], *others]
        _write_aliases(build, out, marks, folder)
        build.view("forms", sorted(folder.iterdir()), pa.schema([]))
        out.add_index("names", make_index(_write_senses(build, out), marks))
    shutil.rmtree(folder)
