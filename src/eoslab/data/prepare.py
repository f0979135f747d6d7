"""Samples and tokenises a corpus, once for all of its splits."""

import random
from collections.abc import Iterable, Iterator
from importlib import import_module
from pathlib import Path

from eoslab.data.examples import Example
from eoslab.data.tally import Tally
from eoslab.data.tokenizers import drop_final_punctuation, tokenize
from eoslab.files import write_json, write_rows
from eoslab.specs import Corpus

MAX_TOKENS = 2000
Pair = tuple[str, str]


def sample(pairs: Iterable[Pair], size: int, tally: Tally) -> list[Pair]:
    """A uniform sample in the corpus's order, in one pass and the memory of the sample."""
    rng = random.Random(0)
    kept: list[tuple[int, Pair]] = []
    for number, pair in enumerate(pairs):
        if number < size:
            kept.append((number, pair))
            continue
        tally.drop("not_sampled")
        if (place := rng.randrange(number + 1)) < size:
            kept[place] = number, pair
    return [pair for _, pair in sorted(kept)]


def _tokenized(pairs: Iterable[Pair], corpus: Corpus, tally: Tally) -> Iterator[Example]:
    for source_text, reference in pairs:
        source = tokenize(corpus.source_tokenizer, source_text)
        target = tokenize(corpus.target_tokenizer, reference)
        if corpus.drop_final_punctuation:
            target, reference = drop_final_punctuation(corpus.target_tokenizer, target, reference)
        if not source or not target:
            tally.drop("no_tokens")
        elif max(len(source), len(target)) > MAX_TOKENS:
            tally.drop("too_long")
        else:
            yield Example(" ".join(source), " ".join(target), reference)


def write_part(
    output: Path, part: str, pairs: Iterable[Pair], corpus: Corpus, tally: Tally
) -> dict[str, object]:
    if corpus.sample and part == "pairs":
        pairs = sample(pairs, corpus.sample, tally)
    write_rows(output.with_name(f"{part}.jsonl"), _tokenized(pairs, corpus, tally))
    print(part, tally.as_json())
    return tally.as_json()


def prepare_generated(output: Path, corpus: Corpus) -> None:
    pairs = import_module(f"eoslab.data.{corpus.source}").pairs()
    write_json(output, {"pairs": write_part(output, "pairs", pairs, corpus, Tally(len(pairs), len(pairs)))})
