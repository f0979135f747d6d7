"""Puts typographic quotes and apostrophes back against their words, which Moses's detokeniser does not."""

import re
from collections.abc import Sequence

_GLUE = "\ufdd1"  # a noncharacter, so no text has it
_CLOSERS = {"„": "“”", "‚": "‘’", "“": "”", "‘": "’", "«": "»", "»": "«", "‹": "›", "›": "‹"}
_MARKS = {*_CLOSERS, "”", "’", "…"}
_ENDING = re.compile(r"(?i)(?:s|t|d|m|n|re|ve|ll|em|am|all|clock)\.?")  # it’s; Moses leaves geht’s. its stop
_ELIDED = re.compile(r"(?i)[cdjlmnost]|\w*qu|aujourd|un|(?:da|de|ne|su|a|que)ll|quest")  # l’eau, O’Neil


def with_glue(tokens: Sequence[str], language: str | None) -> list[str]:
    """Each mark gains a sign on the side where `glued` is to take out the space."""
    if _MARKS.isdisjoint(tokens) and (language in ("en", "fr", "it") or "'" not in tokens):
        return list(tokens)
    marked = list[str]()
    waiting = list[str]()
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        apostrophe = token == "’" or (token == "'" and language not in ("en", "fr", "it"))
        within = before[-1:].isalnum() and after[:1].isalnum()
        if apostrophe and within and (_ENDING.fullmatch(after) or _elides(before, marked)):
            token = f"{_GLUE}{token}{_GLUE}"
        elif token not in _MARKS or (language == "fr" and token in "«»‹›"):  # French spaces its guillemets
            pass
        elif waiting and token in waiting[-1]:
            waiting.pop()
            token = f"{_GLUE}{token}"
        elif token in _CLOSERS:
            waiting.append(_CLOSERS[token])
            token = f"{token}{_GLUE}"
        else:
            token = f"{_GLUE}{token}"
        marked.append(token)
    return marked


def _elides(word: str, marked: list[str]) -> bool:
    """The s of `it’s` is an ending, so a quote after it closes."""
    return bool(_ELIDED.fullmatch(word)) and marked[-2:-1] != [f"{_GLUE}’{_GLUE}"]


def glued(text: str) -> str:
    return re.sub(f" ?{_GLUE} ?", "", text) if _GLUE in text else text
