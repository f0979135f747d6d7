"""Splits a prepared corpus by length: `train`, `valid` and `id` are short, `ood` is long."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, compress, islice
from pathlib import Path

import numpy as np

from eoslab.core.errors import EoslabError
from eoslab.core.files import read_json, write_json
from eoslab.core.progress import warn
from eoslab.core.specs.data import Split
from eoslab.data.examples import Example, store, stream
from eoslab.data.tokenizers import round_trip_doubt

Examples = Callable[[], Iterator[Example]]
_CHECKED = 1000  # references of each test part that are put back together


def split(output: Path, spec: Split, corpus: Path, setting: str = "cutoffs") -> None:
    """`setting` names the config key in messages. The corpus is streamed, so that any size fits in memory."""
    summary = read_json(corpus)
    wanted = ("pairs", "valid", "test") if spec.corpus.test_checksums else ("pairs", "valid")
    counted = {name: summary[name] for name in wanted if name in summary}

    def examples() -> Iterator[Example]:
        return chain.from_iterable(stream(corpus, name) for name in counted)

    lengths = np.fromiter((example.length_of(spec.length_of) for example in examples()), int)
    files = np.repeat(list(counted), [tally["pairs"] for tally in counted.values()])
    if "pairs" not in files:
        raise EoslabError(f"{setting}: no pair is left after tokenising ({summary['pairs']}).")
    cutoff = _cutoff(spec.cutoff, lengths[files == "pairs"])
    rng = np.random.default_rng(0)

    fate = np.where(lengths <= cutoff, "train", "ood").astype(object)
    if "test" in counted:
        fate[(lengths > cutoff) & (files != "test")] = "too_long_to_train"
        fate[(lengths <= cutoff) & (files == "test")] = "id"
    if spec.official:
        fate[(files == "valid") & ((lengths <= cutoff) | (spec.cutoff is None))] = valid = "valid"
    else:
        valid = _hold_out(fate, spec, examples, rng)
    if spec.test_size:
        fate[rng.permutation(np.flatnonzero(fate == "ood"))[spec.test_size :]] = "not_sampled_for_test"

    counts = Counter(fate)
    needed = {"training": "train", "validation": valid} | ({} if spec.official else {"test": "ood"})
    if lack := next((name for name, part in needed.items() if not counts[part]), None):
        raise EoslabError(
            f"{setting} = {spec.cutoff} leaves no {lack} data. {spec.length_of.capitalize()}s have "
            f"{lengths.min()} to {lengths.max()} tokens (median {np.median(lengths):g}): choose a cutoff "
            "with at least two distinct examples at or below it and one above."
        )
    checksums = {
        name: store(output, name, compress(examples(), fate == part))
        for name, part in (("train", "train"), ("valid", valid), ("id", "id"), ("ood", "ood"))
    }
    tested = [one for part in ("id", "ood") for one in islice(compress(examples(), fate == part), _CHECKED)]
    overlap = _overlap(fate, examples) if spec.official else {}
    warnings = round_trip_doubt(spec.corpus.target_tokenizer, tested) + [
        f"{count} {name} pairs have a source that is in training too. They are kept."
        for name, count in overlap.items()
        if count
    ]
    print(dict(counts))
    warn(*warnings)
    facts = {
        "cutoff": cutoff,
        "corpus": counted,
        "parts": dict(sorted(counts.items())),
        "checksums": checksums,
    }
    facts |= {"warnings": summary.get("warnings", []) + warnings} | ({"overlap": overlap} if overlap else {})
    write_json(output, facts)


def _hold_out(fate: np.ndarray, spec: Split, examples: Examples, rng: np.random.Generator) -> str:
    """Take the validation set out of training, and return its fate."""
    pool = np.flatnonzero(fate == "train")
    held_out = rng.permutation(pool)[: max(1, min(int(spec.held_out_share * len(pool)), spec.held_out_max))]
    valid = "valid" if (fate == "id").any() else "id"  # the paper validates on its in-domain set
    fate[held_out] = valid
    unseen = {example.source for example in compress(examples(), (fate == "id") | (fate == valid))}
    fate[[example.source in unseen for example in examples()] & (fate == "train")] = "source_is_held_out"
    return valid


def _overlap(fate: np.ndarray, examples: Examples) -> dict[str, int]:
    trained = {example.source for example in compress(examples(), fate == "train")}
    repeated = Counter(compress(fate, (example.source in trained for example in examples())))
    return {"validation": repeated["valid"], "test": repeated["id"] + repeated["ood"]}


def _cutoff(cutoff: int | float | None, lengths: np.ndarray) -> int:
    if isinstance(cutoff, float):
        return int(np.quantile(lengths, cutoff, method="inverted_cdf"))
    return int(lengths.max()) if cutoff is None else cutoff
