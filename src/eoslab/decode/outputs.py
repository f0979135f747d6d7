"""Decodes a run's test sets and saves the outputs."""

from pathlib import Path

from eoslab import registry
from eoslab.data.examples import stream
from eoslab.decode.stops import generate
from eoslab.decode.trained import Trained
from eoslab.files import read_arrays, write_arrays, write_json
from eoslab.progress import Progress
from eoslab.specs import DOMAINS, Decoding

_CHUNK = 20_000  # sentences between progress lines


def decode(
    output: Path,
    decoding: Decoding,
    weights: Path,
    split: Path,
    length_model: Path | None = None,
    device: str = "cpu",
) -> None:
    """Write `{stop: {domain: [output, ...]}}`."""
    trained, fitted, progress = Trained(weights, device), {}, Progress()
    for rule in (registry.stops[name] for name in decoding.stops):
        if rule.length_model and length_model:
            fitted[rule.name] = read_arrays(length_model)
        elif rule.fit:
            fitted[rule.name] = rule.fit(trained, list(stream(split, "train"))), None
        if rule.name in fitted:  # kept with the run, so that its folder is all that `eoslab.load` needs
            write_arrays(weights.parent / f"stops/{rule.name}-{output.stem}.safetensors", *fitted[rule.name])
    decoded: dict[str, dict[str, list[str]]] = {stop: {d: [] for d in DOMAINS} for stop in decoding.stops}
    for domain in DOMAINS:
        examples = list(stream(split, domain))
        for first in range(0, len(examples), _CHUNK):
            chunk = examples[first : first + _CHUNK]
            sources, gold = [e.source.split() for e in chunk], [e.length + decoding.past_gold for e in chunk]
            for stop, outputs in generate(trained, sources, decoding, gold, fitted).items():
                decoded[stop][domain] += map(" ".join, outputs)
            if progress.due():
                progress.show(f"decoded {first + len(chunk)} of {len(examples)} ({domain})")
    write_json(output, decoded)
