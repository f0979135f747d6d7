import torch
from torch import Tensor, nn

from eoslab.core import registry
from eoslab.models.attention import Cache
from eoslab.models.decoder.layers import Context, Glorot


@registry.mixer("linear_rnn")
class LinearRnn(nn.Module):
    """Each unit keeps a share of its state, which the token chooses, and takes the rest from the token. With
    `signed` the share runs from -1 to 1, so that a state can flip (Grazzi et al., 2025)."""

    def __init__(self, hidden: int, norm_epsilon: float, signed: bool = False) -> None:
        super().__init__()
        self.signed = signed
        self.norm = nn.LayerNorm(hidden, norm_epsilon)
        self.inputs = Glorot(hidden, 2 * hidden)
        self.out = Glorot(hidden, hidden)

    def forward(self, x: Tensor, cache: Cache, context: Context) -> Tensor:
        gates, values = self.inputs(self.norm(x)).chunk(2, -1)
        kept = 2 * gates.sigmoid() - 1 if self.signed else gates.sigmoid()
        kept = torch.where(context.real[..., None], kept, 1.0)
        state = cache.get("state", torch.zeros_like(x[:, 0]))
        states = []
        for share, added in zip(kept.unbind(1), ((1 - kept) * values).unbind(1), strict=True):
            state = torch.addcmul(added, share, state)
            states.append(state)
        cache["state"] = state
        return self.out(torch.stack(states, 1))
