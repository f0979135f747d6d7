from torch import Tensor, nn

from eoslab.core import registry
from eoslab.models.attention import sinusoids


@registry.positions("sinusoidal")
class Sinusoidal(nn.Module):
    """Fixed waves are added to the embeddings, as in Vaswani et al. (2017)."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.width = hidden

    def embed(self, positions: Tensor) -> Tensor:
        return sinusoids(positions, self.width)
