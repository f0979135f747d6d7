import torch
from torch import Tensor, nn

from eoslab.core import registry
from eoslab.models.attention import sinusoids


@registry.positions("rotary")
class Rotary(nn.Module):
    """Pairs of units in queries and keys turn by angles that grow with position (Su et al., 2021)."""

    def turn(self, heads: Tensor, positions: Tensor) -> Tensor:
        waves = sinusoids(positions, heads.shape[-1])[:, None]
        sin, cos = waves.unflatten(-1, (-1, 2)).unbind(-1)
        even, odd = heads.unflatten(-1, (-1, 2)).unbind(-1)
        return torch.stack([even * cos - odd * sin, even * sin + odd * cos], -1).flatten(-2)
