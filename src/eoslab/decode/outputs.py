"""Decodes a run's test sets and saves the outputs."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

from eoslab.core import registry
from eoslab.core.files import read_arrays, write_arrays, write_json
from eoslab.core.progress import Progress, warn
from eoslab.core.specs.evaluation import DOMAINS, Decoding
from eoslab.core.vocabulary import spelled
from eoslab.data.examples import stream
from eoslab.decode.stops import generate, limits
from eoslab.decode.trained import Trained

_CHUNK = 20_000  # sentences between progress lines


def decode(
    output: Path,
    decoding: Decoding,
    weights: Path,
    split: Path,
    length_model: Path | None = None,
    device: str = "cpu",
) -> None:
    """Write `{stop: {domain: [output, ...]}}`, and beside it how many outputs hit the length limit."""
    trained = Trained(weights, device)
    fitted = {}
    progress = Progress()
    for rule in (registry.stops[name] for name in decoding.stops):
        if rule.length_model and length_model:
            fitted[rule.name] = read_arrays(length_model)
        elif rule.fit:
            fitted[rule.name] = rule.fit(trained, list(stream(split, "train"))), None
        if rule.name in fitted:  # kept with the run, so that its folder is all that `eoslab.load` needs
            write_arrays(weights.parent / f"stops/{rule.name}-{output.stem}.safetensors", *fitted[rule.name])
    decoded: dict[str, dict[str, list[str]]] = {stop: {d: [] for d in DOMAINS} for stop in decoding.stops}
    hits: dict[str, Counter[str]] = defaultdict(lambda: Counter(dict.fromkeys(DOMAINS, 0)))
    beyond = total = 0
    for domain in DOMAINS:
        examples = list(stream(split, domain))
        for first in range(0, len(examples), _CHUNK):
            chunk = examples[first : first + _CHUNK]
            sources = [e.source.split() for e in chunk]
            gold = [e.length + decoding.past_gold for e in chunk]
            outputs, bound = generate(trained, sources, decoding, gold, fitted)
            most = np.array(limits(trained, sources, decoding))
            for stop in outputs:
                decoded[stop][domain] += map(spelled, outputs[stop])
            for stop in bound:
                hits[stop][domain] += int((most <= list(map(len, outputs[stop]))).sum())
            beyond = beyond + int((most < [e.length for e in chunk]).sum())
            total = total + len(chunk)
            if progress.due():
                progress.show(f"decoded {first + len(chunk)} of {len(examples)} ({domain})")
    too_long = f"{beyond} of {total} references are longer than an output may be. Raise `max_length`."
    warn(*(warnings := [too_long] if beyond and hits else []))
    write_json(output.with_suffix(".limits.json"), {"hits": hits, "warnings": warnings})
    write_json(output, decoded)
