"""Reads Dyck strings with a trained model. Only an intervention or the torch engine imports torch."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eoslab.core.files import Arrays
from eoslab.core.specs.dyck import PAD, DyckRun
from eoslab.engines.choice import engine_for
from eoslab.tasks.dyck import stack_names

Reader = Callable[[np.ndarray], np.ndarray]  # from strings (B, T) to the state (B, T, H) after each symbol


def state_reader(run: DyckRun, weights: Arrays, notes: Any) -> Reader:
    """The run's `Reader`. `notes` are those of its weights."""
    if run.model.intervention_part:
        return _intervened(run, weights, np.array(notes["fit_examples"], np.uint8))
    if engine_for(run) == "fused":
        from eoslab.models.dyck import fused

        return partial(fused.hidden_states, weights)
    from eoslab.models.dyck import network

    return partial(network.hidden_states, weights)


def _intervened(run: DyckRun, weights: Arrays, training: np.ndarray) -> Reader:
    import torch

    from eoslab.engines.observer import Recording
    from eoslab.evaluate.decode.intervened import Intervened
    from eoslab.models.dyck.stepping import SteppedModel

    @torch.no_grad()
    def read(model: Any, strings: np.ndarray) -> np.ndarray:
        model.start(strings)
        states = np.empty((*strings.shape, run.model.hidden), np.float32)
        for step, symbols in enumerate(torch.tensor(strings.T.copy(), dtype=torch.int)):
            states[:, step] = model.step(symbols)[1]
        return states

    part = run.model.intervention_part
    assert part
    network = SteppedModel(weights)
    network.observer.recording = recording = Recording(maps=False)
    read(network, training)
    network.observer.recording = None
    mask = torch.tensor(training != PAD)
    edited = Intervened(network, part, run.model.arguments_of(part), run.seed)
    stacks = [name for string in training for name in stack_names(string, run.data.bracket_types)]
    states = {name: torch.cat(calls, 1)[mask] for name, calls in recording.states.items()}
    edited.fit_states(states, mask.nonzero()[:, 1], torch.tensor(np.unique(stacks, return_inverse=True)[1]))
    return partial(read, edited)
