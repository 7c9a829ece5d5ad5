"""Names as a shop's spreadsheet has them."""

import pytest

import entlink


def build(tmp_path, text):
    (source := tmp_path / "products.csv").write_text(text, "utf-8")
    return entlink.Linker(entlink.build(source, tmp_path / "kb", jobs=1, models=False))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    rows = (
        'id,name\nA,"UltraView 27"" Monitor"\nB,"UltraView 32"" Monitor"\nC,Brewly Cafe Pro 2000\nD,Zorbex\n'
    )
    return build(tmp_path_factory.mktemp("shop"), rows)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('My UltraView 32" Monitor has dead pixels', [('UltraView 32" Monitor', "B")]),
        ("The Brewly Cafe Pro 2000 is loud", [("Brewly Cafe Pro 2000", "C")]),
        ("The Brewly Cafe Pro is loud", [("Brewly Cafe Pro", "C")]),
        ("The Brewly Cafe Pro 3000 is better", []),
        ("I like Zorbex\0 a lot", [("Zorbex", "D")]),
    ],
)
def test_inches_and_model_numbers(shop, text, expected):
    assert [(mention.text, mention.entity.id) for mention in shop.link(text).mentions] == expected


def test_aliases_parted_by_commas_are_questioned(tmp_path):
    with pytest.raises(entlink.InputError, match="one name or several"):
        build(tmp_path, 'name,aliases\nBrewly,"Cafe Pro, CP-2000"\n')
    assert build(tmp_path, 'name,aliases\nParis,"Paris, Texas|"\n').kb["Paris"].aliases == ("Paris, Texas",)


def test_mistaken_arguments_are_named(shop):
    with pytest.raises(entlink.InputError, match="too long for a name"):
        shop.link("word " * 3000, [(1, 14_000)])
    with pytest.raises(entlink.InputError, match="probability"):
        shop.link("Zorbex", min_score="0.5")
    with pytest.raises(entlink.InputError, match="Document 1"):
        entlink.train_ranker(shop.kb.path, ["my text"])
