"""Neural encoders and rankers. They need the ``neural`` extra; importing this package does not."""

import os

BI_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
TAGGER = "dslim/bert-base-NER"

_DEFAULTS = {
    "bi_encoder": BI_ENCODER,
    "multilingual_encoder": MULTILINGUAL_ENCODER,
    "cross_encoder": CROSS_ENCODER,
    "tagger": TAGGER,
}


def model_name(role: str) -> str:
    """The hub name or folder of a role's pretrained model. ``ENTLINK_TAGGER`` and so on override it."""
    return os.environ.get(f"ENTLINK_{role.upper()}") or _DEFAULTS[role]
