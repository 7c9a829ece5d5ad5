"""Gathering every written name of every entity."""

from entlink.building.context import Build
from entlink.building.entities import ASSUMED_COUNT
from entlink.kb.layout import ALIAS, ANCHOR, CATALOGUE, LABEL, LISTED, TITLE
from entlink.sources.records import ENTITY

MAX_NAME_BYTES = 1000
_ASSUMED = f"CASE WHEN EXISTS (FROM counted) THEN {ASSUMED_COUNT} ELSE 0 END"

_ALIASES = f"""
CREATE TABLE aliases AS
WITH own AS (
    SELECT entity, key, source, id, name, aliases, labels, page, name IS NULL AND page IS NOT NULL AS wiki,
        CASE WHEN wiki THEN 0 ELSE {CATALOGUE} END AS origin,
        CASE WHEN source IN (FROM counted) THEN 0 ELSE {_ASSUMED} END AS assumed
    FROM records JOIN ids USING (key) WHERE kind = {ENTITY}
), written(entity, text, lang, count, linked, routes) AS (
    SELECT entity, coalesce(name, id), '', CASE WHEN counted THEN 0 ELSE {_ASSUMED} END,
        0, {TITLE} | CASE WHEN page IS NULL THEN {CATALOGUE} ELSE 0 END FROM entities
    UNION ALL SELECT entity, coalesce(name, id), '', 0, 0, {ALIAS} FROM own JOIN (
        SELECT entity, coalesce(name, id) AS title FROM entities
    ) USING (entity) WHERE (wiki OR name IS NOT NULL) AND coalesce(name, id) <> title
    UNION ALL SELECT entity, a.text, '', coalesce(a.count, assumed), 0, {ALIAS} | origin
        FROM (SELECT entity, origin, assumed, unnest(aliases) AS a FROM own)
    UNION ALL SELECT entity, d.id, '', 0, 0, {ALIAS} FROM redirects d JOIN ids USING (key)
        ANTI JOIN entities e ON e.root = d.key
    UNION ALL SELECT entity, anchor, '', count(*), count(*) FILTER (prose), {ANCHOR}
        FROM links l JOIN ids ON ids.key = l.target
        WHERE anchor IS NOT NULL AND l.key NOT IN (SELECT key FROM roots WHERE NOT is_entity) GROUP BY ALL
    UNION ALL SELECT entity, regexp_replace(p.id, ' ?\\([^(]*\\)$', ''), '', 0, 0, {LISTED}
        FROM pages p JOIN roots r USING (key) JOIN links l ON l.key = r.root JOIN ids ON ids.key = l.target
        WHERE NOT r.is_entity
    UNION ALL SELECT entity, l.text, l.lang, 0, 0, {LABEL} FROM (SELECT entity, unnest(labels) AS l FROM own)
    UNION ALL SELECT entity, text, lang, 0, 0, {LABEL} FROM langlinks JOIN own USING (source, page)
        WHERE $languages::VARCHAR[] IS NULL OR list_contains($languages, lang)
)
SELECT entity, text, CASE WHEN lang = $language THEN '' ELSE lang END AS lang, sum(count)::FLOAT AS count,
    sum(linked)::FLOAT AS linked, bit_or(routes)::INTEGER AS routes
FROM written WHERE strlen(text) BETWEEN 1 AND {MAX_NAME_BYTES} GROUP BY ALL
"""


def gather_aliases(build: Build, languages: list[str] | None) -> None:
    """Make the table ``aliases``. ``languages`` limits the interlanguage titles that are kept."""
    build.db.execute(_ALIASES, {"languages": languages, "language": build.settings["language"]})
    build.db.execute("DROP TABLE pages; DROP TABLE roots")
