"""Word vectors from a multilingual encoder, for a language with too little text to train them on."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from entlink import progress
from entlink.neural.inputs import MAX_NAME, Row, pieces
from entlink.neural.transformer import Transformer
from entlink.parallel import chunks


class WordEncoder(Transformer):
    """Reads each word as a sentence of its own, and takes the mean of the outputs."""

    def head(self, output: Any, rows: Sequence[Row], mask: torch.Tensor) -> Sequence[torch.Tensor]:
        return ((output.last_hidden_state * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).unbind()

    def vocabulary(self) -> list[str]:
        """Its tokens without their marks, in its own order, which puts common ones first."""
        numbers = self.tokenizer.get_vocab(with_added_tokens=False)
        return [token.lstrip("▁#") for token in sorted(numbers, key=numbers.__getitem__)]

    def encode(self, words: Sequence[str]) -> np.ndarray:
        """A row for each word. They are kept in the user's cache, so a second projection costs little."""
        first, last = self.tokenizer.encode("").ids
        vectors = []
        with progress.step(f"Encoding {len(words):,} words", len(words)) as advance:
            for chunk in chunks(words, 1024):
                rows = [Row([first, *ids[:MAX_NAME], last]) for ids in pieces(self.tokenizer, chunk)]
                vectors += self.run(rows, remember=True)
                advance(len(chunk))
        return np.array(vectors, np.float32)
