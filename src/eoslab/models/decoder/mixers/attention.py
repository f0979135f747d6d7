from torch import Tensor, nn

from eoslab.core import registry
from eoslab.models.attention import Cache, attend, split_heads
from eoslab.models.decoder.layers import Context, Glorot


@registry.mixer("attention")
class Attention(nn.Module):
    """Causal multi-head attention."""

    def __init__(self, hidden: int, heads: int, dropout: float, norm_epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(hidden, norm_epsilon)
        self.qkv = Glorot(hidden, 3 * hidden)
        self.out = Glorot(hidden, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor, cache: Cache, context: Context) -> Tensor:
        queries, keys, values = split_heads(self.qkv(self.norm(x)), 3, self.heads)
        keys = cache.extend("keys", context.turn(keys))
        values = cache.extend("values", values)
        return self.out(attend(context.turn(queries), keys, values, context.bias, self.dropout))
