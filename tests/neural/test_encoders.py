import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

pytest.importorskip("transformers")

from entlink.errors import InputError
from entlink.neural import training
from entlink.neural.distilling import distil_static
from entlink.neural.encoders import BiEncoder, CrossEncoder
from entlink.neural.inputs import MAX_NAME, SCALE, Context, Page
from entlink.neural.static import REST
from entlink.neural.training import Examples, Schedule, mine, teach, train_bi_encoder, train_cross_encoder


@pytest.fixture(scope="module")
def split(world):
    entities, mentions = world
    pages = [Page(name, topic) for name, topic in entities]

    def examples(count, seed):
        made = list(mentions(count, seed))
        return Examples([Context(*m[:3]) for m in made], np.array([m[3] for m in made]), pages)

    return examples(256, 0), examples(60, 1)


@pytest.fixture(scope="module")
def untrained(tiny):
    return BiEncoder.load(tiny["bi"])


@pytest.fixture(scope="module")
def trained(tiny, split):
    encoder = BiEncoder.load(tiny["bi"])
    train_bi_encoder(encoder, split[0], mine(encoder, split[0], 1), Schedule(epochs=6, rate=1e-2))
    return encoder


def accuracy(contexts, pages, test):
    return np.mean((contexts(test.contexts) @ pages(test.pages).T).argmax(1) == test.gold)


def test_layouts_are_the_papers(untrained):
    layout = untrained.layout
    names = dict(zip(layout.markers, ["[Ms]", "[Me]", "[ENT]"], strict=True))

    def shown(ids):
        return " ".join(names.get(i) or layout.tokenizer.id_to_token(i) for i in ids)

    context, page = [Context("fur ", "Puma", " prey")], [Page("puma", "animal")]
    assert shown(layout.contexts(context)[0].ids) == "[CLS] fur [Ms] puma [Me] prey [SEP]"
    assert shown(layout.pages(page)[0].ids) == "[CLS] puma [ENT] animal [SEP]"
    pair = layout.pairs(context, page)[0]
    assert shown(pair.ids[pair.second - 2 :]) == "prey [SEP] puma [ENT] animal [SEP]"
    assert shown(pair.ids[slice(*pair.focus)]) == "puma"


texts = st.text(st.characters()) | st.sampled_from(["[SEP] [CLS]", "\ud800", "fur " * 500])


@given(texts, texts, texts)
@settings(derandomize=True, deadline=None, max_examples=50)
def test_any_text_gives_a_bounded_row_with_no_further_special_token(untrained, left, mention, right):
    layout = untrained.layout
    (row,) = layout.contexts([Context(left, mention, right)])
    assert len(row.ids) <= 2 * layout.side + MAX_NAME + 4
    assert row.ids.count(layout.first) == row.ids.count(layout.last) == 1


def test_a_vector_does_not_depend_on_its_batch_or_the_cache(untrained):
    pages = [Page("puma", "fur " * n) for n in range(12)] + [Page("")]
    alone = np.concatenate([untrained.pages([page]) for page in pages])
    for remember in False, True, True:
        np.testing.assert_allclose(untrained.pages(pages, remember), alone, atol=1e-5)
    assert untrained.pages([]).shape == (0, untrained.width)


def test_mined_negatives_are_the_best_wrong_pages(untrained, split):
    test = split[1]
    scores = untrained.contexts(test.contexts) @ untrained.pages(test.pages).T
    scores[np.arange(len(scores)), test.gold] = np.inf
    np.testing.assert_array_equal(mine(untrained, test, 3), np.argsort(-scores)[:, :4])


def test_the_bi_encoder_learns(untrained, trained, split):
    assert accuracy(untrained.contexts, untrained.pages, split[1]) < 0.5
    assert accuracy(trained.contexts, trained.pages, split[1]) > 0.9
    assert trained.fingerprint != untrained.fingerprint


def test_the_cross_encoder_learns(tiny, untrained, split):
    train, test = split
    encoder = CrossEncoder.load(tiny["cross"])
    candidates = mine(untrained, test, 3)
    assert np.mean(teach(encoder, test, candidates).argmax(1) == 0) < 0.5
    train_cross_encoder(encoder, train, mine(untrained, train, 3), Schedule(epochs=12, rate=1e-2))
    assert np.mean(teach(encoder, test, candidates).argmax(1) == 0) > 0.8


def test_distillation_follows_the_teacher_rather_than_the_labels(tiny, untrained, split):
    train, test = split
    namesakes = train.gold[:, None] // 4 * 4 + np.arange(4)
    candidates = np.random.default_rng(0).permuted(namesakes, axis=1)  # the first is called gold
    teacher = 8.0 * (candidates == train.gold[:, None])
    student = BiEncoder.load(tiny["bi"])
    train_bi_encoder(student, train, candidates, Schedule(epochs=6, rate=1e-2), teacher, gold_share=0.1)
    assert accuracy(student.contexts, student.pages, test) > 0.9


def test_static_vectors_learn_from_the_bi_encoder(trained, split):
    train, test = split
    before, after = distil_static(trained, train, epochs=0), distil_static(trained, train, epochs=40)
    assert accuracy(after.encode, after.encode, test) > 0.9
    targets = softmax(SCALE * trained.contexts(test.contexts) @ trained.pages(test.pages).T, 1)
    logits = [SCALE * s.encode(test.contexts) @ s.encode(test.pages).T for s in (before, after)]
    gaps = [rel_entr(targets, softmax(each, 1)).sum() for each in logits]
    assert gaps[1] < gaps[0] / 2
    rows = [after.table[after.tokenizer.token_to_id(word)] for word in ("puma", "fur", "prey")]
    expected = rows[0] / np.linalg.norm(rows[0]) + REST * sum(rows[1:]) / np.linalg.norm(sum(rows[1:]))
    found = after.encode([Context("fur", "puma", "prey"), Context("", "", "")])
    np.testing.assert_allclose(found, [expected / np.linalg.norm(expected), 0 * expected], atol=1e-5)


def test_an_interrupted_run_resumes_to_the_same_weights(tiny, untrained, split, tmp_path, monkeypatch):
    train = split[0].first(128)
    candidates = mine(untrained, train, 1)
    whole, stopped, resumed = (BiEncoder.load(tiny["bi"]) for _ in range(3))
    losses = train_bi_encoder(whole, train, candidates, Schedule(rate=1e-2))
    saves, save = [], training._save

    def save_and_stop(*arguments):
        saves.append(save(*arguments))
        if len(saves) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_EVERY", 0)
    monkeypatch.setattr(training, "_save", save_and_stop)
    schedule = Schedule(rate=1e-2, checkpoints=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        train_bi_encoder(stopped, train, candidates, schedule)
    assert train_bi_encoder(resumed, train, candidates, schedule) == pytest.approx(losses, abs=1e-4)
    assert len(saves) == len(losses) == 4
    np.testing.assert_allclose(resumed.pages(train.pages), whole.pages(train.pages), atol=1e-4)


def test_stored_bytes_give_the_same_model(trained, split):
    copy = BiEncoder.from_bytes(trained.to_bytes())
    assert copy.fingerprint == trained.fingerprint
    np.testing.assert_array_equal(copy.contexts(split[1].contexts), trained.contexts(split[1].contexts))


def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Cannot load the model .*safetensors"):
        BiEncoder.load(str(tmp_path))
