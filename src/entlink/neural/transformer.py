"""A pretrained transformer with its tokenizer: loading, storing as bytes, and running in batches."""

import hashlib
import json
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
import safetensors.torch
import torch
import transformers
from tokenizers import Tokenizer

from entlink.errors import InputError
from entlink.neural.inputs import Row
from entlink.neural.memo import remembered

BATCH_TOKENS = {"cpu": 768, "cuda": 32768}  # small batches stay in a CPU's cache and waste little padding

_loading = threading.Lock()  # transformers changes global state while it builds a model


@contextmanager
def _quiet() -> Iterator[None]:
    logging = transformers.utils.logging
    with _loading:
        level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            yield
        finally:
            logging.set_verbosity(level)
            if bars:
                logging.enable_progress_bar()


class Transformer:
    """A model of the BERT family, on the GPU if there is one. Inference is safe from several threads."""

    AUTO: ClassVar[Any] = transformers.AutoModel
    OPTIONS: ClassVar[dict[str, Any]] = {}

    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.model = model.float().to(self.device).eval()
        self.tokenizer = tokenizer
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        self._fingerprint: str | None = None

    @classmethod
    def load(cls, name: str) -> Self:
        """A model by its name on the Hugging Face hub, or from a folder. Only safetensors are read."""
        try:
            with _quiet():
                tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
                model = cls.AUTO.from_pretrained(name, use_safetensors=True, **cls.OPTIONS)
                return cls(model, tokenizer)
        except (OSError, ValueError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(
                f"Cannot load the model {name!r} ({cause}) Check the name and the connection, "
                "or name a folder that holds a BERT-like model with safetensors weights."
            ) from error

    def to_bytes(self) -> dict[str, bytes]:
        """Everything that ``from_bytes`` needs; none of it is a pickle."""
        weights = {name: value.cpu().contiguous() for name, value in self.model.state_dict().items()}
        return {
            "config": self.model.config.to_json_string(use_diff=False).encode(),
            "tokenizer": self.tokenizer.to_str().encode(),
            "weights": safetensors.torch.save(weights),
        }

    @classmethod
    def from_bytes(cls, stored: Mapping[str, bytes]) -> Self:
        with _quiet():
            model = cls.AUTO.from_config(transformers.AutoConfig.for_model(**json.loads(stored["config"])))
        model.load_state_dict(safetensors.torch.load(stored["weights"]))
        return cls(model, Tokenizer.from_str(stored["tokenizer"].decode()))

    @property
    def fingerprint(self) -> str:
        """A digest of the weights, which names their cached outputs."""
        if self._fingerprint is None:
            digest = hashlib.sha256(type(self).__name__.encode())
            for name, value in sorted(self.model.state_dict().items()):
                if not name.startswith("pooler."):  # unused, and random where a checkpoint lacks it
                    digest.update(value.cpu().contiguous().numpy().data)
            self._fingerprint = digest.hexdigest()[:24]
        return self._fingerprint

    @contextmanager
    def training(self) -> Iterator[None]:
        """A block in which the weights change."""
        self.model.train(self.device != "cpu")  # a CPU's runs are too short to gain from costly dropout
        try:
            yield
        finally:
            self.model.eval()
            self._fingerprint = None

    def head(self, output: Any, rows: Sequence[Row], mask: torch.Tensor) -> Sequence[torch.Tensor]:
        """The result for each row of a padded batch."""
        raise NotImplementedError

    def forward(self, rows: Sequence[Row]) -> list[torch.Tensor]:
        """The result for each row, computed in batches of similar length."""
        order = sorted(range(len(rows)), key=lambda i: -len(rows[i].ids))
        results: dict[int, torch.Tensor] = {}
        while len(results) < len(rows):
            width = len(rows[order[len(results)]].ids)
            chosen = order[len(results) : len(results) + max(1, BATCH_TOKENS[self.device] // width)]
            batch = [rows[i] for i in chosen if len(rows[i].ids) >= 0.75 * width]
            results.update(zip(chosen, self._padded(batch, width), strict=False))
        return [results[i] for i in range(len(rows))]

    def _padded(self, rows: Sequence[Row], width: int) -> Sequence[torch.Tensor]:
        config = self.model.config
        tensor = partial(torch.tensor, device=self.device)
        places = torch.arange(width, device=self.device)
        mask = places < tensor([[len(row.ids)] for row in rows])
        padded = [row.ids + [config.pad_token_id or 0] * (width - len(row.ids)) for row in rows]
        inputs = {"input_ids": tensor(padded), "attention_mask": mask.long()}
        if getattr(config, "type_vocab_size", 1) > 1:
            inputs["token_type_ids"] = (places >= tensor([[row.second or width] for row in rows])).long()
        return self.head(self.model(**inputs), rows, mask)

    def run(self, rows: Sequence[Row], remember: bool = False) -> list[np.ndarray]:
        """``forward`` without gradients, as flat arrays. ``remember`` keeps them in the user's cache."""

        def compute(some: Sequence[Row]) -> list[np.ndarray]:
            distinct = {repr(row): row for row in some}
            with torch.inference_mode():
                results = dict(zip(distinct, self.forward(list(distinct.values())), strict=True))
            return [results[repr(row)].cpu().numpy().ravel() for row in some]

        return remembered(self.fingerprint, rows, compute) if remember and rows else compute(rows)
