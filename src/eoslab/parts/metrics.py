"""The metrics of decoded outputs."""

from typing import TYPE_CHECKING

import eoslab

if TYPE_CHECKING:
    from eoslab.score.measure import Judged, Measurement

Tokens = list[list[str]]


@eoslab.metric("exact_match", title="exact match")
def exact_match(outputs: Tokens, references: Tokens) -> float:
    """The share of outputs that equal their reference."""
    return sum(output == gold for output, gold in zip(outputs, references, strict=True)) / len(outputs)


@eoslab.metric("bleu", title="BLEU", window=True)
def bleu(outputs: Tokens, references: Tokens, test: "Judged") -> "Measurement":
    """sacreBLEU on detokenised text. Its oracle takes the best prefix near the reference's length."""
    from eoslab.score.bleu import measure

    return measure(outputs, references, test)
