"""What the networks of a cohort share. The first axis of every tensor is the run."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from eoslab.core.files import Arrays

Weights = dict[str, Tensor]
_WORD = 2**32 - 1


class CohortNetwork(Protocol):
    """One model's forward pass, for many runs at once."""

    def initial(self, run: int) -> Arrays:
        """The weights that the run would start from alone, under this network's names."""

    def stored(self, weights: Arrays) -> Arrays:
        """One run's weights, under the names that the ordinary network has for them."""

    def losses(
        self, weights: Weights, sources: Tensor, targets: Tensor, keys: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """The loss of each label, and the labels, as (runs, labels). Padding has a loss of zero.

        Sources and targets are (runs, batches, sequences, length). In training, each run's key decides its
        dropout.
        """


def _scrambled(x: Tensor) -> Tensor:
    """A hash of 32-bit numbers, with multipliers from the hash-prospector project."""
    x = ((x ^ (x >> 16)) * 0x21F0AAAD) & _WORD
    x = ((x ^ (x >> 15)) * 0x735A2D97) & _WORD
    return x ^ (x >> 15)


def happens(chance: float, keys: Tensor, number: int, count: int) -> Tensor:
    """A step's draw `number`: (runs, `count`) events, each of this `chance`.

    torch's generator would make one run's draws depend on how many others there are.
    """
    units = _scrambled(torch.arange(count, device=keys.device))
    return _scrambled(_scrambled((keys + number) & _WORD)[:, None] ^ units) < int(chance * (_WORD + 1))


def dropout(x: Tensor, rate: float, keys: Tensor | None, number: int) -> Tensor:
    if keys is None or not rate:
        return x
    dropped = happens(rate, keys, number, x.numel() // len(keys))
    return torch.where(dropped.view(x.shape), 0.0, x / (1 - rate))


def linear(weights: Weights, name: str, x: Tensor) -> Tensor:
    return x @ weights[f"{name}.weight"].mT + weights[f"{name}.bias"][:, None]


def embedded(table: Tensor, tokens: Tensor) -> Tensor:
    """Look up `tokens` (runs, N) by a product with every word, whose backward pass needs no sort."""
    words = torch.arange(table.shape[1], device=table.device)
    return (tokens[..., None] == words).to(table.dtype) @ table


def compiled(function: Callable, device: str) -> Callable:
    """The function compiled for training's fixed shapes. A CPU runs it as it is."""
    return torch.compile(function, dynamic=False, disable=device == "cpu")
