"""A pre-norm causal Transformer in PyTorch: the reference for `decoder_only_fused`, and its decoder."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eoslab.data.vocabulary import PAD
from eoslab.models.attention import MASKED, Cache, attend, sinusoids, split_heads
from eoslab.parts.models.transformers import DecoderOnly

BUCKETS, LEARNED = 32, 1024


def alibi_slopes(heads: int) -> list[float]:
    """Those of Press et al. (2022), who fill up to a number that is no power of two from the next one."""
    whole = 2 ** int(math.log2(heads))
    steps = [*range(2, 2 * whole + 1, 2), *range(1, 2 * (heads - whole), 2)]
    return [2 ** (-4 * step / whole) for step in steps]


def buckets(distances: Tensor, farthest: int) -> Tensor:
    """T5's: half of them hold one distance each, and the others grow logarithmically up to `farthest`."""
    exact = BUCKETS // 2
    growth = (distances.clamp(min=exact) / exact).log() / math.log(max(farthest, exact + 1) / exact)
    return torch.where(distances < exact, distances, exact + (growth * exact).long()).clamp(0, BUCKETS - 1)


def rotate(x: Tensor, waves: Tensor) -> Tensor:
    """Turn each pair of units by the angle whose sine and cosine are in that pair of `waves`."""
    (even, odd), (sin, cos) = (part.unflatten(-1, (-1, 2)).unbind(-1) for part in (x, waves))
    return torch.stack([even * cos - odd * sin, even * sin + odd * cos], -1).flatten(-2)


def _block(width: int, inner: str, up: int, down: int) -> nn.ModuleDict:
    norm = nn.LayerNorm(width, eps=1e-6)
    return nn.ModuleDict({"norm": norm, inner: nn.Linear(width, up), "out": nn.Linear(down, width)})


class Decoder(nn.Module):
    """A `Generator`. Source words follow the target's in one embedding table, and BOS is the separator."""

    def __init__(self, spec: DecoderOnly, source_words: int, target_words: int) -> None:
        super().__init__()
        self.spec, self.offset, width, inner = spec, target_words, spec.hidden, spec.feed_forward
        self.embedding = nn.Embedding(target_words + source_words, width)
        self.attention = nn.ModuleList(_block(width, "qkv", 3 * width, width) for _ in range(spec.layers))
        self.feed = nn.ModuleList(_block(width, "in", inner, inner) for _ in range(spec.layers))
        self.norm, self.output = nn.LayerNorm(width, eps=1e-6), nn.Linear(width, target_words)
        self.dropout = nn.Dropout(spec.dropout)
        for layer in (part for part in self.modules() if isinstance(part, nn.Linear)):
            nn.init.xavier_uniform_(layer.weight)
            if spec.initial_biases == "zero":
                nn.init.zeros_(layer.bias)
        # Last, so that all position schemes of one seed start from the same other weights.
        if spec.positions == "learned":
            self.learned = nn.Embedding(LEARNED, width)
        elif spec.positions == "relative":
            self.relative = nn.Embedding(BUCKETS, spec.heads)

    def bias(self, distances: Tensor) -> Tensor:
        """(heads, ...) for `distances` of query less key."""
        if self.spec.positions == "relative":
            found = self.relative(buckets(distances, self.spec.relative_clip))
        else:
            slopes = alibi_slopes(self.spec.heads) if self.spec.positions == "alibi" else [0.0]
            found = -distances[..., None] * torch.tensor(slopes, device=distances.device)
        return found.masked_fill(distances[..., None] < 0, MASKED).movedim(-1, 0)

    def _read(self, tokens: Tensor, real: Tensor, cache: Cache) -> Tensor:
        """The states after `tokens` (B, T), which follow those in `cache`. Padding lies to their left."""
        spec, count, seen = self.spec, tokens.shape[1], cache.extend("real", real, 1)
        positions, columns = (
            (seen.cumsum(1) - 1).clamp(min=0)[:, -count:],
            torch.arange(seen.shape[1], device=seen.device),
        )
        bias = self.bias(columns[-count:, None] - columns) + MASKED * ~seen[:, None, None]
        x = self.embedding(tokens)
        if spec.positions == "sinusoidal":
            x = x + sinusoids(positions, spec.hidden)
        elif spec.positions == "learned":
            x = x + self.learned(positions.clamp(max=LEARNED - 1))
        x = self.dropout(x)
        for n, (attention, feed) in enumerate(zip(self.attention, self.feed, strict=True)):
            x = x + self.dropout(self._attend(attention, x, positions, bias, cache, n))
            x = x + self.dropout(self._feed(feed, x))
        return self.norm(x)

    def _attend(
        self, block: Any, x: Tensor, positions: Tensor, bias: Tensor, cache: Cache, layer: int
    ) -> Tensor:
        query, keys, values = split_heads(block["qkv"](block["norm"](x)), 3, self.spec.heads)
        if self.spec.positions == "rotary":
            waves = sinusoids(positions, query.shape[-1])[:, None]
            query, keys = rotate(query, waves), rotate(keys, waves)
        keys, values = cache.extend(("keys", layer), keys), cache.extend(("values", layer), values)
        return block["out"](attend(query, keys, values, bias, self.dropout))

    def _feed(self, block: Any, x: Tensor) -> Tensor:
        return block["out"](self.dropout(block["in"](block["norm"](x)).relu()))

    def _prompt(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        """With their padding moved to the left, so that each ends where its target starts."""
        moved = sources.gather(1, (sources != PAD).int().argsort(dim=1, stable=True))
        return moved + self.offset, moved != PAD

    def forward(self, sources: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        prompt, real = self._prompt(sources)
        everything = torch.cat([prompt, prefix], 1), torch.cat([real, prefix >= 0], 1)
        states = self._read(*everything, Cache())[:, prompt.shape[1] :]
        return self.output(states), states

    def start(self, sources: np.ndarray) -> None:
        self._cache = Cache()
        self._read(*self._prompt(torch.tensor(sources, device=self.output.weight.device)), self._cache)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        tokens = tokens.to(self.output.weight.device)[:, None]
        states = self._read(tokens, tokens >= 0, self._cache)[:, 0]
        return self.output(states), states

    def select(self, rows: Tensor) -> None:
        self._cache.select(rows)
