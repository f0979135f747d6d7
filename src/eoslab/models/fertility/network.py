"""Length models: each source token gets a count from its context, and the counts add up."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, softplus
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from eoslab.core.files import Arrays
from eoslab.core.vocabulary import PAD, Vocabulary, pad
from eoslab.engines.torch_learner import load_arrays

_CHUNK = 2048


class LinearCounts(nn.Module):
    """A count is the word's own, whatever its context."""

    def __init__(self, size: int, window: int) -> None:
        super().__init__()
        self.table = nn.Embedding(size, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.table(tokens)[..., 0]


class WindowCounts(nn.Module):
    """A count is a small network's function of the tokens within `window` either side."""

    def __init__(self, size: int, window: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, 16, padding_idx=PAD)
        nn.init.normal_(self.embedding.weight[PAD + 1 :], std=0.3)
        self.context = nn.Conv1d(16, 32, 2 * window + 1, padding=window)
        self.count = nn.Linear(32, 1)

    def forward(self, tokens: Tensor) -> Tensor:
        return softplus(self.count(self.context(self.embedding(tokens).mT).mT.relu())[..., 0])


class ProductCounts(nn.Module):
    """A count is the token's own, times a factor from each token within `window`.

    A token has one factor for those on its left and one for those on its right, and a learned
    transparency that says how much of other tokens' factors gets past it.
    """

    def __init__(self, size: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.table = nn.Embedding(size, 4)  # own count, two log factors, transparency
        nn.init.normal_(self.table.weight, std=0.1)

    def forward(self, tokens: Tensor) -> Tensor:
        own, leftward, rightward, clear = (self.table(tokens) * (tokens != PAD)[..., None]).unbind(-1)
        leftward_total = self._reaching(leftward, clear)
        rightward_total = self._reaching(rightward.flip(1), clear.flip(1)).flip(1)
        return softplus(3 * own) * (leftward_total + rightward_total).clamp(max=8).exp()

    def _reaching(self, factors: Tensor, clear: Tensor) -> Tensor:
        """The summed log factors that reach each token from those after it."""

        def following(values: Tensor) -> Tensor:
            return nn.functional.pad(values[:, 1:], (0, self.window)).unfold(1, self.window, 1)

        passing = following(logsigmoid(4 * clear))
        return (following(factors) * passing.cumsum(-1).exp()).sum(-1)


class RecurrentCounts(nn.Module):
    """A count is read from a small bidirectional LSTM."""

    def __init__(self, size: int, window: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(size, 16, padding_idx=PAD)
        self.count = nn.Linear(64, 1)
        self.context = nn.LSTM(16, 32, batch_first=True, bidirectional=True)

    def forward(self, tokens: Tensor) -> Tensor:
        packed = pack_padded_sequence(
            self.embedding(tokens), (tokens != PAD).sum(1), True, enforce_sorted=False
        )
        return softplus(self.count(pad_packed_sequence(self.context(packed)[0], True)[0])[..., 0])


class StackCounts(nn.Module):
    """A count is the token's own, times the multiplier on top of a stack that the tokens before it set.

    Each word learns its count, a factor for the top, whether it pushes and by what factor, and whether it
    pops. The stack is a mixture of those moves, as in Joulin and Mikolov (2015), and has ones at its bottom.
    """

    backwards = False
    sharpness = 24.0

    def __init__(self, size: int, window: int) -> None:
        super().__init__()
        self.table = nn.Embedding(size, 5)
        self.shared = nn.Parameter(torch.zeros(5))
        nn.init.normal_(self.table.weight, std=0.02)

    def forward(self, tokens: Tensor) -> Tensor:
        from eoslab.models.fertility.stack import Stacks  # which loads Numba

        tokens = tokens.flip(1) if self.backwards else tokens
        count, factor, pushed, push, pop = (
            (self.table(tokens) + self.shared) * (tokens != PAD)[..., None]
        ).unbind(-1)
        push, pop = (torch.sigmoid(self.sharpness * (gate - 0.5)) * (tokens != PAD) for gate in (push, pop))
        counts = (1 + count) * Stacks.apply(torch.stack([1 + factor, 1 + pushed, push, pop], -1))[..., 0]
        return counts.flip(1) if self.backwards else counts


class BackwardStackCounts(StackCounts):
    backwards = True


COUNTS: dict[str, type[nn.Module]] = {
    "linear": LinearCounts,
    "window": WindowCounts,
    "product": ProductCounts,
    "recurrent": RecurrentCounts,
    "stack": StackCounts,
    "backward_stack": BackwardStackCounts,
}


def total_counts(network: nn.Module, tokens: Tensor) -> Tensor:
    return (network(tokens) * (tokens != PAD)).sum(1)


@torch.no_grad()
def predict(network: nn.Module, sources: list[list[int]]) -> np.ndarray:
    chunks = (pad(sources[first : first + _CHUNK]) for first in range(0, len(sources), _CHUNK))
    return np.concatenate([total_counts(network, torch.tensor(chunk)).numpy() for chunk in chunks])


def predicted_lengths(weights: Arrays, notes: dict, sources: list[list[str]]) -> np.ndarray:
    """The lengths that a saved length model gives tokenised `sources`."""
    vocabulary = Vocabulary(notes["source"])
    network = COUNTS[notes["counts"]](len(vocabulary), notes["window"])
    load_arrays(network, {name: array for name, array in weights.items() if "/" not in name})
    return predict(network, [vocabulary.encode(source) for source in sources])


def rivals_disagree(weights: Arrays, notes: dict, sources: list[list[str]], lengths: np.ndarray) -> int:
    """For how many sources another candidate, as exact in training, does not give these `lengths`."""
    disputed = np.zeros(len(sources), bool)
    for number, design in enumerate(notes.get("rivals", [])):
        own = {
            name.partition("/")[2]: array for name, array in weights.items() if name.startswith(f"{number}/")
        }
        disputed |= abs(predicted_lengths(own, notes | {"counts": design}, sources) - lengths) >= 1
    return int(disputed.sum())
