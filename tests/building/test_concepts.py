"""Concepts of built knowledge bases, Hearst patterns, and the mined lexicon."""

import gzip
import json
import shutil

import pyarrow as pa
import pytest

import entlink
from entlink.building import lexicon
from entlink.building.concepts import count_tables
from entlink.building.hearst import hearst_pairs


def names(concepts):
    return [concept.name for concept in concepts]


def test_a_dump_alone_has_concepts(wiki_kb):
    linker = entlink.load(wiki_kb)
    assert names(linker.concepts_of("David Blei"))[0] == "scientist"
    assert "Andrew Ng" in names(linker.instances_of("scientist"))
    assert linker.concepts("Jaguar hunts prey").terms[0].concepts[0].name == "animal"


def test_a_catalogue_borrows_the_starters_lexicon(catalogue_kb):
    linker = entlink.load(catalogue_kb)
    verb, name = linker.concepts("buy Tata Motors").terms
    assert (verb.role, name.concepts[0].name) == ("verb", "company")
    assert set(names(linker.instances_of("company"))) == {"Jaguar Cars", "Tata Motors", "Land Rover"}


def test_a_probase_file_comes_before_the_starter(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/catalogue.jsonl").write_text(json.dumps({"name": "Zorbex"}))
    with gzip.open(tmp_path / "tables/isa.tsv.gz", "wt") as file:
        file.write("rootstock\tapple\t30\nrootstock\tquince m9\t10\nrootstock\tApple\t10\n")
    entlink.build(tmp_path / "tables", tmp_path / "kb", jobs=1)
    linker = entlink.load(tmp_path / "kb")
    assert names(linker.concepts_of("apple"))[0] == "rootstock"
    assert [each.score for each in linker.instances_of("rootstock")] == pytest.approx([0.8, 0.2])
    assert ("rootstock", "quince m9", 10) in count_tables(linker.kb)["isa"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They saw cities such as Amman, Damascus and Coventry.\nThen", {"amman", "damascus", "coventry"}),
        ("Such cities as Amman are old. We like such cities as Damascus.", {"amman", "damascus"}),
        ("We toured Amman and other large cities.", {"amman"}),
        ("Many cities, including Amman, are old.", {"amman"}),
        ("A city such as Amman is old.", set()),
        ("It has cities such as Zzyzzq.", set()),
    ],
)
def test_hearst_patterns(wiki_kb, text, expected):
    pairs = hearst_pairs(entlink.open_kb(wiki_kb), pa.array([text])).to_pylist()
    assert {row["instance"] for row in pairs if row["concept"] == "city"} == expected


class Parser:
    """Knows the parses of a few sentences, each a run of word/tag/label/head."""

    PARSES = (
        "We/PRON/nsubj/1 zonk/VERB/ROOT/1 snazzly/ADJ/amod/3 pizza/NOUN/dobj/1",
        "The/DET/det/1 wibble/NOUN/nsubj/5 of/ADP/prep/1 Tata/PROPN/compound/4 Motors/PROPN/pobj/2 "
        "be/AUX/ROOT/5 high/ADJ/acomp/5",
    )

    def __init__(self):
        self.vocab = pytest.importorskip("spacy").blank("en").vocab

    def pipe(self, texts, batch_size):
        from spacy.tokens import Doc

        for text in texts:
            words, tags, labels, heads = zip(
                *(w.split("/") for w in self.PARSES[int(text)].split()), strict=True
            )
            yield Doc(
                self.vocab,
                list(words),
                lemmas=list(words),
                pos=tags,
                deps=labels,
                heads=list(map(int, heads)),
            )


def test_a_mined_lexicon_is_stored_and_used(catalogue_kb, tmp_path, monkeypatch):
    parser = Parser()
    monkeypatch.setattr(lexicon, "_parser", lambda model: parser)
    path = shutil.copytree(catalogue_kb, tmp_path / "kb")
    entlink.train_lexicon(path, ["0", "1"] * 9, jobs=1)
    linker = entlink.load(path)
    assert {
        ("zonk", "verb", "pizza", 9),
        ("snazzly", "adjective", "pizza", 9),
        ("wibble", "attribute", "tata motors", 9),
        ("wibble", "noun", "tata motors", 9),
    } <= set(count_tables(linker.kb)["words"])
    assert linker.concepts_of("Land Rover")[0].to_dict() == {
        "name": "company",
        "score": pytest.approx(1, abs=0.1),
    }
    (verb,) = linker.concepts("zonked").terms
    assert (verb.role, verb.concepts[0].name) == ("verb", "pizza")
    with pytest.raises(entlink.InputError, match="no nouns"):
        entlink.train_lexicon(path, [" "], jobs=1)


def test_a_missing_parser_is_named(catalogue_kb):
    pytest.importorskip("spacy")
    with pytest.raises(entlink.InputError, match="spacy download"):
        entlink.train_lexicon(catalogue_kb, ["Text."], model="no_such_pipeline")


def test_another_language_has_its_own_types_only(tmp_path):
    (tmp_path / "tables").mkdir()
    (tmp_path / "tables/catalogue.jsonl").write_text(json.dumps({"name": "Bosch", "types": ["Firma"]}))
    (tmp_path / "tables/settings.json").write_text(json.dumps({"language": "de"}))
    entlink.build(tmp_path / "tables", tmp_path / "kb", jobs=1)
    terms = entlink.load(tmp_path / "kb").concepts("Bosch hat Gift").terms
    assert [(term.text, names(term.concepts)) for term in terms] == [("Bosch", ["Firma"])]
