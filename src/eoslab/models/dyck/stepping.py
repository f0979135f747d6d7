"""The Dyck language model a symbol at a time, so that an intervention can edit its states in between."""

import numpy as np
import torch
from torch import Tensor

from eoslab.core.files import Arrays
from eoslab.engines.observer import Observer
from eoslab.kernels import language_model
from eoslab.models.dyck.fused import fold


class SteppedModel:
    """It uses the fused engine's cell, since one step of `nn.LSTM` takes four times as long."""

    def __init__(self, weights: Arrays) -> None:
        self._logits, self._bias = (torch.tensor(weights[f"output.{kind}"]) for kind in ("weight", "bias"))
        symbols, self._hidden = self._logits.shape
        self._gates = torch.tensor(fold(weights)[:-symbols]).view(4, self._hidden, -1).mT.contiguous()
        self._one_hot = torch.eye(256, symbols)  # for each byte, so padding has a row of zeros
        self.observer = Observer()

    def start(self, strings: np.ndarray) -> None:
        self._state = self._cell = torch.zeros(len(strings), self._hidden)

    def step(self, symbols: Tensor) -> tuple[Tensor, Tensor]:
        """Read one symbol of each string. Returns the logits of the next, and the states."""
        inputs = torch.cat([self._state, self._one_hot.index_select(0, symbols)], 1)
        gates = inputs.expand(4, -1, -1) @ self._gates
        after = torch.empty(3, *self._state.shape)
        language_model.advance(
            gates.numpy().ravel(), self._cell.numpy().ravel(), after.numpy().reshape(3, -1)
        )
        self._state = self.observer.passed("hidden0", after[0])
        self._cell = self.observer.passed("cell0", after[1])
        return torch.addmm(self._bias, self._state, self._logits.T), self._state
