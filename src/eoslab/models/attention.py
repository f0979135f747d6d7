"""Multi-head attention in PyTorch, with a cache for decoding. Heads are (B, heads, T, width)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

MASKED = -1e30  # finite, so that a row of padding that sees nothing gives no NaN


def sinusoids(positions: Tensor, width: int) -> Tensor:
    """Sines in the even units and cosines in the odd, as in Vaswani et al. (2017)."""
    angles = positions[..., None] * 10_000 ** (-torch.arange(0, width, 2, device=positions.device) / width)
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)


def split_heads(x: Tensor, parts: int, heads: int) -> tuple[Tensor, ...]:
    return x.unflatten(-1, (parts, heads, -1)).permute(2, 0, 3, 1, 4).unbind()


def attend(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor, dropout: nn.Dropout) -> Tensor:
    """`bias` is added to the scaled scores. Returns (B, T, H)."""
    mixed = scaled_dot_product_attention(query, keys, values, bias, dropout.p if dropout.training else 0.0)
    return mixed.transpose(1, 2).flatten(2)


class Cache(dict[object, Tensor]):
    """What a decoder has computed so far, each with a row for each hypothesis."""

    def extend(self, key: object, new: Tensor, axis: int = 2) -> Tensor:
        """Join `new` to what is under `key`, and return the whole."""
        self[key] = torch.cat([self[key], new], axis) if key in self else new
        return self[key]

    def select(self, rows: Tensor) -> None:
        self.update({key: value[rows.to(value.device)] for key, value in self.items()})
