"""Merging records by id into numbered entities, and the graph of their links."""

import numpy as np
import pyarrow as pa

from entlink.building.context import Build
from entlink.building.staging import keys_of
from entlink.errors import InputError
from entlink.kb.writing import PartWriter, write_part
from entlink.sources.records import DISAMBIGUATION, ENTITY, REDIRECT
from entlink.text.phrases import make_index

#: What a source without counts is taken to say beside one with counts, so that its names can compete.
ASSUMED_COUNT = 30
MAX_REDIRECTS = 10

_PAGES = f"""
CREATE TABLE pages AS
SELECT r.key, r.row, r.source, r.id, r.name, r.target_key, r.page, r.url, r.popularity, r.person,
    CASE WHEN r.kind = {ENTITY} AND p.disambiguation THEN {DISAMBIGUATION} ELSE r.kind END AS kind,
    coalesce(r.qid, p.qid) AS qid, nullif(coalesce(p.description, r.description), '') AS description,
    r.name IS NULL AND r.page IS NOT NULL AS wiki,
    -- A catalogue row that only adds names follows a redirect; any other row is an entity of its own.
    NOT wiki AND (r.name IS NULL OR coalesce(len(r.aliases), 0) + coalesce(len(r.labels), 0) > 0
        AND coalesce(r.description, r.url) IS NULL AND r.popularity IS NULL AND NOT r.has_text
        AND coalesce(len(r.types), 0) = 0) AS overlay,
    NOT wiki AND r.name IS NOT NULL AND coalesce(len(r.aliases), 0) > 0 AS has_aliases
FROM records r LEFT JOIN (
    SELECT source, page, max(qid) AS qid, bool_or(disambiguation) AS disambiguation,
        max(description) AS description
    FROM properties GROUP BY ALL
) p USING (source, page);

CREATE TABLE redirects AS
SELECT key, arg_max(id, row) AS id, arg_max(target_key, row) AS target_key FROM (
    SELECT key, id, target_key, row FROM pages WHERE kind = {REDIRECT}
    UNION ALL SELECT key, id, target_key, row - (1::BIGINT << 62) FROM further_ids
) GROUP BY key;

-- Every id that leads somewhere: to an entity, or to a disambiguation page.
CREATE TABLE roots AS
SELECT key, key AS root, bool_or(kind = {ENTITY}) AS is_entity
FROM pages WHERE kind <> {REDIRECT} AND NOT overlay GROUP BY key;
"""

_FOLLOW = """
INSERT INTO roots
SELECT d.key, r.root, r.is_entity FROM redirects d JOIN roots r ON r.key = d.target_key
ANTI JOIN roots known ON known.key = d.key
"""

_OWN_ENTITIES = """
-- A named row that found no entity to add its names to is one itself. Other languages' names for a
-- disambiguation page are not.
DELETE FROM roots WHERE NOT is_entity AND key IN (SELECT key FROM pages WHERE overlay AND has_aliases);
INSERT INTO roots SELECT DISTINCT key, key, true FROM pages ANTI JOIN roots USING (key)
WHERE overlay AND name IS NOT NULL
"""

_ENTITIES = f"""
CREATE VIEW members AS
SELECT p.*, r.root FROM pages p JOIN roots r USING (key) WHERE r.is_entity AND p.kind = {ENTITY};

CREATE TABLE counted AS
SELECT DISTINCT source FROM records
WHERE page IS NOT NULL AND name IS NULL OR popularity IS NOT NULL OR aliases[1].count IS NOT NULL;

CREATE TABLE edges AS
SELECT DISTINCT o.root AS origin, t.root AS target
FROM links l JOIN roots o USING (key) JOIN roots t ON t.key = l.target
WHERE o.is_entity AND t.is_entity AND o.root <> t.root;

CREATE VIEW merged AS
SELECT root, arg_min(id, row) FILTER (key = root) AS id,
    arg_max(name, row) FILTER (key = root AND name <> id) AS name,
    arg_max(description, row) AS description, arg_max(url, row) AS url, arg_max(qid, row) AS qid,
    arg_max(page, row) AS page, arg_max(popularity, row) AS popularity, bool_or(person) AS person,
    bool_or(source IN (FROM counted)) AS counted, bool_or(source = getvariable('url_source')) AS public,
    min(row) AS first_row
FROM members GROUP BY root;

CREATE TABLE entities AS
SELECT (row_number() OVER (ORDER BY fame DESC, first_row) - 1)::INTEGER AS entity, * FROM (
    SELECT m.*, regexp_extract(coalesce(name, id), '^(\\p{{Lu}}\\S*)( \\S+){{1,3}}?( \\(.*)?$', 1) AS given,
        coalesce(popularity, coalesce(inlinks, 0)
            + CASE WHEN NOT counted AND EXISTS (FROM counted) THEN {ASSUMED_COUNT} ELSE 0 END)::FLOAT AS fame
    FROM merged m LEFT JOIN (SELECT target AS root, count(*) AS inlinks FROM edges GROUP BY 1) USING (root)
);

-- From here on, `ids` turns any key into its entity.
CREATE TABLE ids AS SELECT r.key, e.entity FROM roots r JOIN entities e USING (root);

-- How often a name that starts with this word is a person's: this tells people among pages that say nothing.
CREATE TABLE given_names AS
SELECT given, least(1, 1.5 * sum(person::INTEGER) / (count(*) + 2)) AS share
FROM entities WHERE given <> '' AND description IS NOT NULL GROUP BY given;
"""


def _follow_redirects(build: Build) -> None:
    """Chains resolve a step a round. Loops and dead ends never reach a page, and drop out."""
    for _ in range(MAX_REDIRECTS):
        if not build.one(_FOLLOW):
            break


def _refuse_conflicts(build: Build) -> None:
    twice = build.one(
        """SELECT min(id) FROM pages WHERE NOT wiki GROUP BY source, key
        HAVING min(name) <> max(name) OR min(description) <> max(description) ORDER BY 1 LIMIT 1"""
    )
    if twice is not None:
        raise InputError(
            f"Two different rows of one catalogue have the id {twice!r} (the id defaults to the name). "
            "Give each its own value in an id column."
        )
    nameless = build.one(
        "SELECT min(id) FROM pages ANTI JOIN roots USING (key) WHERE overlay AND name IS NULL"
    )
    if nameless is not None:
        raise InputError(f"The row with the id {nameless!r} has no name, and no other source has that id.")


def _write_lists(build: Build, out: PartWriter, name: str, items: str, count: int) -> None:
    """Store a query of (entity, text, place) as lists over a vocabulary."""
    build.db.execute(
        f"""CREATE OR REPLACE TABLE items AS
        SELECT entity, text, min(place) AS place FROM ({items}) GROUP BY ALL;
        CREATE OR REPLACE TABLE vocabulary AS
        SELECT text, row_number() OVER (ORDER BY text) - 1 AS value FROM (SELECT DISTINCT text FROM items)"""
    )
    out.add_strings(f"{name}.vocabulary", [])
    for batch in build.batches("SELECT text FROM vocabulary ORDER BY value"):
        out.add_strings(f"{name}.vocabulary", batch[0])
    rows = "SELECT entity, value FROM items JOIN vocabulary USING (text) ORDER BY entity, place, value"
    build.write_rows(out, name, rows, count)


def _write_columns(build: Build, out: PartWriter) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Store the entity table. Returns the keys of the Wikidata ids, and their entities."""
    keys, numbers, pages = [], [], []
    for batch in build.batches(
        """SELECT id, name, description, url, qid, coalesce(page, 0) AS page, entity,
            public, fame,
            CASE WHEN person THEN 1 ELSE coalesce(share, 0) END AS person,
            coalesce(lower / total, -1) AS common, ends_with(coalesce(name, id), ')') AS qualified
        FROM entities LEFT JOIN given_names USING (given) LEFT JOIN (
            SELECT entity, sum(count) + 0.5 AS total,
                coalesce(sum(count) FILTER (text = lower(text) AND text <> upper(text)), 0) AS lower
            FROM aliases WHERE count > 0 AND lang = '' GROUP BY entity
        ) USING (entity) ORDER BY entity"""
    ):
        for column in ("id", "name", "description", "url", "qid"):
            out.add_strings(column, batch[column])
        out.add("public", batch["public"].to_numpy(False))
        traits = [batch[name].cast(pa.float32(), False) for name in ("fame", "person", "common", "qualified")]
        out.add("traits", np.column_stack(traits))
        pages.append(batch["page"].to_numpy())
        known = batch.filter(batch["qid"].is_valid())
        keys.append(keys_of(known["qid"]))
        numbers.append(known["entity"].to_numpy())
    out.add("page", page := np.concatenate(pages))
    out.add("page.order", order := np.argsort(page, kind="stable").astype(np.int32))
    out.add("page.sorted", page[order])
    return keys, numbers


def merge_records(build: Build, url_source: int | None) -> None:
    """Make the tables ``entities`` and ``ids``, which number the entities and resolve every id.

    Only the entities of ``url_source`` take the URL pattern: a private one has no page on Wikipedia.
    """
    build.db.execute("SET VARIABLE url_source = ?", [-1 if url_source is None else url_source])
    build.db.execute(_PAGES)
    _follow_redirects(build)
    build.db.execute(_OWN_ENTITIES)
    _refuse_conflicts(build)
    _follow_redirects(build)
    build.db.execute(_ENTITIES)
    if not build.one("SELECT count(*) FROM entities"):
        raise InputError(
            "The sources hold no entities. Give a dump with articles, or a catalogue with names."
        )


def build_entities(build: Build) -> None:
    count = build.one("SELECT count(*) FROM entities")
    with write_part(build.folder, "entities") as out:
        qid_keys, qid_numbers = _write_columns(build, out)
        ids = build.db.execute("SELECT key, entity FROM ids").fetchnumpy()
        keys, firsts = np.unique(np.concatenate([ids["key"], *qid_keys]), return_index=True)
        out.add_index("ids", make_index(keys))
        out.add("ids.entity", np.concatenate([ids["entity"], *qid_numbers])[firsts])
        for name in ("types", "categories", "keywords"):
            items = f"""SELECT entity, unnest({name}) AS text,
                (source::BIGINT << 20) + generate_subscripts({name}, 1) AS place
                FROM records JOIN ids USING (key) WHERE kind = {ENTITY} AND len({name}) > 0"""
            _write_lists(build, out, name, items, count)
        items = """SELECT entity, d.id AS text, 0 AS place FROM redirects d JOIN ids USING (key)
            ANTI JOIN entities e ON e.root = d.key"""
        _write_lists(build, out, "redirects", items, count)


def build_graph(build: Build) -> None:
    count = build.one("SELECT count(*) FROM entities")
    build.db.execute(
        """CREATE TABLE graph AS SELECT a.entity AS origin, b.entity AS target
        FROM edges JOIN entities a ON a.root = origin JOIN entities b ON b.root = target;
        DROP TABLE edges"""
    )
    with write_part(build.folder, "graph") as out:
        build.write_rows(out, "out", "SELECT origin, target FROM graph ORDER BY ALL", count)
        build.write_rows(out, "in", "SELECT target, origin FROM graph ORDER BY ALL", count)
    build.db.execute("DROP TABLE graph")
