"""Splits a prepared corpus by target length: `train` and `id` are short, `ood` is long."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from eoslab.data.examples import Example, stream
from eoslab.errors import EoslabError
from eoslab.files import read_json, write_json, write_rows
from eoslab.specs import Split


def split(output: Path, spec: Split, corpus: Path, setting: str = "cutoffs") -> None:
    """`setting` names the config key in messages. The corpus is streamed, so that any size fits in memory."""
    own_test = bool(spec.corpus.test_checksums)

    def examples() -> Iterator[Example]:
        yield from stream(corpus, "pairs")
        if own_test:
            yield from stream(corpus, "test")

    summary = read_json(corpus)
    lengths = np.fromiter((example.length for example in examples()), int)
    in_test_file = np.arange(len(lengths)) >= summary["pairs"]["pairs"]
    if in_test_file.all():
        raise EoslabError(f"{setting}: no pair is left after tokenising ({summary['pairs']}).")
    cutoff = _cutoff(spec.cutoff, lengths[~in_test_file])
    short, rng = lengths <= cutoff, np.random.default_rng(0)

    fate = np.where(short, "train", "ood").astype(object)
    if own_test:
        fate[~short & ~in_test_file] = "too_long_to_train"
        fate[short & in_test_file] = "id"
    pool = np.flatnonzero(fate == "train")
    held_out = rng.permutation(pool)[: max(1, min(int(spec.held_out_share * len(pool)), spec.held_out_max))]
    valid = "valid" if (fate == "id").any() else "id"  # the paper validates on its in-domain set
    fate[held_out] = valid
    if spec.test_size:
        fate[rng.permutation(np.flatnonzero(fate == "ood"))[spec.test_size :]] = "not_sampled_for_test"

    unseen = {example.source for example, part in zip(examples(), fate, strict=True) if part in ("id", valid)}
    for number, example in enumerate(examples()):
        if fate[number] == "train" and example.source in unseen:
            fate[number] = "source_is_held_out"

    counts = Counter(fate)
    if not counts["train"] or not counts["ood"]:
        lack = "test" if counts["train"] else "training"
        raise EoslabError(
            f"{setting} = {spec.cutoff} leaves no {lack} data. Targets have {lengths.min()} to "
            f"{lengths.max()} tokens (median {np.median(lengths):g}): choose a cutoff with at least two "
            "distinct examples at or below it and one above."
        )
    for name, wanted in (("train", "train"), ("valid", valid), ("id", "id"), ("ood", "ood")):
        chosen = (example for example, part in zip(examples(), fate, strict=True) if part == wanted)
        write_rows(output.with_name(f"{name}.jsonl"), chosen)
    print(dict(counts))
    write_json(output, {"cutoff": cutoff, "corpus": summary, "parts": dict(sorted(counts.items()))})


def _cutoff(cutoff: int | float | None, lengths: np.ndarray) -> int:
    if isinstance(cutoff, float):
        return int(np.quantile(lengths, cutoff, method="inverted_cdf"))
    return int(lengths.max()) if cutoff is None else cutoff
