"""Tiny, randomly initialised models in folders, and a toy world for them to learn."""

import string

import numpy as np
import pytest

TOPICS = {
    "animal": "fur paws jungle prey tail",
    "car": "engine wheels sedan drive fuel",
    "planet": "orbit moon solar crater sky",
    "band": "guitar album song drums tour",
}
NAMES = ["jaguar", "mercury", "puma", "saturn", "lynx", "cobra"]
LABELS = ["O", *(f"{prefix}-{kind}" for kind in ("MISC", "PER", "ORG", "LOC") for prefix in "BI")]


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folder of each kind of model."""
    torch = pytest.importorskip("torch")
    transformers = pytest.importorskip("transformers")
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    words = [*NAMES, *TOPICS, *" ".join(TOPICS.values()).split()]
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"[]:().", *letters, *words]
    tokenizer = transformers.BertTokenizer(vocab={token: i for i, token in enumerate(tokens)})
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    folders = {}
    for name, kind, options in [
        ("bi", transformers.BertModel, {}),
        ("cross", transformers.BertForSequenceClassification, {"num_labels": 1, "initializer_range": 0.2}),
        ("tagger", transformers.BertForTokenClassification, {"id2label": dict(enumerate(LABELS))}),
    ]:
        torch.manual_seed(0)
        folders[name] = str(tmp_path_factory.mktemp(name))
        kind(transformers.BertConfig(vocab_size=len(tokens), **sizes, **options)).save_pretrained(
            folders[name]
        )
        tokenizer.save_pretrained(folders[name])
    return folders


@pytest.fixture(scope="session")
def world():
    """Each entity as (name, topic), and a maker of mentions as (left, name, right, entity)."""
    entities = [(name, topic) for name in NAMES for topic in TOPICS]

    def mentions(count, seed=0):
        random = np.random.default_rng(seed)
        for entity in random.integers(len(entities), size=count):
            name, topic = entities[entity]
            words = random.choice(TOPICS[topic].split(), 3)
            yield f"{words[0]} ", name, f" {words[1]} {words[2]}", int(entity)

    return entities, mentions
