"""The stop rules: each is one way to end an output."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from eoslab.decode.search import search
from eoslab.decode.trained import Trained
from eoslab.files import Arrays
from eoslab.models.fertility import predicted_lengths
from eoslab.specs import Decoding

_LONGEST = 4096  # OpenNMT's sinusoids end at 5,000


@dataclass
class Aids:
    """What stop rules need beyond the model. Only `oracle` reads `oracle_lengths`."""

    oracle_lengths: Sequence[int] = ()
    fertility: tuple[Arrays, Any] | None = None
    probe: Arrays | None = None


def _lengths(stop: str, trained: Trained, sources: list[list[str]], aids: Aids) -> list[int]:
    """The lengths that a rule fixes beforehand."""
    if stop == "oracle":
        return list(aids.oracle_lengths)
    if stop == "fertility":
        assert aids.fertility
        lengths = predicted_lengths(*aids.fertility, sources)
    else:
        lengths = trained.length_ratio * np.array([len(source) for source in sources])
    return np.clip(lengths.round(), 1, _LONGEST).astype(int).tolist()


def _limits(trained: Trained, sources: list[list[str]], decoding: Decoding) -> list[int]:
    """Where an output that nothing has ended is cut. No reference has a say in it."""
    generous = (max(2 * trained.length_ratio * len(source), trained.longest) + 10 for source in sources)
    return [min(decoding.max_length or int(limit), _LONGEST) for limit in generous]


def generate(
    trained: Trained, sources: list[list[str]], decoding: Decoding, aids: Aids
) -> dict[str, list[list[str]]]:
    """The output tokens for each source under each of `decoding.stops`."""
    run = partial(
        search,
        trained.model,
        trained.encode(sources),
        beam=decoding.beam,
        length_penalty=decoding.length_penalty,
    )
    outputs: dict[str, list[list[int]]] = {}
    fixed = {}
    for stop in decoding.stops:
        if stop == "eos":
            outputs[stop] = run(_limits(trained, sources, decoding), allow_eos=True)
        elif stop == "probe":
            assert aids.probe
            weight, bias = torch.tensor(aids.probe["weight"]), float(aids.probe["bias"][0])
            ends = partial(_probe_fires, weight, bias)
            outputs[stop] = run(_limits(trained, sources, decoding), ends=ends)
        else:
            fixed[stop] = _lengths(stop, trained, sources, aids)
    if decoding.beam > 1:
        outputs |= {stop: run(lengths) for stop, lengths in fixed.items()}
    elif fixed:  # a greedy output can be cut afterwards, so one pass serves all of these rules
        longest = run(np.max(list(fixed.values()), axis=0).tolist())
        for stop, lengths in fixed.items():
            outputs[stop] = [ids[:length] for ids, length in zip(longest, lengths, strict=True)]
    return {stop: [trained.target.decode(ids) for ids in outputs[stop]] for stop in decoding.stops}


def _probe_fires(weight: torch.Tensor, bias: float, states: torch.Tensor) -> torch.Tensor:
    return states @ weight.to(states.device) + bias > 0
