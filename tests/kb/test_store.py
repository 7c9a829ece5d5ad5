import json
import pickle
import shutil

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.errors import KnowledgeBaseError
from entlink.kb import KnowledgeBase
from entlink.kb.store import FORMAT, MANIFEST
from entlink.kb.writing import create, write_part


@pytest.fixture
def folder(catalogue_kb, tmp_path):
    return shutil.copytree(catalogue_kb, tmp_path / "kb")


def edit(folder, change):
    manifest = json.loads((folder / MANIFEST).read_bytes())
    change(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest), encoding="utf-8")


@settings(max_examples=20)
@given(st.lists(st.lists(st.none() | st.text(max_size=5), max_size=4), min_size=1, max_size=3))
def test_what_is_appended_is_read_back(tmp_path_factory, batches):
    create(folder := tmp_path_factory.mktemp("part"), {"settings": {}})
    with write_part(folder, "test") as out:
        for batch in batches:
            out.add_strings("text", pa.array(["cut", *batch], pa.string())[1:])
            out.add("sizes", np.full((len(batch), 2), len(batch), np.int16))
    part, texts = KnowledgeBase(folder).part("test"), [text or "" for batch in batches for text in batch]
    assert list(part.strings("text")) == part.strings("text").arrow().to_pylist() == texts
    assert part["sizes"].tolist() == [[len(batch)] * 2 for batch in batches for _ in batch]
    assert not part["sizes"].flags.writeable


def test_a_part_is_replaced_whole_or_not_at_all(folder):
    for value in (1, 2):
        with write_part(folder, "test") as out:
            out.add("value", np.array([value]))
    files = sorted(folder.iterdir())
    with pytest.raises(KeyboardInterrupt), write_part(folder, "test") as out:
        out.add("value", np.array([3]))
        raise KeyboardInterrupt
    assert KnowledgeBase(folder).part("test")["value"].tolist() == [2]
    assert (sorted(folder.iterdir()), len(list(folder.glob("test-*")))) == (files, 1)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "does not exist"),
        (lambda kb: (kb / MANIFEST).unlink(), "is not a knowledge base"),
        (lambda kb: (kb / MANIFEST).write_bytes(b'{"format'), "damaged"),
        (lambda kb: (kb / MANIFEST).write_bytes(b"[]"), "damaged"),
        (lambda kb: next(kb.glob("names-*")).unlink(), "damaged"),
        (lambda kb: next(kb.glob("names-*")).write_bytes(b""), "damaged"),
        (lambda kb: next(kb.glob("graph-*")).write_bytes(bytes(64)), "damaged"),
        (lambda kb: edit(kb, lambda m: m.pop("settings")), "damaged"),
        (lambda kb: edit(kb, lambda m: m.update(parts=[])), "damaged"),
        (
            lambda kb: edit(kb, lambda m: m["parts"]["usage"]["arrays"].update(names=["|O", [1], 0])),
            "damaged",
        ),
        (lambda kb: edit(kb, lambda m: m.update(format=FORMAT + 1)), "Upgrade entlink"),
        (lambda kb: edit(kb, lambda m: m.update(format=FORMAT - 1)), "Build it again"),
    ],
)
def test_faults_name_the_path_and_the_cure(folder, damage, message):
    damage(folder)
    with pytest.raises(KnowledgeBaseError, match=message) as caught:
        KnowledgeBase(folder)
    assert str(folder) in str(caught.value)


def test_it_pickles_as_its_path(catalogue_kb):
    data = pickle.dumps(KnowledgeBase(catalogue_kb))
    assert len(data) < 500
    assert pickle.loads(data)["P-4"].name == "São Paulo"
