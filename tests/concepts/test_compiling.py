"""Networks of small tables, with no starter beneath them."""

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.concepts import Conceptualizer
from entlink.concepts.compiling import compile_network
from entlink.concepts.definitions import Definitions
from entlink.concepts.everyday import listed_senses
from entlink.concepts.inflection import inflections
from entlink.concepts.tables import ENTITIES, Tables
from entlink.sources.records import SCHEMAS


def model_of(**tables):
    tables = {
        name: pa.Table.from_pylist(
            [dict(zip(SCHEMAS[name].names, r, strict=True)) for r in rows], SCHEMAS[name]
        )
        for name, rows in tables.items()
    }
    return Conceptualizer(compile_network(Tables(**tables), english=False, everyday=False))


def test_concepts_that_share_instances_share_a_cluster():
    firms, fruits = [f"firm{n}" for n in range(12)], [f"fruit{n}" for n in range(12)]
    model = model_of(
        isa=[("company", name, 30) for name in firms]
        + [("well-run outfit", name, 3) for name in firms]
        + [("fruit", name, 10) for name in fruits]
    )
    assert model.cluster_of("well-run outfit") == ("company", "well-run outfit")
    assert sorted(model.cluster_names()) == ["company", "fruit"]


def test_a_verb_selects_through_the_instances_that_it_governs():
    model = model_of(
        isa=[("obst", "apfel", 5), ("firma", "apfel", 8), ("obst", "birne", 5), ("firma", "bosch", 5)],
        roles=[("essen", "verb", 20), ("verklagen", "verb", 20)],
        words=[("essen", "verb", "birne", 20), ("verklagen", "verb", "bosch", 20)],
    )
    for method in ("context", "walk"):
        found = model.many(["essen apfel", "verklagen apfel"], method)
        assert [each.terms[1].concepts[0].name for each in found] == ["obst", "firma"]
        assert found[0].terms[0].role == "verb"


def test_co_occurrence_steers_the_walk():
    model = model_of(
        isa=[("obst", "apfel", 5), ("firma", "apfel", 6), ("obst", "birne", 5), ("speise", "kuchen", 5)],
        words=[("kuchen", "noun", "birne", 9)],
    )
    alone, beside = model.many(["apfel", "apfel kuchen"], "walk")
    assert (alone.terms[0].concepts[0].name, beside.terms[0].concepts[0].name) == ("firma", "obst")


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["x", "y y", "zz"]), st.integers(1, 99))))
def test_typicality_follows_the_counts(rows):
    model = model_of(isa=rows)
    total = sum(count for concept, _, count in rows if concept == "a")
    expected = {}
    for _, instance, count in filter(lambda row: row[0] == "a", rows):
        expected[instance] = expected.get(instance, 0) + count / total
    assert {each.name: each.score for each in model.instances_of("a")} == pytest.approx(expected, abs=1e-4)
    assert len(model.many(["x y y", ""], "walk")) == 2


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"description": "American jazz singer and actor"}, {"singer", "actor"}),
        ({"description": "a species of beetle found in Peru"}, {"beetle"}),
        ({"description": "1994 film directed by Luc Besson"}, {"film"}),
        ({"description": "X (born 1950) is an English poet who was a spy."}, {"poet"}),
        ({"description": "novel that was a success"}, {"novel"}),
        ({"description": "The X took place in Rome."}, set()),
        ({"description": "Lightweight running shoe with a carbon plate."}, {"shoe"}),
        ({"description": "chess set for children"}, {"set"}),
        ({"description": "X is a golfer, best known for one putt."}, {"golfer"}),
        ({"categories": ["Rivers of Spain", "1970 births", "Jazz"]}, {"river"}),
        ({"name": "Hot dog", "categories": ["Hot dogs"]}, set()),
        ({"name": "Reno Sharks", "categories": ["Reno Sharks"]}, set()),
        ({"description": "city in Ohio", "types": ["port"]}, set()),
    ],
)
def test_types_come_from_descriptions_and_categories(row, expected):
    entities = pa.Table.from_pylist([{"name": "X"} | row], ENTITIES)
    found = Definitions(pa.array([], pa.string())).types(entities).texts.to_pylist()
    assert {name.split()[-1] for name in found} == expected


def test_inflections():
    forms = inflections(pa.array(["city", "mouse", "wolf"]), pa.array(["stop", "buy"]), pa.array(["cheap"]))
    lemmas = dict(zip(forms["form"].to_pylist(), forms["lemma"].to_pylist(), strict=True))
    expected = {"cities": "city", "mice": "mouse", "wolves": "wolf", "stopped": "stop", "bought": "buy"}
    assert expected.items() <= lemmas.items()
    assert lemmas["cheapest"] == "cheap"


def test_no_everyday_sense_is_listed_twice():
    senses = [(row["name"], row["types"][0]) for row in listed_senses().to_pylist()]
    assert len(senses) == len(set(senses))
