import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.errors import InputError
from entlink.sources.sql import SqlShard

LANGLINKS = (
    b"-- dump\nCREATE TABLE `langlinks` (\n  `ll_title` blob NOT NULL DEFAULT '',\n  `new` float,\n"
    b"  `ll_from` int,\n  `ll_lang` blob,\n  PRIMARY KEY (`ll_from`,`ll_lang`)\n) TYPE=x;\n"
)
INSERT = b"INSERT INTO `langlinks` VALUES"


def read(folder, data, name="langlinks"):
    (folder / "t.sql").write_bytes(data)
    return [
        tuple(row.values())
        for _, part in SqlShard(folder / "t.sql", 0, name).read()
        for row in part.to_pylist()
    ]


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(
        st.lists(st.sampled_from([*"a名'\"\\n,;( ", "),(", "NULL"]), min_size=1).map("".join), min_size=1
    ),
    st.sampled_from([b"", b"\n"]),
)
def test_rows_are_read_by_column_name(tmp_path_factory, titles, newline):
    quoted = [title.replace("\\", "\\\\").replace("'", "\\'").replace('"', '\\"') for title in titles]
    values = (b"," + newline).join(f"('{title}',NULL,{n},'zh')".encode() for n, title in enumerate(quoted))
    found = read(tmp_path_factory.getbasetemp(), LANGLINKS + INSERT + (newline or b" ") + values + b";\n")
    assert found == [(n, "zh", title) for n, title in enumerate(titles)]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([INSERT, b"('a',1,2,'b')", b"NULL", *(bytes([b]) for b in b"(),;'\\\n1\xff\0")]))
)
def test_any_damage_gives_rows_or_a_message(tmp_path_factory, pieces):
    try:
        found = read(tmp_path_factory.getbasetemp(), LANGLINKS + INSERT + b" (" + b"".join(pieces) + b");")
    except InputError as error:
        assert "damaged" in str(error) or "no column" in str(error)
    else:
        assert all(isinstance(text, str) for _, _, text in found)


def test_properties(tmp_path):
    data = (
        b"INSERT INTO `page_props` (`pp_page`, `pp_propname`, `pp_value`) VALUES (1,'wikibase_item','Q5'),"
        b"(1,'templatedata','\x1f\x8b\\0\xff'),(2,'disambiguation',''),(3,'wikibase-shortdesc','A\\nb\xe5\x90');"
    )
    assert read(tmp_path, data, "page_props") == [
        (1, "Q5", False, None),
        (2, None, True, None),
        (3, None, False, "A b"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (LANGLINKS + INSERT + b" ('a',1,2,'b'),('c", "cut off"),
        (LANGLINKS + INSERT + b"\n('a',1,2,'b'),\n", "cut off"),
        (LANGLINKS.replace(b"ll_title", b"ll_target"), "no column ll_title"),
        (b"", "no column"),
    ],
)
def test_faults_are_named(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, data)
