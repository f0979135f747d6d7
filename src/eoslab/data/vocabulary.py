"""Token ids. Models see only ids, so a word such as `</s>` in a corpus is just a word."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from eoslab.specs import Model

UNK, PAD, BOS, EOS = range(4)
SPECIALS = ("<unk>", "<blank>", "<s>", "</s>")


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._tokens = [*SPECIALS, *words]
        self._ids = {word: number for number, word in enumerate(words, len(SPECIALS))}

    @classmethod
    def count(cls, sentences: Iterable[Sequence[str]], size: int) -> "Vocabulary":
        """The `size` commonest words."""
        counts = Counter(chain.from_iterable(sentences))
        return cls(sorted(counts, key=lambda word: (-counts[word], word))[:size])

    def __len__(self) -> int:
        return len(self._tokens)

    def encode(self, words: Sequence[str]) -> list[int]:
        return [self._ids.get(word, UNK) for word in words]

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self._tokens[number] for number in ids]


def pad(sequences: Sequence[Sequence[int]]) -> np.ndarray:
    padded = np.full((len(sequences), max(map(len, sequences))), PAD, np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded


def encode_source(vocabulary: Vocabulary, words: Sequence[str], model: Model) -> list[int]:
    ids = vocabulary.encode(words[::-1] if model.reverse_source else words)
    return [*ids, EOS] if model.marks_source_end else ids
