"""Decodes a run's test sets and saves the outputs."""

from pathlib import Path

from eoslab.data.examples import stream
from eoslab.decode.probe import fit_probe
from eoslab.decode.stops import Aids, generate
from eoslab.decode.trained import Trained
from eoslab.files import read_arrays, write_arrays, write_json
from eoslab.progress import Progress
from eoslab.specs import DOMAINS, Decoding

_CHUNK = 20_000  # sentences between progress lines


def decode(
    output: Path,
    decoding: Decoding,
    run: Path,
    data: Path,
    past_gold: int,
    fertility: Path | None = None,
    device: str = "cpu",
) -> None:
    """Write `{stop: {domain: [output, ...]}}`. The oracle's run `past_gold` tokens too long."""
    trained, aids, progress = Trained(run, device), Aids(), Progress()
    # The stop rules' own models are kept with the run, so that its folder is all that `translate` needs.
    if fertility:
        aids.fertility = read_arrays(fertility.with_name("weights.safetensors"))
        write_arrays(run.parent / "stops" / f"{fertility.parent.name}.safetensors", *aids.fertility)
    if "probe" in decoding.stops:
        aids.probe = fit_probe(trained, list(stream(data, "train")))
        write_arrays(run.parent / "stops" / "probe.safetensors", aids.probe)
    decoded: dict[str, dict[str, list[str]]] = {stop: {d: [] for d in DOMAINS} for stop in decoding.stops}
    for domain in DOMAINS:
        examples = list(stream(data, domain))
        for first in range(0, len(examples), _CHUNK):
            chunk = examples[first : first + _CHUNK]
            aids.oracle_lengths = [example.length + past_gold for example in chunk]
            for stop, outputs in generate(trained, [e.source.split() for e in chunk], decoding, aids).items():
                decoded[stop][domain] += map(" ".join, outputs)
            if progress.due():
                progress.show(f"decoded {first + len(chunk)} of {len(examples)} ({domain})")
    write_json(output.with_suffix(".spec.json"), decoding.model_dump())
    write_json(output, decoded)
