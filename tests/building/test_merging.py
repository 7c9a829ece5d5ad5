"""What sources become: merging by id, redirects, disambiguation pages, overlays and exports."""

import json
import random
from pathlib import Path

import pytest

import entlink
from entlink import progress
from entlink.building import context, names
from entlink.errors import InputError

DUMPS = Path(__file__).parents[3] / "shared" / "data" / "dumps"
PAGES = {
    "Paris": "'''Paris''' ({{IPA|x}}; {{audio|y}}) is the {{nowrap|capital city}} of [[France]].",
    "France": "[[Paris|the capital]], [[Lutetia|the capital]] and [[Old Lutetia#Walls|the capital]].",
    "Mercury (planet)": "A planet, unlike [[Mercury]], [[Loop]] or [[Nowhere]].",
    "Freddie Mercury": "",
    "Broken": "See [[Paris]]. " + "{{a|[[b|" * 1000,
    "Mercury": "* [[Mercury (planet)]]\n* [[Freddie Mercury]]\n{{disambiguation}}",
    "Lutetia": "#REDIRECT [[Paris]]",
    "Old Lutetia": "#REDIRECT [[Lutetia#History]]",
    "Loop": "#REDIRECT [[Pool]]",
    "Pool": "#REDIRECT [[Loop]]",
    "Dead end": "#REDIRECT [[Nowhere]]",
    "Mercurius": "#REDIRECT [[Mercury]]",
}
OVERLAY = [
    {"name": "Lutetia", "aliases": {"Paname": 5}, "labels": {"zh": ["巴黎"]}},
    {"id": "France", "name": "French Republic", "description": "Our main market", "types": ["country"]},
    {"id": "P-1", "name": "Project Zebra", "links": ["Old Lutetia", "Nowhere"], "redirects": ["P-0"]},
    {"name": "Mercurius", "labels": {"zh": ["墨丘利"]}},
]


def write_dump(path, pages):
    body = "".join(
        f"<page><title>{title}</title><ns>0</ns><id>{number}</id>{'<redirect />' * text.startswith('#')}"
        f"<revision><text>{text}</text></revision></page>"
        for number, (title, text) in enumerate(pages.items(), 1)
    )
    site = "<siteinfo><dbname>enwiki</dbname><base>https://en.wikipedia.org/wiki/Main_Page</base></siteinfo>"
    path.write_text(f"<mediawiki>{site}{body}</mediawiki>", encoding="utf-8")
    return path


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def build(folder, *sources, **options):
    return entlink.build(sources, folder / "kb", models=False, **options)


def senses(kb, name):
    return [sense.entity.id for sense in kb.senses(name)]


def links(kb, id):
    return {kb.entities.ids[number] for number in kb.outlinks.row(kb.number(id)).tolist()}


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return write_dump(tmp_path_factory.mktemp("pages") / "pages.xml", PAGES)


@pytest.fixture(scope="module")
def wiki(dump):
    return build(dump.parent, dump)


@pytest.fixture(scope="module")
def overlaid(dump, tmp_path_factory):
    folder = tmp_path_factory.mktemp("overlay")
    return build(folder, dump, write_rows(folder / "own.jsonl", OVERLAY))


def test_redirect_chains_and_sections_reach_the_final_target_with_counts_merged(wiki):
    assert wiki["Old Lutetia"].id == "Paris"
    assert ("the capital", "", 3) in wiki.entities.aliases(wiki.number("Paris"))
    assert senses(wiki, "old lutetia") == ["Paris"]
    assert links(wiki, "France") == {"Paris"}


def test_loops_dead_ends_and_disambiguation_pages_are_no_entities(wiki):
    assert set(wiki.entities.ids) == set(list(PAGES)[:5])
    assert not any(id in wiki for id in ("Loop", "Dead end", "Mercury", "Mercurius"))
    assert links(wiki, "Mercury (planet)") == set()


def test_a_disambiguation_page_lends_its_titles_to_its_senses(wiki):
    assert set(senses(wiki, "Mercurius")) == {"Mercury (planet)", "Freddie Mercury"}


def test_a_description_reads_as_whole_words(wiki):
    assert wiki["Paris"].description == "Paris is the capital city of France."


def test_broken_and_empty_pages_are_kept_and_counted(dump, tmp_path, capsys):
    with progress.reporting():
        kb = build(tmp_path, dump)
    assert "read only in part: 1\n" in capsys.readouterr().err
    assert (links(kb, "Broken"), kb["Freddie Mercury"].description) == ({"Paris"}, "")


def test_names_laid_over_a_redirect_go_to_its_target(overlaid):
    assert senses(overlaid, "Paname") == senses(overlaid, "巴黎") == ["Paris"]
    assert overlaid["Paris"].name == "Paris"
    assert senses(overlaid, "墨丘利") == []


def test_a_later_source_wins_a_field_and_names_add_up(overlaid):
    france = overlaid["France"]
    assert (france.name, france.description, france.types) == (
        "French Republic",
        "Our main market",
        ("country",),
    )
    assert senses(overlaid, "France") == ["France"]
    assert france.url == "https://en.wikipedia.org/wiki/France"


def test_a_private_entity_links_into_the_wiki_and_has_no_page_there(overlaid):
    assert (links(overlaid, "P-0"), overlaid["P-1"].url, len(overlaid)) == ({"Paris"}, None, 6)


def test_a_private_entity_may_have_the_name_of_a_disambiguation_page(dump, tmp_path):
    kb = build(
        tmp_path, dump, write_rows(tmp_path / "own.jsonl", [{"name": "Mercury", "aliases": ["Project M"]}])
    )
    assert senses(kb, "Project M") == ["Mercury"]
    assert set(senses(kb, "Mercury")) == {"Mercury", "Mercury (planet)", "Freddie Mercury"}


def test_tables_give_wikidata_ids_and_chosen_languages(wiki_dump, wiki_kb, tmp_path):
    kb = entlink.open_kb(wiki_kb)
    assert (kb["Q1"].id, senses(kb, "安曼"), kb.settings["mentions"]) == (
        "Michael Jordan",
        ["Amman"],
        "names",
    )
    assert kb.entities.number_of_page(1) == kb.number("Air Jordan")
    kb = build(tmp_path, wiki_dump, languages=["de"], mentions="all")
    assert (senses(kb, "安曼"), kb.settings["mentions"]) == ([], "all")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "1", "name": "A"}, {"id": "1", "name": "B"}], "Two different rows .* '1'"),
        ([{"id": "1", "aliases": ["A"]}], "'1' has no name"),
        ([{"name": "?!"}], "nothing could be linked"),
    ],
)
def test_a_useless_catalogue_leaves_nothing_behind(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        build(tmp_path, write_rows(tmp_path / "own.jsonl", rows))
    assert [path.name for path in tmp_path.iterdir()] == ["own.jsonl"]


def test_a_dump_without_articles_is_refused(tmp_path):
    with pytest.raises(InputError, match="no entities"):
        build(tmp_path, write_dump(tmp_path / "pages.xml", {"Loop": "#REDIRECT [[Pool]]"}))


def test_random_redirects_resolve_as_by_following_them_and_batches_change_nothing(tmp_path, monkeypatch):
    draw, titles = random.Random(0), [f"Page {number}" for number in range(300)]
    targets = {title: draw.choice(titles) for title in titles[80:]}
    linked = {title: draw.sample(titles, 5) for title in titles[:80]}
    pages = {title: " ".join(f"[[{other}|it]]" for other in others) for title, others in linked.items()}
    dump = write_dump(tmp_path / "pages.xml", pages | {a: f"#REDIRECT [[{b}]]" for a, b in targets.items()})
    whole = build(tmp_path / "whole", dump)
    monkeypatch.setattr(context, "BATCH_ROWS", 37)
    kb = build(tmp_path, dump)

    def final(title):
        for _ in titles:
            title = targets.get(title, title)
        return None if title in targets else title

    assert [kb.get(title) and kb[title].id for title in titles] == list(map(final, titles))
    assert all(
        links(kb, title) == set(map(final, others)) - {None, title} for title, others in linked.items()
    )
    assert len(senses(kb, "it")) == names.MAX_SENSES
    assert kb.names.senses.tobytes() == whole.names.senses.tobytes()


def facts(kb):
    return {
        id: (e.name, e.description, e.url, e.qid, e.types, set(e.aliases), links(kb, id), set(redirects))
        for number, id in enumerate(kb.entities.ids)
        for e, redirects in [(kb[id], kb.entities.redirects[number])]
    }


@pytest.mark.parametrize("source", ["wiki_kb", "catalogue_kb", "overlaid"])
def test_an_export_builds_again(request, tmp_path, source):
    kb = request.getfixturevalue(source)
    kb = entlink.open_kb(getattr(kb, "path", kb))
    entlink.export(kb.path, tmp_path / "tables")
    again = build(tmp_path, tmp_path / "tables")
    assert facts(again) == facts(kb)
    assert again.settings["mentions"] == kb.settings["mentions"]
    assert senses(again, "Jaguar") == senses(kb, "Jaguar")
    with pytest.raises(InputError, match="already exists"):
        entlink.export(kb.path, tmp_path / "tables")


def test_count_tables_survive_an_export(tmp_path):
    (tables := tmp_path / "tables").mkdir()
    write_rows(tables / "catalogue.jsonl", [{"name": "Zorbex"}])
    counts = {"isa": "tool\tzorbex\t3\n", "roles": "zorb\tverb\t2\n", "words": "zorb\tverb\ttool\t4\n"}
    for name, text in counts.items():
        (tables / f"{name}.tsv").write_text(text, encoding="utf-8")
    entlink.export(entlink.build(tables, tmp_path / "kb").path, out := tmp_path / "out")
    assert {name: (out / f"{name}.tsv").read_text(encoding="utf-8") for name in counts} == counts


@pytest.mark.skipif(not DUMPS.exists(), reason="needs the folder of real dumps")
def test_every_real_dump_is_read(tmp_path):
    from entlink.sources import plan
    from entlink.sources.sql import SqlShard

    for path in DUMPS.glob("*.xml*"):
        records = [
            table for shard in plan([path]).shards for name, table in shard.read() if name == "records"
        ]
        assert sum(map(len, records)) > 0, path
    for path in DUMPS.glob("*.sql*"):
        shard = SqlShard(path, 0, "langlinks" if "langlinks" in path.name else "page_props")
        assert sum(len(table) for _, table in shard.read()) > 0, path
    kb = build(tmp_path, *DUMPS.glob("elwikivoyage*"))
    assert (kb.settings["language"], len(kb) > 0) == ("el", True)
