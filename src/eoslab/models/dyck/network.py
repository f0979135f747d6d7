"""The Dyck language model in stock PyTorch: the reference, and the path for GPUs and the adversary."""

import numpy as np
import torch
from torch import Tensor, nn

from eoslab.core.files import Arrays
from eoslab.core.specs.dyck import PAD, DyckRun
from eoslab.engines.learner import total_weight
from eoslab.engines.objective import Objective, Predictions
from eoslab.engines.torch_learner import TorchLearner, load_arrays


class LanguageModel(nn.Module):
    """A one-layer LSTM that predicts the next symbol."""

    def __init__(self, weights: Arrays) -> None:
        super().__init__()
        symbols, hidden = weights["embedding.weight"].shape
        self.embedding = nn.Embedding(symbols, hidden)
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.output = nn.Linear(hidden, symbols)
        load_arrays(self, weights)

    def forward(self, strings: Tensor) -> Tensor:
        """The state (B, T, H) after each symbol of `strings` (B, T)."""
        return self.lstm(self.embedding(strings.masked_fill(strings == PAD, 0)))[0]


class DyckLearner(TorchLearner[np.ndarray]):
    """The Dyck model's `Learner` in the torch engine."""

    model: LanguageModel

    def __init__(self, run: DyckRun, weights: Arrays, device: str = "cpu") -> None:
        torch.manual_seed(run.seed)
        objective = Objective(run, run.data.train_lengths[1])
        super().__init__(run.model, LanguageModel(weights), run.seed, device, objective)

    def divisor(self, batches: list[np.ndarray]) -> float:
        eos = self.model.output.out_features - 1
        return sum(total_weight(batch[:, 1:], self.eos_weight, PAD, eos) for batch in batches)

    def predict(self, batch: np.ndarray) -> Predictions:
        steps = max(2, int((batch != PAD).any(axis=0).sum()))
        strings = torch.tensor(batch[:, :steps], dtype=torch.long, device=self.device)
        states = self.model(strings[:, :-1])
        targets = strings[:, 1:]
        return Predictions.of_padded(self.model.output(states), states, targets, targets != PAD)


@torch.no_grad()
def hidden_states(weights: Arrays, strings: np.ndarray) -> np.ndarray:
    return LanguageModel(weights)(torch.tensor(strings, dtype=torch.long)).numpy()
