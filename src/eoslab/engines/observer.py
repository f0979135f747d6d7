"""Lets other code read and change a model's inner values while it decodes."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn


@dataclass
class Recording:
    """What a model computed, by name. Each has an entry for each call, in which the model read T tokens."""

    maps: bool  # whether attention's weights are wanted
    reads_sources: bool = False  # whether the first call was on the sources
    states: dict[str, list[Tensor]] = field(default_factory=lambda: defaultdict(list))  # (B, T, H)
    attention: dict[str, list[Tensor]] = field(default_factory=lambda: defaultdict(list))  # (B, heads, T, S)


@dataclass
class Observer:
    """A `Generator` that has one as its `observer` shows it every layer's states, and takes them back."""

    edit: Callable[[str, Tensor], Tensor] | None = None
    recording: Recording | None = None

    def __bool__(self) -> bool:
        return bool(self.edit or self.recording)

    def edited(self, name: str, states: Tensor) -> Tensor:
        """Edit the states (B, H) of one step of decoding."""
        return self.edit(name, states) if self.edit else states

    def computed(self, name: str, states: Tensor) -> None:
        if self.recording:
            self.recording.states[name].append(states)

    def attended(self, name: str, weights: Tensor) -> None:
        if self.recording and self.recording.maps:
            self.recording.attention[name].append(weights)

    def passed(self, name: str, states: Tensor) -> Tensor:
        """Edit the states of one step, and record them."""
        states = self.edited(name, states)
        self.computed(name, states[:, None])
        return states

    def watch(self, recurrent: nn.Module) -> None:
        """Observe each layer of a module that is called as `nn.LSTM` or `nn.GRU` is, a step at a time."""

        def hook(_: nn.Module, __: object, returned: tuple[Tensor, Any]) -> tuple[Tensor, Any] | None:
            if not self:
                return None
            output, state = returned
            parts = state if isinstance(state, tuple) else (state,)
            edited = tuple(
                torch.stack([self.passed(f"{name}{layer}", states) for layer, states in enumerate(part)])
                for name, part in zip(("hidden", "cell"), parts, strict=False)
            )
            return edited[0][-1].view_as(output), edited if isinstance(state, tuple) else edited[0]

        recurrent.register_forward_hook(hook)
