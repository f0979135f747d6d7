"""The `adversarial` condition: a head learns to read position from the state, which learns to hide it."""

import torch
from torch import Tensor, nn


class PositionAdversary(nn.Module):
    def __init__(self, hidden: int, longest: int, weight: float) -> None:
        super().__init__()
        self.head = nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, 1))
        self.longest = longest
        self.weight = weight

    def forward(self, states: Tensor, real: Tensor) -> Tensor:
        """The summed squared error over the `real` (B, T) ones of `states` (B, T, H)."""
        # Scaled so that evenly spread positions have variance 1, and a blind head loses 1 a token.
        positions = (torch.arange(states.shape[1], device=states.device) / self.longest - 0.5) * 12**0.5
        # The same values as `states`, but their gradient is multiplied by -weight.
        reversed_states = states.detach() - self.weight * (states - states.detach())
        return ((self.head(reversed_states)[..., 0] - positions)[real] ** 2).sum()
