"""The part that the fused models share: weights in one flat array, and Adam."""

from typing import Generic, TypeVar

import numpy as np

from eoslab.files import Arrays
from eoslab.kernels.adam import adam
from eoslab.specs import Training

Batch = TypeVar("Batch")


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    spare = np.zeros(size + 16, np.float32)
    skip = -spare.ctypes.data % 64 // 4
    return spare[skip : skip + size].reshape(shape)


class FusedLearner(Generic[Batch]):
    """Subclasses read `self.w`, and write to `self.dw` the gradient of the summed loss."""

    def __init__(self, training: Training, weights: Arrays) -> None:
        self.training = training
        starts = np.cumsum([0] + [-(-array.size // 16) * 16 for array in weights.values()])
        self._flat = {name: aligned_zeros(starts[-1]) for name in ("weights", "mean", "square")}
        self._gradient = aligned_zeros(starts[-1])

        def views(flat: np.ndarray) -> Arrays:
            places = zip(weights.items(), starts, strict=False)
            return {name: flat[at : at + array.size].reshape(array.shape) for (name, array), at in places}

        self.w, self.dw = views(self._flat["weights"]), views(self._gradient)
        for name, array in weights.items():
            self.w[name][...] = array

    def differentiate(self, batch: Batch, number: int) -> tuple[float, int]:
        raise NotImplementedError

    def step(self, batches: list[Batch], number: int, rate: float) -> tuple[float, int]:
        (batch,) = batches
        loss, tokens = self.differentiate(batch, number)
        spec, scale = self.training, 1 / max(tokens, 1)
        if spec.clip:
            scale *= min(1.0, spec.clip / (scale * float(np.linalg.norm(self._gradient)) + 1e-6))
        weights, mean, square = self._flat.values()
        adam(weights, self._gradient, mean, square, number + 1, rate, spec.beta2, spec.epsilon, scale)
        return loss, tokens

    def state(self) -> Arrays:
        return self._flat

    def restore(self, state: Arrays) -> None:
        for name, array in self._flat.items():
            array[...] = state[name]
