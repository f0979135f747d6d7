"""Decodes sources under stop rules."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from eoslab import registry
from eoslab.decode.search import search
from eoslab.decode.trained import Trained
from eoslab.files import Arrays
from eoslab.parts.inputs import Prompts, Until
from eoslab.specs import Decoding

LONGEST = 4096  # OpenNMT's sinusoids end at 5,000


def limits(trained: Trained, sources: list[list[str]], decoding: Decoding) -> list[int]:
    """Where an output that nothing has ended is cut. No reference has a say in it."""
    generous = (4 * max(trained.length_ratio * len(source), trained.longest) + 10 for source in sources)
    return [min(decoding.max_length or int(limit), LONGEST) for limit in generous]


def _whole(rule: registry.Stop, lengths: Any, count: int) -> list[int]:
    numbers = np.asarray(lengths)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iuf" or np.isnan(numbers).any():
        raise rule.fault("should return a length for each source, or an eoslab.Until")
    return np.clip(numbers.round(), 1, LONGEST).astype(int).tolist()


def generate(
    trained: Trained,
    sources: list[list[str]],
    decoding: Decoding,
    gold_lengths: Sequence[int] | None = None,
    fitted: Mapping[str, tuple[Arrays, Any]] = {},
) -> tuple[dict[str, list[list[str]]], list[str]]:
    """The output tokens for each source under each of `decoding.stops`, and the rules that `limits` binds."""
    run = partial(
        search,
        trained.model,
        trained.encode(sources),
        beam=decoding.beam,
        length_penalty=decoding.length_penalty,
    )
    outputs: dict[str, list[list[int]]] = {}
    fixed = {}
    for name in decoding.stops:
        rule = registry.stops[name]
        told = gold_lengths if rule.oracle else None
        ending = rule.define(Prompts(sources, trained.length_ratio, trained.longest, told, fitted.get(name)))
        if isinstance(ending, Until):
            outputs[name] = run(limits(trained, sources, decoding), allow_eos=ending.eos, ends=ending.state)
        else:
            fixed[name] = _whole(rule, ending, len(sources))
    if decoding.beam > 1:
        outputs |= {name: run(lengths) for name, lengths in fixed.items()}
    elif fixed:  # a greedy output can be cut afterwards, so one pass serves all of these rules
        longest = run(np.max(list(fixed.values()), axis=0).tolist())
        for name, lengths in fixed.items():
            outputs[name] = [ids[:length] for ids, length in zip(longest, lengths, strict=True)]
    decoded = {name: [trained.target.decode(ids) for ids in outputs[name]] for name in decoding.stops}
    return decoded, [name for name in decoding.stops if name not in fixed]
