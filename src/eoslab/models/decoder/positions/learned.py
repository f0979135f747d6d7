from torch import Tensor, nn

from eoslab.core import registry

_POSITIONS = 1024


@registry.positions("learned")
class Learned(nn.Embedding):
    """Each of 1,024 positions has an embedding, and any later one counts as the last."""

    def __init__(self, hidden: int) -> None:
        super().__init__(_POSITIONS, hidden)

    def embed(self, positions: Tensor) -> Tensor:
        return self(positions.clamp(max=_POSITIONS - 1))
