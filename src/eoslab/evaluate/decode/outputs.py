"""Decodes a run's test sets and saves the outputs."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from eoslab.core import registry
from eoslab.core.files import Arrays, read_arrays, write_arrays, write_json
from eoslab.core.progress import Progress, warn, warnings_kept
from eoslab.core.specs.evaluation import NOT_TESTS, Decoding
from eoslab.core.vocabulary import Vocabularies, spelled
from eoslab.data.diagnostics import Unknown, coverage
from eoslab.data.examples import Example, stream
from eoslab.data.scored_sets import scored_sets
from eoslab.evaluate.decode.exposure import Exposure
from eoslab.evaluate.decode.stops import generate, limits
from eoslab.evaluate.decode.trained import Trained
from eoslab.train.checks import check_at_test_lengths
from eoslab.train.record import DECODING

_CHUNK = 20_000  # sentences between progress lines
Fitted = dict[str, tuple[Arrays, Any]]


def fit_rules(trained: Trained, stops: Sequence[str], split: Path, length_model: Path | None) -> Fitted:
    """What each stop rule needs to have learned from the training data."""
    fitted: Fitted = {}
    for rule in (registry.stops[name] for name in stops):
        if rule.length_model and length_model:
            fitted[rule.name] = read_arrays(length_model)
        elif rule.fit:
            arrays = rule.fit(trained, list(stream(split, "train")))
            if not isinstance(arrays, dict):
                raise rule.fault("should have a `fit` that returns a dictionary of arrays")
            fitted[rule.name] = arrays, None
    return fitted


def _unknown(trained: Trained, examples: list[Example]) -> dict[str, float]:
    return {
        "unreadable_sources": Unknown.among((example.source for example in examples), trained.source).share,
        "unwritable_references": Unknown.among(
            (example.target for example in examples), trained.target
        ).share,
    }


def decode(
    output: Path,
    decoding: Decoding,
    weights: Path,
    split: Path,
    length_model: Path | None = None,
    device: str = "cpu",
    named: Sequence[Path] = (),
    earlier: Sequence[Path] = (),
) -> None:
    """Write `{stop: {domain: [output, ...]}}`, and beside it which were cut short or trained on.

    `named` are the summaries of the named tests, and `earlier` of the splits of any runs that this one was
    fine-tuned from.
    """
    trained = Trained.load(weights, device)
    fitted = fit_rules(trained, decoding.stops, split, length_model)
    (kept := weights.parent / "stops" / output.stem).mkdir(parents=True, exist_ok=True)
    for name, arrays in fitted.items():  # with the run, so that its folder is all that `eoslab.load` needs
        write_arrays(kept / f"{name}.safetensors", *arrays)
    parts = scored_sets(split, named, trained.spec.data.length_of, decoding.tests)
    tests = {name: examples for name, examples in parts.items() if name not in NOT_TESTS}
    every = [example for examples in parts.values() for example in examples]
    check_at_test_lengths(trained.settings, Vocabularies(trained.source, trained.target), every)

    decoded: dict[str, dict[str, list[str]]] = {stop: {part: [] for part in parts} for stop in decoding.stops}
    cut: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {part: [] for part in parts})
    progress = Progress()
    with warnings_kept() as warnings:
        for part, examples in parts.items():
            for first in range(0, len(examples), _CHUNK):
                chunk = examples[first : first + _CHUNK]
                sources = [example.source.split() for example in chunk]
                lengths = [example.length for example in chunk]
                outputs, were_cut = generate(trained, sources, decoding, lengths, fitted)
                for stop in outputs:
                    decoded[stop][part] += map(spelled, outputs[stop])
                for stop in were_cut:
                    cut[stop][part] += were_cut[stop]
                if progress.due():
                    progress.show(f"decoded {first + len(chunk)} of {len(examples)} ({part})")
        tested = [example for examples in tests.values() for example in examples]
        if cut:
            _warn_of_limit(trained, every, decoding)
    warnings += coverage(tested, trained.source, trained.target)  # the split has told the terminal
    unknown = {domain: _unknown(trained, examples) for domain, examples in tests.items() if examples}
    rows_cut = {stop: {part: np.flatnonzero(own[part]).tolist() for part in own} for stop, own in cut.items()}
    notes: dict[str, object] = {"cut": rows_cut, "warnings": warnings, "unknown": unknown}
    if decoding.beam == 1:  # which every run has, so this is worked out once
        notes |= Exposure(trained, weights, [split, *earlier]).notes(parts)
    write_json(output.with_suffix(".limits.json"), notes)
    if not (current := weights.with_name(DECODING)).exists():  # the end of the study brings it up to date
        write_json(current, {"decoding": decoding.settings(), "outputs": output.stem})
    write_json(output, decoded)


def _warn_of_limit(trained: Trained, examples: list[Example], decoding: Decoding) -> None:
    lengths = [example.length for example in examples]
    most = limits(trained, [example.source.split() for example in examples], decoding, lengths)
    if beyond := sum(limit < length for limit, length in zip(most, lengths, strict=True)):
        warn(
            f"{beyond} of {len(examples)} references are longer than an output may be. Raise `max_length`, "
            "unless it is the model that has no more positions."
        )
