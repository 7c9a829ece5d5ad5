"""Sil's network over a knowledge base's word vectors: scoring, training, and storing as a part."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from entlink import progress
from entlink.kb.store import Part
from entlink.kb.writing import PartWriter
from entlink.neural.sil_inputs import LEXICAL, Inputs, Space
from entlink.neural.sil_network import PARTS, Pairs, SilNetwork

BATCH = 32  # mentions
RATE, ENCODER_RATE = 1e-2, 1e-3  # for the classifier with its bins, and for the layers that read words


class Ranker:
    """A network with the vectors that it reads, on the GPU if there is one."""

    def __init__(self, space: Space, parts: Sequence[str] = PARTS) -> None:
        self.space, self.device = space, "cuda" if torch.cuda.is_available() else "cpu"
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            self.network = SilNetwork(space.vectors.shape[1], len(LEXICAL), parts).to(self.device)
        self._vectors, self._weights = self._tensor(space.vectors), self._tensor(space.weights)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)

    def _embedded(self, words: np.ndarray, weights: np.ndarray | None = None) -> torch.Tensor:
        """Word vectors, each as long as its IDF or its given weight."""
        rows = self._tensor(words)
        lengths = self._weights[rows] if weights is None else self._tensor(weights)
        return torch.embedding(self._vectors, rows).float() * lengths[..., None]

    def _pairs(self, inputs: Inputs, mentions: np.ndarray) -> tuple[Pairs, np.ndarray]:
        """Some mentions as tensors, and the rows of their candidates."""
        sizes = inputs.starts[mentions + 1] - inputs.starts[mentions]
        own = np.repeat(np.arange(len(mentions)), sizes)
        rows = np.arange(len(own)) + (inputs.starts[mentions] - np.cumsum(sizes) + sizes)[own]
        lefts, rights = inputs.lefts[mentions], inputs.rights[mentions]
        used = (lefts + rights).any(2)
        used[:, 0] = True
        return Pairs(
            self._embedded(inputs.sentences[mentions]),
            self._embedded(lefts[used]),
            self._embedded(rights[used]),
            self._tensor(used.nonzero()[0]),
            self._embedded(inputs.paragraphs[rows]),
            normalize(self._embedded(inputs.pages[rows], inputs.page_weights[rows]).sum(1), dim=1),
            self._tensor(inputs.lexical[rows]),
            self._tensor(own),
        ), rows

    def logits(self, inputs: Inputs, explain: bool = False) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Each candidate's logit and, with ``explain``, its fall when one part's features are zero."""
        logits, count = np.zeros(len(inputs.lexical), np.float32), len(inputs.sentences)
        shares = {name: logits.copy() for name in ("lexical", *self.network.parts) if explain}
        with torch.inference_mode():
            for mentions in np.split(np.arange(count), range(BATCH, count, BATCH)):
                pairs, rows = self._pairs(inputs, mentions)
                features = self.network.features(pairs)
                logits[rows] = self.network(features).cpu().numpy()
                for name, values in shares.items():
                    without = self.network({**features, name: 0 * features[name]})
                    values[rows] = logits[rows] - without.cpu().numpy()
        return logits, shares

    def fit(self, inputs: Inputs, right: np.ndarray, epochs: int) -> list[float]:
        """Minimise −log P(the right candidate, or none), where none has the logit 0. Gives the losses."""
        network, random, count = self.network, np.random.default_rng(0), len(inputs.sentences)
        cuts = range(BATCH, count, BATCH)
        batches = [batch for _ in range(epochs) for batch in np.split(random.permutation(count), cuts)]
        top = [*network.binning.parameters(), *network.classifier.parameters()]
        below = [weights for weights in network.parameters() if not any(weights is other for other in top)]
        optimiser = torch.optim.AdamW(top, RATE, fused=True)
        optimiser.add_param_group({"params": below, "lr": ENCODER_RATE})
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, len(batches))
        losses = []
        for mentions in progress.track(batches, f"Training the ranker on {count:,} mentions", len(batches)):
            pairs, rows = self._pairs(inputs, mentions)
            logits = network(network.features(pairs))
            own = pairs.mention_of == torch.arange(len(mentions), device=self.device)[:, None]
            choices = torch.nn.functional.pad(logits.where(own, -torch.inf), (1, 0))
            loss = (choices.logsumexp(1).sum() - logits[self._tensor(right[rows])].sum()) / BATCH
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
            losses.append(loss.item())
        return losses

    def write(self, out: PartWriter) -> None:
        out.settings["parts"] = self.network.parts
        for name, weights in self.network.state_dict().items():
            out.add(name, weights.cpu().numpy())

    @classmethod
    def read(cls, space: Space, part: Part) -> "Ranker":
        network = (ranker := cls(space, part.settings["parts"])).network
        network.load_state_dict({name: torch.tensor(part[name]) for name in network.state_dict()})
        return ranker
