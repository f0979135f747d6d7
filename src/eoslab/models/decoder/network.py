"""The pre-norm decoder-only network in PyTorch. It decodes every run, and is the reference for `fused`."""

from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from eoslab.core import registry
from eoslab.core.parts import Part
from eoslab.core.vocabulary import PAD, SPECIALS
from eoslab.engines.network import ReadsWords
from eoslab.models.attention import Cache
from eoslab.models.decoder.layers import Context, Glorot, layer_norm
from eoslab.models.decoder.settings import DecoderOnly


class FeedForward(nn.ModuleDict):
    def __init__(self, spec: DecoderOnly) -> None:
        super().__init__()
        self["norm"] = layer_norm(spec.hidden)
        self["in"] = Glorot(spec.hidden, spec.feed_forward)
        self["out"] = Glorot(spec.feed_forward, spec.hidden)
        self["dropout"] = nn.Dropout(spec.dropout)

    def forward(self, x: Tensor) -> Tensor:
        inner = self["in"](self["norm"](x)).relu()
        return self["out"](self["dropout"](inner))


class Decoder(ReadsWords):
    """A `Generator`. Source words follow the target's in one embedding table, and BOS is the separator."""

    def __init__(self, spec: DecoderOnly, source_words: int, target_words: int) -> None:
        super().__init__()
        self.spec = spec
        self.first_source_id = target_words
        mixer = registry.mixers[spec.mixer]
        scheme = registry.schemes[spec.positions]
        self.embedding = nn.Embedding(target_words + source_words, spec.hidden)
        self._add(mixer, nn.ModuleList(spec.module_of(mixer) for _ in range(spec.layers)))
        self.feed = nn.ModuleList(FeedForward(spec) for _ in range(spec.layers))
        self.norm = layer_norm(spec.hidden)
        self.output = Glorot(spec.hidden, target_words)
        self.dropout = nn.Dropout(spec.dropout)
        for layer in (module for module in self.modules() if isinstance(module, Glorot)):
            nn.init.xavier_uniform_(layer.weight)
            if spec.initial_biases == "zero":
                nn.init.zeros_(layer.bias)
        # Last, so that all position schemes of one seed start from the same other weights.
        self._add(scheme, spec.module_of(scheme))

    def _add(self, part: Part, module: nn.Module) -> None:
        """A part's weights are stored under its name."""
        if hasattr(self, part.name) or part.name in ("feed", "norm", "output", "dropout"):
            raise part.fault("is the name of something else in the decoder. Choose another")
        self.add_module(part.name, module)

    @property
    def mixers(self) -> Any:
        return self.get_submodule(self.spec.mixer)

    @property
    def scheme(self) -> Any:
        return self.get_submodule(self.spec.positions)

    @cached_property
    def _words(self) -> list[str]:
        """By id."""
        return [*SPECIALS, *self.vocabularies.target.words, *SPECIALS, *self.vocabularies.source.words]

    def _numbered(self, ids: list[int]) -> list[int]:
        positions = list(self.scheme.number([self._words[one] for one in ids]))
        if len(positions) != len(ids) or not all(isinstance(one, Integral) for one in positions):
            raise registry.schemes[self.spec.positions].fault("should `number` each word with a whole number")
        return positions

    def _positions(self, tokens: Tensor, real: Tensor) -> Tensor:
        """(B, S), for all the tokens so far."""
        if not hasattr(self.scheme, "number"):
            return (real.cumsum(1) - 1).clamp(min=0)
        ids = tokens.cpu().numpy()
        words = real.cpu().numpy() & (ids != PAD)
        positions = np.zeros_like(ids)
        for row, chosen in enumerate(words):
            positions[row, chosen] = self._numbered(ids[row, chosen].tolist())
        return torch.tensor(positions, device=tokens.device)

    def _empty_caches(self) -> list[Cache]:
        """One for the tokens, and one for each mixer."""
        return [Cache() for _ in range(1 + self.spec.layers)]

    def _read(self, tokens: Tensor, real: Tensor, caches: list[Cache]) -> Tensor:
        """The states after `tokens` (B, T), which follow those in the `caches`."""
        own, *of_mixers = caches
        all_real = own.extend("real", real, 1)
        positions = self._positions(own.extend("tokens", tokens, 1), all_real)
        context = Context(self.scheme, positions, all_real, tokens.shape[1])
        x = self.embedding(tokens)
        if hasattr(self.scheme, "embed"):
            x = x + self.scheme.embed(context.positions)
        x = self.dropout(x)
        for mixer, feed, cache in zip(self.mixers, self.feed, of_mixers, strict=True):
            x = x + self.dropout(mixer(x, cache, context))
            x = x + self.dropout(feed(x))
        return self.norm(x)

    def _prompt(self, sources: Tensor) -> tuple[Tensor, Tensor]:
        """With their padding moved to the left, so that each ends where its target starts."""
        moved = sources.gather(1, (sources != PAD).int().argsort(dim=1, stable=True))
        return moved + self.first_source_id, moved != PAD

    def forward(self, sources: Tensor, prefix: Tensor) -> tuple[Tensor, Tensor]:
        prompt, real = self._prompt(sources)
        tokens = torch.cat([prompt, prefix], 1)
        real = torch.cat([real, torch.ones_like(prefix, dtype=torch.bool)], 1)
        states = self._read(tokens, real, self._empty_caches())[:, prompt.shape[1] :]
        return self.output(states), states

    def start(self, sources: np.ndarray) -> None:
        self._caches = self._empty_caches()
        self._read(*self._prompt(torch.tensor(sources, device=self.output.weight.device)), self._caches)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        tokens = tokens.to(self.output.weight.device)[:, None]
        states = self._read(tokens, torch.ones_like(tokens, dtype=torch.bool), self._caches)[:, 0]
        return self.output(states), states

    def select(self, rows: Tensor) -> None:
        for cache in self._caches:
            cache.select(rows)
