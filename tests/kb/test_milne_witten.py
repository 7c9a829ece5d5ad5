from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import entlink
from entlink.kb.milne_witten import milne_witten, milne_witten_blocks
from entlink.kb.store import Rows

PAGES = 12
pages = st.integers(0, PAGES - 1)


def rows(lists):
    arrays = np.cumsum([0, *map(len, lists)]), np.array([x for each in lists for x in each], np.int32)
    for array in arrays:
        array.flags.writeable = False
    return Rows(*arrays)


def reference(a, b):
    if not a & b:
        return 0
    small, large = sorted([len(a), len(b)])
    return max(0, 1 - (log(large) - log(len(a & b))) / (log(PAGES) - log(small) or 1))


@given(
    st.lists(st.sets(pages), min_size=PAGES, max_size=PAGES),
    st.lists(st.tuples(st.lists(pages, max_size=4), st.lists(pages, max_size=4)), max_size=4),
)
def test_blocks_equal_the_formula(inlinks, blocks):
    sides = (rows([block[side] for block in blocks]) for side in (0, 1))
    expected = [reference(inlinks[a], inlinks[b]) for left, right in blocks for a in left for b in right]
    assert milne_witten_blocks(rows(inlinks), *sides).tolist() == pytest.approx(expected, abs=1e-6)


def test_pairs_of_a_knowledge_base(wiki_kb):
    kb = entlink.open_kb(wiki_kb)
    others = np.array([kb.number(id) for id in ("Syria", "Amman", "Capybara")])
    same, near, far = milne_witten(kb, others[[0, 0, 0]], others)
    assert 1 == same > near > far == 0
