"""What the decoder and its mixers share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from eoslab.models.attention import MASKED


class Glorot(nn.Linear):
    """A layer that the decoder initialises, once all are built. Any other keeps the weights that it has."""


@dataclass
class Context:
    """What a mixer may ask about the T tokens that it is given, which are the last of S."""

    _scheme: Any
    _positions: Tensor  # (B, S)
    _real: Tensor  # (B, S)
    _count: int  # T

    @property
    def real(self) -> Tensor:
        """(B, T): false for the padding that lies before a short source."""
        return self._real[:, -self._count :]

    @property
    def positions(self) -> Tensor:
        """(B, T), as the scheme numbers them."""
        return self._positions[:, -self._count :]

    def turn(self, heads: Tensor) -> Tensor:
        """Queries or keys (B, heads, T, width), as the scheme would have them."""
        return self._scheme.turn(heads, self.positions) if hasattr(self._scheme, "turn") else heads

    @cached_property
    def bias(self) -> Tensor:
        """(B, heads or 1, T, S) to add to attention's scores. It also hides padding and later tokens."""
        columns = torch.arange(self._real.shape[1], device=self._real.device)
        visible = (columns <= columns[-self._count :, None]) & self._real[:, None, None]
        if not hasattr(self._scheme, "bias"):
            return torch.where(visible, 0.0, MASKED)
        bias = self._scheme.bias(self.positions[:, :, None], self._positions[:, None])
        return torch.where(visible, bias.movedim(-1, 1), MASKED)
