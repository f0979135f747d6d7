"""Decodes sources under stop rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import torch
from torch import Tensor

from eoslab.core import registry
from eoslab.core.files import Arrays
from eoslab.core.part_inputs import Prompts, Until
from eoslab.core.parts import Stop
from eoslab.core.progress import warn
from eoslab.core.specs.evaluation import Decoding
from eoslab.evaluate.decode.beam import search
from eoslab.evaluate.decode.greedy import greedy
from eoslab.evaluate.decode.readout import read_out
from eoslab.evaluate.decode.trained import Trained

_SECOND_LIMIT = 512  # a large model that never stops would take minutes and gigabytes to reach 4,096


def limits(
    trained: Trained, sources: list[list[str]], decoding: Decoding, gold_lengths: Sequence[int] = ()
) -> list[int]:
    """The length at which each output is cut if nothing has ended it.

    A reference has a say only if it would not fit, as when a short source asks for a long count. The limit
    then moves far past it, so that the cut cannot end an output in the right place.
    """

    def generous(source: list[str], gold: int) -> int:
        limit = int(4 * max(trained.length_ratio * len(source), trained.longest) + 10)
        return limit if gold < limit else far_past(gold)

    return [
        min(decoding.max_length or generous(source, gold), trained.max_output_length(source))
        for source, gold in zip(sources, gold_lengths or [0] * len(sources), strict=True)
    ]


def far_past(length: int) -> int:
    """A length at which an output that should have had `length` tokens is wrong, wherever it would end."""
    return 2 * length + 10


def _checked_lengths(rule: Stop, lengths: Any, count: int) -> np.ndarray:
    numbers = np.asarray(lengths)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iuf":
        raise rule.fault("should return a length for each source, or an eoslab.Until")
    if not (numbers >= 0).all():
        raise rule.fault(f"should return lengths that are neither negative nor NaN, not {numbers.min()}")
    return numbers.round()


def _checked_ending(rule: Stop, ending: Until) -> Until:
    if (test := ending.state) is None:
        return ending
    rule.check_call(test, "`Until(state=test)`, with a function `test(states)`", "states")

    def ends(states: Tensor) -> Tensor:
        found = test(states)
        if not isinstance(found, Tensor) or found.dtype != torch.bool or found.shape != states.shape[:1]:
            raise rule.fault(
                "should have a `state` test that returns a Boolean tensor, with an entry for each row"
            )
        return found

    return replace(ending, state=ends)


def generate(
    trained: Trained,
    sources: list[list[str]],
    decoding: Decoding,
    gold_lengths: Sequence[int] = (),
    fitted: Mapping[str, tuple[Arrays, Any]] = {},
) -> tuple[dict[str, list[list[str]]], dict[str, list[bool]]]:
    """Decode the sources. Returns the tokens under each stop rule, and whether `limits` cut each output.

    The second leaves out the rules that fix a length beforehand, since no limit cuts those.
    """
    if trained.spec.model.task_readout != "generated":
        read = read_out(trained.network, trained.encode(sources), gold_lengths, trained.device)
        ids = {row: output for row, output, _ in read}
        return {decoding.stops[0]: [trained.target.decode(ids[row]) for row in range(len(sources))]}, {}
    endings: dict[str, Until] = {}
    fixed: dict[str, list[int]] = {}
    if hasattr(trained.model, "check_fits"):
        for source, length in zip(sources, gold_lengths, strict=False):
            trained.model.check_fits(len(source), length)
    max_lengths = [trained.max_output_length(source) for source in sources]
    for name in decoding.stops:
        rule = registry.stops[name]
        told = list(gold_lengths) if rule.oracle else None
        own_sources = [list(source) for source in sources]  # a rule may sort or change them
        ending = rule.define(
            Prompts(
                own_sources,
                trained.length_ratio,
                trained.longest,
                told,
                fitted.get(name),
                trained.settings.option("eos_weight"),
            )
        )
        if isinstance(ending, Until):
            endings[name] = _checked_ending(rule, ending)
        else:
            lengths = _checked_lengths(rule, ending, len(sources)) + (
                decoding.past_gold if rule.window else 0
            )
            fixed[name] = np.clip(lengths, 1, max_lengths).astype(int).tolist()
    encoded = trained.encode(sources)
    most = limits(trained, sources, decoding, gold_lengths)
    if decoding.beam == 1:
        least = np.max([[0] * len(sources), *fixed.values()], axis=0).tolist()
        longest, cuts = greedy(trained.model, encoded, least, list(endings.values()), most)
        outputs = {
            name: [ids[:length] for ids, length in zip(longest, kept, strict=True)]
            for name, kept in (fixed | dict(zip(endings, cuts, strict=True))).items()
        }
    else:
        run = partial(
            search, trained.model, encoded, beam=decoding.beam, length_penalty=decoding.length_penalty
        )
        outputs = {name: run(kept) for name, kept in fixed.items()}
        outputs |= {name: run(most, until=until) for name, until in endings.items()}
    cut = {
        name: [len(ids) >= limit for ids, limit in zip(outputs[name], most, strict=True)] for name in endings
    }
    return {name: list(map(trained.target.decode, outputs[name])) for name in decoding.stops}, cut


def generate_without_references(
    trained: Trained, sources: list[list[str]], decoding: Decoding, fitted: Mapping[str, tuple[Arrays, Any]]
) -> list[list[str]]:
    """Decode under one stop rule, where no reference says how much room an output needs.

    An output that meets the default limit is decoded again with a higher one, and replaced if it then ends.
    """
    (stop,) = decoding.stops

    def attempt(rows: Sequence[int], settings: Decoding) -> tuple[dict[int, list[str]], list[int]]:
        """The outputs for these rows of `sources`, and the rows that were cut."""
        outputs, cut = generate(trained, [sources[row] for row in rows], settings, fitted=fitted)
        return dict(zip(rows, outputs[stop], strict=True)), list(compress(rows, cut.get(stop, ())))

    outputs, cut = attempt(range(len(sources)), decoding)
    if not decoding.max_length and (short := [row for row in cut if len(outputs[row]) < _SECOND_LIMIT]):
        longer, still_cut = attempt(short, decoding.model_copy(update={"max_length": _SECOND_LIMIT}))
        ended = longer.keys() - still_cut
        outputs |= {row: longer[row] for row in ended}
        cut = [row for row in cut if row not in ended]
    if cut:
        warn(
            f"{len(cut)} of {len(sources)} outputs did not end, and were cut. "
            "To allow longer ones, raise the experiment's `max_length` and run the study again."
        )
    return list(outputs.values())
