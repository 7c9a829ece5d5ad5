import pickle
import shutil

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

import entlink
from entlink.integrations.sklearn import KINDS, EntlinkVectorizer

TRAIN = {
    "Lakers beat Celtics": "sport",
    "Federer wins Wimbledon": "sport",
    "vaccine prevents measles": "health",
    "insulin treats diabetes": "health",
    "Microsoft updates Windows": "tech",
    "Google builds browser": "tech",
}
UNSEEN = {"Yankees pitcher traded": "sport", "new cancer drug": "health", "Linux software bug": "tech"}


def test_a_pickled_pipeline_classifies_texts_that_share_no_word():
    model = make_pipeline(make_union(TfidfVectorizer(), EntlinkVectorizer()), LinearSVC())
    model = clone(model).fit(list(TRAIN), list(TRAIN.values()))
    saved = pickle.dumps(model)
    assert pickle.loads(saved).predict(list(UNSEEN)).tolist() == list(UNSEEN.values())
    assert "entlinkvectorizer__entity=Microsoft" in model[0].get_feature_names_out()
    assert str(entlink.open_kb().path.name).encode() not in saved


def test_features_are_named_and_rows_stand_alone():
    vectorizer = EntlinkVectorizer()
    x = vectorizer.fit_transform(iter(texts := ["Obama visits China", "", "Microsoft updates Windows"]))
    names = vectorizer.get_feature_names_out()
    assert x.shape == (3, len(set(names))) and x[1].nnz == 0 and x.data.min() > 0
    assert {"entity=Barack Obama", "related=Beijing"} <= set(names[x[0].indices])
    assert {name.partition("=")[0] for name in names} == set(KINDS)
    for row, text in enumerate(texts):
        np.testing.assert_allclose(vectorizer.transform([text]).toarray(), x[row].toarray(), atol=1e-5)


def test_a_fitted_transformer_outlives_a_rebuild(wiki_kb, wiki_dump, catalogue_file, tmp_path):
    vectorizer = EntlinkVectorizer(shutil.copytree(wiki_kb, tmp_path / "kb"), kinds=["entity", "subject"])
    before = vectorizer.fit_transform(texts := ["Larry Bird scored", "Damascus, Syria"]).toarray()
    entlink.build([catalogue_file, wiki_dump], tmp_path / "kb", jobs=1)
    after = pickle.loads(pickle.dumps(vectorizer)).transform(texts).toarray()
    assert (before * after).sum(1) / (before**2).sum(1) == pytest.approx(1, abs=0.1)


def test_a_tiny_catalogue(catalogue_kb):
    vectorizer = EntlinkVectorizer(catalogue_kb).fit(["Land Rover"])
    assert {"entity=P-3", "related=P-2"} <= set(vectorizer.get_feature_names_out())
    assert vectorizer.transform(["unheard of"]).nnz == 0


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({}, "Paris", "one str"),
        ({}, [], "no texts"),
        ({}, ["Paris", float("nan")], "must be a str"),
        ({}, np.array([["Paris"]]), "one column"),
        ({"kinds": "entity"}, ["Paris"], "kinds"),
        ({"kinds": ["entity", "entity"]}, ["Paris"], "kinds"),
        ({"k": 0}, ["Paris"], "whole number"),
    ],
)
def test_mistakes(catalogue_kb, options, texts, message):
    with pytest.raises(entlink.InputError, match=message):
        EntlinkVectorizer(catalogue_kb, **options).fit(texts)


def test_transform_needs_a_fit():
    with pytest.raises(NotFittedError):
        EntlinkVectorizer().transform(["Paris"])
