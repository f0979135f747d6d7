"""Decodes sources under stop rules."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from eoslab.core import registry
from eoslab.core.files import Arrays
from eoslab.core.part_inputs import Prompts, Until
from eoslab.core.specs.evaluation import Decoding
from eoslab.decode.greedy import greedy
from eoslab.decode.search import search
from eoslab.decode.trained import Trained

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
    endings = dict[str, Until]()
    fixed = dict[str, list[int]]()
    for name in decoding.stops:
        rule = registry.stops[name]
        told = gold_lengths if rule.oracle else None
        ending = rule.define(Prompts(sources, trained.length_ratio, trained.longest, told, fitted.get(name)))
        if isinstance(ending, Until):
            endings[name] = ending
        else:
            fixed[name] = _whole(rule, ending, len(sources))
    model = trained.model
    encoded = trained.encode(sources)
    most = limits(trained, sources, decoding)
    if decoding.beam == 1:
        least = np.max([[0] * len(sources), *fixed.values()], axis=0).tolist()
        longest, cuts = greedy(model, encoded, least, list(endings.values()), most)
        outputs = {
            name: [ids[:length] for ids, length in zip(longest, lengths, strict=True)]
            for name, lengths in (fixed | dict(zip(endings, cuts, strict=True))).items()
        }
    else:
        run = partial(search, model, encoded, beam=decoding.beam, length_penalty=decoding.length_penalty)
        outputs = {name: run(lengths) for name, lengths in fixed.items()}
        outputs |= {name: run(most, allow_eos=one.eos, ends=one.state) for name, one in endings.items()}
    return {name: list(map(trained.target.decode, outputs[name])) for name in decoding.stops}, list(endings)
