"""Fitting BLINK's encoders (Wu et al. 2020): the softmax loss, hard negatives and distillation."""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch.nn.functional import cross_entropy

from entlink import progress
from entlink.neural.encoders import BiEncoder, CrossEncoder
from entlink.neural.index import nearest
from entlink.neural.inputs import SCALE, Context, Page, Row
from entlink.neural.transformer import Transformer

CHECKPOINT_EVERY = 60.0  # seconds


@dataclass(frozen=True)
class Examples:
    """Mentions, the place in ``pages`` of each one's entity, and further pages that serve as negatives."""

    contexts: Sequence[Context]
    gold: np.ndarray
    pages: Sequence[Page]

    def first(self, count: int) -> "Examples":
        return Examples(self.contexts[:count], self.gold[:count], self.pages)


@dataclass(frozen=True)
class Schedule:
    """How to train. With ``checkpoints``, a folder, an equal run goes on from where the last one stopped."""

    epochs: int = 1
    batch: int = 32
    rate: float = 1e-4
    checkpoints: Path | None = None


def _save(file: Path, model: Transformer, optimiser: torch.optim.Optimizer, losses: list[float]) -> None:
    tensors = {f"model/{name}": value for name, value in model.model.state_dict().items()}
    for place, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{place}/{name}": value for name, value in state.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    safetensors.torch.save_file({**tensors, "run/losses": torch.tensor(losses)}, file.with_suffix(".new"))
    file.with_suffix(".new").replace(file)


def _restore(file: Path, model: Transformer, optimiser: torch.optim.Optimizer) -> list[float]:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in safetensors.torch.load(file.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    model.model.load_state_dict(groups.pop("model"))
    losses = groups.pop("run")["losses"].tolist()
    state = {int(place): values for place, values in groups.items()}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return losses


def _optimise(
    model: Transformer,
    loss: Callable[[np.ndarray], torch.Tensor],
    count: int,
    inputs: Sequence[object],
    schedule: Schedule,
    description: str,
) -> list[float]:
    """AdamW over batches of ``count`` examples, with a warm-up and a linear decay. Gives each step's loss.

    ``inputs`` is whatever ``loss`` depends on: it names the checkpoint.
    """
    random = np.random.default_rng(0)
    cuts = range(schedule.batch, count, schedule.batch)
    batches = [batch for _ in range(schedule.epochs) for batch in np.split(random.permutation(count), cuts)]
    run = model.fingerprint, description, schedule.epochs, schedule.batch, schedule.rate, inputs
    name = f"{hashlib.sha256(ascii(run).encode()).hexdigest()[:24]}.safetensors"
    file = schedule.checkpoints and schedule.checkpoints / name
    optimiser = torch.optim.AdamW(model.model.parameters(), schedule.rate, fused=True)
    with model.training(), progress.step(description, len(batches)) as advance:
        losses = _restore(file, model, optimiser) if file and file.exists() else []
        advance(len(losses))
        saved = time.monotonic()
        for step in range(len(losses), len(batches)):
            share = min((step + 1) / (0.1 * len(batches)), 1 - step / len(batches))
            optimiser.param_groups[0]["lr"] = schedule.rate * share
            value = loss(batches[step])
            value.backward()
            torch.nn.utils.clip_grad_norm_(model.model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(value.item())
            advance(1)
            if file and (len(losses) == len(batches) or time.monotonic() - saved >= CHECKPOINT_EVERY):
                _save(file, model, optimiser, losses)
                saved = time.monotonic()
    return losses


def mine(encoder: BiEncoder, examples: Examples, negatives: int, remember: bool = False) -> np.ndarray:
    """For each example, its gold page and then the wrong pages that the encoder likes best."""
    with progress.step("Mining hard negatives"):
        vectors = encoder.contexts(examples.contexts, remember), encoder.pages(examples.pages, remember)
        found, _ = nearest(*vectors, negatives + 1)
    wrong_first = np.argsort(found == examples.gold[:, None], axis=1, kind="stable")
    return np.column_stack([examples.gold, np.take_along_axis(found, wrong_first, 1)[:, :-1]])


def _outputs(model: Transformer, rows: Sequence[Row], chosen: np.ndarray) -> torch.Tensor:
    return torch.stack(model.forward([rows[i] for i in chosen]))


def _pairs(encoder: CrossEncoder, examples: Examples, candidates: np.ndarray, batch: np.ndarray) -> list[Row]:
    contexts = [examples.contexts[i] for i in np.repeat(batch, candidates.shape[1])]
    return encoder.layout.pairs(contexts, [examples.pages[i] for i in candidates[batch].ravel()])


def train_cross_encoder(
    encoder: CrossEncoder, examples: Examples, candidates: np.ndarray, schedule: Schedule
) -> list[float]:
    """Minimise −s(m, e) + log Σ exp s(m, e′) over each example's row of ``mine``."""

    def loss(batch: np.ndarray) -> torch.Tensor:
        logits = torch.stack(encoder.forward(_pairs(encoder, examples, candidates, batch)))
        return -logits.view(len(batch), -1).log_softmax(1)[:, 0].mean()

    inputs = examples.contexts, examples.pages, candidates.tolist(), encoder.layout.side, encoder.layout.page
    return _optimise(encoder, loss, len(examples.gold), inputs, schedule, "Training the cross-encoder")


def teach(
    teacher: CrossEncoder, examples: Examples, candidates: np.ndarray, remember: bool = False
) -> np.ndarray:
    """The cross-encoder's logits for each row of candidates."""
    rows = _pairs(teacher, examples, candidates, np.arange(len(examples.gold)))
    with progress.step("Scoring with the cross-encoder"):
        return np.array(teacher.run(rows, remember)).reshape(len(examples.gold), -1)


def train_bi_encoder(
    encoder: BiEncoder,
    examples: Examples,
    candidates: np.ndarray,
    schedule: Schedule,
    teacher: np.ndarray | None = None,
    gold_share: float = 0.5,
    temperature: float = 2.0,
) -> list[float]:
    """Minimise the softmax loss over every page in the batch: the others' gold and all mined negatives.

    With ``teacher``, the logits from ``teach``, distil: the loss is
    a · H(gold, softmax(z)) + (1 − a) · H(softmax(teacher / T), softmax(z / T)), where a is ``gold_share``.
    """
    contexts, pages = encoder.layout.contexts(examples.contexts), encoder.layout.pages(examples.pages)

    def loss(batch: np.ndarray) -> torch.Tensor:
        distinct, places = np.unique(candidates[batch], return_inverse=True)
        own = torch.tensor(places.reshape(len(batch), -1), device=encoder.device)
        logits = SCALE * _outputs(encoder, contexts, batch) @ _outputs(encoder, pages, distinct).T
        hard = cross_entropy(logits, own[:, 0])
        if teacher is None:
            return hard
        targets = torch.tensor(teacher[batch] / temperature, device=encoder.device).softmax(1)
        soft = cross_entropy(logits.gather(1, own) / temperature, targets)
        return gold_share * hard + (1 - gold_share) * soft

    taught = teacher is not None and (teacher.round(2).tolist(), gold_share, temperature)
    description = "Distilling into the bi-encoder" if taught else "Training the bi-encoder"
    inputs = contexts, pages, candidates.tolist(), taught
    return _optimise(encoder, loss, len(examples.gold), inputs, schedule, description)
