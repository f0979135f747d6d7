"""Trains and decodes any PyTorch module that a `Model`'s `network` gives."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from eoslab import registry
from eoslab.data.vocabulary import BOS, PAD
from eoslab.files import Arrays
from eoslab.models.adversary import PositionAdversary
from eoslab.models.learner import Pairs
from eoslab.models.torch_learner import TorchLearner, load_arrays
from eoslab.specs import Model, Seq2SeqRun


class NetworkLearner(TorchLearner[Pairs]):
    adversary: PositionAdversary | None = None

    def objective(self, batch: Pairs) -> tuple[Tensor, float, int]:
        prefix = np.insert(batch.targets[:, :-1], 0, BOS, axis=1)
        sources, targets, read = (torch.tensor(ids, device=self.device) for ids in (*batch, prefix))
        logits, states = self.model(sources, read)
        real, smoothing = targets != PAD, getattr(self.training, "label_smoothing", 0.0)
        loss = cross_entropy(logits[real], targets[real], reduction="sum", label_smoothing=smoothing)
        total = loss + self.adversary(states, real) if self.adversary else loss
        return total, loss.item(), int(real.sum())


class Learner(NetworkLearner):
    def __init__(self, run: Seq2SeqRun, sizes: tuple[int, int], longest: int, device: str = "cpu") -> None:
        torch.manual_seed(run.seed)
        network, weight = run.model.network(*sizes), run.adversary_weight
        _check(run.model, network, sizes)
        self.adversary = PositionAdversary(run.model.hidden, longest, weight) if weight else None
        super().__init__(run.model, network.train(), run.seed, device, self.adversary)


@torch.no_grad()
def _check(spec: Model, network: torch.nn.Module, sizes: tuple[int, int]) -> None:
    """A network that sees the next token would train to a perfect loss, and then decode nonsense."""
    part, sources = registry.models[spec.kind], torch.full((1, 2), sizes[0] - 1)
    found = [network.eval()(sources, torch.tensor([[BOS, 0, last]])) for last in (0, sizes[1] - 1)]
    if not isinstance(found[0], tuple) or len(found[0]) != 2 or found[0][0].shape != (1, 3, sizes[1]):
        raise part.fault("should have a network that returns logits (B, T, V) and states (B, T, H)")
    if not torch.allclose(found[0][0][:, :2], found[1][0][:, :2], atol=1e-5):
        raise part.fault("has a network whose logits depend on later tokens of the prefix. Mask them")


def loaded(spec: Model, sizes: tuple[int, int], weights: Arrays, device: str) -> Any:
    network = spec.network(*sizes)
    load_arrays(network, weights)
    return network.to(device).eval()


class Generator:
    """It reads the whole prefix again at each step, so that the network needs no cache."""

    def __init__(self, spec: Model, sizes: tuple[int, int], weights: Arrays, device: str) -> None:
        self.network, self.device = loaded(spec, sizes, weights, device), device

    def start(self, sources: np.ndarray) -> None:
        self._sources = torch.tensor(sources, device=self.device)
        self._prefix = self._sources[:, :0]

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        self._prefix = torch.cat([self._prefix, tokens.to(self.device)[:, None]], 1)
        logits, states = self.network(self._sources, self._prefix)
        return logits[:, -1], states[:, -1].clone()

    def select(self, rows: Tensor) -> None:
        rows = rows.to(self.device)
        self._sources, self._prefix = self._sources[rows], self._prefix[rows]
