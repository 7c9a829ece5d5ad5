"""BLINK's two models (Wu et al. 2020), over plain strings."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from entlink.neural.inputs import MARKERS, Context, Layout, Page, Row, pieces
from entlink.neural.transformer import Transformer


class Encoder(Transformer):
    """A transformer that knows the three markers, and the lengths of input that it was trained with."""

    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__(model, tokenizer)
        self.layout = Layout(tokenizer, **getattr(model.config, "entlink_layout", {}))
        if not hasattr(model.config, "entlink_layout"):
            self._add_markers()
            self.set_lengths(self.layout.side, self.layout.page)

    def _add_markers(self) -> None:
        self.model.resize_token_embeddings(self.layout.markers[-1] + 1, mean_resizing=False)
        table = self.model.get_input_embeddings().weight.data
        for marker, ids in zip(self.layout.markers, pieces(self.tokenizer, MARKERS), strict=True):
            table[marker] = table[ids[-1]]

    def set_lengths(self, side: int, page: int) -> None:
        """Read ``side`` tokens on each side of a mention, and ``page`` tokens of an entity."""
        self.layout.side, self.layout.page = side, page
        self.model.config.entlink_layout = {"side": side, "page": page}


class BiEncoder(Encoder):
    """Contexts and pages as unit vectors, whose dot product is the score.

    One transformer reads both. A vector is the mean of the sequence plus the mean of the mention or title.
    The paper takes [CLS], which a model that was not trained to link does not point at the mention.
    """

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    def head(self, output: Any, rows: Sequence[Row], mask: torch.Tensor) -> Sequence[torch.Tensor]:
        places = torch.arange(mask.shape[1], device=self.device)
        bounds = torch.tensor([row.focus for row in rows], device=self.device)
        focus = (places >= bounds[:, :1]) & (places < bounds[:, 1:])
        weights = mask / mask.sum(1, keepdim=True) + focus / focus.sum(1, keepdim=True).clamp(min=1)
        vectors = (output.last_hidden_state * weights[..., None]).sum(1)
        return torch.nn.functional.normalize(vectors, dim=1).unbind()

    def vectors(self, rows: Sequence[Row], remember: bool = False) -> np.ndarray:
        return np.array(self.run(rows, remember), np.float32).reshape(-1, self.width)

    def contexts(self, contexts: Sequence[Context], remember: bool = False) -> np.ndarray:
        return self.vectors(self.layout.contexts(contexts), remember)

    def pages(self, pages: Sequence[Page], remember: bool = False) -> np.ndarray:
        return self.vectors(self.layout.pages(pages), remember)


class CrossEncoder(Encoder):
    """A context and a page in one sequence, then a linear layer."""

    AUTO = transformers.AutoModelForSequenceClassification
    OPTIONS: ClassVar[dict[str, Any]] = {"num_labels": 1, "ignore_mismatched_sizes": True}

    def head(self, output: Any, rows: Sequence[Row], mask: torch.Tensor) -> Sequence[torch.Tensor]:
        return output.logits[:, 0].unbind()

    def scores(
        self, contexts: Sequence[Context], pages: Sequence[Page], remember: bool = False
    ) -> np.ndarray:
        """The logit of each context with the page in the same place."""
        return np.array(self.run(self.layout.pairs(contexts, pages), remember), np.float32).ravel()
