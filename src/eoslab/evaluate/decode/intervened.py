"""Applies a user's intervention to a model as it decodes."""

import inspect
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eoslab.core.part_inputs import Site
from eoslab.core.parts import Part
from eoslab.core.vocabulary import BOS
from eoslab.evaluate.decode.layers import trace_layers
from eoslab.models.attention import Cache


class Intervened:
    """A `Generator` that shows each layer's states to an intervention, and goes on with what that returns."""

    def __init__(self, model: Any, part: Part, settings: dict[str, Any], seed: int) -> None:
        if not hasattr(model, "observer"):
            raise part.fault("cannot edit this model, whose network has a `forward` of its own")
        self._model = model
        self._part = part
        self._seed = seed
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self._intervention = part.define(**settings)
        part.check_call(self._intervention.edit, "`edit(self, states, site)`", "states", "site")
        self.network = getattr(model, "network", model)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def fit(self, sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> None:
        """Show the intervention the unedited states on training examples, if it asks for them."""
        if not hasattr(self._intervention, "fit"):
            return
        traces = trace_layers(self._model, sources, targets, maps=False)
        shared = [name for name in traces[0].states if all(name in trace.states for trace in traces)]
        states = {
            name: torch.tensor(np.concatenate([trace.states[name][-trace.steps :] for trace in traces]))
            for name in shared
        }
        steps = torch.cat([torch.arange(trace.steps) for trace in traces])
        self.fit_states(
            states, steps, torch.tensor([token for target in targets for token in (BOS, *target)])
        )

    def fit_states(self, states: dict[str, Tensor], steps: Tensor, groups: Tensor) -> None:
        if not (fit := getattr(self._intervention, "fit", None)):
            return
        wanted = {"groups": groups} if "groups" in inspect.signature(fit).parameters else {}
        self._part.check_call(fit, "`fit(self, states, steps)`", "states", "steps", **wanted)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(self._seed)
            fit(states, steps, **wanted)

    def start(self, sources: np.ndarray) -> None:
        self._random = torch.Generator().manual_seed(self._seed + zlib.crc32(sources.tobytes())).get_state()
        self._step = 0
        self._cache = Cache()
        self._logits = Cache()  # so that they follow their rows
        self._model.start(sources)

    def step(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        self._model.observer.edit = self._edit
        try:
            logits, states = self._model.step(tokens)
        finally:
            self._model.observer.edit = None
        self._logits["last"] = logits.to("cpu", copy=True)
        self._step += 1
        return logits, states

    def select(self, rows: Tensor) -> None:
        self._model.select(rows)
        self._cache.select(rows)
        self._logits.select(rows)

    def _edit(self, name: str, states: Tensor) -> Tensor:
        site = Site(name, self._step, self._logits.get("last"), self._cache)
        with torch.random.fork_rng(devices=[]):  # so that an edit that draws at random repeats
            torch.set_rng_state(self._random)
            edited = self._intervention.edit(states.to("cpu", copy=True), site)
            self._random = torch.get_rng_state()
        if not isinstance(edited, Tensor) or edited.shape != states.shape:
            raise self._part.fault("should return a tensor of the shape of `states` from `edit`")
        if not edited.sum().isfinite():  # far quicker than a test of each
            raise self._part.fault("should return finite numbers from `edit`")
        return edited.to(states.device, states.dtype, copy=True)
