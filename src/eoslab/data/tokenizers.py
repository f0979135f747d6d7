"""Text to tokens and back. No token holds whitespace."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

from eoslab.specs import Tokenizer

_SPACE = "▁"


@cache
def _moses(language: str | None) -> tuple[Any, Any]:
    from sacremoses import MosesDetokenizer, MosesTokenizer  # slow to import, and often not needed

    return MosesTokenizer(language), MosesDetokenizer(language)


def tokenize(spec: Tokenizer, text: str) -> list[str]:
    if spec.kind == "moses":
        return _moses(spec.language)[0].tokenize(text, escape=False)
    return list(_SPACE.join(text.split())) if spec.kind == "characters" else text.split()


def detokenize(spec: Tokenizer, tokens: Sequence[str]) -> str:
    if spec.kind == "moses":
        return _moses(spec.language)[1].detokenize(list(tokens), unescape=False)
    return "".join(tokens).replace(_SPACE, " ") if spec.kind == "characters" else " ".join(tokens)


def prefixes(spec: Tokenizer, tokens: Sequence[str], lengths: Sequence[int]) -> list[str]:
    """The text of the first n tokens, for each n in `lengths`, for the price of detokenising once."""
    text, ends = detokenize(spec, tokens), [0]
    for token in tokens:
        start = text.find(token.replace(_SPACE, " ") if spec.kind == "characters" else token, ends[-1])
        if start < 0 or text[ends[-1] : start].strip():  # the detokeniser rewrote a token
            return [detokenize(spec, tokens[:length]) for length in lengths]
        ends.append(start + len(token))
    return [text[: ends[length]] for length in lengths]


def drop_final_punctuation(spec: Tokenizer, tokens: list[str], text: str) -> tuple[list[str], str]:
    """Remove one last punctuation token, which would stand in for EOS, from the tokens and their text."""
    if not tokens or not all(unicodedata.category(char).startswith("P") for char in tokens[-1]):
        return tokens, text
    if text.endswith(tokens[-1]):
        return tokens[:-1], text.removesuffix(tokens[-1]).rstrip()
    return tokens[:-1], detokenize(spec, tokens[:-1])
